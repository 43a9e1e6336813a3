// The game that was solved.

import { ask } from "./api.js";
import { h } from "./dom.js";
import { copyButton, facts, notice, panel } from "./widgets.js";

/** @param {AbortSignal} signal */
export async function definitionPage(signal) {
  const { facts: sizes, format, text, whole } = await ask("definition", {}, signal);
  const command = h("code", {}, `regretta export FILE.rgt --out game.${format}`);
  return h(
    "div",
    { class: "column" },
    panel("Game", null, facts(sizes.filter(([, value]) => value !== ""))),
    panel(
      `Definition (.${format})`,
      whole && copyButton("Copy text", () => text),
      !whole && notice("This is only its start. ", command, " writes all of it."),
      h("pre", { class: "scroll" }, text),
    ),
  );
}
