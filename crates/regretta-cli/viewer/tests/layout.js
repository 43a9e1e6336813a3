// What stays in view, in windows of several sizes.

import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { change, click, json, press, serve, solve, visit, write } from "./bed.js";

const SPOT = `board = "Qd 9s 4d"
pot = 1000
stack = 20000
ranges = { oop = "QQ, 76s", ip = "KK, A5s" }
flop.oop.bet = "33, 75, 125"
turn.ip.bet = "50"
river = {}`;

const overflow = (box) => box.evaluate((element) => element.scrollWidth - element.clientWidth);

describe("the layout", () => {
  let address;

  before(async () => {
    write("sizes.toml", SPOT);
    solve("sizes.toml", 3, "sizes.rgt");
    ({ address } = await serve("sizes.rgt"));
  });

  test("has room for four actions, and a short way to the grid", async (t) => {
    const page = await visit(t, address);
    await page.setViewportSize({ width: 1280, height: 720 });
    assert.equal(await overflow(page.locator(".combos .scroll")), 0);
    for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
    assert.equal(await page.locator(".cell:focus").count(), 1);
  });

  test("starts a step at its top, and compares cards at the first real decision", async (t) => {
    const page = await visit(t, `${address}#mode=ev`);
    await page.setViewportSize({ width: 420, height: 700 });
    await page.locator("main").evaluate((main) => main.scrollTo(0, 400));
    for (const key of ["1", "1"]) await press(page, key);
    assert.equal(await page.locator("main").evaluate((main) => main.scrollTop), 0);
    await page.locator(".picker[aria-busy=false]").waitFor();
    assert.deepEqual(await page.locator(".decisions [aria-current]").allTextContents(), ["IP after check"]);
    assert.equal(await page.locator(".comparison .ramp").count(), 1);
    assert.equal(await overflow(page.locator('[data-card="As"]')), 0);
    await change(page, () => page.locator('[data-card="As"]').click());
    await page.getByRole("heading", { name: "IP to act" }).waitFor();
  });

  test("keeps a report's boards and its scroll in place, and clears its filters", async (t) => {
    write("two.txt", "Qd9s4d\n8c8h2s");
    json("solve", "sizes.toml", "--boards", "two.txt", "--iterations", "1", "--out", "wide.csv");
    const page = await visit(t, `${(await serve("wide.csv")).address}#pairing=Paired&suits=Rainbow`);
    await page.setViewportSize({ width: 700, height: 700 });
    await click(page, "Clear filters");
    assert.equal(await page.locator(".report tbody tr").count(), 2);
    await click(page, "Iterations");
    assert.ok((await page.locator(".scroll").evaluate((box) => box.scrollLeft)) > 100);
    assert.ok((await page.locator(".report tbody th").first().boundingBox()).x > 0);
  });

  test("opens the first infoset that is found on Enter", async (t) => {
    solve("leduc_poker", 1, "found.rgt");
    const page = await visit(t, `${(await serve("found.rgt")).address}#tab=infosets`);
    const name = await page.locator(".infosets a").nth(5).textContent();
    await page.getByRole("searchbox").fill(`${name} `);
    await press(page, "Enter");
    assert.match(page.url(), /infoset=5$/);
  });
});
