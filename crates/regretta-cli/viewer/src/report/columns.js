// The columns of a report's table.

import { pokerColours } from "../colours.js";
import { rankOf } from "../deck.js";
import { h } from "../dom.js";
import { count, decimalsFor, digits, fixed, percent } from "../numbers.js";
import { mixBar, swatch } from "../widgets.js";

/** @import { Child } from "../dom.js" */
/** @import { AllBets, Figures, Maybe, Row, Table } from "../types.d.ts" */
/**
 * @typedef {object} Column
 * @property {string} name Its title in the file.
 * @property {Child} title
 * @property {(figures: Figures) => Maybe} of Reads its number from a flop or from the totals.
 * @property {(number: Maybe) => Child} write
 */

const PLAYERS = ["OOP", "IP"];

/**
 * Gives every column but that of the board.
 * @param {Table} report
 * @returns {Column[]}
 */
export function columnsOf({ node, lines, all_bets, rows }) {
  const decimals = decimalsFor((rows[0].values[0] ?? 0) + (rows[0].values[1] ?? 0));
  const chips = (/** @type {Maybe} */ value) => fixed(value, decimals);
  const whole = (/** @type {Maybe} */ number) => count(number ?? 0);
  return [
    { name: "weight", title: "Weight", of: ({ weight }) => weight, write: whole },
    ...(node ? [reach()] : []),
    { name: "oop_ev", title: "OOP EV", of: ({ values }) => values[0], write: chips },
    { name: "ip_ev", title: "IP EV", of: ({ values }) => values[1], write: chips },
    { name: "oop_equity", title: "OOP equity", of: ({ equity }) => equity[0], write: percent },
    { name: "ip_equity", title: "IP equity", of: ({ equity }) => equity[1], write: percent },
    ...(rows.some(({ eqr }) => eqr.some((share) => share !== null)) ? [0, 1].map(realisation) : []),
    ...lines.map((_, index) => frequency(node, lines, index)),
    ...all_bets.map((bets) => allBets(node, bets)),
    {
      name: "exploitability_pct_pot",
      title: "Expl., % of pot",
      of: (figures) => figures.exploitability_pct_pot,
      write: (share) => digits(share, 2),
    },
    { name: "iterations", title: "Iterations", of: ({ iterations }) => iterations, write: whole },
  ];
}

/**
 * Gives a greater number for a higher flop.
 * @param {Row} flop
 */
export function height({ board }) {
  return board.slice(0, 3).reduce((order, card) => 15 * order + rankOf(card), 0);
}

/** @returns {Column} */
function reach() {
  return { name: "reach", title: "Reach", of: (figures) => figures.reach, write: percent };
}

/**
 * @param {number} player
 * @returns {Column}
 */
function realisation(player) {
  const who = PLAYERS[player];
  return {
    name: `${who.toLowerCase()}_eqr`,
    title: `${who} EQR`,
    of: ({ eqr }) => eqr[player],
    write: percent,
  };
}

/** @param {string} step */
export function isDeal(step) {
  return /^(\*|[2-9TJQKA][cdhs])$/.test(step);
}

/**
 * Says who acts after a line from the report's node. On each street OOP is first, and then the players take turns.
 * @param {string} node
 * @param {string} after
 */
export function actor(node, after) {
  const steps = [node, after]
    .join(",")
    .split(",")
    .map((step) => step.trim())
    .filter(Boolean);
  const deal = steps.findLastIndex(isDeal);
  const who = PLAYERS[(steps.length - deal - 1) % 2];
  return after ? `${who} after ${after}` : who;
}

/**
 * @param {string} node
 * @param {AllBets} bets
 * @returns {Column}
 */
function allBets(node, { after, lines }) {
  return {
    name: after ? `all_bets: ${after}` : "all_bets",
    title: [h("small", {}, actor(node, after)), " all bets"],
    of: ({ frequencies }) => {
      const shares = lines.map((line) => frequencies[line]).filter((share) => share !== null);
      return shares.length ? shares.reduce((sum, share) => sum + share) : null;
    },
    write: percent,
  };
}

/**
 * @param {string} node
 * @param {string[]} lines
 * @param {number} index
 * @returns {Column}
 */
function frequency(node, lines, index) {
  const split = lines.map((line) => line.split(",").map((step) => step.trim()));
  const [before, action] = [split[index].slice(0, -1).join(", "), split[index].at(-1) ?? ""];
  const siblings = split.filter((steps) => steps.slice(0, -1).join(", ") === before);
  const colour = pokerColours(siblings.map((steps) => steps.at(-1) ?? ""))[siblings.indexOf(split[index])];
  return {
    name: `frequency: ${lines[index]}`,
    title: [h("small", {}, actor(node, before)), " ", swatch(colour), action],
    of: (figures) => figures.frequencies[index],
    write: (share) => [percent(share), mixBar([share], [colour])],
  };
}
