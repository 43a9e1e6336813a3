// Buttons and fields.

import { link } from "../address.js";
import { fill, h } from "../dom.js";

/** @import { Changes } from "../address.js" */
/** @import { Child, Traits } from "../dom.js" */

/**
 * The address of another page of the app.
 * @param {Changes} fields
 */
export function to(fields) {
  return link(fields, "#");
}

/** @param {Changes} fields */
export function go(fields) {
  location.hash = to(fields);
}

/** A place for what has come of a deed. */
export function outcome() {
  const element = h("div", { class: "outcome", "aria-live": "polite" });
  return {
    element,
    /** @param {Child[]} words */
    say: (...words) => fill(element, h("p", { class: "notice done" }, words)),
    /**
     * Does something, and says why if it fails.
     * @param {() => unknown} deed
     */
    async attempt(deed) {
      fill(element);
      try {
        await deed();
      } catch (error) {
        fill(element, h("p", { class: "notice failure", role: "alert" }, sentence(error)));
      }
    },
  };
}

/** @typedef {ReturnType<typeof outcome>} Outcome */

/** @param {unknown} error Or its message. */
export function sentence(error) {
  const text = error instanceof Error ? error.message : String(error);
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}

/**
 * It takes no second click while its deed is under way.
 * @param {Child} label
 * @param {() => unknown} deed
 * @param {Traits} traits
 */
export function button(label, deed, traits = {}) {
  let isBusy = false;
  async function click() {
    if (isBusy) return;
    isBusy = true;
    try {
      await deed();
    } finally {
      isBusy = false;
    }
  }
  return h("button", { class: "button", type: "button", ...traits, click }, label);
}

/**
 * @param {string} value
 * @param {Traits} traits
 * @param {(value: string) => void} [typed]
 */
export function textBox(value, traits, typed) {
  const box = h("input", { type: "text", spellcheck: "false", autocomplete: "off", ...traits, value });
  box.addEventListener("input", () => typed?.(box.value));
  return box;
}

/**
 * @param {string[][]} options Each has its value, and its label if that is another.
 * @param {string} value
 * @param {(value: string) => void} [picked]
 */
export function select(options, value, picked) {
  const items = options.map(([own, label = own]) =>
    h("option", { value: own, selected: own === value }, label),
  );
  const box = h("select", {}, items);
  box.addEventListener("change", () => picked?.(box.value));
  return box;
}

/**
 * @param {string} title
 * @param {HTMLElement} control
 */
export function labelled(title, control) {
  control.ariaLabel = title;
  return h("label", { class: "field" }, h("small", {}, title), control);
}

/** The exploitability to solve to, in per cent of the pot. All forms share it. */
export const goal = { percent: 0.5 };

/** @param {() => void} [changed] */
export function goalField(changed) {
  const options = ["1", "0.5", "0.25", "0.1", "0.01"].map((percent) => [percent, `${percent}% of the pot`]);
  const picked = (/** @type {string} */ value) => {
    goal.percent = Number(value);
    changed?.();
  };
  return labelled("Accuracy", select(options, String(goal.percent), picked));
}

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(Math.max(Math.floor(Math.log10(bytes) / 3), 1), 4);
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${" kMGT"[power]}B`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 1) return "under 1 s";
  if (seconds < 100) return `${Math.round(seconds)} s`;
  return seconds < 6000 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** @param {string} name A file's. */
export function titleOf(name) {
  return name.replace(/\.[^./]*$/, "");
}

/**
 * A bare number is a share of the pot here, as in a list of sizes.
 * @param {string} verb
 * @param {string} typed
 */
export function wager(verb, typed) {
  const size = typed.trim();
  return /^all-?in$/i.test(size) ? "allin" : `${verb} ${size}${/^[\d.]+$/.test(size) ? "%" : ""}`;
}
