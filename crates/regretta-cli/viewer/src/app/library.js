// The files of the folder.

import { field, note } from "../address.js";
import { askApp, tell } from "../api.js";
import { fill, h } from "../dom.js";
import { choice, notice, panel, table } from "../widgets.js";
import { button, outcome, size, textBox, titleOf, to } from "./controls.js";

/** @import { Entry, Kind } from "../types.d.ts" */

const MOST_ROWS = 300;
/** @type {Record<Kind, string>} */
const KINDS = { spot: "Spot", solution: "Solution", report: "Report", hand: "Hand", range: "Range" };

/** @param {AbortSignal} signal */
export async function libraryPage(signal) {
  let library = await askApp("library", {}, signal);
  if (library.files.length + library.trash.length === 0) return welcome();
  const [list, bin, result] = [h("div"), h("div"), outcome()];

  /** @param {() => Promise<unknown>} deed */
  const change = (deed) =>
    result.attempt(async () => {
      await deed();
      library = await askApp("library", {}, signal);
      draw();
    });
  const restore = (/** @type {number} */ id) => change(() => tell("restore", { id }));
  const remove = (/** @type {string} */ name) =>
    change(async () => {
      const id = await tell("delete", { name });
      result.say(
        `${name} is in the trash. `,
        button("Undo", () => restore(id)),
      );
    });

  function draw() {
    const words = field("search").toLowerCase().split(/\s+/);
    const found = library.files.filter(
      ({ name, kind }) =>
        [kind, ""].includes(field("kind")) && words.every((word) => name.toLowerCase().includes(word)),
    );
    const rows = found
      .slice(0, MOST_ROWS)
      .map((entry) => [
        opener(entry),
        h("span", { class: `kind of-${entry.kind}` }, KINDS[entry.kind]),
        size(entry.bytes),
        new Date(entry.changed).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }),
        button("Delete", () => remove(entry.name), { "aria-label": `Delete ${entry.name}` }),
      ]);
    fill(
      list,
      rows.length > 0
        ? table("files", ["Name", "Kind", "Size", "Changed", ""], rows)
        : h("p", { class: "quiet" }, "Nothing matches."),
      found.length > rows.length &&
        notice(`These are the newest ${MOST_ROWS} of ${found.length}. Search for any other.`),
      !library.is_whole &&
        notice("The folder has too many files to list them all. Start the app in a smaller one."),
    );
    const deleted = library.trash.map(({ id, name }) => [
      name,
      button("Restore", () => restore(id), { "aria-label": `Restore ${name}` }),
    ]);
    const empty = () =>
      confirm("Delete all files in the trash for good?") && change(() => tell("empty-trash", null));
    fill(
      bin,
      deleted.length > 0 &&
        panel("Trash", button("Empty the trash", empty), table("trash", ["Name", ""], deleted)),
    );
  }

  const typed = (/** @type {string} */ search) => {
    note({ search });
    draw();
  };
  draw();
  const kinds = Object.entries(KINDS).map(
    ([kind, title]) => /** @type {[string, string]} */ ([kind, `${title}s`]),
  );
  const tools = [
    textBox(field("search"), { type: "search", placeholder: "Search", "aria-label": "Search" }, typed),
    choice("kind", "Kind", [["", "All"], ...kinds]),
    h("a", { class: "button primary", href: to({ page: "build" }) }, "Build a spot"),
  ];
  return h("div", { class: "column" }, result.element, panel("Library", tools, list), bin);
}

/** @param {Entry} entry */
function opener({ name, kind }) {
  if (kind === "range") return name;
  const hand = { page: "review", title: titleOf(name) };
  const fields = {
    spot: { page: "build", spot: name },
    hand,
    solution: { file: name },
    report: { file: name },
  };
  return h("a", { href: to(fields[kind]) }, name);
}

function welcome() {
  const start = (/** @type {string} */ page, /** @type {string} */ title, /** @type {string} */ text) =>
    h("a", { class: "panel", href: to({ page }) }, h("h2", {}, title), h("p", { class: "quiet" }, text));
  return h(
    "div",
    { class: "column welcome" },
    h("h2", {}, "Solve your first spot"),
    h("p", { class: "quiet" }, "All that you build and solve is kept in this folder, as ordinary files."),
    h(
      "div",
      { class: "halves" },
      start("build", "Build a spot", "Start from ready ranges and sizes, or drop in a tree from PioSOLVER."),
      start("review", "Review a hand", "Paste a hand that you played, and see what each decision cost."),
    ),
  );
}
