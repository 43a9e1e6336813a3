import assert from "node:assert/strict";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { before, describe, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import * as bed from "./bed.js";
import { change, click, fact, restart, serve, stop, visit } from "./bed.js";

const FILE = "private.rgt";
const secretOf = ({ address }) => new URL(address).pathname.replaceAll("/", "");
const keyIn = (home) => join(home, ".local/state/regretta/viewer-key");
const modeOf = (path) => statSync(path).mode & 0o777;

async function assertRefused(address, headers = {}) {
  const response = await fetch(address, { headers });
  const text = await response.text();
  assert.equal(response.status, 403, address);
  assert.match(response.headers.get("Content-Type"), /^text\/plain/);
  assert.match(text, /Open the whole address that Regretta printed/);
  assert.doesNotMatch(text, /private/);
}

async function assertServes({ address }) {
  const about = await (await fetch(`${address}api/about`)).json();
  assert.equal(about.game, FILE);
}

describe("the secret in the address", { skip: process.platform === "win32" }, () => {
  before(() => {
    bed.solve("kuhn_poker", 10, FILE);
    bed.solve("kuhn_poker", 20, "other.rgt");
  });

  test("is needed for the page and for every answer", async () => {
    const served = await serve(FILE);
    await assertServes(served);
    const { origin } = new URL(served.address);
    const secret = secretOf(served);
    const nearly = secret.slice(0, -1) + (secret.endsWith("0") ? "1" : "0");
    for (const start of ["", "/", `/${nearly}`, `/${secret.slice(0, -1)}`, `/${secret}0`]) {
      for (const path of ["", "index.html", "api/about", "api/definition", "api/history", "api/infosets"]) {
        await assertRefused(`${origin}${start}/${path}`);
      }
    }
    const { run } = await (await fetch(`${origin}/run`)).json();
    for (const pass of ["", run])
      await assertRefused(`${origin}/api/about`, { Authorization: `Bearer ${pass}` });
    await stop(served);
  });

  test("lasts, so that a copied link works after a restart", async (t) => {
    const first = await serve(FILE);
    const page = await visit(t, `${first.address}#path=0.0`);
    await page.getByRole("button", { name: "Copy link" }).click();
    const link = await bed.clipboard(page);
    await stop(first);
    const second = await serve(join(bed.folder, FILE));
    assert.equal(await fact(await visit(t, link), "Infoset"), await fact(page, "Infoset"));
    assert.equal(modeOf(keyIn(bed.home)), 0o600);
    await stop(second);
  });

  test("differs for another file, another port and another user", async () => {
    const first = await serve(FILE);
    const beside = await serve(FILE);
    await assertServes(beside);
    assert.match(await stop(beside), /usual port \d+ is taken/);
    const other = await restart(first, "other.rgt");
    await assertRefused(`${first.address}api/about`);
    await stop(other);
    const port = new URL(first.address).port;
    const stranger = await serve(FILE, ["--no-open", "--port", port], { HOME: join(bed.folder, "stranger") });
    assert.equal(new Set([first, beside, other, stranger].map(secretOf)).size, 4);
    await stop(stranger);
  });

  test("is a new one each time if no private key can be kept", async () => {
    function homeWithKey(name, bytes, mode) {
      const home = join(bed.folder, name);
      mkdirSync(dirname(keyIn(home)), { recursive: true });
      writeFileSync(keyIn(home), Buffer.alloc(bytes));
      chmodSync(keyIn(home), mode);
      return home;
    }
    for (const [HOME, cause] of [
      // No folder can be made under a file, not even by root.
      [join(bed.folder, FILE), /cannot keep a key in/],
      [homeWithKey("open", 32, 0o644), /other users have access to it; remove it/],
      [homeWithKey("short", 0, 0o600), /it is damaged; remove it/],
    ]) {
      const first = await serve(FILE, ["--no-open"], { HOME });
      await assertServes(first);
      const said = await stop(first);
      assert.match(said, /links will work only until Ctrl-C/);
      assert.match(said, cause);
      const second = await serve(FILE, ["--no-open", "--port", new URL(first.address).port], { HOME });
      await assertRefused(first.address);
      await stop(second);
    }
  });

  test("is not sent to whoever has the port next, and nor is a pass that still works", async (t) => {
    const first = await serve(FILE);
    const page = await visit(t, first.address);
    await stop(first);
    const heard = [];
    const next = createServer((request, response) => {
      heard.push(request);
      response.writeHead(request.url === "/run" ? 200 : 403, { Connection: "close" }).end('{ "run": "0" }');
    });
    t.after(() => next.close());
    await once(next.listen(new URL(first.address).port, "127.0.0.1"), "listening");
    await click(page, "Game");
    await change(page, () => page.getByRole("button", { name: "Try again" }).click());
    next.close();
    next.closeAllConnections();
    await once(next, "close");

    const second = await serve(FILE);
    assert.equal(second.address, first.address);
    assert.ok(heard.some(({ headers }) => headers.authorization));
    for (const { url, headers } of heard) {
      assert.ok(!JSON.stringify([url, headers]).includes(secretOf(first)), url);
      assert.deepEqual([headers.cookie, headers.referer], [undefined, undefined]);
      await assertRefused(new URL("/api/about", second.address), {
        Authorization: headers.authorization ?? "",
      });
    }
    await stop(second);
  });

  test("reaches the browser in a private file, and not in its arguments", {
    skip: process.platform !== "linux",
  }, async (t) => {
    const withSnaps = join(bed.folder, "ubuntu");
    mkdirSync(join(withSnaps, "snap"), { recursive: true });
    for (const [HOME, place, log] of [
      [bed.home, bed.folder, "opened"],
      [withSnaps, withSnaps, "opened-snap"],
    ]) {
      bed.write("xdg-open", `#!/bin/sh\necho "$@" >"${bed.folder}/${log}"\n`, 0o755);
      const served = await serve(FILE, [], { PATH: bed.folder, HOME });
      const opened = () => existsSync(join(bed.folder, log)) && bed.read(log).trim();
      for (let turn = 0; turn < 500 && !opened(); turn++) await setTimeout(20);
      const launcher = opened();
      assert.ok(!launcher.includes(secretOf(served)));
      assert.deepEqual([dirname(launcher), modeOf(launcher)], [place, 0o600]);
      const page = await visit(t, served.address, pathToFileURL(launcher).href);
      assert.equal(await page.locator("h1").textContent(), FILE);
      assert.ok(!existsSync(launcher));
      await stop(served);
    }
  });
});
