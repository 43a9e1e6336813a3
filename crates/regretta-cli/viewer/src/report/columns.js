// The columns of a report's table.

import { pokerColours } from "../colours.js";
import { rankOf } from "../deck.js";
import { h } from "../dom.js";
import { count, decimalsFor, digits, fixed, mean, percent, sum } from "../numbers.js";
import { mixBar, swatch } from "../widgets.js";
import { odds, totalFrequency } from "./totals.js";

/** @import { Child } from "../dom.js" */
/** @import { Flop, Maybe, Report } from "../types.d.ts" */
/**
 * @typedef {object} Column
 * @property {string} name Its title in the file.
 * @property {Child} title
 * @property {(flop: Flop) => Maybe} of
 * @property {(flops: Flop[]) => Maybe} total
 * @property {(number: Maybe) => Child} write
 */

/**
 * All but that of the board.
 * @param {Report} report
 * @returns {Column[]}
 */
export function columnsOf({ lines, flops }) {
  const decimals = decimalsFor(flops[0].oop_ev + flops[0].ip_ev);
  const chips = (/** @type {Maybe} */ value) => fixed(value, decimals);
  const whole = (/** @type {Maybe} */ number) => count(number ?? 0);
  return [
    summed(figure("weight", "Weight", whole)),
    figure("oop_ev", "OOP EV", chips),
    figure("ip_ev", "IP EV", chips),
    figure("oop_equity", "OOP equity", percent),
    figure("ip_equity", "IP equity", percent),
    ...lines.map((_, index) => frequency(lines, index)),
    figure("exploitability_pct_pot", "Expl., % of pot", (share) => digits(share, 2)),
    summed(figure("iterations", "Iterations", whole)),
  ];
}

/**
 * Greater for a higher flop.
 * @param {Flop} flop
 */
export function height({ board }) {
  return board.slice(0, 3).reduce((order, card) => 15 * order + rankOf(card), 0);
}

/**
 * @param {Exclude<keyof Flop, "board" | "probability" | "stopped_by" | "frequencies">} name
 * @param {string} title
 * @param {Column["write"]} write
 * @returns {Column}
 */
function figure(name, title, write) {
  const of = (/** @type {Flop} */ flop) => flop[name];
  return { name, title, of, total: (flops) => mean(flops, odds, of), write };
}

/**
 * @param {Column} column
 * @returns {Column}
 */
function summed(column) {
  return { ...column, total: (flops) => sum(flops.map((flop) => column.of(flop) ?? 0)) };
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
    of: (flop) => flop.frequencies[index],
    total: (flops) => totalFrequency(flops, lines, index),
    write: (share) => [percent(share), mixBar([share], [colour])],
  };
}
