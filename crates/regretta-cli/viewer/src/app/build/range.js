// One player's range in the form: painted, typed, picked or saved.

import { tell } from "../../api.js";
import { h } from "../../dom.js";
import { fixed, percent, sum } from "../../numbers.js";
import { PLAYERS } from "../../spot/range.js";
import { mixBar, panel } from "../../widgets.js";
import { button, outcome, select } from "../controls.js";
import { combosOf, paintGrid } from "../painting.js";
import { keyed, read, SEATS, write } from "./draft.js";

/** @import { NamedRange } from "../../types.d.ts" */
/** @import { Form } from "./draft.js" */

const COMBOS = 1326;
const PAINT = "#9dbaff";

/**
 * @param {Form} form
 * @param {number} player
 * @param {NamedRange[]} known
 */
export function rangePanel({ draft, changed }, player, known) {
  const [name, path, result] = [PLAYERS[player], `ranges.${SEATS[player]}`, outcome()];
  /** @type {Record<string, number>} */
  let weights = {};
  let latest = 0;
  const text = h("textarea", {
    rows: 2,
    spellcheck: "false",
    "aria-label": `${name}'s range`,
    placeholder: "Paste a range, such as QQ+, AKs:0.5",
  });
  const total = h("small");
  const brush = h("input", {
    type: "range",
    min: 5,
    max: 100,
    step: 5,
    value: 100,
    "aria-label": `${name}'s weight`,
  });
  const strength = h("small", {}, "Paint 100%");
  const share = (/** @type {string} */ cell) =>
    sum(combosOf(cell).map((combo) => weights[combo] ?? 0)) / combosOf(cell).length;

  const { grid, draw } = paintGrid(`${name}'s hands`, {
    look(cell) {
      const bar = share(cell) > 0 && mixBar([1], [PAINT]);
      if (bar) bar.style.height = `${100 * share(cell)}%`;
      return { bar, label: percent(share(cell), 0) };
    },
    hasPaint: (cell) => Math.abs(share(cell) - Number(brush.value) / 100) < 1e-9,
    paint(cell, erases) {
      latest++;
      for (const combo of combosOf(cell)) weights[combo] = erases ? 0 : Number(brush.value) / 100;
    },
    done: () => convert({ weights }),
  });

  /**
   * The server turns text into weights and back. A fault in the text shows when the whole spot is checked.
   * @param {{ text: string } | { weights: Record<string, number> }} given
   */
  async function convert(given) {
    const request = ++latest;
    const range = await tell("range", given).catch(() => null);
    if (request !== latest || !range) return;
    weights = range.weights;
    const combos = sum(Object.values(weights));
    total.textContent = `${fixed(combos, 1)} combos, ${percent(combos / COMBOS)}`;
    draw();
    if ("weights" in given) take(range.text);
  }

  function take(/** @type {string} */ range) {
    if (text.value !== range) text.value = range;
    write(draft.keys, path, range);
    changed();
  }

  function set(/** @type {string} */ range) {
    take(range);
    convert({ text: range });
  }

  async function save() {
    const title = prompt("Save the range as", "");
    if (title === null) return;
    result.say(`Saved as ${await tell("save-range", { name: title, text: text.value })}.`);
    known.push({ name: title, text: text.value });
    picker.append(h("option", { value: known.length - 1 }, title));
  }

  const options = known.map((range, index) => [String(index), range.name]);
  const picker = select(
    [["", "Pick a range…"], ...options],
    "",
    (index) => index && set(known[Number(index)].text),
  );
  picker.ariaLabel = `Pick ${name}'s range`;
  text.value = read(draft.keys, path);
  text.addEventListener("input", () => set(text.value));
  brush.addEventListener("input", () => strength.replaceChildren(`Paint ${brush.value}%`));
  convert({ text: text.value });
  const tools = h(
    "div",
    { class: "row" },
    button("Clear", () => set("")),
    button("Save range", () => result.attempt(save)),
  );
  const below = h("div", { class: "bar" }, h("label", { class: "row" }, strength, brush), tools);
  return panel([`${name}'s range `, total], picker, grid, below, keyed(path, text), result.element);
}
