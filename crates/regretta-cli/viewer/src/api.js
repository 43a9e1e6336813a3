// Asks the server.
//
// The secret in the page's address is never sent from here, since another user may have taken the port. Questions
// carry a pass that only one run of the server takes (see `src/view/access.rs`), so the answers of two runs never meet.

import { field } from "./address.js";

/** @import * as T from "./types.d.ts" */
/**
 * @typedef {{ about: T.About, definition: T.Definition, place: T.Place, outline: T.Outline, choice: T.Choice,
 *   history: T.History, infosets: T.Found, filtered: T.Filtered }} Answers Those about a file.
 * @typedef {{ about: T.About | T.Home, library: T.Library, ranges: T.NamedRange[], spot: T.Opened, queue: T.Task[],
 *   tally: T.Tally, review: T.Review }} AppAnswers
 * @typedef {{ delete: number, restore: string, "empty-trash": null, range: T.Weights, "save-range": string,
 *   import: T.Opened, check: T.Checked, "save-spot": string, enqueue: number, steer: T.Task[], count: T.Tally,
 *   "reset-tally": T.Tally, hand: T.Review }} Deeds
 */

/** @typedef {{ run: string, pass: string, answers: Map<string, any> }} Connection */

/** How many answers are kept. Those of `view` never change within a run, and a place takes up to a megabyte. */
const KEPT = 200;
/** The question whose answer tells the app from `view`. */
const ROOT = "about?";
const NO_SERVER = "the server does not answer; start Regretta again";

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
 * @param {string} file In the app, another file than that of the address.
 * @returns {Promise<Answers[Topic]>}
 */
export function ask(topic, fields, signal, file = "") {
  return get(`${source(file)}${topic}?${new URLSearchParams(fields)}`, signal);
}

/**
 * The app shows a `file`, or a solve that is `live`. In a report, `row` turns every question to that row's solution.
 * @param {string} other
 */
function source(other) {
  const file = other || field("file");
  if (!file && field("live")) return `live/${Number(field("live"))}/`;
  const row = !other && field("row") ? `rows/${Number(field("row"))}/` : "";
  return (file && `files/${encodeURIComponent(file)}/`) + row;
}

/**
 * @template {keyof AppAnswers} Topic
 * @param {Topic} topic
 * @param {Record<string, string>} fields
 * @param {AbortSignal} signal
 * @returns {Promise<AppAnswers[Topic]>}
 */
export function askApp(topic, fields, signal) {
  return get(`${topic}?${new URLSearchParams(fields)}`, signal);
}

/**
 * Has the app do something. That goes on when the page is left.
 * @template {keyof Deeds} Deed
 * @param {Deed} deed
 * @param {unknown} what A file is sent as it is.
 * @returns {Promise<Deeds[Deed]>}
 */
export function tell(deed, what) {
  const body = what instanceof Blob ? what : JSON.stringify(what);
  return send(deed, { method: "POST", body }, new AbortController().signal);
}

/**
 * @param {string} path
 * @param {AbortSignal} signal
 */
async function get(path, signal) {
  signal.throwIfAborted();
  const answers = connection?.answers;
  if (answers?.has(path)) return answers.get(path);
  const answer = await send(path, {}, signal);
  if (answers && (path === ROOT || answers.get(ROOT)?.kind !== "app")) {
    if (answers.size >= KEPT) answers.clear();
    answers.set(path, answer);
  }
  return answer;
}

/**
 * @param {string} path
 * @param {RequestInit} request
 * @param {AbortSignal} signal
 */
async function send(path, request, signal) {
  if (!connection) throw new Error(NO_SERVER);
  const { run, pass } = connection;
  const noServer = () => Promise.reject(new Error(NO_SERVER));
  const headers = { Authorization: `Bearer ${pass}` };
  // Under the page's own policy a browser would name no origin, and the server wants that of the page.
  const sent = { ...request, signal, headers, referrer: "", referrerPolicy: /** @type {const} */ ("origin") };
  const response = await fetch(`../api/${path}`, sent).catch(noServer);
  if (response.status === 403) throw await refusal(run, signal);
  const answer = await response.json().catch(noServer);
  if (!response.ok) throw new Error(answer.error);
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
    return new Error("Regretta was started again with another address; open the one that it printed");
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
