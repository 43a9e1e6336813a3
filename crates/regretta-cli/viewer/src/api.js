// Asks the server.
//
// The secret in the page's address is never sent from here, since another user may have taken the port. Questions
// carry a pass that only one run of the server takes (see `src/view/access.rs`), so the answers of two runs never meet.

import { field } from "./address.js";

/** @import { About, Definition, Filtered, Found, History, Outline, Place } from "./types.d.ts" */
/**
 * @typedef {{ about: About, definition: Definition, place: Place, outline: Outline, history: History,
 *   infosets: Found, filtered: Filtered }} Answers
 */

/** @typedef {{ run: string, pass: string, answers: Map<string, any> }} Connection */

/** How many answers are kept. Within a run they never change, and a place takes up to a megabyte. */
const KEPT = 200;
const NO_SERVER = "the server does not answer; start `regretta view` again";

/** Has the event `restart` when a question finds that the server was started again. */
export const server = new EventTarget();

/** @type {Connection | undefined} */
let connection;

/**
 * Turns to the run that serves now. If none does, the answers of the last one can still be read.
 * @param {AbortSignal} signal
 */
export async function connect(signal) {
  const run = await currentRun(signal);
  if (run === undefined || run === connection?.run) return;
  const pass = await passFor(run);
  signal.throwIfAborted();
  connection = { run, pass, answers: new Map() };
}

/**
 * @template {keyof Answers} Topic
 * @param {Topic} topic
 * @param {Record<string, string>} fields
 * @param {AbortSignal} signal That of the page which asks. It ends before the connection changes.
 * @returns {Promise<Answers[Topic]>}
 */
export async function ask(topic, fields, signal) {
  signal.throwIfAborted();
  if (!connection) throw new Error(NO_SERVER);
  const { run, pass, answers } = connection;
  // In a report, the field `row` turns every question to that row's solution.
  const within = field("row") && `rows/${Number(field("row"))}/`;
  const address = `../api/${within}${topic}?${new URLSearchParams(fields)}`;
  if (answers.has(address)) return answers.get(address);
  const response = await fetch(address, { signal, headers: { Authorization: `Bearer ${pass}` } }).catch(
    () => {
      throw new Error(NO_SERVER);
    },
  );
  if (response.status === 403) throw await refusal(run, signal);
  const answer = await response.json().catch(() => {
    throw new Error(NO_SERVER);
  });
  if (!response.ok) throw new Error(answer.error);
  if (answers.size >= KEPT) answers.clear();
  answers.set(address, answer);
  return answer;
}

/**
 * Finds out why the pass for a run was refused.
 * @param {string} run
 * @param {AbortSignal} signal
 */
async function refusal(run, signal) {
  const current = await currentRun(signal);
  if (current === undefined) return new Error(NO_SERVER);
  if (current === run) {
    return new Error("`regretta view` was started again with another address; open the one that it printed");
  }
  server.dispatchEvent(new Event("restart"));
  return new Error("the server was started again");
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<string | undefined>} Nothing if no viewer answers.
 */
async function currentRun(signal) {
  try {
    const response = await fetch("../run", { signal });
    return (await response.json()).run;
  } catch {
    return undefined;
  }
}

/** @param {string} run */
async function passFor(run) {
  const secret = location.pathname.split("/").findLast(Boolean);
  const encoder = new TextEncoder();
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", encoder.encode(secret), algorithm, false, ["sign"]);
  const bytes = new Uint8Array(await crypto.subtle.sign(algorithm, key, encoder.encode(run)));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
