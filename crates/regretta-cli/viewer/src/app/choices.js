// What decisions with a hand have cost.

import { pokerColours } from "../colours.js";
import { h } from "../dom.js";
import { digits, percent } from "../numbers.js";
import { swatch, table } from "../widgets.js";

/** @import { Child } from "../dom.js" */
/** @import { Choice, Maybe } from "../types.d.ts" */

/** @param {Maybe} loss In per cent of the pot. */
function verdict(loss) {
  if (loss === null) return h("span", { class: "kind" }, "No price");
  const [kind, word] = loss < 1 ? ["done", "Good"] : loss < 5 ? ["paused", "Mistake"] : ["failed", "Blunder"];
  return h("span", { class: `kind ${kind}` }, word);
}

/** @param {Choice} choice */
export function bestAction({ actions, values }) {
  return actions[values.indexOf(Math.max(...values.map((value) => value ?? Number.NEGATIVE_INFINITY)))];
}

/**
 * @param {Choice[]} choices
 * @param {(choice: Choice) => Child} heading
 */
export function choicesTable(choices, heading) {
  const rows = choices.map((choice) => {
    const { actions, taken, strategy, values, loss, loss_pct_pot } = choice;
    const colours = pokerColours(actions);
    const options = actions.map((action, index) =>
      h(
        "span",
        {},
        swatch(colours[index]),
        `${action} ${percent(strategy[index], 0)} `,
        h("small", {}, `EV ${digits(values[index])}`),
      ),
    );
    const share = percent(loss_pct_pot === null ? null : loss_pct_pot / 100);
    return [
      heading(choice),
      h("b", {}, actions[taken]),
      h("p", { class: "legend" }, options),
      digits(loss, 3),
      share,
      verdict(loss_pct_pot),
    ];
  });
  return table("choices", ["Decision", "Played", "The solution", "EV lost", "Of the pot", ""], rows);
}
