// A range by hand class.

import { field, link } from "../address.js";
import { h } from "../dom.js";
import { percent, sum } from "../numbers.js";
import { mixBar, panel, swatch, table } from "../widgets.js";
import { PLAYERS, pooled } from "./range.js";

/** @import { Maybe } from "../types.d.ts" */
/** @import { Range } from "./range.js" */

/** @param {Range} range */
export function classesPanel({ player, hands, board, classes, actions, colours, ev, isEmpty }) {
  const title = `${PLAYERS[player]}'s hand classes`;
  if (isEmpty) {
    return panel(
      title,
      null,
      h("p", { class: "quiet" }, `${PLAYERS[player]} never comes here with any hand.`),
    );
  }
  const total = sum(hands.map((hand) => hand.share));
  // Many actions leave no room for the signs.
  const frequency = (/** @type {Maybe} */ part) =>
    percent(part, 0).replace("%", actions.length > 4 ? "" : "%");
  const held = hands.filter((hand) => hand.share > 0);

  /** @param {"made" | "draw"} part */
  function rows(part) {
    return classes[part]
      .filter((name) => held.some((hand) => hand[part] === name))
      .map((name) => {
        const members = held.filter((hand) => hand[part] === name);
        const { share, strategy, equity, value } = pooled(members, actions);
        const isChosen = field("only") === name;
        const traits = {
          href: link({ only: isChosen ? "" : name }),
          "aria-current": isChosen,
          "data-key": name,
        };
        return [
          [h("a", traits, name), actions.length > 0 && mixBar(strategy, colours)],
          percent(share / total),
          ...(actions.length > 0 ? strategy.map(frequency) : [percent(equity), ev(value)]),
        ];
      });
  }

  /** @type {(action: string, index: number) => HTMLElement} */
  const key = (action, index) =>
    h("span", { title: action, role: "img", "aria-label": action }, swatch(colours[index]));
  const titles = () => ["Share", ...(actions.length > 0 ? actions.map(key) : ["Equity", "EV"])];
  const tables = h(
    "div",
    { class: "scroll" },
    table("classes", ["Made hand", ...titles()], rows("made")),
    board.length < 5 && table("classes", ["Draw", ...titles()], rows("draw")),
  );
  return panel(title, null, tables);
}
