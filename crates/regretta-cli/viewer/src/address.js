// All that the page shows follows from the fields after the `#` of its address, so every view has a link.

/** @typedef {Record<string, string | number>} Changes An empty text removes its field. */

/** @param {string} name */
export function field(name) {
  return new URLSearchParams(location.hash.slice(1)).get(name) ?? "";
}

/**
 * The address of this view, or of another, after some changes.
 * @param {Changes} changes
 */
export function link(changes, hash = location.hash) {
  const fields = new URLSearchParams(hash.slice(1));
  for (const [name, value] of Object.entries(changes)) {
    if (value === "") fields.delete(name);
    else fields.set(name, String(value));
  }
  return `#${fields.toString().replaceAll("%2C", ",")}`;
}

/**
 * The address of a view of the same file, with none of the present choices.
 * @param {Changes} changes
 */
export function fresh(changes = {}) {
  return link({ file: field("file"), live: field("live"), ...changes }, "#");
}

/**
 * Notes changes that the page shows already, in its address and in its links.
 * @param {Changes} changes
 */
export function note(changes) {
  history.replaceState(null, "", link(changes));
  for (const anchor of document.querySelectorAll("a")) anchor.href = link(changes, anchor.hash);
}
