// The band at the top of every page.

import { field, fresh } from "./address.js";
import { h } from "./dom.js";
import { digits } from "./numbers.js";
import { choice, copyButton, mark } from "./widgets.js";

/** @import { Child } from "./dom.js" */
/** @import { About, Solved } from "./types.d.ts" */

const DERIVATIONS = {
  safe: "It was re-solved to keep the opponent's values, and no node is refined",
  rounded: "The strategy is rounded to simple frequencies, and no node is refined",
  sampled: "It is the average strategy of Monte Carlo CFR",
  given: "The strategy was made by a program, and not by a solve",
};

/**
 * @param {About | undefined} about The file, if one is shown.
 * @param {{ pages: Child, tabs: [string, string][] } | null} app What the app adds.
 */
export function header(about, app) {
  const name = [
    h("img", { src: "../icon.svg", alt: "", width: 18, height: 18 }),
    h("strong", {}, "Regretta"),
  ];
  if (!about) return [name, app?.pages];
  return [
    name,
    app?.pages,
    h("h1", { title: about.game }, about.game.split(/[\\/]/).pop()),
    field("row") && h("a", { class: "button", href: fresh() }, "Back to the report"),
    about.kind !== "report" && choice("tab", "Pages", tabs(about, app?.tabs ?? [])),
    h("p", { class: "quality" }, about.kind !== "report" && quality(about)),
    copyButton("Copy link", () => location.href),
  ];
}

/**
 * @param {Solved} solved
 * @param {[string, string][]} more
 * @returns {[string, string][]}
 */
function tabs({ kind }, more) {
  return [
    ["", "Strategy"],
    kind === "tree" ? ["infosets", "Infosets"] : ["equity", "Equities"],
    ...more,
    ["convergence", "Convergence"],
    ["game", "Game"],
  ];
}

/** @param {Solved} solved */
function quality({ exploitability, base, locks, compact, incentives, derivation, players }) {
  const what = locks ? "Exploitability of the locked game " : "Exploitability ";
  const locked =
    Boolean(locks) && mark("locked", "Some of the strategy was given, and the rest solved against it");
  const rounded =
    compact && mark("compact", "The strategy is rounded, and all figures are of the rounded one");
  const paid =
    incentives && mark("incentives", "A player's values include the incentives of that player's leaks");
  const whose = typeof derivation?.only === "number" ? ` for ${players[derivation.only]} alone` : "";
  const derived = derivation !== null && mark(derivation.kind + whose, DERIVATIONS[derivation.kind]);
  const marks = [derived, " ", rounded, " ", paid, " ", locked, " "];
  if (exploitability === null) return [marks, "Exploitability unknown: rivers are solved on demand"];
  const share = digits(base.size > 0 ? (100 * exploitability) / base.size : 0, 2);
  return [marks, what, h("b", {}, `${share}%`), ` of ${base.name}`];
}
