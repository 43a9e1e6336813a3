// The binary, a folder for its files, and a browser. `REGRETTA_BINARY` names another binary to test.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { launch } from "./browser.js";

const built = fileURLToPath(new URL("../../../../target/debug/regretta", import.meta.url));
const binary = resolve(process.env.REGRETTA_BINARY ?? built);
const PATIENCE_MS = 20_000;

export const folder = mkdtempSync(join(tmpdir(), "regretta-viewer-"));
/** The viewer keeps a key in the user's folders, so the tests have their own. */
export const home = join(folder, "home");
const environment = { ...process.env, HOME: home, APPDATA: home, XDG_STATE_HOME: undefined, TMPDIR: folder };
const servers = [];
let browser;

export async function cleanUp() {
  for (const server of servers) server.kill("SIGKILL");
  await browser?.close();
  rmSync(folder, { recursive: true });
}

export function write(name, text, mode) {
  writeFileSync(join(folder, name), text, { mode });
}

export function read(name) {
  return readFileSync(join(folder, name), "utf8");
}

export function regretta(...words) {
  return execFileSync(binary, words, { cwd: folder, encoding: "utf8", stdio: "pipe" });
}

export function json(...words) {
  return JSON.parse(regretta(...words, "--json"));
}

export function solve(game, iterations, out) {
  return json("solve", game, "--iterations", String(iterations), "--device", "cpu", "--out", out);
}

/** The exit code and the message of a command that must not start to serve. */
export function refusal(...words) {
  const ran = spawnSync(binary, words, {
    cwd: folder,
    env: environment,
    encoding: "utf8",
    timeout: PATIENCE_MS,
  });
  assert.equal(ran.stdout, "");
  return [ran.status, ran.stderr];
}

export async function serve(file, options = ["--no-open"], variables = {}, command = "view") {
  const env = { ...environment, ...variables };
  const server = spawn(binary, [command, file, ...options], { cwd: folder, env, timeout: 30 * PATIENCE_MS });
  servers.push(server);
  for await (const address of createInterface(server.stdout)) return { address, server };
  assert.fail(`${file} is not served: ${await server.stderr.toArray()}`);
}

export function app(name, ...options) {
  return serve(name, ["--no-open", "--device", "cpu", ...options], {}, "app");
}

/** Ends a server as Ctrl-C does, and returns what it said on standard error. */
export async function stop({ server }) {
  const said = server.stderr.toArray();
  server.kill("SIGINT");
  await once(server, "exit");
  return (await said).join("");
}

/** Ends a server, and serves a file on its port. */
export async function restart(served, file) {
  await stop(served);
  return serve(file, ["--no-open", "--port", new URL(served.address).port]);
}

/**
 * A page that fails its test if its script does, or if it asks for anything but its own server. `start` is what leads
 * to the address.
 */
export async function visit(test, address, start = address) {
  browser ??= await launch();
  const context = await browser.newContext({
    viewport: { width: 1366, height: 700 },
    permissions: ["clipboard-read", "clipboard-write"],
  });
  context.setDefaultTimeout(PATIENCE_MS);
  const [page, faults] = [await context.newPage(), []];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content Security/.test(message.text()) && faults.push(message.text()));
  page.on("request", (sent) => {
    if (sent.url() !== start && !sent.url().startsWith(new URL(address).origin)) faults.push(sent.url());
  });
  test.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(start, { waitUntil: "commit" });
  await page.locator("main[aria-busy=false]").waitFor();
  return page;
}

/** Does something that changes the address, and waits for the new view. */
export async function change(page, act) {
  const old = await page.locator("main > *").first().elementHandle();
  await act();
  await page.waitForFunction((element) => !element.isConnected, old);
}

export function click(page, name, within = "body") {
  return change(page, () => page.locator(within).getByRole("link", { name, exact: true }).click());
}

export function press(page, key) {
  return change(page, () => page.keyboard.press(key));
}

/** The text of each cell of some rows. */
export function cells(page, rows) {
  return page
    .locator(rows)
    .evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.textContent)));
}

export function fact(page, name, within = "main") {
  return page.locator(`${within} dt:text-is("${name}") + dd`).textContent();
}

export function clipboard(page) {
  return page.evaluate(() => navigator.clipboard.readText());
}

/** The text is the number, rounded to its last digit. A per cent is a share, and a dash is null. */
export function assertShows(text, expected) {
  if (expected === null) return assert.equal(text, "–");
  const [, whole, decimals = "", exponent = "", unit] =
    text.match(/^([+-]?[\d,]+)(\.\d+)?(e[+-]\d+)?(%?)$/) ?? [];
  assert.ok(whole, `"${text}" is no number`);
  const shown = Number(whole.replaceAll(",", "") + decimals + exponent);
  const step = Number(`1${exponent}`) / 10 ** Math.max(decimals.length - 1, 0);
  const wanted = unit ? 100 * expected : expected;
  assert.ok(Math.abs(shown - wanted) <= 0.501 * step, `the page has ${text} for ${wanted}`);
}

export function assertAllShow(texts, expected) {
  assert.equal(texts.length, expected.length, `${texts} for ${expected}`);
  for (const [index, text] of texts.entries()) assertShows(text, expected[index]);
}
