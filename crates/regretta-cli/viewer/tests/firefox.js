import { test } from "node:test";
import { app, assertAllShow, json } from "./bed.js";
import { launchFirefox } from "./browser.js";

test("a spot is built, solved and studied in Firefox", async (t) => {
  const [{ address }, browser] = await Promise.all([app("fox"), launchFirefox()]);
  t.after(() => browser.close());
  // Firefox has no command yet for what Playwright would emulate by default.
  const page = await browser.newPage({
    colorScheme: null,
    reducedMotion: null,
    forcedColors: null,
    contrast: null,
  });
  await page.goto(address);
  await page.getByRole("link", { name: /^Build a spot/ }).click();
  for (const [name, text] of Object.entries({
    "OOP's range": "AA",
    "IP's range": "QQ",
    Board: "Ks 9d 7h 4c 2s",
  })) {
    await page.getByRole("textbox", { name, exact: true }).fill(text);
  }
  await page.getByText("6.0 combos").nth(1).waitFor();
  await page.locator('[data-hand="33"]').first().click();
  await page.getByText("12.0 combos").waitFor();
  await page.getByRole("button", { name: "Solve", exact: true }).click();
  await page.getByRole("link", { name: "Open", exact: true }).click();
  await page.locator(".action", { hasText: "bet" }).click();
  await page.getByRole("heading", { name: "IP to act" }).waitFor();
  const node = json("show", "fox/Ks 9d 7h 4c 2s.rgt", "--line", "bet");
  assertAllShow(await page.locator(".action b").allTextContents(), node.frequencies);
});
