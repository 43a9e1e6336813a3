import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { assertAllShow, cells, change, click, json, refusal, serve, visit, write } from "./bed.js";

const HEADER =
  "board,note,weight,oop_ev,ip_ev,oop_equity,ip_equity,exploitability,exploitability_pct_pot,iterations," +
  'stopped_by,frequency: check,frequency: bet 66,"frequency: check, check","frequency: check, bet 66"';
const ROWS = [
  "As Kd 7h,a,4,60,40,0.6,0.4,0.1,0.1,100,target,0.25,0.75,0.5,0.5",
  "7d 9d 8d,b,1,30,70,0.4,0.6,0.3,0.3,200,target,1,,0.1,0.9",
  "Qs Qh 2s,c,3,50,50,0.5,0.5,0.2,0.2,300,<u>time</u>,0,1,,",
];
const TOTAL = "total,,8,52.5,47.5,0.5375,0.4625,0.1625,0.1625,600,time,0.25,0.75,0.3,0.7";

const boards = (page) => page.locator(".report tbody th").allTextContents();
const totals = async (page) => (await cells(page, ".report thead tr"))[1].slice(1, -1);

describe("a flop report", () => {
  test("is sorted and filtered, with the totals of what is shown", async (t) => {
    // As a spreadsheet saves it.
    write("report.csv", `\ufeff${[HEADER, ...ROWS, TOTAL].join("\r\n")}\r\n`);
    const page = await visit(t, (await serve("report.csv")).address);
    const [, second, third] = await cells(page, ".report tbody tr");
    assertAllShow(second.slice(1, -1), [1, 30, 70, 0.4, 0.6, 1, null, 0.1, 0.9, 0.3, 200]);
    assert.equal(third.at(-1), "<u>time</u>");
    // IP is checked to as often on the first flop as on the second.
    assertAllShow(await totals(page), [8, 52.5, 47.5, 0.5375, 0.4625, 0.25, 0.75, 0.3, 0.7, 0.1625, 600]);

    const [ace, nine, queen] = ["A♠K♦7♥", "9♦8♦7♦", "Q♠Q♥2♠"];
    for (const [name, expected] of [
      ["IP EV", [nine, queen, ace]],
      [/^IP EV/, [ace, queen, nine]],
      ["OOP bet 66", [queen, ace, nine]],
      [/^OOP bet 66/, [ace, queen, nine]],
      ["Board", [ace, queen, nine]],
      ["Unpaired", [ace, nine]],
      ["Connected", [nine]],
      ["Connected", [ace, nine]],
      ["Two-tone", []],
      ["Unpaired", [queen]],
      ["Monotone", [queen, nine]],
    ]) {
      await click(page, name);
      assert.deepEqual(await boards(page), expected, String(name));
    }
    assertAllShow(await totals(page), [4, 45, 55, 0.475, 0.525, 0.25, 0.75, 0.1, 0.9, 0.225, 500]);
    await page.getByRole("heading", { name: "2 of 3 boards, 50.0% of the deals" }).waitFor();
    await click(page, "9");
    assert.deepEqual(await boards(page), [nine]);
  });

  test("weighs its totals by probability, if it has that column", async (t) => {
    write("likely.csv", `${HEADER},probability\n${ROWS[0]},0.1\n${ROWS[1].replace("8d", "8d 2c")},0.9`);
    const page = await visit(t, (await serve("likely.csv")).address);
    assert.deepEqual(await boards(page), ["A♠K♦7♥", "9♦8♦7♦2♣"]);
    assertAllShow((await totals(page)).slice(0, 2), [5, 33]);
  });

  test("lists the classes of hands, and opens a row's solution at its node", async (t) => {
    write(
      "kept.toml",
      "pot = 20\nstack = 50\nranges = { oop = 'AA, 33', ip = 'QQ' }\nturn.bet = []\nriver.bet = 50",
    );
    write("kept.txt", "Ks9d7h4c");
    const options = ["--keep", "kept", "--classes", "--line", "check, check, *", "--out", "kept.csv"];
    const result = json("solve", "kept.toml", "--boards", "kept.txt", "--iterations", "9", ...options);
    const page = await visit(t, (await serve("kept.csv")).address);
    assertAllShow((await totals(page)).slice(1, 4), [result.reach, ...result.values]);
    await page.getByRole("row", { name: /^Overpair/ }).waitFor();
    await change(page, () => page.getByTitle("Open this solution").last().click());
    assert.match(await page.locator("h1").textContent(), /Ks9d7h4c/);
    assert.match(decodeURIComponent(page.url()), /line=check,check,2c/);
    await page.getByText("bet 10").first().waitFor();
    await click(page, "Back to the report");
    assert.equal((await page.getByTitle("Open this solution").all()).length, 48);
  });

  test("is refused with the place and the cause of its fault", () => {
    const [good] = ROWS;
    for (const [lines, message] of [
      [[], "no column `board`"],
      [[HEADER.replace("ip_ev", "ev"), good], "no column `ip_ev`"],
      [[HEADER, TOTAL], "has no flops"],
      [[HEADER, good, "As Kd 2h,a,1"], "row 3 has 3 cells, and the header has 15"],
      [[HEADER, good.replace("Kd", "As")], "row 2: `board` is `As As 7h`"],
      [[HEADER, good.replace("60", "NaN")], "row 2: `oop_ev` is `NaN`"],
      [[HEADER, good.replace(",4,", ",-4,")], "`weight` is `-4`; it must be a number from 0 up"],
      [[HEADER, good.replace("0.75", "75")], "`frequency: bet 66` is `75`; it must be a share from 0 to 1"],
    ]) {
      write("bad.csv", lines.join("\n"));
      const [status, said] = refusal("view", "bad.csv", "--no-open");
      assert.ok(status === 2 && said.startsWith("error: bad.csv: ") && said.includes(message), said);
    }
  });
});
