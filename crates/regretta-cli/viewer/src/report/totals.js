// What some flops of a report come to together, by the rules of the report's own total.

import { mean, sum } from "../numbers.js";

/** @import { Flop } from "../types.d.ts" */

/**
 * What a flop counts for.
 * @param {Flop} flop
 */
export function odds(flop) {
  return flop.probability ?? flop.weight;
}

/**
 * How often a line's last action is taken, of the times that play comes to its node. A flop that has the node
 * and lacks the action counts as never taking it.
 * @param {Flop[]} flops
 * @param {string[]} lines
 * @param {number} index That of the line.
 */
export function totalFrequency(flops, lines, index) {
  const nodeOf = (/** @type {string} */ line) => line.slice(0, Math.max(line.lastIndexOf(","), 0));
  const siblings = [...lines.keys()].filter((other) => nodeOf(lines[other]) === nodeOf(lines[index]));
  const earlier = [...lines.keys()].filter((other) => lines[index].startsWith(`${lines[other]},`));
  return mean(
    flops.filter((flop) => siblings.some((sibling) => flop.frequencies[sibling] !== null)),
    (flop) => earlier.reduce((reach, step) => reach * (flop.frequencies[step] ?? 0), odds(flop)),
    (flop) => flop.frequencies[index] ?? 0,
  );
}

/**
 * How likely it is that the flop is one of these.
 * @param {Flop[]} some
 * @param {Flop[]} all
 */
export function shareOf(some, all) {
  const whole = sum(all.map(odds));
  return whole > 0 ? sum(some.map(odds)) / whole : null;
}
