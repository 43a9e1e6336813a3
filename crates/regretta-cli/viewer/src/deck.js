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
