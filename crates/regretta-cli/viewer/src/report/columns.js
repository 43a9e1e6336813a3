// The columns of a report's table.

import { pokerColours } from "../colours.js";
import { rankOf } from "../deck.js";
import { h } from "../dom.js";
import { count, decimalsFor, digits, fixed, percent } from "../numbers.js";
import { mixBar, swatch } from "../widgets.js";

/** @import { Child } from "../dom.js" */
/** @import { Figures, Flop, Maybe, Report } from "../types.d.ts" */
/**
 * @typedef {object} Column
 * @property {string} name Its title in the file.
 * @property {Child} title
 * @property {(figures: Figures) => Maybe} of Reads its number from a flop or from the totals.
 * @property {(number: Maybe) => Child} write
 */

/**
 * Gives every column but that of the board.
 * @param {Report} report
 * @returns {Column[]}
 */
export function columnsOf({ lines, flops }) {
  const decimals = decimalsFor((flops[0].oop_ev ?? 0) + (flops[0].ip_ev ?? 0));
  const chips = (/** @type {Maybe} */ value) => fixed(value, decimals);
  const whole = (/** @type {Maybe} */ number) => count(number ?? 0);
  return [
    figure("weight", "Weight", whole),
    figure("oop_ev", "OOP EV", chips),
    figure("ip_ev", "IP EV", chips),
    figure("oop_equity", "OOP equity", percent),
    figure("ip_equity", "IP equity", percent),
    ...lines.map((_, index) => frequency(lines, index)),
    figure("exploitability_pct_pot", "Expl., % of pot", (share) => digits(share, 2)),
    figure("iterations", "Iterations", whole),
  ];
}

/**
 * Gives a greater number for a higher flop.
 * @param {Flop} flop
 */
export function height({ board }) {
  return board.slice(0, 3).reduce((order, card) => 15 * order + rankOf(card), 0);
}

/**
 * @param {Exclude<keyof Figures, "frequencies">} name
 * @param {string} title
 * @param {Column["write"]} write
 * @returns {Column}
 */
function figure(name, title, write) {
  return { name, title, of: (figures) => figures[name], write };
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
