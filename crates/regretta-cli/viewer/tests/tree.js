import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import * as bed from "./bed.js";
import { assertAllShow, assertShows, cells, change, click, fact, json, press, visit } from "./bed.js";

const [TITLE, PLAYER, INFOSET, ACTION, OUTCOME] = [
  "<script>document.title = 1</script>",
  "<u>Even</u>",
  "<img src=x onerror=alert(1)>",
  "<a href=x>heads</a> &amp;",
  "</td><u>sun</u>",
];
const MARKUP = `EFG 2 R "${TITLE}" { "${PLAYER}" "Odd" } ""
c "" 1 "" { "${OUTCOME}" 3/4 "rain" 1/4 } 0
p "" 1 1 "${INFOSET}" { "${ACTION}" "tails" } 0
t "" 1 "" { 2, -2 }
t "" 2 "" { -1, 1 }
t "" 3 "" { 0, 0 }
`;

async function assertAt(page, infoset) {
  assert.equal(await fact(page, "Infoset"), infoset.infoset);
  assertAllShow([await fact(page, "Reach"), await fact(page, "Value")], [infoset.reach, infoset.value]);
  assert.deepEqual(await page.locator(".moves a").allTextContents(), infoset.actions);
  const rows = await cells(page, ".moves tbody tr");
  for (const [action, row] of rows.entries()) {
    assertAllShow(row.slice(2), [infoset.frequencies[action], infoset.action_values[action]]);
  }
}

describe("a game tree's solution", () => {
  let [address, summary] = [];
  const show = (...place) => json("show", "leduc.rgt", ...place);

  before(async () => {
    summary = bed.solve("leduc_poker", 200, "leduc.rgt");
    ({ address } = await bed.serve("leduc.rgt"));
  });

  test("has the numbers of `show` along a walk through Leduc poker", async (t) => {
    const page = await visit(t, address);
    assertAllShow(
      (await cells(page, ".moves tbody tr")).map((row) => row[2]),
      Array(6).fill(1 / 6),
    );
    const line = [];
    // The deal, a raise and a call, the board, a check and a raise.
    for (const [position, isDecision] of [[5], [2, true], [2, true], [2], [3, true], [1, true], [2, true]]) {
      await change(page, () =>
        page
          .locator(".moves a")
          .nth(position - 1)
          .click(),
      );
      line.push(`#${position}`);
      if (isDecision) await assertAt(page, show("--line", line.join(",")));
    }
    await assertAt(await visit(t, page.url()), show("--line", line.join(",")));
    // The first player folds after the ante and a raise of 2.
    await press(page, "1");
    assertAllShow(
      (await cells(page, ".payoffs tbody tr")).map((row) => row[1]),
      [-3, 3],
    );
    await change(page, () => page.locator(".crumbs a").nth(2).click());
    await assertAt(page, show("--line", "#5,#2"));
  });

  test("is searched by the names of its infosets", async (t) => {
    const page = await visit(t, address);
    await click(page, "Infosets");
    assert.equal(await page.getByRole("status").textContent(), "1–50 of 936");
    const first = await page.locator(".infosets a").first().textContent();
    await click(page, "Next");
    assert.notEqual(await page.locator(".infosets a").first().textContent(), first);
    await change(page, () => page.locator('[data-key="player=1"]').click());
    assert.equal(await page.getByRole("status").textContent(), "1–50 of 468");

    const wanted = show("--line", "#5,#2,#2,#2,#3,#1");
    await page.getByRole("searchbox").fill("no such name");
    await page.getByText("Nothing matches").waitFor();
    await page.getByRole("searchbox").fill(wanted.infoset);
    await page.locator(".infosets a").first().waitFor();
    await click(page, "All players");
    const [[name, , ...numbers]] = await cells(page, ".infosets tbody tr");
    assert.equal(name.trim(), wanted.infoset);
    assertAllShow(numbers.slice(0, 2), [wanted.reach, wanted.value]);
    await change(page, () => page.locator(".infosets a").first().click());
    await assertAt(page, wanted);
  });

  test("draws its convergence, and shows the start of its definition", async (t) => {
    const page = await visit(t, `${address}#tab=convergence`);
    bed.regretta("export", "leduc.rgt", "--history", "--out", "history.json");
    const history = JSON.parse(bed.read("history.json")).filter((point) => point.iteration > 0);
    const heights = await page
      .locator(".curve circle")
      .evaluateAll((all) => all.map((dot) => dot.cy.baseVal.value));
    assert.equal(heights.length, history.length);
    // On a logarithmic axis, each dot is as far along as its logarithm is.
    const along = (all) => all.map((one) => (one - all[0]) / (all.at(-1) - all[0]));
    const expected = along(history.map((point) => Math.log(point.exploitability)));
    assert.ok(along(heights).every((share, dot) => Math.abs(share - expected[dot]) < 1e-3));
    assertShows(await fact(page, "NashConv"), summary.nash_conv);

    await click(page, "Game");
    assertShows(await fact(page, "Histories"), 9457);
    bed.regretta("export", "leduc.rgt", "--out", "leduc.efg");
    const text = await page.locator("pre").textContent();
    assert.ok(text.length > 60_000 && bed.read("leduc.efg").startsWith(`${text}\n`));
    assert.match(await page.getByRole("note").textContent(), /only its start/);
  });

  test("shows labels that hold HTML as text", async (t) => {
    bed.write("markup.efg", MARKUP);
    bed.solve("markup.efg", 10, "<u>.rgt");
    const page = await visit(t, (await bed.serve("<u>.rgt")).address);
    async function assertText(...labels) {
      const text = await page.locator("body").textContent();
      for (const label of ["<u>.rgt", ...labels]) assert.ok(text.includes(label), `no ${label} in ${text}`);
      assert.equal(await page.locator("body u, body script, main img, [href=x]").count(), 0);
    }
    await click(page, OUTCOME);
    await assertText(OUTCOME, PLAYER, INFOSET, ACTION);
    await click(page, ACTION);
    await assertText(PLAYER, ACTION);
    await click(page, "Infosets");
    await assertText(PLAYER, INFOSET, ACTION);
    await click(page, "Convergence");
    await assertText(PLAYER);
    await click(page, "Game");
    await assertText(TITLE, PLAYER, INFOSET, ACTION);
  });
});
