// What the app's server refuses.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { app, folder, json, read, refusal, write } from "./bed.js";

const spot = (oop) =>
  `board = 'Ks9d7h4c2s'\npot = 10\nstack = 10\nranges = { oop = ${oop}, ip = 'QQ' }\nriver.bet = 50`;
const KEYS = { board: "Ks9d7h4c2s", pot: 10, stack: 10, ranges: { oop: "AA", ip: "QQ" }, river: {} };

describe("the app's server", () => {
  let address;

  async function call(topic, body, headers = {}, base = address) {
    const response = await fetch(
      `${base}api/${topic}`,
      body === undefined ? {} : { method: "POST", body: JSON.stringify(body), headers },
    );
    return { status: response.status, text: await response.text() };
  }

  async function assertRefuses(words, topic, body) {
    const { status, text } = await call(topic, body);
    assert.ok(status === 400 && text.includes(words), `${topic} ${JSON.stringify(body)}: ${status} ${text}`);
  }

  before(async () => {
    for (const name of ["inside", "outside"]) mkdirSync(join(folder, name));
    write("outside/range.txt", "AA");
    write("outside/spot.toml", spot("'AA'"));
    json("solve", "outside/spot.toml", "--out", "outside/spot.rgt");
    symlinkSync("../outside", join(folder, "inside/door"));
    symlinkSync("../outside/new.toml", join(folder, "inside/nowhere.toml"));
    ({ address } = await app("inside"));
  });

  test("writes only for its own page, and only so much", async () => {
    const saving = { keys: KEYS, title: "mine" };
    assert.equal((await call("save-spot", saving, {}, new URL("/", address).href)).status, 403);
    for (const Origin of ["http://other.example", "http://127.0.0.1:1", "null"]) {
      assert.equal((await call("save-spot", saving, { Origin })).status, 403);
    }
    assert.equal((await call("save-spot")).status, 405);
    const tooLong = await call("hand", "x".repeat(17 << 20)).catch(() => ({ status: 413 }));
    assert.equal(tooLong.status, 413);
    await assertRefuses("not understood", "save-spot", []);
    assert.ok(!existsSync(join(folder, "inside/mine.toml")));
  });

  test("stays within its folder", async () => {
    for (const way of ["../outside", "door", join(folder, "outside")]) {
      await assertRefuses("not within", `spot?name=${way}/spot.toml`);
      await assertRefuses("not within", `files/${encodeURIComponent(`${way}/spot.rgt`)}/about`);
      await assertRefuses("not within", "delete", { name: `${way}/spot.toml` });
      await assertRefuses("not within", "save-spot", { keys: KEYS, title: `${way}/new` });
      write("inside/leaky.toml", spot(`{ file = '${way}/range.txt' }`));
      await assertRefuses("names no file within", "spot?name=leaky.toml");
      const ranges = { oop: { file: `${way}/range.txt` }, ip: "QQ" };
      await assertRefuses("cannot be read from a file", "save-spot", {
        keys: { ...KEYS, ranges },
        title: "new",
      });
    }
    await assertRefuses("not within", "save-spot", { keys: KEYS, title: "nowhere", own: "nowhere.toml" });
    await assertRefuses("hidden", "delete", { name: ".regretta/lock" });
    write("boards.txt", "Ks9d7h4c2s");
    json(
      "solve",
      "outside/spot.toml",
      "--boards",
      "boards.txt",
      "--keep",
      "outside/kept",
      "--out",
      "inside/far.csv",
    );
    await assertRefuses("no file within", "files/far.csv/rows/0/about");
    assert.ok(!existsSync(join(folder, "outside/new.toml")));
    assert.doesNotMatch((await call("library")).text, /door/);
  });

  test("loses no file to another of its name", async () => {
    write("inside/taken.toml", "# mine");
    assert.equal((await call("save-spot", { keys: KEYS, title: "taken" })).text, '"taken (2).toml"');
    await call("save-spot", { keys: KEYS, title: "taken", own: "taken.toml" });
    const [{ id }] = JSON.parse((await call("library")).text).trash;
    await assertRefuses("another file is called", "restore", { id });
    await call("delete", { name: "taken.toml" });
    await call("restore", { id });
    assert.equal(read("inside/taken.toml"), "# mine");
  });

  test("goes on past a task that fails and a client that stalls", async () => {
    const { port, pathname } = new URL(address);
    const stalled = connect({ host: "127.0.0.1", port });
    stalled.write(`POST ${pathname}api/hand HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n`);
    write("inside/good.toml", spot("'AA'"));
    for (const work of [{ kind: "report", boards: "10" }, { kind: "solve" }]) {
      await call("enqueue", { work: { ...work, spot: "good.toml" }, target_percent: 1 });
    }
    let states = [];
    while (!["done", "failed"].includes(states[1]))
      states = JSON.parse((await call("queue")).text).map((task) => task.state);
    assert.deepEqual(states, ["failed", "done"]);
    stalled.destroy();
    assert.match(refusal("app", "inside", "--no-open").join(" "), /^2 .*running there already/);
  });
});
