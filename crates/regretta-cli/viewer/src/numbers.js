// Averages, and numbers for people to read.

/** @import { Maybe } from "./types.d.ts" */

const NONE = "–";
const COUNT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 4 });

/** @param {number[]} numbers */
export function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}

/**
 * Over the items that have the number, or null if they weigh nothing.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => number} weigh
 * @param {(item: Item) => Maybe | undefined} measure
 * @returns {Maybe}
 */
export function mean(items, weigh, measure) {
  let [total, weights] = [0, 0];
  for (const item of items) {
    const number = measure(item) ?? null;
    if (number === null) continue;
    total += weigh(item) * number;
    weights += weigh(item);
  }
  return weights > 0 ? total / weights : null;
}

/**
 * @param {Maybe | undefined} number
 * @param {number} decimals
 */
export function fixed(number, decimals) {
  if (number === null || number === undefined) return NONE;
  return number.toFixed(decimals).replace(/^-(?=[0.]*$)/, "");
}

/**
 * @param {Maybe} number
 * @param {number} decimals
 */
export function signed(number, decimals) {
  const text = fixed(number, decimals);
  return Number(text) > 0 ? `+${text}` : text;
}

/** @param {Maybe | undefined} share */
export function percent(share, decimals = 1) {
  return share === null || share === undefined ? NONE : `${fixed(100 * share, decimals)}%`;
}

/**
 * With so many significant digits, or all the whole ones. Very large and small numbers get an exponent.
 * @param {Maybe} number
 */
export function digits(number, significant = 4) {
  if (number === null || number === 0) return fixed(number, 0);
  const exponent = Math.floor(Math.log10(Math.abs(Number(number.toPrecision(significant)))));
  if (exponent < -4 || exponent > 8) return number.toExponential(significant - 1);
  return fixed(number, Math.max(significant - 1 - exponent, 0));
}

/**
 * The decimals that give four digits of a pot, as in `regretta show`.
 * @param {number} pot
 */
export function decimalsFor(pot) {
  return pot > 0 ? Math.min(Math.max(3 - Math.floor(Math.log10(pot)), 1), 12) : 1;
}

/** @param {number} number */
export function count(number) {
  return COUNT.format(number);
}
