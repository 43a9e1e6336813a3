// What each class of hands does at a report's node.

import { pokerColours } from "../colours.js";
import { h } from "../dom.js";
import { percent } from "../numbers.js";
import { mixBar, panel, swatch, tableRow } from "../widgets.js";
import { actor } from "./columns.js";

/** @import { Figures, Table } from "../types.d.ts" */

/**
 * Lists the classes that the player ever holds on the boards of the totals.
 * @param {Table} report
 * @param {Figures} totals
 */
export function classesPanel({ node, lines, classes }, totals) {
  const actions = lines.filter((line) => !line.includes(","));
  const colours = pokerColours(actions);
  const titles = ["Class", "Share", ...actions.map((action, index) => [swatch(colours[index]), action]), ""];
  const rows = totals.classes.map(
    ({ share, frequencies }, index) =>
      share > 0 &&
      tableRow([
        classes[index],
        percent(share),
        ...frequencies.map((one) => percent(one)),
        mixBar(frequencies, colours),
      ]),
  );
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      titles.map((title) => h("th", { scope: "col" }, title)),
    ),
  );
  return panel(
    `${actor(node, "")}'s hands by class`,
    null,
    h("div", { class: "scroll" }, h("table", { class: "report" }, head, h("tbody", {}, rows))),
  );
}
