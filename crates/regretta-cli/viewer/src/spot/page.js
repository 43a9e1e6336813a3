// A place in a hold'em spot.

import { field } from "../address.js";
import { ask } from "../api.js";
import { cardsOf } from "../deck.js";
import { h } from "../dom.js";
import { count, digits, fixed, percent, sum } from "../numbers.js";
import { cards, choice, crumbs, facts, mixBar, panel } from "../widgets.js";
import { classesPanel } from "./classes.js";
import { flopsPanel } from "./flops.js";
import { decisionMark, notices } from "./marks.js";
import { pickerPanel } from "./picker.js";
import { playersPanel } from "./players.js";
import { lineLink, lineQuery, PLAYERS, rangeAt } from "./range.js";
import { studyPanels } from "./study.js";

/** @import { Child } from "../dom.js" */
/** @import { Decision, Place } from "../types.d.ts" */
/** @import { Range } from "./range.js" */

/** By the cards on the board. */
const STREETS = ["Preflop", "", "", "Flop", "Turn", "River"];

/** @param {AbortSignal} signal */
export async function spotPage(signal) {
  const place = await ask("place", lineQuery(field("line")), signal);
  const { next } = place;
  const line = place.steps.map((step) => step.name);
  const ranges = PLAYERS.map((_, player) => rangeAt(place, player));
  const actor = next.kind === "decision" ? next.node.player : 0;
  const range = ranges.find(({ player }) => String(player) === field("player")) ?? ranges[actor];

  const top = [
    skipToGrid(),
    h("div", { class: "bar" }, way(place, line), state(place, range)),
    ...notices(place, range),
  ];
  const classes = place.board.length > 0 && classesPanel(range);
  const side = h("div", { class: "stack" }, playersPanel(place, ranges, range.player), classes);
  if (next.kind === "flop") {
    return [top, h("div", { class: "spot dealing" }, flopsPanel(line, next.flops), side)];
  }
  if (next.kind === "card") {
    return [top, h("div", { class: "spot dealing" }, pickerPanel(line, next.cards, range, signal), side)];
  }
  const { grid, detail } = studyPanels(range);
  const ending = next.kind === "fold" ? `${PLAYERS[place.steps.at(-1)?.player ?? 0]} has folded` : "Showdown";
  const choices =
    next.kind === "decision"
      ? actionsPanel(next.node, ranges[actor], line, place)
      : panel(ending, null, h("p", { class: "quiet" }, "The betting is over."));
  return [top, h("div", { class: "spot" }, grid, h("div", { class: "stack" }, choices, detail), side)];
}

/** The first stop of the Tab key, which shows only while it has the focus. */
function skipToGrid() {
  const click = () =>
    /** @type {HTMLElement | null} */ (document.querySelector("main [tabindex='0']"))?.focus();
  return h(
    "button",
    { class: "button skip", type: "button", "aria-keyshortcuts": "G", click },
    "Go to the grid",
  );
}

/**
 * @param {Place} place
 * @param {string[]} line
 */
export function way({ steps, board }, line) {
  const dealtBy = (/** @type {number} */ end) =>
    steps.slice(0, end).flatMap((step) => (step.player === null ? cardsOf(step.name) : [])).length;
  const atRoot = board.length - dealtBy(steps.length);
  return crumbs([
    { href: lineLink([]), who: STREETS[atRoot], what: atRoot > 0 ? cards(board.slice(0, atRoot)) : "start" },
    ...steps.map(({ player, name }, index) => ({
      href: lineLink(line.slice(0, index + 1)),
      who: player === null ? STREETS[atRoot + dealtBy(index + 1)] : PLAYERS[player],
      what: player === null ? cards(cardsOf(name)) : name,
    })),
  ]);
}

/**
 * @param {Place} place
 * @param {Range} range
 */
function state(
  { board, pot, pot_value, risk_premiums, stack, committed, reach, refined_from, next },
  { player },
) {
  const origin = choice("ev", "Where EVs count from", [
    ["", "Root"],
    ["node", "Here"],
  ]);
  const strategy = choice("strategy", "Which strategy is shown", [
    ["", "Refined"],
    ["solved", "As solved"],
  ]);
  const loss = next.kind === "decision" ? next.node.local_loss_pct_pot : null;
  /** @type {[string, Child][]} */
  const list = [
    ["Pot", count(pot)],
    [`${PLAYERS[player]} stack`, count(stack - committed[player])],
    ["Comes in", reach],
    ["Local loss", percent(loss === null ? null : loss / 100, 2)],
    risk_premiums === null ? ["EV from", origin] : ["Pot in prize money", digits(pot_value)],
  ];
  if (board.length > 0) list.unshift(["Board", cards(board)]);
  if (refined_from !== null || field("strategy") === "solved") list.push(["Strategy", strategy]);
  return facts(list);
}

/**
 * @param {Decision} node
 * @param {Range} range
 * @param {string[]} line
 * @param {Place} place
 */
function actionsPanel({ player, actions, frequencies }, { hands, colours }, line, place) {
  const tiles = actions.map((action, index) => {
    const combos = sum(hands.map((hand) => hand.weight * (hand.strategy?.[index] ?? 0)));
    const traits = { href: lineLink([...line, action]), "aria-keyshortcuts": index < 9 && index + 1 };
    return h(
      "a",
      { ...traits, class: "action", style: { "--colour": colours[index] } },
      index < 9 && h("kbd", {}, String(index + 1)),
      h("span", {}, action),
      h("b", {}, percent(frequencies[index])),
      h("small", {}, `${fixed(combos, 1)} combos`),
    );
  });
  const locked = hands.filter((hand) => hand.locked).length;
  const card = place.steps.findLastIndex((step) => step.player === null);
  const isFlop = place.board.length === 3;
  const others = {
    class: "button",
    href: lineLink(line.slice(0, card), isFlop ? [] : line.slice(card + 1)),
    title: "Key: C",
  };
  return panel(
    [`${PLAYERS[player]} to act `, locked > 0 && decisionMark(locked, hands.length)],
    card >= 0 && h("a", { ...others, "aria-keyshortcuts": "C" }, isFlop ? "Other flops" : "Compare cards"),
    h("nav", { class: "actions", "aria-label": "Actions" }, tiles),
    mixBar(frequencies, colours),
  );
}
