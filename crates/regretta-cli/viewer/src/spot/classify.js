// What a combo has made of a board, and what it draws to.

import { hasStraight, rankOf, rankSet, SINGLE_RANKS, SUITS, straightTop } from "../deck.js";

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
  "Plays the board",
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
 * The best five cards, or all if there are fewer. `ranks` go in the order in which they break a tie: a full house of
 * fours over kings is 4, 4, 4, 13, 13. A straight has only its top.
 * @typedef {object} BestHand
 * @property {"Straight flush" | "Quads" | "Full house" | "Flush" | "Straight" | "Less"} kind
 * @property {number[]} ranks
 */

/**
 * Only what a hole card adds to the best five cards counts. So a pair on the board is nobody's pair, and neither is a
 * pair that two higher ones have counterfeited.
 * @param {string[]} hole
 * @param {string[]} board
 * @returns {(typeof MADE)[number]}
 */
export function madeHand(hole, board) {
  const { kind, ranks } = bestHand([...hole, ...board]);
  const ofBoard = bestHand(board);
  if (kind === ofBoard.kind && ranks.join() === ofBoard.ranks.join()) return "Plays the board";

  const shared = board.map(rankOf);
  // With quads on the board, a hole card is only a kicker.
  const isBoardQuads = kind === "Quads" && ofBoard.kind === "Quads";
  if (kind !== "Less" && !isBoardQuads) return kind;

  const own = hole.map(rankOf);
  const isPocket = own[0] === own[1];
  const playing = own.filter((rank) => times(rank, ranks) > times(rank, shared));
  if (playing.some((rank) => times(rank, ranks) === 3)) return isPocket ? "Set" : "Trips";
  const paired = playing.filter((rank) => times(rank, ranks) === 2);
  if (paired.length === 0) {
    if (playing.includes(14)) return "Ace high";
    return playing.includes(13) ? "King high" : "No made hand";
  }
  const above = new Set(shared.filter((rank) => rank > paired[0])).size;
  if (isPocket) return above === 0 ? "Overpair" : "Underpair";
  if (paired.length === 2) return "Two pair";
  if (above === 0) return "Top pair";
  return above === 1 ? "Second pair" : "Weak pair";
}

/**
 * A draw needs a card to come, and must then beat what that card makes of the board alone. Straight draws go by their
 * outs: a double gutshot counts as open-ended, and four in a row that an ace ends as a gutshot.
 * @param {string[]} hole
 * @param {string[]} board
 * @returns {(typeof DRAWS)[number]}
 */
export function draw(hole, board) {
  const all = [...hole, ...board];
  const { kind } = bestHand(all);
  if (board.length === 5 || (kind !== "Less" && kind !== "Straight")) return "No draw";
  const suited = Math.max(...hole.map((own) => all.filter((card) => card[1] === own[1]).length));
  const held = rankSet(all);
  const shared = rankSet(board);
  const isOut = (/** @type {number} */ rank) => straightTop(held | rank) > straightTop(shared | rank);
  const outs = hasStraight(held) ? 0 : SINGLE_RANKS.filter(isOut).length;
  if (suited === 4) return outs > 0 ? "Combo draw" : "Flush draw";
  if (outs > 0) return outs > 1 ? "Open-ended" : "Gutshot";
  return suited === 3 && board.length === 3 ? "Backdoor flush" : "No draw";
}

/**
 * @param {string[]} cards
 * @returns {BestHand}
 */
function bestHand(cards) {
  const suited = longestSuit(cards);
  const flushTop = straightTop(rankSet(suited));
  if (flushTop > 0) return { kind: "Straight flush", ranks: [flushTop] };

  const all = cards.map(rankOf);
  const grouped = all.toSorted((one, other) => times(other, all) - times(one, all) || other - one);
  // The fifth card is the highest that is left, even if a lower one has a partner.
  const kicker = grouped.slice(4).sort(descending).slice(0, 1);
  const most = times(grouped[0], all);
  if (most === 4) return { kind: "Quads", ranks: [...grouped.slice(0, 4), ...kicker] };
  if (most === 3 && times(grouped[3], all) >= 2) return { kind: "Full house", ranks: grouped.slice(0, 5) };
  if (suited.length >= 5) return { kind: "Flush", ranks: suited.map(rankOf).sort(descending).slice(0, 5) };
  const top = straightTop(rankSet(cards));
  if (top > 0) return { kind: "Straight", ranks: [top] };
  return { kind: "Less", ranks: [...grouped.slice(0, 4), ...kicker] };
}

/**
 * @param {number} rank
 * @param {number[]} ranks
 */
function times(rank, ranks) {
  return ranks.filter((other) => other === rank).length;
}

/**
 * @param {number} one
 * @param {number} other
 */
function descending(one, other) {
  return other - one;
}

/** @param {string[]} cards */
function longestSuit(cards) {
  const suits = SUITS.map((suit) => cards.filter((card) => card[1] === suit));
  return suits.reduce((one, other) => (other.length > one.length ? other : one));
}
