// Cards as the server writes them, such as `Td`.

/** From the highest down. */
export const RANKS = [..."AKQJT98765432"];
export const SUITS = [..."shdc"];

/**
 * From 2 to 14 for an ace.
 * @param {string} card
 */
export function rankOf(card) {
  return 14 - RANKS.indexOf(card[0]);
}

/**
 * The most different ranks that lie within one straight.
 * @param {number[]} ranks
 */
export function inOneStraight(ranks) {
  const held = new Set(ranks.includes(14) ? [1, ...ranks] : ranks);
  const from = (/** @type {number} */ low) => [0, 1, 2, 3, 4].filter((step) => held.has(low + step)).length;
  return Math.max(...Array.from({ length: 10 }, (_, index) => from(index + 1)));
}
