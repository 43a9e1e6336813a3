// Shows the page that the address names, whenever that changes.

import { field } from "./address.js";
import { ask } from "./api.js";
import { convergencePage } from "./convergence.js";
import { definitionPage } from "./definition.js";
import { fill, h } from "./dom.js";
import { header } from "./header.js";
import { listenForShortcuts } from "./keys.js";
import { reportPage } from "./report/page.js";
import { spotPage } from "./spot/page.js";
import { treePage } from "./tree/page.js";
import { searchPage } from "./tree/search.js";
import { failure } from "./widgets.js";

/** @import { Child } from "./dom.js" */
/** @import { About } from "./types.d.ts" */

const [banner, main] = /** @type {HTMLElement[]} */ ([...document.body.children]);
let showing = new AbortController();

async function show() {
  showing.abort();
  showing = new AbortController();
  const { signal } = showing;
  main.setAttribute("aria-busy", "true");
  /** @type {About | undefined} */
  let about;
  /** @type {Child} */
  let content;
  try {
    about = await ask("about");
    content = await page(about, signal);
  } catch (error) {
    content = [failure(error), h("p", {}, h("a", { class: "button", href: "./" }, "Go to the start"))];
  }
  if (signal.aborted) return;
  const focused = document.activeElement?.getAttribute("data-key");
  if (about) {
    document.title = `${about.game} – Regretta`;
    fill(banner, header(about));
  }
  fill(main, content);
  main.setAttribute("aria-busy", "false");
  const again = focused && document.querySelector(`[data-key="${CSS.escape(focused)}"]`);
  (again instanceof HTMLElement ? again : main).focus({ preventScroll: true });
}

/**
 * @param {About} about
 * @param {AbortSignal} signal It tells when another page has taken over.
 */
function page(about, signal) {
  if (about.kind === "report") return reportPage(about.report);
  const tab = field("tab");
  if (tab === "convergence") return convergencePage(about);
  if (tab === "game") return definitionPage();
  if (about.kind === "spot") return spotPage(signal);
  return tab === "infosets" ? searchPage(about, signal) : treePage(about, signal);
}

listenForShortcuts();
addEventListener("hashchange", show);
show();
