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
 * The cards of a step that deals some, such as `Td9d6h`.
 * @param {string} deal
 */
export function cardsOf(deal) {
  return deal.match(/../g) ?? [];
}

/**
 * Some cards under each of the 24 renamings of the suits.
 * @param {string} deal
 */
export function inAllSuits(deal) {
  return orders(SUITS).map((order) => deal.replace(/[shdc]/g, (suit) => order[SUITS.indexOf(suit)]));
}

/** @type {(suits: string[]) => string[]} */
const orders = (suits) =>
  suits.length === 1
    ? suits
    : suits.flatMap((first) => orders(suits.filter((suit) => suit !== first)).map((rest) => first + rest));
