// The parts that several pages share.

import { field, link } from "./address.js";
import { SCALE } from "./colours.js";
import { fill, h } from "./dom.js";
import { count } from "./numbers.js";

/** @import { Changes } from "./address.js" */
/** @import { Child } from "./dom.js" */
/** @import { Maybe } from "./types.d.ts" */

/** @type {Record<string, string>} */
const SUITS = { s: "♠", h: "♥", d: "♦", c: "♣" };

/**
 * @param {Child} title
 * @param {Child} tools What stands at the right of the title.
 * @param {Child[]} body
 */
export function panel(title, tools, ...body) {
  return h("section", { class: "panel" }, h("div", { class: "bar" }, h("h2", {}, title), tools), body);
}

/** @param {string[]} names Such as `Td`. */
export function cards(names) {
  const card = (/** @type {string} */ [rank, suit]) =>
    h("span", { class: `card ${suit}` }, rank + SUITS[suit]);
  return h("span", { class: "cards" }, names.map(card));
}

/**
 * A strategy, with the actions from left to right.
 * @param {Maybe[]} shares
 * @param {string[]} colours
 */
export function mixBar(shares, colours) {
  const part = (/** @type {Maybe} */ share, /** @type {number} */ action) =>
    share !== null &&
    share > 0 &&
    h("i", { style: { width: `${100 * share}%`, background: colours[action] } });
  return h("span", { class: "mix", "aria-hidden": true }, shares.map(part));
}

/** @param {string} colour */
export function swatch(colour) {
  return h("i", { class: "swatch", style: { background: colour } });
}

/**
 * The key to the colours of a scale.
 * @param {string} low
 * @param {string} high
 */
export function ramp(low, high) {
  const colours = { background: `linear-gradient(to right, ${SCALE.join()})` };
  return h("span", {}, low, h("i", { class: "ramp", style: colours }), high);
}

/**
 * Links that set one field of the address.
 * @param {string} name
 * @param {string} title
 * @param {[value: string, label: string, shortcut?: string][]} options
 * @param {Changes} also What else each of them changes.
 * @param {string} current The value that is shown now.
 */
export function choice(name, title, options, also = {}, current = field(name)) {
  const links = options.map(([value, label, shortcut]) => {
    const traits = { "aria-current": value === current, "aria-keyshortcuts": shortcut };
    const hint = shortcut && `Key: ${shortcut}`;
    return h(
      "a",
      { href: link({ [name]: value, ...also }), "data-key": `${name}=${value}`, title: hint, ...traits },
      label,
    );
  });
  return h("nav", { class: "choice", "aria-label": title }, links);
}

/**
 * The way to a node, from the root.
 * @param {{ href: string, who: string, what: Child }[]} steps
 */
export function crumbs(steps) {
  const crumb = (/** @type {(typeof steps)[0]} */ { href, who, what }, /** @type {number} */ index) => {
    const behind = steps.length - 1 - index;
    const traits = { href, "aria-current": behind === 0, "aria-keyshortcuts": behind === 1 && "Backspace" };
    return h("li", {}, h("a", traits, h("small", {}, who), " ", h("b", {}, what)));
  };
  return h("nav", { class: "crumbs", "aria-label": "Line" }, h("ol", {}, steps.map(crumb)));
}

/**
 * @param {string} name Its class.
 * @param {Child[]} titles
 * @param {Child[][]} rows The first cell of each heads it.
 */
export function table(name, titles, rows) {
  const head = h(
    "tr",
    {},
    titles.map((title) => h("th", { scope: "col" }, title)),
  );
  const body = h("tbody", {}, rows.map(tableRow));
  return h("div", { class: "scroll" }, h("table", { class: name }, h("thead", {}, head), body));
}

/** @param {Child[]} cells */
export function tableRow([first, ...others]) {
  const cells = others.map((cell) => h("td", {}, cell));
  return h("tr", {}, h("th", { scope: "row" }, first), cells);
}

/** @param {[string, Child][]} pairs */
export function facts(pairs) {
  const fact = (/** @type {[string, Child]} */ [name, value]) =>
    h("div", {}, h("dt", {}, name), h("dd", {}, value));
  return h("dl", { class: "facts" }, pairs.map(fact));
}

/**
 * Links to the pages around that which starts at the field `from`.
 * @param {number} total
 * @param {number} size
 */
export function pager(total, size) {
  const from = Number(field("from"));
  const turn = (/** @type {string} */ label, /** @type {number} */ to) =>
    h("a", { class: "button", href: link({ from: Math.max(to, 0) || "" }), "data-key": label }, label);
  const span = `${count(from + 1)}–${count(Math.min(from + size, total))} of ${count(total)}`;
  return h(
    "nav",
    { class: "pager", "aria-label": "Pages" },
    h("span", { role: "status" }, from < total ? span : "Nothing matches"),
    from > 0 && turn("Previous", from - size),
    from + size < total && turn("Next", from + size),
  );
}

/**
 * @param {string} label
 * @param {() => string} text
 */
export function copyButton(label, text) {
  const button = h("button", { class: "button", type: "button", "aria-live": "polite", click: copy }, label);
  async function copy() {
    try {
      await navigator.clipboard.writeText(text());
      fill(button, "Copied");
      setTimeout(() => fill(button, label), 1200);
    } catch {
      prompt("The browser keeps the clipboard closed. Copy this:", text());
    }
  }
  return button;
}

/**
 * @param {string} label
 * @param {string} title What it means.
 */
export function mark(label, title) {
  return h("span", { class: "mark", title }, label);
}

/** @param {boolean | undefined} isLocked Whether a whole strategy is. */
export function lockMark(isLocked) {
  return Boolean(isLocked) && mark("locked", "This strategy was given, not solved");
}

/** @param {Child[]} words */
export function notice(...words) {
  return h("p", { class: "notice", role: "note" }, words);
}

/** @param {unknown} error */
export function failure(error) {
  const cause = error instanceof Error ? error.message : String(error);
  return h("p", { class: "notice failure", role: "alert" }, `This cannot be shown: ${cause}.`);
}
