// The textures by which flops are filtered.

import { hasStraight, RANKS, rankOf, rankSet, SINGLE_RANKS } from "../deck.js";

/**
 * A board has three cards, from the highest down.
 * @type {{ name: string, title: string, kinds: string[], of: (board: string[]) => string }[]}
 */
export const TEXTURES = [
  {
    name: "suits",
    title: "Suits",
    kinds: ["Rainbow", "Two-tone", "Monotone"],
    of: (board) => ["Monotone", "Two-tone", "Rainbow"][new Set(board.map((card) => card[1])).size - 1],
  },
  {
    name: "pairing",
    title: "Pairing",
    kinds: ["Unpaired", "Paired", "Trips"],
    of: (board) => ["Trips", "Paired", "Unpaired"][new Set(board.map(rankOf)).size - 1],
  },
  {
    name: "straights",
    title: "Connectedness",
    kinds: ["Connected", "Semi-connected", "Disconnected"],
    of: connectedness,
  },
  { name: "high", title: "High card", kinds: RANKS, of: (board) => board[0][0] },
];

/**
 * Whether two hole cards can make a straight, or else an open-ended draw: four ranks in a row, with room at
 * both ends.
 * @param {string[]} board
 */
function connectedness(board) {
  const set = rankSet(board);
  if (SINGLE_RANKS.some((one) => SINGLE_RANKS.some((other) => hasStraight(set | one | other))))
    return "Connected";
  const below = [...new Set(board.map(rankOf))].filter((rank) => rank < 14);
  return below.some((rank, index) => index > 0 && below[index - 1] - rank <= 3)
    ? "Semi-connected"
    : "Disconnected";
}
