// The choice of a turn or river card, with what each does to strategy and EV.

import { field } from "../address.js";
import { ask } from "../api.js";
import { pokerColours, scaleColour } from "../colours.js";
import { RANKS, SUITS } from "../deck.js";
import { fill, h } from "../dom.js";
import { roam } from "../keys.js";
import { mean, percent, signed, sum } from "../numbers.js";
import { cards, choice, failure, mixBar, panel, ramp, swatch, table } from "../widgets.js";
import { cardMarks } from "./marks.js";
import { lineLink, lineQuery, PLAYERS } from "./range.js";
import { modeChoice } from "./study.js";

/** @import { Maybe, Outline } from "../types.d.ts" */
/** @import { Range } from "./range.js" */

/** How many cards are asked for at once. The browser keeps its other connections free for a click. */
const LANES = 2;

/**
 * The cards can be picked at once, and their numbers follow.
 * @param {string[]} line
 * @param {string[]} dealt The cards that can come.
 * @param {Range} range Of the player whose EV and equity are compared.
 * @param {AbortSignal} signal
 */
export function pickerPanel(line, dealt, range, signal) {
  let after = field("after").split(",").filter(Boolean);
  const deck = SUITS.flatMap((suit) => RANKS.map((rank) => rank + suit));
  const tiles = deck.map((card) => {
    if (!dealt.includes(card)) return h("span", { class: "tile empty" }, cards([card]));
    const traits = {
      class: "tile",
      href: lineLink([...line, card, ...after]),
      tabindex: -1,
      "data-card": card,
    };
    return h("a", { ...traits, "data-key": card }, cards([card]));
  });
  const board = h("div", { class: "picker", role: "group", "aria-label": "Cards", "aria-busy": true }, tiles);
  roam(board, RANKS.length, tiles[deck.findIndex((card) => dealt.includes(card))]);
  const decisions = h("div", { class: "bar decisions" });
  const detail = h("div", { class: "comparison" }, h("p", { class: "quiet" }, "Comparing the cards…"));

  /** @type {Map<string, Outline>} */
  const outlines = new Map();
  const outlineOf = (/** @type {string[]} */ steps) =>
    ask("outline", lineQuery([...line, ...steps].join(",")), signal);

  async function load() {
    const opening = await outlineOf([dealt[0]]);
    // A check that is forced tells nothing, unless nobody has a choice on this street.
    const reply = opening.actions.length === 1 ? await outlineOf([dealt[0], opening.actions[0]]) : opening;
    const isForced = reply !== opening && reply.actions.length > 1;
    if (isForced && after.length === 0) {
      after = opening.actions;
      for (const card of dealt)
        tiles[deck.indexOf(card)].setAttribute("href", lineLink([...line, card, ...after]));
    }
    fill(decisions, decisionChoice(isForced ? opening.actions : ["", ...opening.actions], after));
    const waiting = deck.filter((card) => dealt.includes(card));
    const lane = async () => {
      for (let card = waiting.shift(); card && !signal.aborted; card = waiting.shift()) {
        const outline = await outlineOf([card, ...after]);
        outlines.set(card, outline);
        const strategy = mixBar(outline.frequencies, pokerColours(outline.actions));
        tiles[deck.indexOf(card)].append(...cardMarks(outline), strategy);
      }
    };
    await Promise.all(Array.from({ length: LANES }, lane));
    if (signal.aborted) return;
    // The answers come in any order, and the first card is the one that is shown in detail.
    const inOrder = new Map([...outlines].sort(([one], [other]) => deck.indexOf(one) - deck.indexOf(other)));
    compare(inOrder, (card) => tiles[deck.indexOf(card)], detail, range);
  }
  load()
    .catch((error) => {
      if (!signal.aborted) fill(detail, failure(error));
    })
    .finally(() => board.setAttribute("aria-busy", "false"));

  const title = `Pick the ${range.board.length === 3 ? "turn" : "river"}`;
  return panel(title, modeChoice("Strategy"), decisions, board, detail);
}

/**
 * Which decision of the new street is compared.
 * @param {string[]} offered The lines to those.
 * @param {string[]} after
 */
function decisionChoice(offered, after) {
  const lines = new Set([...offered, after.join(",")]);
  /** @type {[string, string][]} */
  const options = [...lines].map((line) => {
    const steps = line.split(",");
    return [line, line ? `${PLAYERS[steps.length % 2]} after ${steps.join(", ")}` : "OOP first to act"];
  });
  return choice("after", "The decision to compare", options, {}, after.join(","));
}

/**
 * Sets each card against the average of all. A card counts by how often play comes to its decision, so one that
 * the players often hold counts for less.
 * @param {Map<string, Outline>} outlines
 * @param {(card: string) => HTMLElement} tileOf
 * @param {HTMLElement} detail
 * @param {Range} range
 */
function compare(outlines, tileOf, detail, { player, ev, decimals }) {
  const all = [...outlines.values()];
  const { actions, player: actor } = all[0];
  const colours = pokerColours(actions);
  const over = (/** @type {(outline: Outline) => Maybe} */ measure) =>
    mean(all, (outline) => outline.joint_reach, measure);
  const total = sum(all.map((outline) => outline.joint_reach));
  const mode = field("mode");
  const measure = (/** @type {Outline} */ outline) =>
    (mode === "equity" ? outline.equities : outline.values)[player];
  const middle = over(measure) ?? 0;
  const widest = Math.max(...all.map((outline) => Math.abs((measure(outline) ?? middle) - middle))) || 1;

  /** @param {(measure: (outline: Outline) => Maybe) => Maybe} read */
  const cells = (read) => [
    ev(read((outline) => outline.values[player])),
    percent(read((outline) => outline.equities[player])),
    ...actions.map((_, action) => percent(read((outline) => outline.frequencies[action]))),
  ];
  const keys = actions.map((action, index) => [swatch(colours[index]), `${PLAYERS[actor]} ${action}`]);
  const titles = ["Card", `${PLAYERS[player]} EV`, `${PLAYERS[player]} equity`, ...keys];
  const what = `${PLAYERS[player]}'s ${mode === "equity" ? "equity" : "EV"}`;
  const caption = [
    `Each card shows ${PLAYERS[actor]}'s strategy, and ${what} against the average card.`,
    all.some((outline) => outline.solved_on_demand || outline.refined) &&
      " Solved afresh, they need not average to the EV before.",
  ];
  const figureOf = (/** @type {Maybe} */ change) =>
    mode === "equity" ? signed(change && 100 * change, 1) : signed(change, decimals);
  const point = (/** @type {string} */ card, /** @type {Outline} */ outline) => {
    const chance =
      total > 0 && h("small", {}, ` comes ${percent(outline.joint_reach / total, 2)} of the time`);
    const rows = [
      [[cards([card]), chance], ...cells((of) => of(outline))],
      ["Average card", ...cells(over)],
    ];
    const legend = mode !== "" && h("p", { class: "legend" }, ramp(figureOf(-widest), figureOf(widest)));
    fill(
      detail,
      h("div", { class: "bar" }, h("p", { class: "quiet" }, caption), legend),
      table("outline", titles, rows),
    );
  };

  for (const [card, outline] of outlines) {
    const tile = tileOf(card);
    const own = measure(outline);
    const change = own === null ? null : own - middle;
    tile.append(h("b", {}, figureOf(change)));
    if (mode !== "") {
      tile.classList.add("scaled");
      tile.style.background = scaleColour(0.5 + (change ?? 0) / (2 * widest));
    }
    for (const event of ["mouseenter", "focus"]) tile.addEventListener(event, () => point(card, outline));
  }
  point(...[...outlines][0]);
}
