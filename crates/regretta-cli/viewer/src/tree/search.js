// The infosets of a game tree, by name.

import { field, link, note } from "../address.js";
import { ask } from "../api.js";
import { plainColours } from "../colours.js";
import { fill, h } from "../dom.js";
import { digits, percent } from "../numbers.js";
import { choice, failure, lockMark, mixBar, pager, panel, swatch, table } from "../widgets.js";
import { label } from "./page.js";

/** @import { Found, Solved } from "../types.d.ts" */

/** A row names at most this many actions: the likeliest. */
const NAMED = 4;

/**
 * @param {Solved} solved
 * @param {AbortSignal} signal
 */
export async function searchPage({ players }, signal) {
  const results = h("div", { class: "scroll" });
  const pages = h("div");
  const traits = {
    type: "search",
    placeholder: "Part of a name",
    "aria-label": "Search infosets",
    input: typed,
    keydown: openFirst,
  };
  const box = h("input", { ...traits, value: field("search"), "data-key": "search" });
  let latest = 0;
  let listing = Promise.resolve();

  async function list() {
    const request = ++latest;
    const fields = { search: field("search"), player: field("player"), from: field("from") };
    const found = await ask("infosets", fields, signal);
    if (request !== latest) return;
    const rows = found.infosets.map((infoset) => row(infoset, players));
    fill(results, table("infosets", ["Infoset", "Player", "Reach", "Value", "Strategy"], rows));
    fill(pages, pager(found.total, found.page));
  }

  function typed() {
    note({ search: box.value, from: "" });
    listing = list().catch((error) => {
      if (!signal.aborted) fill(results, failure(error));
    });
  }

  /** @param {Event} event */
  async function openFirst(event) {
    if (!(event instanceof KeyboardEvent) || event.key !== "Enter") return;
    await listing;
    results.querySelector("a")?.click();
  }

  await list();
  /** @type {[string, string][]} */
  const owners = players.map((name, player) => [String(player), name]);
  const tools = [box, choice("player", "Player", [["", "All players"], ...owners], { from: "" }), pages];
  return h("div", { class: "column wide" }, panel("Infosets", tools, results));
}

/**
 * @param {Found["infosets"][0]} infoset
 * @param {string[]} players
 */
function row({ index, infoset, player, reach, value, actions, frequencies, locked }, players) {
  const colours = plainColours(actions);
  const likeliest = [...actions.keys()].sort((one, other) => frequencies[other] - frequencies[one]);
  const keys = likeliest
    .slice(0, NAMED)
    .sort((one, other) => one - other)
    .map((at) => h("span", {}, swatch(colours[at]), `${label(actions[at], at)} ${percent(frequencies[at])}`));
  const name = h("a", { href: link({ tab: "", path: "", infoset: index }) }, infoset || "(no name)");
  return [
    [name, " ", lockMark(locked)],
    players[player],
    `${digits(100 * reach, 3)}%`,
    digits(value),
    [mixBar(frequencies, colours), h("p", { class: "legend" }, keys)],
  ];
}
