// The betting tree of the form, along one line, with its edits.

import { pokerColours } from "../../colours.js";
import { fill, h } from "../../dom.js";
import { count } from "../../numbers.js";
import { PLAYERS } from "../../spot/range.js";
import { panel, swatch } from "../../widgets.js";
import { button, textBox, wager } from "../controls.js";
import { keyed } from "./draft.js";

/** @import { Fork } from "../../types.d.ts" */
/** @import { Form } from "./draft.js" */

const LISTS = { add_lines: "Added", remove_lines: "Removed" };
/** A tree from another solver may differ from our rules in thousands of lines. */
const MOST_LISTED = 12;

/** @param {Form} form */
export function treePanel({ draft: { keys }, changed }) {
  const [forks, edits] = [h("ol", { class: "forks" }), h("div", { class: "edits" })];
  /** @type {string[]} The actions that have been picked. */
  let line = [];

  /** @type {(list: string, lines: string[]) => void} */
  function set(list, lines) {
    keys[list] = lines.length > 0 ? lines : undefined;
    changed();
  }

  /**
   * Lines are added before any is removed, so one that was added may stay in its list.
   * @param {number} depth
   */
  function remove(depth) {
    const path = line.slice(0, depth + 1).join(", ");
    line = line.slice(0, depth);
    set("remove_lines", [...(keys.remove_lines ?? []), path]);
  }

  /**
   * @param {Fork} node
   * @param {number} depth
   */
  function adder({ actions, street }, depth) {
    const verb = actions.includes("check") && street !== "preflop" ? "bet" : "raise";
    const box = textBox("", {
      placeholder: `Add a ${verb}: 50%`,
      "aria-label": `Add a ${verb} at step ${depth + 1}`,
    });
    box.addEventListener("keydown", ({ key }) => {
      const path = [...line.slice(0, depth), wager(verb, box.value)].join(", ");
      if (key === "Enter" && box.value.trim()) set("add_lines", [...(keys.add_lines ?? []), path]);
    });
    return box;
  }

  /** @param {Fork[] | null} nodes With none the spot has a fault, and the last tree stays. */
  function draw(nodes) {
    fill(
      edits,
      Object.entries(LISTS).map(([list, title]) =>
        keyed(
          list,
          listed(title, keys[list] ?? [], (lines) => set(list, lines)),
        ),
      ),
    );
    forks.classList.toggle("stale", !nodes);
    if (!nodes) return;
    const fork = (/** @type {Fork} */ node, /** @type {number} */ depth) => {
      const colours = pokerColours(node.actions);
      const pick = (/** @type {string} */ action) => {
        line = [...line.slice(0, depth), action];
        changed();
      };
      const who = node.player === null ? "The hand is over" : `${PLAYERS[node.player]}, ${node.street}`;
      return h(
        "li",
        {},
        h("small", {}, who, h("br"), `Pot ${count(node.pot)}`),
        node.actions.map((action, index) =>
          button([swatch(colours[index]), action], () => pick(action), {
            "aria-pressed": String(line[depth] === action),
          }),
        ),
        node.player !== null && adder(node, depth),
        depth === nodes.length - 2 &&
          node.actions.length > 1 &&
          button(`Remove ${line[depth]}`, () => remove(depth)),
      );
    };
    fill(forks, nodes.map(fork));
  }

  return {
    element: panel("Tree", h("small", {}, "Pick an action to follow it"), forks, edits),
    draw,
    line: () => line,
  };
}

/**
 * @param {string} title
 * @param {string[]} lines
 * @param {(lines: string[]) => void} set
 */
function listed(title, lines, set) {
  const undo = (/** @type {string} */ line) =>
    button(`${line} ✕`, () => set(lines.filter((other) => other !== line)), { "aria-label": `Undo ${line}` });
  const more = lines.length - MOST_LISTED;
  const heading = h("small", {}, more > 0 ? `${title} ${count(more)} lines, and` : title);
  return lines.length > 0 && h("div", { class: "row" }, heading, lines.slice(-MOST_LISTED).map(undo));
}
