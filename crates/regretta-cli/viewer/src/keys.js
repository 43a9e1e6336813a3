// The keyboard: shortcuts, and arrows within a grid.

/** A key follows the link that names it in `aria-keyshortcuts`. */
export function listenForShortcuts() {
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target instanceof HTMLInputElement) return;
    const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
    const target = document.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}"]`);
    if (target instanceof HTMLElement) {
      event.preventDefault();
      target.click();
    }
  });
}

/**
 * Makes a grid one stop of the Tab key, within which the arrows move. They pass over cells with no `tabindex`.
 * @param {HTMLElement} grid
 * @param {number} columns
 * @param {Element | undefined} first
 */
export function roam(grid, columns, first) {
  const cells = [...grid.children];
  /** @type {Record<string, number>} */
  const strides = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns };
  let stop = first;
  stop?.setAttribute("tabindex", "0");
  grid.addEventListener("focusin", ({ target }) => {
    stop?.setAttribute("tabindex", "-1");
    stop = cells.find((cell) => cell === target);
    stop?.setAttribute("tabindex", "0");
  });
  grid.addEventListener("keydown", (event) => {
    const stride = strides[event.key];
    if (!stride || !stop || event.altKey || event.metaKey) return;
    event.preventDefault();
    let index = cells.indexOf(stop) + stride;
    while (cells[index] && !cells[index].hasAttribute("tabindex")) index += stride;
    const next = cells[index];
    if (next instanceof HTMLElement) next.focus();
  });
}
