// Starts a headless browser. `CHROMIUM` and `FIREFOX` name ones that are not on the PATH.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import puppeteer from "puppeteer-core";

function find(program, variable) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const path = process.env[variable] ?? folders.map((folder) => join(folder, program)).find(existsSync);
  assert.ok(path, `${program} is not on the PATH; install it, or name a browser in ${variable}`);
  return path;
}

export function launch() {
  return chromium.launch({
    executablePath: find("chromium", "CHROMIUM"),
    args: ["--disable-gpu", "--disable-quic"],
  });
}

/** Playwright drives only its own build of Firefox. */
export function launchFirefox(env) {
  return puppeteer.launch({
    browser: "firefox",
    executablePath: find("firefox-esr", "FIREFOX"),
    env,
    timeout: 90_000,
  });
}
