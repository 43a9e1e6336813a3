// Both ranges side by side.

import { link } from "../address.js";
import { h } from "../dom.js";
import { fixed, percent, sum } from "../numbers.js";
import { copyButton, facts } from "../widgets.js";
import { thumbnail } from "./grid.js";
import { PLAYERS } from "./range.js";

/** @import { Place } from "../types.d.ts" */
/** @import { Range } from "./range.js" */

/**
 * @param {Place} place
 * @param {Range[]} ranges
 * @param {number} shown Whose range the other panels show.
 */
export function playersPanel(place, ranges, shown) {
  const sides = ranges.map((range, player) => {
    const { value, chips, equity, text } = place.ranges[player];
    const traits = {
      href: link({ player, only: "" }),
      title: `Show ${PLAYERS[player]}'s range. Key: P`,
      "data-key": PLAYERS[player],
      "aria-current": player === shown,
      "aria-keyshortcuts": player !== shown && "P",
    };
    /** @type {[string, string][]} */
    const tournament = range.chips
      ? [
          ["In chips", range.chips(chips)],
          ["Risk premium", percent(place.risk_premiums?.[player])],
        ]
      : [];
    const numbers = facts([
      ["EV", range.ev(value)],
      ...tournament,
      ["Equity", percent(equity)],
      ["Combos", fixed(sum(range.hands.map((hand) => hand.weight)), 1)],
    ]);
    return h(
      "div",
      { class: "player", "data-player": PLAYERS[player] },
      h("a", traits, h("h2", {}, PLAYERS[player]), thumbnail(range), numbers),
      range.isEmpty
        ? h("button", { class: "button", type: "button", disabled: true }, "Empty range")
        : copyButton("Copy range", () => text),
    );
  });
  return h("section", { class: "panel players", "aria-label": "Both ranges" }, sides);
}
