// What training has shown so far.

import { askApp, tell } from "../api.js";
import { cardsOf } from "../deck.js";
import { fill, h } from "../dom.js";
import { count, percent } from "../numbers.js";
import { cards, facts, panel, table } from "../widgets.js";
import { button, outcome, to } from "./controls.js";

/** @import { Tally } from "../types.d.ts" */

const SOLUTIONS_OFFERED = 12;

/** @param {Tally} tally */
export function tallyFacts({ decisions, mistakes, loss_pct_pot }) {
  return facts([
    ["Decisions", count(decisions)],
    ["Mistakes", count(mistakes)],
    ["Mean loss, of the pot", percent(decisions > 0 ? loss_pct_pot / decisions / 100 : null, 2)],
  ]);
}

/** @param {AbortSignal} signal */
export async function tallyPage(signal) {
  const [tally, { files }] = await Promise.all([askApp("tally", {}, signal), askApp("library", {}, signal)]);
  const [shown, result] = [h("div"), outcome()];
  const reset = () =>
    confirm("Forget all decisions so far?") &&
    result.attempt(async () => draw(await tell("reset-tally", null)));

  /** @param {Tally} tally */
  function draw(tally) {
    const rows = tally.worst.map(({ link, file, board, hand, taken, best, loss_pct_pot }) => [
      // Whatever the file holds, this stays a link within the page.
      h("a", { href: `#${link.slice(1)}` }, file),
      cards(board),
      cards(cardsOf(hand)),
      taken,
      best,
      percent(loss_pct_pot / 100),
    ]);
    const worst =
      rows.length > 0 &&
      table("files", ["Worst mistakes", "Board", "Hand", "Played", "Best", "Lost, of the pot"], rows);
    fill(shown, panel("Your tally", tally.decisions > 0 && button("Reset", reset), tallyFacts(tally), worst));
  }

  draw(tally);
  const solutions = files.filter(({ kind }) => kind === "solution").slice(0, SOLUTIONS_OFFERED);
  const offers = solutions.map(({ name }) =>
    h("a", { class: "button", href: to({ file: name, tab: "train" }) }, name),
  );
  const hint =
    offers.length > 0
      ? "To start from a later decision, open a solution, go there, and choose Play."
      : "Solve a spot first.";
  const start = panel(
    "Play against a solution",
    null,
    h("div", { class: "row" }, offers),
    h("small", {}, hint),
  );
  return h("div", { class: "column" }, result.element, start, shown);
}
