// One player's range at a place, as the panels read it.

import { field, link } from "../address.js";
import { pokerColours } from "../colours.js";
import { RANKS } from "../deck.js";
import { decimalsFor, fixed, mean, sum } from "../numbers.js";

/** @import { HandStrategy, Holding, Maybe, Place } from "../types.d.ts" */
/**
 * `name` is its cell's, such as `AKs`, and `share` is what it counts for in an average.
 * @typedef {Holding & Partial<HandStrategy> & { cards: string[], name: string, share: number }} Hand
 */
/** @typedef {ReturnType<typeof rangeAt>} Range */

export const PLAYERS = ["OOP", "IP"];

/** The names of the grid's cells, row by row. */
export const CELLS = RANKS.flatMap((one, row) =>
  RANKS.map((other, column) =>
    row < column ? `${one}${other}s` : `${other}${one}${row > column ? "o" : ""}`,
  ),
);

/** @param {string} combo Such as `AsKs`. */
export function cellOf([high, suit, low, otherSuit]) {
  return high + low + (high === low ? "" : suit === otherSuit ? "s" : "o");
}

/**
 * @param {Place} place
 * @param {number} player
 */
export function rangeAt(place, player) {
  const node = place.next.kind === "decision" && place.next.node.player === player ? place.next.node : null;
  const holdings = Object.entries(place.ranges[player].hands);
  const isReached = holdings.some(([, hand]) => hand.probability > 0);
  /** @type {Hand[]} */
  const hands = holdings.map(([combo, holding]) => {
    const [high, suit, low, otherSuit] = combo;
    const name = cellOf(combo);
    const share = isReached ? holding.probability : holding.weight;
    // Spreading a thousand objects takes several times as long.
    return Object.assign({ cards: [high + suit, low + otherSuit], name, share }, holding, node?.hands[combo]);
  });
  const actions = node?.actions ?? [];
  const isTournament = place.risk_premiums !== null;
  const offset = field("ev") === "node" && !isTournament ? place.committed[player] : 0;
  const decimals = decimalsFor(place.pot_value);
  return {
    player,
    board: place.board,
    classes: place.classes,
    hands,
    isReached,
    isEmpty: hands.every((hand) => hand.weight === 0),
    actions,
    colours: pokerColours(actions),
    decimals,
    /** In a tournament, writes the chips that stand beside an EV. */
    chips: isTournament
      ? (/** @type {Maybe | undefined} */ chips) => fixed(chips, decimalsFor(place.pot))
      : null,
    /** Writes one of the player's EVs. */
    ev: (/** @type {Maybe | undefined} */ value, fewer = 0) =>
      fixed(value === null || value === undefined ? null : value + offset, decimals - fewer),
  };
}

/**
 * What some hands of a range come to together. If the opponent's cards rule them all out, they go by weight.
 * @param {Hand[]} hands
 * @param {string[]} actions
 */
export function pooled(hands, actions) {
  const share = sum(hands.map((hand) => hand.share));
  const average = (/** @type {(hand: Hand) => Maybe | undefined} */ measure) =>
    mean(hands, (hand) => (share > 0 ? hand.share : hand.weight), measure);
  return {
    share,
    combos: sum(hands.map((hand) => hand.weight)),
    value: average((hand) => hand.value),
    equity: average((hand) => hand.equity),
    strategy: actions.map((_, action) => average((hand) => hand.strategy?.[action])),
  };
}

/**
 * The address of the place at the end of a line.
 * @param {string[]} steps
 * @param {string[]} after For a card picker, the actions after which it compares the cards.
 */
export function lineLink(steps, after = []) {
  return link({ line: steps.join(","), after: after.join(","), player: "", only: "", search: "" });
}

/**
 * What the server is asked about the end of a line.
 * @param {string} line
 * @returns {Record<string, string>}
 */
export function lineQuery(line) {
  return field("strategy") === "solved" ? { as_solved: "true", line } : { line };
}
