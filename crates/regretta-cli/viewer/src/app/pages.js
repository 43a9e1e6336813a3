// The pages that only the app has.

import { field } from "../address.js";
import { h } from "../dom.js";
import { adjustPage } from "./adjust.js";
import { buildPage } from "./build/page.js";
import { comparePage } from "./compare.js";
import { libraryPage } from "./library.js";
import { queuePage } from "./queue.js";
import { reviewPage } from "./review.js";
import { tallyPage } from "./tally.js";
import { trainPage } from "./train.js";

/** @import { Child } from "../dom.js" */
/** @import { About } from "../types.d.ts" */
/** @typedef {[name: string, title: string, page: (signal: AbortSignal) => Promise<Child>][]} Pages */

/** @type {Pages} By the field `page`. */
const PAGES = [
  ["", "Library", libraryPage],
  ["build", "Build", buildPage],
  ["queue", "Queue", queuePage],
  ["train", "Train", tallyPage],
  ["review", "Review", reviewPage],
];

/** @type {Pages} Those of a spot's solution, by the field `tab`. */
const TABS = [
  ["adjust", "Adjust", adjustPage],
  ["compare", "Compare", comparePage],
  ["train", "Play", trainPage],
];

export function isAppPage() {
  return TABS.some(([name]) => name === field("tab"));
}

/**
 * @param {About | undefined} about
 * @param {AbortSignal} signal
 */
export function appPage(about, signal) {
  const [, , page] =
    (about ? TABS : PAGES).find(([name]) => name === field(about ? "tab" : "page")) ?? PAGES[0];
  return page(signal);
}

/** @param {About | undefined} about */
export function appHeader(about) {
  const links = PAGES.map(([name, title]) =>
    h("a", { href: name ? `#page=${name}` : "#", "aria-current": !about && name === field("page") }, title),
  );
  /** @type {Record<string, unknown>} */
  const isOffered = {
    adjust: field("file") && !field("row"),
    compare: field("before"),
    train: field("file"),
  };
  const tabs = TABS.filter(([tab]) => about?.kind === "spot" && isOffered[tab]);
  return {
    pages: h("nav", { class: "pages", "aria-label": "The app" }, links),
    tabs: tabs.map(([tab, title]) => /** @type {[string, string]} */ ([tab, title])),
  };
}
