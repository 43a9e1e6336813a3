// One place in a solution and in the one that it was adjusted from.

import { field } from "../address.js";
import { ask } from "../api.js";
import { h } from "../dom.js";
import { percent, signed } from "../numbers.js";
import { grid } from "../spot/grid.js";
import { way } from "../spot/page.js";
import { lineLink, PLAYERS, rangeAt } from "../spot/range.js";
import { modeChoice } from "../spot/study.js";
import { facts, notice, panel, swatch } from "../widgets.js";

/** @import { Child } from "../dom.js" */
/** @import { Place } from "../types.d.ts" */

/**
 * The field `before` names the older file, and `root` the line in it to the newer one's root.
 * @param {AbortSignal} signal
 */
export async function comparePage(signal) {
  const earlier = [field("root"), field("line")].filter(Boolean).join(",");
  const [after, before] = await Promise.all([
    ask("place", { line: field("line") }, signal),
    ask("place", { line: earlier }, signal, field("before")).catch((/** @type {Error} */ error) => error),
  ]);
  const line = after.steps.map((step) => step.name);
  const isThere = !(before instanceof Error);
  return [
    h("div", { class: "bar" }, way(after, line), modeChoice("Strategy")),
    after.next.kind !== "decision" &&
      notice("Nobody acts here. Under Strategy you can deal a card, and come back."),
    h(
      "div",
      { class: "halves versus" },
      isThere
        ? side("Before", before, line, null)
        : panel("Before", null, notice(`The older solution has no such place: ${before.message}.`)),
      side("After", after, line, isThere ? before : null),
    ),
  ];
}

/**
 * @param {string} title
 * @param {Place} place
 * @param {string[]} line
 * @param {Place | null} against
 */
function side(title, place, line, against) {
  const node = place.next.kind === "decision" ? place.next.node : null;
  const range = rangeAt(place, node?.player ?? 0);
  const { buttons, legend } = grid(range, range.hands, field("mode"), false);
  const actions = range.actions.map((action, index) =>
    h(
      "a",
      { class: "button", href: lineLink([...line, action]) },
      swatch(range.colours[index]),
      `${action} `,
      h("b", {}, percent(node?.frequencies[index])),
    ),
  );
  const values = PLAYERS.map((name, player) => {
    const [value, old] = [place.ranges[player].value, against?.ranges[player].value ?? null];
    const change =
      value !== null && old !== null && h("small", {}, ` ${signed(value - old, range.decimals)}`);
    return /** @type {[string, Child]} */ ([`${name} EV`, [rangeAt(place, player).ev(value), change]]);
  });
  const hands = h(
    "div",
    { class: "grid", role: "group", "aria-label": `Hands ${title.toLowerCase()}` },
    buttons,
  );
  return panel(
    `${title}: ${PLAYERS[range.player]}`,
    facts(values),
    h("div", { class: "row" }, actions),
    hands,
    legend,
  );
}
