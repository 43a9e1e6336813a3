// The filters of a report: one for each part of a flop's texture.

import { field } from "../address.js";
import { RANKS } from "../deck.js";

/** @import { Flop } from "../types.d.ts" */

/**
 * `name` is the filter's field in the address and in the question `totals`.
 * @type {{ name: string, title: string, kinds: string[], part: keyof Flop["texture"] }[]}
 */
export const TEXTURES = [
  { name: "suits", title: "Suits", kinds: ["Rainbow", "Two-tone", "Monotone"], part: "suits" },
  { name: "pairing", title: "Pairing", kinds: ["Unpaired", "Paired", "Trips"], part: "pairing" },
  {
    name: "straights",
    title: "Connectedness",
    kinds: ["Connected", "Semi-connected", "Disconnected"],
    part: "connectedness",
  },
  { name: "high", title: "High card", kinds: RANKS, part: "high_card" },
];

/**
 * The kinds that the address chooses for a filter.
 * @param {string} name
 */
export function chosen(name) {
  return field(name).split(",").filter(Boolean);
}

/**
 * The flops that pass every filter.
 * @param {Flop[]} flops
 */
export function filtered(flops) {
  return TEXTURES.reduce((left, { name, part }) => {
    const kinds = chosen(name).map((kind) => kind.toLowerCase());
    return kinds.length > 0
      ? left.filter(({ texture }) => kinds.includes(texture[part].toLowerCase()))
      : left;
  }, flops);
}
