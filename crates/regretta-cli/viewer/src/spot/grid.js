// The 13×13 grid of a range.

import { NEUTRAL, scaleColour } from "../colours.js";
import { SUITS } from "../deck.js";
import { h } from "../dom.js";
import { fixed, percent } from "../numbers.js";
import { mixBar, ramp, swatch } from "../widgets.js";
import { CELLS, pooled } from "./range.js";

/** @import { Hand, Range } from "./range.js" */

/** The pixels to a cell of a thumbnail. */
const DOT = 14;

/**
 * A button for each cell, and the legend of their colours.
 * @param {Range} range
 * @param {Hand[]} hands Those to draw.
 * @param {string} mode `ev`, `equity`, or else the strategy.
 * @param {boolean} isFull Whether a hand that is held at all fills its cell.
 */
export function grid(range, hands, mode, isFull) {
  const cells = cellsOf(range, hands);
  const values = cells.flatMap(({ pool }) => (pool && pool.value !== null ? [pool.value] : []));
  const [low, high] = values.length > 0 ? [Math.min(...values), Math.max(...values)] : [null, null];

  /** @param {ReturnType<typeof pooled>} pool */
  function paint({ value, equity, strategy }) {
    if (mode === "equity") return { figure: percent(equity, 0), bar: shade(equity) };
    if (mode === "ev") {
      const level = value === null || low === null || high === low ? null : (value - low) / (high - low);
      return { figure: range.ev(value, 1), bar: shade(level) };
    }
    return { figure: "", bar: strategy.length > 0 ? mixBar(strategy, range.colours) : shade(null) };
  }

  const buttons = cells.map(({ name, pool, height, hasLocks }) => {
    const traits = { type: "button", tabindex: -1, "data-hand": name, "data-key": name };
    if (!pool) return h("button", { ...traits, class: "cell empty" }, h("b", {}, name));
    const { figure, bar } = paint(pool);
    const mix = range.actions.map((action, index) => `${action} ${percent(pool.strategy[index])}`);
    const label = [name, `${fixed(pool.combos, 2)} combos`, ...(figure ? [figure] : mix)];
    if (hasLocks) label.push("has locked combos");
    bar.style.height = `${100 * (isFull ? 1 : height)}%`;
    const marks = [h("b", {}, name), figure && h("small", {}, figure)];
    return h(
      "button",
      { ...traits, class: hasLocks ? "cell locked" : "cell", "aria-label": label.join(", ") },
      bar,
      marks,
    );
  });

  const ends = mode === "ev" ? [range.ev(low), range.ev(high)] : ["0%", "100%"];
  const keys = range.actions.map((action, index) => h("span", {}, swatch(range.colours[index]), action));
  const isScale = mode === "ev" || mode === "equity";
  const lockKey =
    cells.some((cell) => cell.hasLocks) && h("span", {}, h("i", { class: "swatch locked" }), "locked");
  return {
    buttons,
    legend: h("p", { class: "legend" }, isScale ? ramp(ends[0], ends[1]) : keys, lockKey),
  };
}

/**
 * A small picture of a range's weights.
 * @param {Range} range
 */
export function thumbnail(range) {
  const canvas = h("canvas", { class: "thumbnail", width: 13 * DOT, height: 13 * DOT, "aria-hidden": true });
  const pen = canvas.getContext("2d");
  if (!pen) return canvas;
  for (const [index, { height }] of cellsOf(range, range.hands).entries()) {
    pen.fillStyle = `rgb(74 124 236 / ${0.08 + 0.92 * height})`;
    pen.fillRect(DOT * (index % 13), DOT * Math.floor(index / 13), DOT - 2, DOT - 2);
  }
  return canvas;
}

/**
 * A cell's height is the mean weight of those of its combos that the board leaves, over the weight of the
 * range's heaviest combo. So a line that is seldom played still has a shape.
 * @param {Range} range
 * @param {Hand[]} hands
 */
function cellsOf({ board, actions, hands: all }, hands) {
  const heaviest = Math.max(...all.map((hand) => hand.weight));
  const groups = new Map(CELLS.map((name) => [name, /** @type {Hand[]} */ ([])]));
  for (const hand of hands) if (hand.weight > 0) groups.get(hand.name)?.push(hand);
  return [...groups].map(([name, held]) => {
    if (held.length === 0) return { name, pool: null, height: 0, hasLocks: false };
    const [highs, lows] = [0, 1].map((card) => SUITS.filter((suit) => !board.includes(name[card] + suit)));
    const suited = highs.filter((suit) => lows.includes(suit)).length;
    const unsuited = highs.length * lows.length - suited;
    const pool = pooled(held, actions);
    const possible = name[2] === "s" ? suited : name[2] === "o" ? unsuited : unsuited / 2;
    return {
      name,
      pool,
      height: pool.combos / possible / heaviest,
      hasLocks: held.some((hand) => hand.locked),
    };
  });
}

/** @param {number | null} level */
function shade(level) {
  return mixBar([1], [level === null ? NEUTRAL : scaleColour(level)]);
}
