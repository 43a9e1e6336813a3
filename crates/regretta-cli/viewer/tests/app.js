// A player's jobs in the app, from an empty folder on. Later tests use the files of earlier ones.

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import * as bed from "./bed.js";
import { assertAllShow, assertShows, cells, change, click, fact, json, visit } from "./bed.js";

const PIO =
  "#Type#NoLimit\r\n#Range0#AA,33\r\n#Range1#QQ\r\n#Board#Ks 9d 7h 4c 2s\r\n#Pot#50\r\n#EffectiveStacks#400\r\n#RiverConfig.BetSize#25\r\n";
const HAND = `PokerStars Hand #1:  Hold'em No Limit ($1/$2 USD) - 2026/01/06 7:21:05 ET
Table 'One' 6-max Seat #1 is the button
Seat 1: <b>button</b> ($40 in chips)
Seat 2: small ($200 in chips)
Seat 3: big ($200 in chips)
small: posts small blind $1
big: posts big blind $2
*** HOLE CARDS ***
Dealt to big [8s 8d]
<b>button</b>: raises $8 to $10
small: folds
big: calls $8
*** FLOP *** [Ks 9s 7s]
big: checks
<b>button</b>: bets $6.50
big: calls $6.50
*** TURN *** [Ks 9s 7s] [4c]
big: checks
<b>button</b>: bets $23.50 and is all-in
big: folds
*** SUMMARY ***`;

const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
const type = (page, name, text) => page.getByRole("textbox", { name, exact: true }).fill(text);
const pick = (page, name, label) => page.getByRole("combobox", { name, exact: true }).selectOption({ label });
const checked = (page) => page.locator(".summary[aria-busy=false]").waitFor();
const forks = (page) => page.locator(".forks li").first().getByRole("button").allTextContents();
const show = (file, line = "") => json("show", `home/${file}`, "--line", line);

/** Starts work by a button, and opens its result. */
async function solve(page, name = "Solve") {
  await change(page, () => press(page, name));
  await page.locator(".tasks > :first-child :is(.done, .failed)").waitFor();
  assert.deepEqual(await page.locator(".tasks > :first-child .failure").allTextContents(), []);
  await click(page, "Open", ".tasks > :first-child");
}

describe("the app", () => {
  let served;
  const open = (t, hash = "") => visit(t, served.address + hash);

  before(async () => {
    served = await bed.app("home");
  });

  test("builds a spot, solves it and shows the command's numbers", async (t) => {
    const page = await open(t);
    await change(page, () => page.getByRole("link", { name: /^Build a spot/ }).click());
    await checked(page);
    assert.notEqual(await fact(page, "Memory"), "");
    await type(page, "OOP's range", "AA");
    const cell = (name) => page.getByRole("group", { name: "OOP's hands" }).locator(`[data-hand="${name}"]`);
    await page.getByText("6.0 combos").waitFor();
    await page.getByRole("slider", { name: "OOP's weight" }).fill("50");
    await cell("44").dragTo(cell("33"));
    await page.getByText("12.0 combos").waitFor();
    await type(page, "IP's range", "QQ, KJs");
    await type(page, "Board", "Ks 9d 7h");
    await press(page, "5c");
    for (const [name, text] of Object.entries({ Pot: "100", "OOP's stack": "200", "IP's stack": "300" })) {
      await type(page, name, text);
    }
    await press(page, "All-in only");
    await pick(page, "Played for", "Chips, with rake");

    await type(page, "River, IP: bet", "half");
    await checked(page);
    assert.match(await page.locator('[data-path="river.ip.bet"] .fault').textContent(), /half/);
    await type(page, "River, IP: bet", "50");
    await checked(page);
    await type(page, "Add a bet at step 1", "40");
    await page.keyboard.press("Enter");
    await press(page, "allin 200");
    await press(page, "Remove allin 200");
    page.once("dialog", (dialog) => dialog.dismiss());
    await press(page, "Geometric");
    await checked(page);
    assert.equal(await page.locator(".summary .notice").count(), 0);
    assert.deepEqual(await forks(page), ["check", "bet 40"]);
    const decisions = await fact(page, "Decisions");

    await page.reload();
    await type(page, "Name", "turn");
    await solve(page);
    const info = json("info", "home/turn.toml");
    assertShows(decisions, info.decision_nodes.turn + info.decision_nodes.river);
    assert.match(bed.read("home/turn.toml"), /rate = 0.05.*oop = "AA,44-33:0.5"/s);
    const solved = json("solve", "home/turn.toml", "--target", "0.5%", "--device", "cpu");
    assertShows(await fact(page, "EV", "[data-player=IP]"), solved.values[1]);
    assertAllShow(await page.locator(".action b").allTextContents(), show("turn.rgt").frequencies);

    await click(page, "Equities");
    const hands = Object.values(show("turn.rgt").hands);
    const strong = hands.reduce((sum, hand) => sum + (hand.equity >= 0.8 ? hand.probability : 0), 0);
    assertShows((await cells(page, ".buckets tbody tr"))[0][1], strong);
  });

  test("takes a tree of PioSOLVER's, and keeps a range", async (t) => {
    const page = await open(t, "#page=build");
    const dataTransfer = await page.evaluateHandle((text) => {
      const dragged = new DataTransfer();
      dragged.items.add(new File([text], "pio.txt"));
      return dragged;
    }, PIO);
    await page.locator(".build").dispatchEvent("drop", { dataTransfer });
    await page.getByRole("button", { name: "bet 12", exact: true }).waitFor();
    page.once("dialog", (dialog) => dialog.accept("polar"));
    await page.getByRole("button", { name: "Save range" }).first().click();
    await page.getByText("Saved as ranges/polar.txt").waitFor();
    await page.reload();
    await pick(page, "Pick IP's range", "polar");
    await pick(page, "Played for", "Prizes (ICM)");
    await solve(page);
    assert.match(bed.read("home/pio.toml"), /ip = "AA,33"/);
    assertShows(await fact(page, "EV", "[data-player=OOP]"), json("info", "home/pio.rgt").values[0]);
  });

  test("builds a preflop spot, and deals its flops by weight in any suits", async (t) => {
    let page = await open(t, "#page=build");
    await press(page, "New preflop");
    await type(page, "OOP's range", "QQ, KJs");
    await type(page, "IP's range", "JJ, AQs");
    await pick(page, "Solve on", "10 flops");
    page.once("dialog", (dialog) => dialog.dismiss());
    await press(page, "New postflop");
    await solve(page);
    assertAllShow(await page.locator(".action b").allTextContents(), show("Preflop.rgt").frequencies);

    const skewed = bed
      .read("home/Preflop.toml")
      .replace(/flops = \[.*?\]/s, 'flops = ["9s5s2s: 1e9", "8h7d3c: 1"]');
    bed.write("home/skewed.toml", skewed);
    bed.solve("home/skewed.toml", 1, "home/skewed.rgt");
    page = await open(t, "#file=skewed.rgt&line=call,check&tab=train&seat=oop");
    const boards = new Set();
    for (let hands = 0; boards.size < 3; hands++) {
      assert.ok(hands < 60);
      await page.getByRole("button", { name: /^check/ }).waitFor();
      boards.add(await page.locator(".felt > :nth-child(2) .cards").textContent());
      await page.reload();
    }
    for (const board of boards) assert.match(board, /^9(.)5\1(2)\1$/);
  });

  test("locks by painting or by a rule, adds a size, and compares", async (t) => {
    const adjust = "#file=turn.rgt&line=bet+40&tab=adjust";
    const shares = (page, side) =>
      page.locator(".versus .panel").nth(side).locator(".row b").allTextContents();
    let page = await open(t, adjust);
    await press(page, "call");
    await page.locator('[data-hand="QQ"]').click();
    await type(page, "Add a raise", "3x");
    await pick(page, "What is solved", "From here on");
    await solve(page);
    const locked = show("turn adjusted.rgt");
    assert.deepEqual([locked.actions[2], locked.hands.QsQh.strategy], ["raise 120", [0, 1, 0]]);
    assertAllShow(await shares(page, 0), show("turn.rgt", "bet 40").frequencies);
    assertAllShow(await shares(page, 1), locked.frequencies);

    page = await open(t, adjust);
    await pick(page, "Which hands", "Underpair");
    await pick(page, "Take the action", "fold");
    await page.getByRole("spinbutton", { name: "Per cent of the time" }).fill("100");
    await solve(page);
    const ruled = show("turn adjusted (2).rgt", "bet 40");
    assert.deepEqual([ruled.hands.QsQh.strategy[0], ruled.hands.KhJh.locked], [1, false]);
    assertAllShow(await shares(page, 1), ruled.frequencies);
  });

  test("runs a report, whose rows open their boards", async (t) => {
    const page = await open(t, "#page=build&spot=turn.toml");
    await pick(page, "A report on", "Boards of my own");
    await type(page, "Boards", "Ks9d7h5c\nQc8c2d2h");
    await solve(page, "Run the report");
    const alone = json(
      "solve",
      "home/turn.toml",
      "--board",
      "Qc8c2d2h",
      "--target",
      "0.5%",
      "--device",
      "cpu",
    );
    assertShows((await cells(page, ".report tbody tr"))[1][2], alone.values[0]);
    await change(page, () => page.getByTitle("Open this solution").last().click());
    assertShows(await fact(page, "EV", "[data-player=OOP]"), alone.values[0]);
    await click(page, "Back to the report");
    assert.equal(await page.getByTitle("Open this solution").count(), 2);
  });

  test("finds a file, deletes it and brings it back", async (t) => {
    const page = await open(t);
    await page.getByRole("searchbox").fill("REPORT tu");
    assert.deepEqual(await page.locator(".files tbody th").allTextContents(), ["turn report.csv"]);
    const areThere = () =>
      ["csv", "kept"].map((ending) => existsSync(join(bed.folder, `home/turn report.${ending}`)));
    await press(page, "Delete turn report.csv");
    await page.getByText("Nothing matches").waitFor();
    assert.deepEqual(areThere(), [false, false]);
    await press(page, "Undo");
    await page.getByRole("link", { name: "turn report.csv" }).waitFor();
    assert.deepEqual(areThere(), [true, true]);
  });

  test("prices each decision in training, and keeps the worst over a restart", async (t) => {
    const page = await open(t, "#file=turn.rgt&line=bet+40&tab=train&seat=ip");
    const node = show("turn.rgt", "bet 40");
    const losses = [];
    // Top pair beats two thirds of what bets, so folding it is a mistake.
    while (!losses.some((loss) => loss >= 0.01)) {
      if (losses.length > 0) await press(page, "Next hand");
      await page.getByRole("button", { name: /^fold/ }).waitFor();
      const hand = (await page.locator(".hero .cards").textContent()).replace(
        /[♠♥♦♣]/g,
        (suit) => "shdc"["♠♥♦♣".indexOf(suit)],
      );
      await page.keyboard.press("1");
      await page.getByRole("button", { name: "Next hand" }).waitFor();
      const values = node.hands[hand].action_values;
      losses.push((Math.max(...values) - values[0]) / node.pot_value);
      assertShows((await cells(page, ".choices tbody tr"))[0][4], losses.at(-1));
      assert.ok(losses.length < 60);
    }
    await bed.stop(served);
    served = await bed.app("home");
    const later = await open(t, "#page=train");
    assertShows(await fact(later, "Decisions"), losses.length);
    assertShows((await cells(later, ".files tbody tr"))[0].at(-1), losses.at(-1));
  });

  test("reviews a hand at the sizes that were bet, and refuses one that went multiway", async (t) => {
    const page = await open(t, "#page=review");
    await type(page, "Hand history", HAND.replace("small: folds", "small: calls $9"));
    await press(page, "Choose the ranges");
    assert.match(await page.getByRole("alert").textContent(), /the pot went multiway to the flop/);
    await type(page, "Hand history", HAND);
    await change(page, () => press(page, "Choose the ranges"));
    assert.equal(await page.getByRole("textbox", { name: "IP's range", exact: true }).inputValue(), "");
    await type(page, "OOP's range", "99, 66");
    await type(page, "IP's range", "AA, 55");
    await press(page, "All-in only");
    await solve(page, "Solve and review");
    const rows = await cells(page, ".choices tbody tr");
    assert.deepEqual(
      rows.map((row) => row[1]),
      ["check", "call", "check", "fold"],
    );
    const { hands, pot } = show("Hand on Ks 9s 7s.rgt", "check, bet 6.5, call, 4c, check, allin");
    const values = hands["8s8d"].action_values;
    assert.equal(pot, 57.5);
    assertShows(rows[3][3], Math.max(...values) - values[0]);
    assert.match(await page.locator("main .facts").textContent(), /<b>button<\/b>, IP/);

    const again = await open(t, "#page=build&spot=Hand+on+Ks+9s+7s.toml");
    await type(again, "IP's range", "55");
    await solve(again);
    assert.notEqual((await cells(again, ".choices tbody tr"))[3][3], rows[3][3]);
  });

  test("shows a solve while it runs, pauses it, goes on after a kill, and cancels it", async (t) => {
    bed.write(
      "home/long.toml",
      "board = 'Qd 9s 4h'\npot = 20\nstack = 900\nranges = { oop = '22+, AT+', ip = '22+, KT+' }\nflop.bet = 50\nturn.bet = 50\nriver.bet = 50",
    );
    let page = await open(t, "#page=build&spot=long.toml");
    await pick(page, "Accuracy", "0.01% of the pot");
    await change(page, () => press(page, "Solve"));
    const task = ".tasks > :first-child";
    await page.locator(`${task} dd:text-is("CPU")`).waitFor();
    await click(page, "Look now");
    assert.deepEqual(await page.locator(".action span").allTextContents(), ["check", "bet 10"]);
    await click(page, "Queue");
    await press(page, "Pause");
    while (!existsSync(join(bed.folder, "home/long.rgt"))) await page.waitForTimeout(20);
    const paused = json("info", "home/long.rgt").iterations;
    await press(page, "Continue");
    await page.locator(`${task} .running`).waitFor();
    await bed.stop(served);

    const iterations = () => json("info", "home/long.rgt").iterations;
    const stopped = iterations();
    assert.ok(stopped >= paused);
    served = await bed.app("home", "--checkpoint-every", "0.2s");
    while (iterations() <= stopped) await page.waitForTimeout(20);
    served.server.kill("SIGKILL");
    await once(served.server, "exit");
    const killed = iterations();

    served = await bed.app("home");
    page = await open(t, "#page=queue");
    await page.locator(`${task} .running`).waitFor();
    await press(page, "Cancel");
    while (iterations() === killed) await page.waitForTimeout(20);
    assert.ok(iterations() > killed);
    assert.equal(await page.getByRole("heading", { name: /long/ }).count(), 0);
  });
});
