// The columns of a report's table.

import { pokerColours } from "../colours.js";
import { rankOf } from "../deck.js";
import { h } from "../dom.js";
import { count, decimalsFor, digits, fixed, percent } from "../numbers.js";
import { mixBar, swatch } from "../widgets.js";

/** @import { Child } from "../dom.js" */
/** @import { Figures, Maybe, Row, Table } from "../types.d.ts" */
/**
 * @typedef {object} Column
 * @property {string} name Its title in the file.
 * @property {Child} title
 * @property {(figures: Figures) => Maybe} of Reads its number from a flop or from the totals.
 * @property {(number: Maybe) => Child} write
 */

/**
 * Gives every column but that of the board.
 * @param {Table} report
 * @returns {Column[]}
 */
export function columnsOf({ lines, rows }) {
  const decimals = decimalsFor((rows[0].values[0] ?? 0) + (rows[0].values[1] ?? 0));
  const chips = (/** @type {Maybe} */ value) => fixed(value, decimals);
  const whole = (/** @type {Maybe} */ number) => count(number ?? 0);
  return [
    { name: "weight", title: "Weight", of: ({ weight }) => weight, write: whole },
    { name: "oop_ev", title: "OOP EV", of: ({ values }) => values[0], write: chips },
    { name: "ip_ev", title: "IP EV", of: ({ values }) => values[1], write: chips },
    { name: "oop_equity", title: "OOP equity", of: ({ equity }) => equity[0], write: percent },
    { name: "ip_equity", title: "IP equity", of: ({ equity }) => equity[1], write: percent },
    ...lines.map((_, index) => frequency(lines, index)),
    {
      name: "exploitability_pct_pot",
      title: "Expl., % of pot",
      of: (figures) => figures.exploitability_pct_pot,
      write: (share) => digits(share, 2),
    },
    { name: "iterations", title: "Iterations", of: ({ iterations }) => iterations, write: whole },
  ];
}

/**
 * Gives a greater number for a higher flop.
 * @param {Row} flop
 */
export function height({ board }) {
  return board.slice(0, 3).reduce((order, card) => 15 * order + rankOf(card), 0);
}

/**
 * @param {string[]} lines
 * @param {number} index
 * @returns {Column}
 */
function frequency(lines, index) {
  const split = lines.map((line) => line.split(",").map((step) => step.trim()));
  const [before, action] = [split[index].slice(0, -1).join(", "), split[index].at(-1) ?? ""];
  const siblings = split.filter((steps) => steps.slice(0, -1).join(", ") === before);
  const colour = pokerColours(siblings.map((steps) => steps.at(-1) ?? ""))[siblings.indexOf(split[index])];
  const who = before ? `${split[index].length % 2 ? "OOP" : "IP"} after ${before}` : "OOP";
  return {
    name: `frequency: ${lines[index]}`,
    title: [h("small", {}, who), " ", swatch(colour), action],
    of: (figures) => figures.frequencies[index],
    write: (share) => [percent(share), mixBar([share], [colour])],
  };
}
