// A history of a game tree.

import { field, link } from "../address.js";
import { ask } from "../api.js";
import { NEUTRAL, plainColours } from "../colours.js";
import { h } from "../dom.js";
import { digits, percent } from "../numbers.js";
import { crumbs, facts, lockMark, mixBar, panel, table } from "../widgets.js";

/** @import { History, Solved } from "../types.d.ts" */

/**
 * @param {Solved} solved
 * @param {AbortSignal} signal
 */
export async function treePage({ players }, signal) {
  const { steps, next } = await ask("history", { path: field("path"), infoset: field("infoset") }, signal);
  const path = steps.map((step) => step.position);
  const way = crumbs([
    { href: pathLink([]), who: "Game", what: "Start" },
    ...steps.map(({ player, name, position }, index) => ({
      href: pathLink(path.slice(0, index + 1)),
      who: player === null ? "Chance" : players[player],
      what: label(name, position),
    })),
  ]);
  const chance = steps.reduce((product, step) => product * step.probability, 1);
  const top = h(
    "div",
    { class: "bar" },
    way,
    facts([["This history", `${digits(100 * chance, 3)}% of plays`]]),
  );
  return h("div", { class: "column" }, top, nextPanel(next, path, players));
}

/**
 * @param {History["next"]} next
 * @param {number[]} path
 * @param {string[]} players
 */
function nextPanel(next, path, players) {
  if (next.kind === "end") {
    const rows = next.payoffs.map((payoff, player) => [players[player], digits(payoff)]);
    return panel("The game is over", null, table("payoffs", ["Player", "Payoff"], rows));
  }
  const { actions, frequencies } = next.kind === "chance" ? next : next.infoset;
  const colours = next.kind === "chance" ? actions.map(() => NEUTRAL) : plainColours(actions);
  const rows = actions.map((action, index) => {
    const traits = { href: pathLink([...path, index]), "aria-keyshortcuts": index < 9 && index + 1 };
    return [
      [index < 9 && h("kbd", {}, String(index + 1)), h("a", traits, label(action, index))],
      mixBar([frequencies[index]], [colours[index]]),
      percent(frequencies[index]),
    ];
  });
  if (next.kind === "chance")
    return panel("Chance moves", null, table("moves", ["Outcome", "", "Probability"], rows));
  const { player, infoset, reach, value, action_values, locked } = next.infoset;
  return panel(
    [`${players[player]} to act `, lockMark(locked)],
    null,
    facts([
      ["Infoset", infoset],
      ["Reach", `${digits(100 * reach, 3)}%`],
      ["Value", digits(value)],
    ]),
    table(
      "moves",
      ["Action", "", "Frequency", "Value"],
      rows.map((row, action) => [...row, digits(action_values[action])]),
    ),
  );
}

/**
 * An action without a name goes by its position, as in `--line`.
 * @param {string} name
 * @param {number} position
 */
export function label(name, position) {
  return name.trim() === "" ? `#${position + 1}` : name;
}

/** @param {number[]} path */
function pathLink(path) {
  return link({ path: path.join("."), infoset: "" });
}
