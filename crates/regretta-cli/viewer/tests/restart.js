import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import * as bed from "./bed.js";
import {
  assertAllShow,
  assertShows,
  cells,
  change,
  click,
  fact,
  json,
  press,
  restart,
  serve,
  visit,
} from "./bed.js";

const TURN = `
board = "Qd 9s 4d 2c"
pot = 20
stack = 60
ranges = { oop = "QQ, 99, JTs, 76s", ip = "KK, 44, A5s" }
turn = { bet = "50%" }
river = { bet = "allin" }
`;
const COLUMNS =
  "board,weight,oop_ev,ip_ev,oop_equity,ip_equity,exploitability,exploitability_pct_pot,iterations,stopped_by";
const report = (value) => `${COLUMNS}\nAs Kd 7h,1,${value},${100 - value},0.5,0.5,0.1,0.1,100,target\n`;

/** Solves into a file that may be there already. */
function saveAs(file, game, iterations) {
  const summary = bed.solve(game, iterations, "next.rgt");
  renameSync(join(bed.folder, "next.rgt"), join(bed.folder, file));
  return summary;
}

async function assertShowsNothingOfTheFile(page) {
  assert.match(await page.getByRole("alert").textContent(), /started again with another address/);
  assert.doesNotMatch(await page.locator("body").textContent(), /\d|\.rgt|\.csv/);
  assert.equal(await page.title(), "Regretta");
}

describe("a tab that stays open across a restart", () => {
  test("has only the new numbers of a file that was saved again", async (t) => {
    bed.write("turn.toml", TURN);
    saveAs("turn.rgt", "turn.toml", 2);
    const served = await serve("turn.rgt");
    const page = await visit(t, served.address);
    await press(page, "1");
    const summary = saveAs("turn.rgt", "turn.toml", 50);
    await restart(served, "turn.rgt");
    // It has shown the root before.
    await press(page, "Backspace");
    assertAllShow(await page.locator(".action b").allTextContents(), json("show", "turn.rgt").frequencies);
    assertShows(await page.locator(".quality b").textContent(), summary.exploitability_pct_pot / 100);
  });

  test("starts afresh if that happens while it compares cards", async (t) => {
    bed.write("turn.toml", TURN);
    saveAs("cards.rgt", "turn.toml", 2);
    const served = await serve("cards.rgt");
    const page = await visit(t, `${served.address}#line=check`);
    let restarted;
    await page.route("**/api/outline?*", async (route) => {
      if (route.request().url().endsWith("7h")) {
        restarted ??= restart(served, "cards.rgt");
      }
      await restarted;
      await route.continue();
    });
    const summary = saveAs("cards.rgt", "turn.toml", 50);
    await press(page, "1");
    await page.getByRole("rowheader", { name: "Average card" }).waitFor();
    assertShows(await page.locator(".quality b").textContent(), summary.exploitability_pct_pot / 100);
    const [[, , , ...frequencies]] = await cells(page, ".outline tbody tr");
    assertAllShow(frequencies, json("show", "cards.rgt", "--line", "check,check,As").frequencies);
  });

  test("starts afresh if that happens between two searches", async (t) => {
    saveAs("search.rgt", "kuhn_poker", 2);
    const served = await serve("search.rgt");
    const page = await visit(t, `${served.address}#tab=infosets`);
    saveAs("search.rgt", "leduc_poker", 2);
    await restart(served, "search.rgt");
    await change(page, () => page.getByRole("searchbox").fill("K"));
    await click(page, "Game");
    assertShows(await fact(page, "Histories"), 9457);
  });

  test("shows nothing of either solution if another is served, and comes back with its own", async (t) => {
    saveAs("one.rgt", "kuhn_poker", 2);
    saveAs("two.rgt", "kuhn_poker", 50);
    const one = await serve("one.rgt");
    const page = await visit(t, one.address);
    const two = await restart(one, "two.rgt");
    await click(page, "Convergence");
    await assertShowsNothingOfTheFile(page);
    await restart(two, "one.rgt");
    await change(page, () => page.getByRole("button", { name: "Try again" }).click());
    assert.equal(await fact(page, "Iterations"), "2");
  });

  test("keeps two reports apart", async (t) => {
    bed.write("one.csv", report(60));
    bed.write("two.csv", report(20));
    const first = await serve("one.csv");
    const page = await visit(t, first.address);
    bed.write("one.csv", report(45));
    const second = await restart(first, "one.csv");
    await click(page, "OOP EV");
    assertShows((await cells(page, ".report tbody tr"))[0][2], 45);
    await restart(second, "two.csv");
    await click(page, "IP EV");
    await assertShowsNothingOfTheFile(page);
  });

  test("still shows what it has seen while no server runs", async (t) => {
    saveAs("gone.rgt", "kuhn_poker", 2);
    const served = await serve("gone.rgt");
    const page = await visit(t, served.address);
    await bed.stop(served);
    await click(page, "Game");
    assert.match(await page.getByRole("alert").textContent(), /the server does not answer/);
    await click(page, "Go to the start");
    await page.getByRole("heading", { name: "Chance moves" }).waitFor();
  });
});
