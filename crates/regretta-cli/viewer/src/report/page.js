// The table of a flop report.

import { field, fresh, link } from "../address.js";
import { ask } from "../api.js";
import { h } from "../dom.js";
import { count, percent } from "../numbers.js";
import { cards, pager, panel, tableRow } from "../widgets.js";
import { classesPanel } from "./classes.js";
import { columnsOf, height, isDeal } from "./columns.js";
import { chosen, TEXTURES } from "./texture.js";

/** @import { Child } from "../dom.js" */
/** @import { Row, Table } from "../types.d.ts" */

const PAGE = 100;

/**
 * @param {Table} report
 * @param {AbortSignal} signal
 */
export async function reportPage(report, signal) {
  const filters = Object.fromEntries(TEXTURES.map(({ name }) => [name, chosen(name).join(",")]));
  const { rows: kept, totals } = await ask("filtered", filters, signal);
  const columns = columnsOf(report);
  const shown = kept.map((index) => report.rows[index]);
  const key = field("sort") === "board" ? height : columns.find(({ name }) => name === field("sort"))?.of;
  const from = Number(field("from"));
  const listed = (key ? sorted(shown, key) : shown).slice(from, from + PAGE);

  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      sorter("board", "Board"),
      columns.map(({ name, title }) => sorter(name, title)),
      h("th", { scope: "col" }, "Stopped by"),
    ),
    tableRow(["Total", ...columns.map(({ of, write }) => write(of(totals))), ""]),
  );
  const rows = listed.map((flop) =>
    tableRow([board(report, flop), ...columns.map(({ of, write }) => write(of(flop))), flop.stopped_by]),
  );
  const share = percent(totals.probability);
  const after = report.node && ` after ${report.node}`;
  return [
    h("div", { class: "filters" }, TEXTURES.map(filter), Object.values(filters).some(Boolean) && clear()),
    panel(
      `${count(shown.length)} of ${count(report.rows.length)} boards, ${share} of the deals${after}`,
      pager(shown.length, PAGE),
      h("div", { class: "scroll" }, h("table", { class: "report" }, head, h("tbody", {}, rows))),
    ),
    totals.classes.length > 0 && classesPanel(report, totals),
  ];
}

/**
 * A row's cards lead to its node, if its solution was kept.
 * @param {Table} report
 * @param {Row} row
 */
function board({ node, rows }, row) {
  if (row.solution === null) return cards(row.board);
  const steps = node.split(", ");
  const dealt = [...row.board];
  const line = steps
    .toReversed()
    .map((step) => (isDeal(step) ? dealt.pop() : step))
    .toReversed()
    .join(",");
  return h(
    "a",
    { href: fresh({ row: rows.indexOf(row), line }), title: "Open this solution" },
    cards(row.board),
  );
}

function clear() {
  const none = Object.fromEntries(TEXTURES.map(({ name }) => [name, ""]));
  return h("a", { class: "button", href: link({ ...none, from: "" }) }, "Clear filters");
}

/** @param {(typeof TEXTURES)[0]} texture */
function filter({ name, title, kinds }) {
  const links = kinds.map((kind) => {
    const isOn = chosen(name).includes(kind);
    const toggled = isOn ? chosen(name).filter((other) => other !== kind) : [...chosen(name), kind];
    const href = link({ [name]: toggled.join(","), from: "" });
    return h("a", { href, "aria-current": isOn, "data-key": `${name}=${kind}` }, kind);
  });
  return h("div", {}, h("small", {}, title), h("nav", { class: "choice", "aria-label": title }, links));
}

/**
 * The head of a column. It sorts from the greatest down, and then the other way.
 * @param {string} name
 * @param {Child} title
 */
function sorter(name, title) {
  const order = field("sort") === name && (field("order") === "up" ? "ascending" : "descending");
  const href = link({ sort: name, order: order === "descending" ? "up" : "", from: "" });
  return h("th", { scope: "col", "aria-sort": order }, h("a", { href, "data-key": name }, title));
}

/**
 * Empty cells come last either way.
 * @param {Row[]} flops
 * @param {(flop: Row) => number | null} key
 */
function sorted(flops, key) {
  const sign = field("order") === "up" ? 1 : -1;
  return flops.toSorted((one, other) => {
    const [first, second] = [key(one), key(other)];
    if (first === null || second === null) return Number(first === null) - Number(second === null);
    return sign * (first - second);
  });
}
