// Where a page is scrolled to after the address has changed.

import { field } from "./address.js";

/** A change in one of these shows something else. Any other shows the same in another way. */
const SUBJECT = ["page", "file", "live", "row", "tab", "line", "path", "infoset"];

let shown = { subject: "", from: "" };

/**
 * Returns what to call once `main` has its new content. A new subject starts at its top, and the old one stays in place.
 * @param {HTMLElement} main
 */
export function noteScroll(main) {
  const before = shown;
  shown = { subject: JSON.stringify(SUBJECT.map(field)), from: field("from") };
  if (before.subject !== shown.subject) {
    main.scrollTo(0, 0);
    return () => {};
  }
  const boxes = () => [main, ...main.querySelectorAll(".scroll")];
  const offsets = boxes().map((box) => [box.scrollLeft, box.scrollTop]);
  return () => {
    for (const [index, box] of boxes().entries()) {
      const [left, top] = offsets[index] ?? [0, 0];
      box.scrollTo(left, before.from === shown.from ? top : 0);
    }
  };
}
