// Shows the page that the address names, whenever that changes.

import { field } from "./address.js";
import { ask, connect, server } from "./api.js";
import { convergencePage } from "./convergence.js";
import { definitionPage } from "./definition.js";
import { fill, h } from "./dom.js";
import { header } from "./header.js";
import { dropKeys, holdKeys, listenForShortcuts, releaseKeys } from "./keys.js";
import { reportPage } from "./report/page.js";
import { spotPage } from "./spot/page.js";
import { treePage } from "./tree/page.js";
import { searchPage } from "./tree/search.js";
import { failure } from "./widgets.js";

/** @import { Child } from "./dom.js" */
/** @import { About } from "./types.d.ts" */

const [banner, main] = /** @type {HTMLElement[]} */ ([...document.body.children]);
let showing = new AbortController();
let isShowing = false;

async function show() {
  // Keys that wait were meant for a page that now never comes.
  if (isShowing) dropKeys();
  isShowing = true;
  holdKeys();
  showing.abort();
  showing = new AbortController();
  const { signal } = showing;
  main.setAttribute("aria-busy", "true");
  /** @type {About | undefined} */
  let about;
  /** @type {Child} */
  let content;
  try {
    await connect(signal);
    about = await ask("about", {}, signal);
    content = await page(about, signal);
  } catch (error) {
    content = [failure(error), waysOut(about)];
  }
  if (signal.aborted) return;
  const focused = document.activeElement?.getAttribute("data-key");
  document.title = about ? `${about.game} – Regretta` : "Regretta";
  fill(banner, about ? header(about) : h("strong", {}, "Regretta"));
  fill(main, content);
  main.setAttribute("aria-busy", "false");
  const again = focused && document.querySelector(`[data-key="${CSS.escape(focused)}"]`);
  (again instanceof HTMLElement ? again : main).focus({ preventScroll: true });
  isShowing = false;
  releaseKeys();
}

/**
 * Neither loads the page again, which would send the secret to whoever has the port now.
 * @param {About | undefined} about
 */
function waysOut(about) {
  return h(
    "p",
    {},
    about && [h("a", { class: "button", href: "#" }, "Go to the start"), " "],
    h("button", { class: "button", type: "button", click: show }, "Try again"),
  );
}

/**
 * @param {About} about
 * @param {AbortSignal} signal It tells when another page has taken over.
 */
function page(about, signal) {
  if (about.kind === "report") return reportPage(about, signal);
  const tab = field("tab");
  if (tab === "convergence") return convergencePage(about);
  if (tab === "game") return definitionPage(signal);
  if (about.kind === "spot") return spotPage(signal);
  return tab === "infosets" ? searchPage(about, signal) : treePage(about, signal);
}

listenForShortcuts();
addEventListener("hashchange", show);
server.addEventListener("restart", show);
show();
