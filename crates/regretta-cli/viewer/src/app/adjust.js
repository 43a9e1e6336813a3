// Changes at one decision of a solution, and the solve that follows.

import { field, link } from "../address.js";
import { ask, tell } from "../api.js";
import { fill, h } from "../dom.js";
import { percent, sum } from "../numbers.js";
import { way } from "../spot/page.js";
import { PLAYERS, pooled, rangeAt } from "../spot/range.js";
import { mixBar, notice, panel, swatch } from "../widgets.js";
import { button, go, goal, goalField, labelled, outcome, select, textBox, wager } from "./controls.js";
import { paintGrid } from "./painting.js";

/** @import { Range } from "../spot/range.js" */

/** @param {AbortSignal} signal */
export async function adjustPage(signal) {
  const place = await ask("place", { line: field("line"), as_solved: "true" }, signal);
  const line = place.steps.map((step) => step.name);
  const top = h("div", { class: "bar" }, way(place, line));
  if (place.next.kind !== "decision") {
    return [
      top,
      notice("Nobody acts here. ", h("a", { class: "button", href: link({ tab: "" }) }, "Go to a decision")),
    ];
  }
  const range = rangeAt(place, place.next.node.player);
  const [painting, rule, result] = [paintingPanel(range), rulePanel(range), outcome()];
  const verb = range.actions.includes("check") && place.board.length > 0 ? "bet" : "raise";
  const added = textBox("", { placeholder: "50%" });
  const scope = select(Object.entries({ whole: "The whole tree", here: "From here on" }), "whole");

  async function solve() {
    const work = {
      kind: "adjust",
      solution: field("file"),
      line: line.join(","),
      from_here: scope.value === "here",
      add: added.value.trim() ? wager(verb, added.value) : null,
      locks: painting.locks(),
      rule: rule.read(),
    };
    await tell("enqueue", { work, target_percent: goal.percent });
    go({ page: "queue" });
  }

  const again = panel(
    "Solve again",
    null,
    h(
      "div",
      { class: "fields" },
      labelled(`Add a ${verb}`, added),
      labelled("What is solved", scope),
      goalField(),
    ),
    h(
      "small",
      {},
      "In the whole tree, earlier decisions adapt too. From here on is faster, and keeps the ranges that come here.",
    ),
    button("Solve", () => result.attempt(solve), { class: "button large primary" }),
    result.element,
  );
  return [
    top,
    h("div", { class: "halves" }, painting.element, h("div", { class: "form" }, rule.element, again)),
  ];
}

/** @param {Range} range */
function paintingPanel({ player, hands, actions, colours }) {
  /** @type {Map<string, number[]>} The strategy of each cell that is locked. */
  const painted = new Map();
  const held = (/** @type {string} */ cell) => hands.filter((hand) => hand.name === cell);
  const shares = actions.map((action, index) =>
    h("input", {
      type: "number",
      min: 0,
      max: 100,
      value: index === 0 ? 100 : 0,
      "aria-label": `Per cent of ${action}`,
    }),
  );
  const brush = () => {
    const parts = shares.map((box) => Math.max(Number(box.value), 0));
    return parts.map((part) => part / sum(parts));
  };
  const total = h("small");
  const { grid, draw } = paintGrid("Hands", {
    look(cell) {
      if (held(cell).length === 0) return { bar: null, label: "not held" };
      const strategy = painted.get(cell) ?? pooled(held(cell), actions).strategy;
      const bar = mixBar(strategy, colours);
      bar.style.height = "100%";
      const label = actions.map((action, index) => `${action} ${percent(strategy[index], 0)}`).join(", ");
      return { bar, label, isMarked: painted.has(cell) };
    },
    hasPaint: (cell) => String(painted.get(cell)) === String(brush()),
    paint(cell, erases) {
      if (erases) painted.delete(cell);
      else if (held(cell).length > 0 && brush().every(Number.isFinite)) painted.set(cell, brush());
      fill(total, painted.size > 0 && ` ${painted.size} locked`);
    },
  });
  const only = (/** @type {number} */ action) => {
    for (const [index, box] of shares.entries()) box.value = index === action ? "100" : "0";
  };
  const brushes = actions.map((action, index) =>
    h(
      "span",
      { class: "row" },
      button([swatch(colours[index]), action], () => only(index)),
      shares[index],
      "%",
    ),
  );
  const clear = () => {
    painted.clear();
    fill(total);
    draw();
  };
  return {
    element: panel(
      [`Lock ${PLAYERS[player]}'s hands by painting`, total],
      button("Clear", clear),
      h("div", { class: "row brushes" }, brushes),
      grid,
    ),
    locks: () =>
      [...painted].map(([cell, strategy]) => ({
        hands: cell,
        frequencies: actions.map((action, index) => [action, strategy[index]]),
      })),
  };
}

/** @param {Range} range */
function rulePanel({ hands, actions, classes }) {
  const held = [...classes.made, ...classes.draw].filter((name) =>
    hands.some((hand) => hand.made === name || hand.draw === name),
  );
  const who = select([["", "The whole range"], ...held.map((name) => [name])], "");
  const action = select([["", "No rule"], ...actions.map((name) => [name])], "");
  const share = h("input", { type: "number", min: 0, max: 100, value: 50 });
  const fields = h(
    "div",
    { class: "fields" },
    labelled("Which hands", who),
    labelled("Take the action", action),
    labelled("Per cent of the time", share),
  );
  return {
    element: panel(
      "Lock by a rule",
      null,
      fields,
      h("small", {}, "The hands that lose least by the change make it first."),
    ),
    read: () =>
      action.value
        ? {
            action: action.value,
            classes: who.value ? [who.value] : [],
            frequency: Number(share.value) / 100,
          }
        : null,
  };
}
