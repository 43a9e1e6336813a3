// A 13×13 grid that is painted with the pointer or the keyboard.

import { SUITS } from "../deck.js";
import { fill, h } from "../dom.js";
import { roam } from "../keys.js";
import { CELLS } from "../spot/range.js";

/** @import { Child } from "../dom.js" */

/**
 * The combos of a cell, as the server names them.
 * @param {string} cell
 */
export function combosOf([high, low, kind]) {
  return SUITS.flatMap((one, first) =>
    SUITS.filter((_, second) =>
      kind === "s" ? first === second : kind === "o" ? first !== second : first < second,
    ).map((other) => high + one + low + other),
  );
}

/**
 * A stroke that starts on a cell which has the brush's paint already takes paint away.
 * @param {string} title
 * @param {object} canvas
 * @param {(cell: string) => { bar: Child, label: string, isMarked?: boolean }} canvas.look
 * @param {(cell: string) => boolean} canvas.hasPaint
 * @param {(cell: string, erases: boolean) => void} canvas.paint
 * @param {() => void} [canvas.done] A stroke has ended.
 */
export function paintGrid(title, { look, hasPaint, paint, done }) {
  const cells = CELLS.map((name) => h("button", { type: "button", tabindex: -1, "data-hand": name }));
  const grid = h("div", { class: "grid painted", role: "group", "aria-label": title }, cells);
  /** @type {boolean | null} Whether the stroke that is under way erases. */
  let erases = null;

  function drawCell(/** @type {number} */ index) {
    const { bar, label, isMarked } = look(CELLS[index]);
    cells[index].className = `cell${bar ? "" : " empty"}${isMarked ? " locked" : ""}`;
    cells[index].ariaLabel = `${CELLS[index]}, ${label}`;
    fill(cells[index], bar, h("b", {}, CELLS[index]));
  }

  function stroke(/** @type {EventTarget | null} */ target) {
    const index = cells.findIndex((cell) => target instanceof Node && cell.contains(target));
    if (index < 0) return;
    erases ??= hasPaint(CELLS[index]);
    paint(CELLS[index], erases);
    drawCell(index);
  }

  function end() {
    if (erases !== null) done?.();
    erases = null;
  }

  function draw() {
    for (const index of cells.keys()) drawCell(index);
  }

  grid.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    stroke(event.target);
    grid.setPointerCapture(event.pointerId);
  });
  grid.addEventListener("pointermove", ({ clientX, clientY }) => {
    if (erases !== null) stroke(document.elementFromPoint(clientX, clientY));
  });
  for (const name of ["pointerup", "pointercancel"]) grid.addEventListener(name, end);
  grid.addEventListener("keydown", (event) => {
    if (event.key !== " " && event.key !== "Enter") return;
    stroke(event.target);
    end();
  });
  roam(grid, 13, cells[0]);
  draw();
  return { grid, draw };
}
