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
 * Some cards as a set of ranks, with the bit of each. An ace also has that of a one.
 * @param {string[]} cards
 */
export function rankSet(cards) {
  return cards.reduce((set, card) => set | (card[0] === "A" ? 2 : 0) | (1 << rankOf(card)), 0);
}

/**
 * The rank at the top of the best straight, or 0 if there is none.
 * @param {number} set From `rankSet`.
 */
export function straightTop(set) {
  const tops = set & (set << 1) & (set << 2) & (set << 3) & (set << 4);
  return tops === 0 ? 0 : 31 - Math.clz32(tops);
}

/** @param {number} set From `rankSet`. */
export function hasStraight(set) {
  return straightTop(set) > 0;
}

/** The set of each rank alone. */
export const SINGLE_RANKS = RANKS.map((rank) => rankSet([rank]));
