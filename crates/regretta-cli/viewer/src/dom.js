// Builds elements. A string always becomes text, never markup.

/** @typedef {Node | string | null | undefined | false | Child[]} Child */
/**
 * A function listens to the event of its name, an object holds CSS properties, and false or undefined is no
 * attribute.
 * @typedef {Record<string, string | number | boolean | undefined | Record<string, string> | EventListener>} Traits
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Traits} traits
 * @param {Child[]} children
 */
export function h(tag, traits = {}, ...children) {
  return furnish(document.createElement(tag), traits, children);
}

/**
 * @param {string} tag
 * @param {Traits} traits
 * @param {Child[]} children
 */
export function svg(tag, traits, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), traits, children);
}

/**
 * Replaces what an element holds.
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  append(element, children);
}

/**
 * @template {HTMLElement | SVGElement} Made
 * @param {Made} element
 * @param {Traits} traits
 * @param {Child[]} children
 */
function furnish(element, traits, children) {
  for (const [name, value] of Object.entries(traits)) {
    if (typeof value === "function") {
      element.addEventListener(name, value);
    } else if (typeof value === "object") {
      for (const [property, setting] of Object.entries(value)) element.style.setProperty(property, setting);
    } else if (value !== undefined && value !== false) {
      element.setAttribute(name, String(value));
    }
  }
  append(element, children);
  return element;
}

/**
 * @param {Element} element
 * @param {Child} child
 */
function append(element, child) {
  if (Array.isArray(child)) {
    for (const each of child) append(element, each);
  } else if (child) {
    element.append(child);
  }
}
