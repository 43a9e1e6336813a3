// The keyboard: shortcuts, and arrows within a grid.

/**
 * While a page loads, the links that are drawn are those of the page before. Keys then wait here, in order.
 * @type {string[]}
 */
const waiting = [];
let isHolding = false;

/** A key follows the link that names it in `aria-keyshortcuts`. */
export function listenForShortcuts() {
  document.addEventListener("keydown", (event) => {
    const isTyped = event.target instanceof Element && event.target.matches("input, textarea, select");
    if (event.ctrlKey || event.metaKey || event.altKey || isTyped) return;
    const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
    if (!isHolding) {
      if (follow(key)) event.preventDefault();
    } else if (key === "Enter" || key === " ") {
      // The focus is still on a part of the page before.
      event.preventDefault();
    } else if (!event.repeat) {
      waiting.push(key);
    }
  });
  // A page begins to load only some time after its link was followed.
  document.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.shiftKey) return;
    const anchor = event.target instanceof Element ? event.target.closest("a") : null;
    if (anchor && anchor.href !== location.href) holdKeys();
  });
}

export function holdKeys() {
  isHolding = true;
}

/** Gives the keys that wait to the page that has come, until one of them leads to the next. */
export function releaseKeys() {
  isHolding = false;
  while (!isHolding && waiting.length > 0) follow(waiting.shift() ?? "");
}

export function dropKeys() {
  waiting.length = 0;
}

/**
 * @param {string} key
 * @returns {boolean} Whether the page has a link for it.
 */
function follow(key) {
  const target = document.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}"]`);
  if (!(target instanceof HTMLElement)) return false;
  target.click();
  return true;
}

/**
 * Makes a grid one stop of the Tab key, within which the arrows move. They pass over cells with no `tabindex`.
 * @param {HTMLElement} grid
 * @param {number} columns
 * @param {Element | undefined} first
 */
export function roam(grid, columns, first) {
  const cells = [...grid.children];
  let stop = first;
  stop?.setAttribute("tabindex", "0");
  grid.addEventListener("focusin", ({ target }) => {
    stop?.setAttribute("tabindex", "-1");
    stop = cells.find((cell) => cell === target);
    stop?.setAttribute("tabindex", "0");
  });
  grid.addEventListener("keydown", (event) => {
    // A narrow window turns a grid on its side.
    const [right, down] = getComputedStyle(grid).gridAutoFlow === "column" ? [columns, 1] : [1, columns];
    const stride = { ArrowLeft: -right, ArrowRight: right, ArrowUp: -down, ArrowDown: down }[event.key];
    if (!stride || !stop || event.altKey || event.metaKey) return;
    event.preventDefault();
    let index = cells.indexOf(stop) + stride;
    while (cells[index] && !cells[index].hasAttribute("tabindex")) index += stride;
    const next = cells[index];
    if (next instanceof HTMLElement) next.focus();
  });
}
