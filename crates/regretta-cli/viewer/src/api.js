// Asks the server.

/** @import { About, Definition, Found, History, Outline, Place } from "./types.d.ts" */
/**
 * @typedef {{ about: About, definition: Definition, place: Place, outline: Outline, history: History,
 *   infosets: Found }} Answers
 */

/** How many answers are kept. A solution never changes, and a place takes up to a megabyte. */
const KEPT = 200;

/** @type {Map<string, any>} */
const answers = new Map();

/**
 * @template {keyof Answers} Topic
 * @param {Topic} topic
 * @param {Record<string, string>} [fields]
 * @param {AbortSignal} [signal]
 * @returns {Promise<Answers[Topic]>}
 */
export async function ask(topic, fields, signal) {
  const address = `api/${topic}?${new URLSearchParams(fields)}`;
  if (answers.has(address)) return answers.get(address);
  const response = await fetch(address, { signal }).catch(() => {
    throw new Error("the server does not answer; start `regretta view` again");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  if (answers.size >= KEPT) answers.clear();
  answers.set(address, answer);
  return answer;
}
