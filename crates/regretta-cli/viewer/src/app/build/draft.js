// The spot that is being built: the keys of a spot file, which outlast the tab.

import { h } from "../../dom.js";
import { labelled, textBox } from "../controls.js";

/** @import { Child } from "../../dom.js" */
/** @import { Keys, NamedRange } from "../../types.d.ts" */
/**
 * @typedef {object} Draft
 * @property {Keys} keys
 * @property {string} title It is empty while the board names the spot.
 * @property {string | null} own The file that it was read from or saved to.
 * @property {string} [saved] Its keys as JSON, when it was opened or last saved.
 * @property {string | null} hand The history of a hand that is to be reviewed in it.
 */
/**
 * @typedef {object} Form What the parts of the page share.
 * @property {Draft} draft
 * @property {() => void} changed Has the draft kept and checked.
 * @property {() => void} redraw The same, and draws all parts again.
 */

export const SEATS = ["oop", "ip"];
export const STREETS = ["flop", "turn", "river"];
const STORED = "draft";
/** A comma before three digits could mark thousands, so the server gets to refuse that. */
const SEPARATORS = /[\s;]+|,(?!\d{3}\b)/;

/** The bets and the raises of the flop, the turn and the river. */
export const PRESETS = {
  "One size": { bet: ["33%", "66%", "75%"], raise: ["60%", "allin", "allin"] },
  "Two sizes": { bet: ["33%, 75%", "50%, 100%", "50%, 125%"], raise: ["60%", "60%", "allin"] },
  Geometric: { bet: ["e", "e", "e"], raise: ["allin", "allin", "allin"] },
  "All-in only": { bet: ["allin", "allin", "allin"], raise: [] },
};

/**
 * @param {Keys} keys
 * @param {{ bet: string[], raise: string[] }} preset
 */
export function applyPreset(keys, { bet, raise }) {
  for (const [index, street] of STREETS.entries()) {
    const sizes = { bet: bet[index], raise: raise[index], max_raises: 2, force_allin: "67%" };
    keys[street] = { oop: { ...sizes, donk: index > 0 ? [] : undefined }, ip: sizes };
  }
  keys.add_lines = undefined;
  keys.remove_lines = undefined;
}

/**
 * The big blind has 3-bet the button, with 100 big blinds of 10 chips.
 * @param {NamedRange[]} ranges
 * @returns {Draft}
 */
export function firstDraft(ranges) {
  const [oop, ip] = ["big blind 3bets", "button calls 3bet"].map(
    (name) => ranges.findLast((range) => range.name.endsWith(name))?.text,
  );
  const keys = { board: "Qd 9s 4d", pot: 220, stack: 890, chip: 1, ranges: { oop, ip } };
  applyPreset(keys, PRESETS["One size"]);
  return { keys, title: "", own: null, hand: null };
}

/**
 * Blind against blind at 25 big blinds. Bets after the flop would multiply the time.
 * @returns {Draft}
 */
export function preflopDraft() {
  const both = (/** @type {object} */ sizes) => ({ oop: { ...sizes }, ip: { ...sizes } });
  const keys = {
    pot: 0,
    stack: 25,
    posted: { oop: 1, ip: 0.5 },
    flops: 25,
    ranges: { oop: "any", ip: "any" },
    preflop: both({ raise: "2.5x, allin", reraise: "allin" }),
    flop: both({ bet: "50%", raise: "allin" }),
    turn: {},
    river: {},
  };
  return { keys, title: "", own: null, hand: null };
}

/** @returns {Draft | null} */
export function storedDraft() {
  return JSON.parse(localStorage.getItem(STORED) ?? "null");
}

/** Asks before a form with changes that were not saved gives way to another. */
export function mayReplace() {
  const draft = storedDraft();
  return (
    !draft ||
    draft.saved === JSON.stringify(draft.keys) ||
    confirm("The form has changes that are not saved. Replace it?")
  );
}

/** @param {Draft} draft */
export function store(draft) {
  try {
    localStorage.setItem(STORED, JSON.stringify(draft));
  } catch {
    // One that is too large for the browser lasts as long as its page.
    localStorage.removeItem(STORED);
  }
}

/**
 * Gives a key's value as it is typed.
 * @param {Keys} keys
 * @param {string} path Such as `river.oop.bet`.
 */
export function read(keys, path) {
  return [path.split(".").reduce((table, key) => table?.[key], keys) ?? []].flat().join(", ");
}

/**
 * @param {Keys} keys
 * @param {string} path
 * @param {unknown} value
 */
export function write(keys, path, value) {
  const [key, ...rest] = path.split(".");
  if (rest.length === 0) {
    keys[key] = value;
  } else {
    keys[key] ??= {};
    write(keys[key], rest.join("."), value);
  }
}

/**
 * Marks the part of the page at which a fault of some key shows.
 * @param {string} path
 * @param {Child} part
 */
export function keyed(path, part) {
  return h("div", { "data-path": path }, part);
}

/**
 * A box for one key.
 * @param {Form} form
 * @param {string} path
 * @param {string} title
 * @param {{ isBare?: boolean, isList?: boolean, empty?: unknown, hint?: string, isFixed?: boolean }} options
 */
export function keyField({ draft, changed }, path, title, { isBare, isList, empty, hint, isFixed } = {}) {
  const typed = (/** @type {string} */ text) => {
    const value = isList ? text.split(SEPARATORS).filter(Boolean) : text.trim();
    write(draft.keys, path, text.trim() ? value : empty);
    changed();
  };
  const box = textBox(
    read(draft.keys, path),
    { placeholder: hint, "aria-label": title, disabled: isFixed },
    typed,
  );
  return keyed(path, isBare ? box : labelled(title, box));
}
