import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { before, describe, test } from "node:test";
import { refusal, serve, solve, write } from "./bed.js";

describe("the server", () => {
  let port;
  let secret;

  before(async () => {
    solve("kuhn_poker", 10, "kuhn.rgt");
    const { address } = await serve("kuhn.rgt");
    assert.match(address, /^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\/$/);
    port = new URL(address).port;
    secret = new URL(address).pathname.slice(0, -1);
  });

  async function send(...lines) {
    const socket = connect({ host: "127.0.0.1", port, signal: AbortSignal.timeout(4000) });
    socket.write(`${lines.join("\r\n")}\r\n\r\n`);
    return Buffer.concat(await socket.toArray()).toString();
  }

  const get = (path, ...headers) =>
    send(`GET ${secret}${path} HTTP/1.1`, `Host: 127.0.0.1:${port}`, ...headers);

  test("answers only to the names of loopback", async () => {
    for (const path of ["/", "/api/about"]) {
      for (const host of [`127.0.0.1:${port}`, "LocalHost:8000"]) {
        assert.match(await send(`GET ${secret}${path} HTTP/1.1`, `Host: ${host}`), /^HTTP\/1.1 200/);
      }
      for (const host of [`other.example:${port}`, "localhost.example", "localhost:1@other.example", ""]) {
        assert.match(
          await send(`GET ${secret}${path} HTTP/1.1`, `Host: ${host}`),
          /^HTTP\/1.1 403.*host names/s,
        );
      }
      assert.match(await send(`GET ${secret}${path} HTTP/1.0`), /^HTTP\/1.0 403/);
      assert.match(await get(path, "Host: other.example"), /^HTTP\/1.1 403/);
    }
    assert.match(await get("/api/about", "Sec-Fetch-Site: cross-site"), /^HTTP\/1.1 403/);
  });

  test("serves nothing but the page and its solution, under a strict policy", async () => {
    assert.match(await get("/"), /Content-Security-Policy: default-src 'none'; script-src 'self';/);
    for (const path of ["/kuhn.rgt", "/../kuhn.rgt", "/types.d.ts", "/api/place", "/api/"]) {
      assert.match(await get(path), /^HTTP\/1.1 404/);
    }
    assert.match(await send("POST /api/about HTTP/1.1", "Host: localhost"), /^HTTP\/1.1 405/);
    assert.match(await send(`HEAD ${secret}/ HTTP/1.1`, "Host: localhost"), /^HTTP\/1.1 200.*\r\n\r\n$/s);
  });

  test("names the fault of a bad request, and is not held up by an idle client", async () => {
    const idle = connect({ host: "127.0.0.1", port });
    await once(idle, "connect");
    assert.match(await send("\u0001"), /^HTTP\/1.1 400/);
    assert.match(await get("/api/history?path=0.7"), /^HTTP\/1.1 400.*step 2 of the path.*2 actions/s);
    assert.match(await get("/api/history?path=x"), /^HTTP\/1.1 400.*`path` has `x`/s);
    assert.match(await get("/api/history?infoset=12"), /^HTTP\/1.1 400.*the game has 12/s);
    idle.destroy();
  });

  test("refuses a request that is too long, and drops a client that stalls", async () => {
    const stalled = connect({ host: "127.0.0.1", port, signal: AbortSignal.timeout(20000) });
    stalled.write("GET /run HTTP/1.1\r\n");
    assert.match(await get("/", `Cookie: ${"a".repeat(100000)}`), /^HTTP\/1.1 200/);
    // The server may hang up before all of it is sent.
    const tooLong = await get("/", `Cookie: ${"a".repeat(300000)}`).catch((error) => error.code);
    assert.match(tooLong, /^(HTTP\/1.1 431|ECONNRESET|EPIPE)/);
    assert.doesNotMatch(Buffer.concat(await stalled.toArray()).toString(), /^HTTP\/1.1 200/);
  });

  test("refuses a port that is taken, and a file that is no solution", () => {
    write("junk.rgt", "junk");
    for (const [words, code, message] of [
      [["kuhn.rgt", "--port", port], 1, `cannot listen on port ${port}`],
      [["junk.rgt"], 2, "junk.rgt: the file is not a solution"],
      [["missing.rgt"], 2, "missing.rgt: cannot read"],
      [["kuhn_poker"], 2, "`view` reads a solution"],
    ]) {
      const [status, said] = refusal("view", "--no-open", ...words);
      assert.ok(status === code && said.includes(message), `${status}: ${said}`);
    }
  });

  test("ends on Ctrl-C", { skip: process.platform === "win32" }, async () => {
    const { server } = await serve("kuhn.rgt");
    server.kill("SIGINT");
    assert.deepEqual(await once(server, "exit"), [130, null]);
  });
});
