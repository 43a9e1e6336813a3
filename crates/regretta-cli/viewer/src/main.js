// Shows the page that the address names, whenever that changes.

import { field, fresh } from "./address.js";
import { ask, askApp, connect, server } from "./api.js";
import { appHeader, appPage, isAppPage } from "./app/pages.js";
import { convergencePage } from "./convergence.js";
import { definitionPage } from "./definition.js";
import { fill, h } from "./dom.js";
import { header } from "./header.js";
import { dropKeys, holdKeys, listenForShortcuts, releaseKeys } from "./keys.js";
import { reportPage } from "./report/page.js";
import { noteScroll } from "./scroll.js";
import { equityPage } from "./spot/equity.js";
import { spotPage } from "./spot/page.js";
import { treePage } from "./tree/page.js";
import { searchPage } from "./tree/search.js";
import { failure } from "./widgets.js";

/** @import { Child } from "./dom.js" */
/** @import { About } from "./types.d.ts" */

/** The old page is dimmed only after this long, since drawing it again would delay the new one. */
const SLOW_MS = 250;

const [banner, main] = /** @type {HTMLElement[]} */ ([...document.body.children]);
let showing = new AbortController();
let isShowing = false;
let dimming = 0;

async function show() {
  // Keys that wait were meant for a page that now never comes.
  if (isShowing) dropKeys();
  isShowing = true;
  holdKeys();
  showing.abort();
  showing = new AbortController();
  const { signal } = showing;
  main.setAttribute("aria-busy", "true");
  clearTimeout(dimming);
  dimming = window.setTimeout(() => main.classList.add("slow"), SLOW_MS);
  /** @type {About | undefined} */
  let about;
  /** @type {Child} */
  let content;
  let isApp = false;
  try {
    await connect(signal);
    isApp = (await askApp("about", {}, signal)).kind === "app";
    if (!isApp || field("file") || field("live")) about = await ask("about", {}, signal);
    content = await (about && !(isApp && isAppPage()) ? page(about, signal) : appPage(about, signal));
  } catch (error) {
    content = [failure(error), waysOut(about)];
  }
  if (signal.aborted) return;
  const focused = document.activeElement?.getAttribute("data-key");
  document.title = about ? `${about.game} – Regretta` : "Regretta";
  const restoreScroll = noteScroll(main);
  fill(banner, header(about, isApp ? appHeader(about) : null));
  fill(main, content);
  restoreScroll();
  clearTimeout(dimming);
  main.classList.remove("slow");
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
    about && [h("a", { class: "button", href: fresh() }, "Go to the start"), " "],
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
  if (about.kind === "spot") return tab === "equity" ? equityPage(signal) : spotPage(signal);
  return tab === "infosets" ? searchPage(about, signal) : treePage(about, signal);
}

listenForShortcuts();
addEventListener("hashchange", show);
server.addEventListener("restart", show);
show();
