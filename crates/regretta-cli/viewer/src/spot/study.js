// The grid with its controls, and the combos of the cell that is pointed at.

import { field, link, note } from "../address.js";
import { fill, h } from "../dom.js";
import { roam } from "../keys.js";
import { fixed, percent } from "../numbers.js";
import { cards, choice, lockMark, mixBar, panel, swatch, table } from "../widgets.js";
import { grid } from "./grid.js";
import { CELLS, PLAYERS } from "./range.js";

/** @import { Hand, Range } from "./range.js" */

/** @param {Range} range */
export function studyPanels(range) {
  const only = field("only");
  const isShown = (/** @type {Hand} */ hand) => only === "" || hand.made === only || hand.draw === only;
  const hands = range.hands.filter(isShown);
  const { buttons, legend } = grid(range, hands, field("mode"), field("fill") === "full");
  const board = h("div", { class: "grid", role: "group", "aria-label": "Hands" }, buttons);
  const detail = h("section", { class: "panel combos" });

  const firstHeld = CELLS.find((name) => hands.some((hand) => hand.name === name && hand.weight > 0));
  let pinned = CELLS.includes(field("hand")) ? field("hand") : (firstHeld ?? CELLS[0]);
  const point = (/** @type {string} */ name) => fill(detail, combos(range, hands, name));
  const pin = (/** @type {string} */ name) => {
    pinned = name;
    for (const button of buttons) button.setAttribute("aria-pressed", String(button.dataset.hand === name));
    point(name);
  };
  buttons.forEach((button, index) => {
    button.addEventListener("mouseenter", () => point(CELLS[index]));
    button.addEventListener("focus", () => pin(CELLS[index]));
    button.addEventListener("click", () => {
      pin(CELLS[index]);
      note({ hand: pinned });
    });
  });
  board.addEventListener("mouseleave", () => point(pinned));
  pin(pinned);
  roam(board, 13, buttons[CELLS.indexOf(pinned)]);

  const filter =
    only && h("a", { class: "mark", href: link({ only: "" }), title: "Show all hands" }, `${only} ✕`);
  const fills = choice("fill", "Height of the fill", [
    ["", "By weight"],
    ["full", "Full"],
  ]);
  const modes = modeChoice(range.actions.length > 0 ? "Strategy" : "Range");
  const title = [`${PLAYERS[range.player]}'s range `, filter];
  return { grid: panel(title, modes, board, h("div", { class: "bar" }, legend, fills)), detail };
}

/** @param {string} first What the mode without a scale is called. */
export function modeChoice(first) {
  return choice("mode", "Colour", [
    ["", first, "S"],
    ["ev", "EV", "E"],
    ["equity", "Equity", "Q"],
  ]);
}

/**
 * @param {Range} range
 * @param {Hand[]} hands
 * @param {string} name
 */
function combos({ actions, colours, ev, chips }, hands, name) {
  const row = (/** @type {Hand} */ hand) => [
    h(
      "span",
      { class: hand.weight > 0 ? "combo" : "combo gone", title: hand.made ?? undefined },
      cards(hand.cards),
      lockMark(hand.locked),
      hand.strategy && mixBar(hand.strategy, colours),
    ),
    hand.weight > 0 && hand.weight < 0.001 ? hand.weight.toExponential(0) : fixed(hand.weight, 3),
    percent(hand.equity),
    chips ? [h("b", {}, ev(hand.value)), " ", h("small", {}, chips(hand.chips))] : ev(hand.value),
    ...actions.map((_, action) => [
      h("b", {}, percent(hand.strategy?.[action])),
      " ",
      h("small", {}, ev(hand.action_values?.[action])),
    ]),
  ];
  const rows = hands.filter((hand) => hand.name === name).map(row);
  const titles = actions.map((action, index) => [swatch(colours[index]), action]);
  const hint = actions.length > 0 && h("small", {}, "Each action's frequency, over its EV");
  return [
    h("div", { class: "bar" }, h("h2", {}, name), hint),
    rows.length > 0
      ? table("stacked", ["Combo", "Weight", "Equity", chips ? "EV, chips" : "EV", ...titles], rows)
      : h("p", { class: "quiet" }, "None of its combos is here."),
  ];
}
