// The solves that wait, run and are done.

import { askApp, tell } from "../api.js";
import { fill, h } from "../dom.js";
import { count, digits } from "../numbers.js";
import { facts, failure, panel } from "../widgets.js";
import { button, duration, outcome, sentence, titleOf, to } from "./controls.js";

/** @import { Child } from "../dom.js" */
/** @import { Task } from "../types.d.ts" */

const POLL_MS = 300;

/** @param {AbortSignal} signal */
export async function queuePage(signal) {
  const [list, result] = [h("div", { class: "tasks" }), outcome()];
  const build = h("a", { class: "button primary", href: to({ page: "build" }) }, "Build a spot");
  const empty = panel(
    "The queue is empty",
    build,
    h("p", { class: "quiet" }, "Solves go on here when you close the tab."),
  );
  /** @type {Map<number, { state: string, element: HTMLElement, figures: HTMLElement }>} */
  let drawn = new Map();

  /** @type {(id: number, to: string) => Promise<void>} */
  const steer = (id, to) => result.attempt(async () => draw(await tell("steer", { id, to })));

  /**
   * A task's buttons stay while its state does, so that no click is lost.
   * @param {Task[]} tasks
   */
  function draw(tasks) {
    const before = drawn;
    drawn = new Map();
    for (const task of tasks.toReversed()) {
      const old = before.get(task.id);
      const figures = old?.figures ?? h("div", { class: "figures" });
      fill(figures, progress(task));
      const title = [task.out, " ", h("span", { class: `kind ${task.state}` }, task.state)];
      const element = old?.state === task.state ? old.element : panel(title, tools(task, steer), figures);
      drawn.set(task.id, { state: task.state, element, figures });
    }
    const elements = tasks.length > 0 ? [...drawn.values()].map(({ element }) => element) : [empty];
    if (
      elements.length !== list.children.length ||
      elements.some((element, at) => element !== list.children[at])
    ) {
      fill(list, elements);
    }
  }

  async function poll() {
    try {
      draw(await askApp("queue", {}, signal));
    } catch (error) {
      fill(list, failure(error));
    }
    if (!signal.aborted) setTimeout(poll, POLL_MS);
  }

  await poll();
  return h("div", { class: "column" }, result.element, list);
}

/**
 * @param {Task} task
 * @param {(id: number, to: string) => unknown} steer
 */
function tools(task, steer) {
  const { id, state, work } = task;
  const does = (/** @type {string} */ label, /** @type {string} */ to) => button(label, () => steer(id, to));
  const isOver = state === "done" || state === "failed";
  return h(
    "div",
    { class: "row" },
    state === "running" &&
      work.kind !== "report" &&
      h("a", { class: "button", href: to({ live: id }) }, "Look now"),
    (state === "running" || state === "waiting") && does("Pause", "pause"),
    state === "paused" && does("Continue", "continue"),
    state === "failed" && does("Try again", "continue"),
    does(isOver ? "Dismiss" : "Cancel", "remove"),
    state === "done" && h("a", { class: "button primary", href: result(task) }, "Open"),
  );
}

/** @param {Task} task */
function result({ out, work, is_review }) {
  if (is_review) return to({ page: "review", title: titleOf(out) });
  if (work.kind !== "adjust") return to({ file: out });
  return to({
    file: out,
    tab: "compare",
    before: work.solution,
    [work.from_here ? "root" : "line"]: work.line,
  });
}

/** @param {Task} task */
function progress({ state, target_percent, messages, progress }) {
  const { device, seconds, iterations, exploitability_pct_pot: now, boards } = progress;
  /** @type {[string, Child][]} */
  const figures = boards
    ? [["Boards", `${count(boards[0])} of ${count(boards[1])}`]]
    : [
        ["Exploitability", now === null ? "–" : `${digits(now, 2)}%`],
        ["Iterations", count(iterations)],
      ];
  const where = device?.replace("cuda:", "GPU ").replace("cpu", "CPU") ?? "–";
  figures.push(["Target", `${target_percent}%`], ["Time", duration(seconds)], ["Device", where]);
  // Exploitability falls about as the iterations to the power of 1.5.
  const share = boards ? boards[0] / boards[1] : now === null ? 0 : (target_percent / now) ** (2 / 3);
  const notes = messages.map((message) =>
    h("p", { class: state === "failed" ? "notice failure" : "notice" }, sentence(message)),
  );
  return [facts(figures), state !== "done" && h("progress", { value: Math.min(share, 1) || 0 }), notes];
}
