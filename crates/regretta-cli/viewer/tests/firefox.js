import { test } from "node:test";
import { app, assertAllShow, folder, json } from "./bed.js";
import { launchFirefox } from "./browser.js";

test("a spot is built, solved and studied in Firefox", async (t) => {
  const [{ address }, browser] = await Promise.all([
    app("fox"),
    launchFirefox({ ...process.env, HOME: folder }),
  ]);
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.setViewport({ width: 1366, height: 768 });
  await page.goto(address);
  await page.locator(".welcome a").click();
  for (const [name, text] of Object.entries({ "OOP's range": "AA", "IP's range": "QQ, 22" })) {
    const box = await page.waitForSelector(`textarea[aria-label="${name}"]`);
    await box.evaluate((element) => element.select());
    await box.type(text);
  }
  await page.waitForSelector("small::-p-text(6.0 combos)");
  await page.locator('[data-hand="33"]').click();
  await page.waitForFunction(() => document.querySelector("textarea").value === "AA,33");
  for (const card of ["7h", "5c"]) await page.locator(`.pip[aria-label="${card}"]`).click();
  await page.locator("aside .primary").click();
  await page.locator(".tasks .primary::-p-text(Open)").click();
  await page.locator(".action:nth-child(2)").click();
  await page.waitForSelector("h2::-p-text(IP to act)");
  const shown = await page.$$eval(".action b", (all) => all.map((share) => share.textContent));
  assertAllShow(shown, json("show", "fox/Qd 9s 4d 7h 5c.rgt", "--line", "bet").frequencies);
});
