// The choice of a flop.

import { field, note } from "../address.js";
import { cardsOf, rankOf } from "../deck.js";
import { fill, h } from "../dom.js";
import { count } from "../numbers.js";
import { cards, panel } from "../widgets.js";
import { lineLink } from "./range.js";

const WHOLE_FLOP = /^([2-9tjqka][shdc]){3}$/;

/**
 * Lists the flops that were solved, from the highest down. A whole flop that is typed is offered in its own suits.
 * @param {string[]} line
 * @param {string[]} solved
 */
export function flopsPanel(line, solved) {
  const height = (/** @type {string} */ flop) =>
    cardsOf(flop).reduce((total, card) => 15 * total + rankOf(card), 0);
  const all = [...solved].sort((one, other) => height(other) - height(one));
  const traits = { type: "search", placeholder: "Such as K7, or Td9d6h", "aria-label": "Search flops" };
  const box = h("input", { ...traits, value: field("search"), "data-key": "search", input: typed });
  const list = h("div", { class: "flops", role: "group", "aria-label": "Flops" });

  function show() {
    const text = box.value.toLowerCase().replaceAll("10", "t").replace(/[\s,]/g, "");
    const flops = WHOLE_FLOP.test(text)
      ? [text.replace(/(.)(.)/g, (_, rank, suit) => rank.toUpperCase() + suit)]
      : all.filter((flop) => hasRanks(flop, text.replace(/[shdc]/g, "").toUpperCase()));
    const tile = (/** @type {string} */ flop) =>
      h("a", { class: "tile", href: lineLink([...line, flop]), "data-flop": flop }, cards(cardsOf(flop)));
    fill(list, flops.length > 0 ? flops.map(tile) : h("p", { class: "quiet" }, "No flop matches."));
  }

  function typed() {
    note({ search: box.value });
    show();
  }

  show();
  const caption = `The solution has ${count(all.length)} flops. Each stands for the same flop in other suits.`;
  return panel("Pick the flop", box, h("p", { class: "quiet" }, caption), list);
}

/**
 * Whether a flop has each of some ranks at least as often as they are named.
 * @param {string} flop
 * @param {string} ranks
 */
function hasRanks(flop, ranks) {
  return [...ranks].every((rank) => flop.split(rank).length >= ranks.split(rank).length);
}
