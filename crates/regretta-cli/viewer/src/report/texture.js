// The filters of a report: one for each part of a flop's texture.

import { field } from "../address.js";
import { RANKS } from "../deck.js";

/** `name` is the filter's field in the address and in the question `filtered`. */
export const TEXTURES = [
  { name: "suits", title: "Suits", kinds: ["Rainbow", "Two-tone", "Monotone"] },
  { name: "pairing", title: "Pairing", kinds: ["Unpaired", "Paired", "Trips"] },
  { name: "straights", title: "Connectedness", kinds: ["Connected", "Semi-connected", "Disconnected"] },
  { name: "high", title: "High card", kinds: RANKS },
];

/**
 * The kinds that the address chooses for a filter.
 * @param {string} name
 */
export function chosen(name) {
  return field(name).split(",").filter(Boolean);
}
