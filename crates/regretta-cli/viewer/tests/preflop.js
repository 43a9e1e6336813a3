import assert from "node:assert/strict";
import { test } from "node:test";
import * as bed from "./bed.js";
import { assertShows, change, click, fact, json, visit } from "./bed.js";

const BUBBLE = `
stack = { oop = 20, ip = 45 }
posted = { oop = 1, ip = 0.5 }
flops = ["Ks9d4c", "Ah7h7d"]
icm = { payouts = [50, 30, 20], others = [30, 10] }
ranges = { oop = "QQ, KJs", ip = "JJ, AQs" }
preflop = { raise = "3x" }
flop = { bet = "50%" }
turn = {}
river = {}
`;

test("a tournament's preflop has chips beside its prizes, and leads to a flop in any suits", async (t) => {
  bed.write("bubble.toml", BUBBLE);
  const summary = bed.solve("bubble.toml", 12, "bubble.rgt");
  const page = await visit(t, (await bed.serve("bubble.rgt")).address);
  assertShows(await fact(page, "EV", "[data-player=IP]"), summary.values[1]);
  assertShows(await fact(page, "In chips", "[data-player=IP]"), summary.values_in_chips[1]);
  assertShows(await fact(page, "Risk premium", "[data-player=OOP]"), summary.risk_premiums[0]);

  for (const name of ["call", "check"]) {
    await change(page, () => page.locator(".action", { hasText: name }).click());
  }
  const flops = page.locator("[data-flop]");
  assert.equal(await flops.count(), 2);
  await page.getByLabel("Search flops").fill("77");
  assert.equal(await flops.count(), 1);
  await page.getByLabel("Search flops").fill("4s kh 9c");
  await change(page, () => flops.click());
  const node = json("show", "bubble.rgt", "--line", "call, check, Kh9c4s");
  assert.equal(await fact(page, "Board"), "K♥9♣4♠");
  assertShows(await page.locator(".action b").first().textContent(), node.frequencies[0]);
  await click(page, "Other flops");
  assert.equal(await flops.count(), 2);
});
