// The marks of strategies that were not solved with the rest: those that are locked, and rivers solved on demand.

import { count } from "../numbers.js";
import { mark } from "../widgets.js";

/** @import { Outline } from "../types.d.ts" */

/**
 * @param {number} locked How many of a decision's hands are: at least one.
 * @param {number} hands
 * @param {string} [label] What it says if only some are.
 */
export function decisionMark(locked, hands, label = `${count(locked)} of ${count(hands)} hands locked`) {
  if (locked === hands) return mark("locked", "The strategy of every hand was given, not solved");
  const given = `The strategy of ${count(locked)} of ${count(hands)} hands was given`;
  return mark(label, `${given}, and that of the others was solved`);
}

/**
 * Those of a card in the picker, which has little room.
 * @param {Outline} outline
 */
export function cardMarks({ hands, locked_hands, street_has_locks, solved_on_demand }) {
  const marks = [];
  if (locked_hands > 0) {
    marks.push(decisionMark(locked_hands, hands, `${count(locked_hands)} locked`));
  } else if (street_has_locks) {
    marks.push(mark("other lock", "On this card, another decision of the street has a lock"));
  }
  if (solved_on_demand) {
    const onDemand = mark(
      "on demand",
      "The file has no rivers, so this one was solved from the ranges that reach it",
    );
    onDemand.classList.add("on-demand");
    marks.push(onDemand);
  }
  return marks;
}
