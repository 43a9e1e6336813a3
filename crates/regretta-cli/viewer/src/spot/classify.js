// What a combo has made of a board, and what it draws to.

import { hasStraight, rankOf, rankSet, SINGLE_RANKS, SUITS } from "../deck.js";

export const MADE = /** @type {const} */ ([
  "Straight flush",
  "Quads",
  "Full house",
  "Flush",
  "Straight",
  "Set",
  "Trips",
  "Two pair",
  "Overpair",
  "Top pair",
  "Second pair",
  "Weak pair",
  "Underpair",
  "Ace high",
  "King high",
  "No made hand",
]);

export const DRAWS = /** @type {const} */ ([
  "Combo draw",
  "Flush draw",
  "Open-ended",
  "Gutshot",
  "Backdoor flush",
  "No draw",
]);

/**
 * Below a straight, only what a hole card takes part in counts: a pair on the board is nobody's pair.
 * @param {string[]} hole
 * @param {string[]} board
 * @returns {(typeof MADE)[number]}
 */
export function madeHand(hole, board) {
  const all = [...hole, ...board];
  const [ranks, own, shared] = [all, hole, board].map((cards) => cards.map(rankOf));
  const times = (/** @type {number} */ rank) => ranks.filter((other) => other === rank).length;
  const [most, second] = [...new Set(ranks)].map(times).sort((one, other) => other - one);
  const flush = longestSuit(all);
  if (hasStraight(rankSet(flush))) return "Straight flush";
  if (most === 4) return "Quads";
  if (most === 3 && second >= 2) return "Full house";
  if (flush.length >= 5) return "Flush";
  if (hasStraight(rankSet(all))) return "Straight";

  const isPocket = own[0] === own[1];
  const paired = own.filter((rank) => times(rank) >= 2);
  if (own.some((rank) => times(rank) === 3)) return isPocket ? "Set" : "Trips";
  if (paired.length === 0)
    return own.includes(14) ? "Ace high" : own.includes(13) ? "King high" : "No made hand";
  const above = new Set(shared.filter((rank) => rank > paired[0])).size;
  if (isPocket) return above === 0 ? "Overpair" : "Underpair";
  if (paired.length === 2) return "Two pair";
  return above === 0 ? "Top pair" : above === 1 ? "Second pair" : "Weak pair";
}

/**
 * A draw needs a hole card and a card to come. A double gutshot counts as open-ended.
 * @param {string[]} hole
 * @param {string[]} board
 * @returns {(typeof DRAWS)[number]}
 */
export function draw(hole, board) {
  const made = MADE.indexOf(madeHand(hole, board));
  if (board.length === 5 || made <= MADE.indexOf("Flush")) return "No draw";
  const all = [...hole, ...board];
  const suited = Math.max(...hole.map((own) => all.filter((card) => card[1] === own[1]).length));
  const [held, shared] = [rankSet(all), rankSet(board)];
  const isOut = (/** @type {number} */ rank) => hasStraight(held | rank) && !hasStraight(shared | rank);
  const outs = hasStraight(held) ? 0 : SINGLE_RANKS.filter(isOut).length;
  if (suited === 4) return outs > 0 ? "Combo draw" : "Flush draw";
  if (outs > 0) return outs > 1 ? "Open-ended" : "Gutshot";
  return suited === 3 && board.length === 3 ? "Backdoor flush" : "No draw";
}

/** @param {string[]} cards */
function longestSuit(cards) {
  const suits = SUITS.map((suit) => cards.filter((card) => card[1] === suit));
  return suits.reduce((one, other) => (other.length > one.length ? other : one));
}
