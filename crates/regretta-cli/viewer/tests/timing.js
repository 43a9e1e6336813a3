// The browser's part of benchmarks/viewer.py. Given an address, the name of a file in the app or nothing, and some
// lines, it goes to each line on one page, and prints the seconds until that is drawn, and until all that it loads
// afterwards is.

import { launch } from "./browser.js";

const [address, file, ...lines] = process.argv.slice(2);
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1366, height: 700 } });
await page.goto(`${address}#${new URLSearchParams({ file, tab: "game" })}`);
await page.locator("main[aria-busy=false]").waitFor();
const times = [];
for (const line of lines) times.push(await page.evaluate(time, { file, line }));
console.log(JSON.stringify({ browser: browser.version(), times }));
await browser.close();

async function time(fields) {
  const [started, old] = [performance.now(), document.querySelector("main > *")];
  async function drawn(isReady) {
    while (!isReady()) await new Promise(requestAnimationFrame);
    // A task that is queued within a frame runs once the frame is painted.
    await new Promise((resolve) => setTimeout(resolve));
    return (performance.now() - started) / 1000;
  }
  location.hash = new URLSearchParams(fields);
  const node = await drawn(() => !old.isConnected);
  const whole = await drawn(() => !document.querySelector("[aria-busy=true]"));
  const alert = document.querySelector("[role=alert]");
  if (alert) throw new Error(alert.textContent);
  return { node, whole };
}
