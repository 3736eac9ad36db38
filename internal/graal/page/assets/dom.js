// Elements are made here, so that text from a dump only ever becomes a text node.

/** @typedef {Node | string} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...Child} children
 */
export function make(tag, className, ...children) {
  return fill(Object.assign(document.createElement(tag), { className }), children);
}

/**
 * Takes any number of children, which a spread would not.
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {Iterable<Child>} children
 */
export function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children) {
    parent.append(child);
  }
  return parent;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} selector
 * @param {ParentNode} within
 */
export function all(selector, within = document) {
  return /** @type {HTMLElement[]} */ (Array.from(within.querySelectorAll(selector)));
}

/**
 * A titled list, or nothing if it is empty. Past a few hundred rows the rest come on request.
 * @template Item
 * @param {string} title
 * @param {Item[]} items
 * @param {(item: Item) => Child[]} cells
 * @returns {Child[]}
 */
export function section(title, items, cells) {
  if (items.length === 0) {
    return [];
  }
  const atOnce = 200;
  const row = (/** @type {Item} */ item) => make("li", "", ...cells(item));
  const list = fill(make("ul", "rows"), items.slice(0, atOnce).map(row));
  if (items.length > atOnce) {
    const more = make("button", "", `Show all ${count(items.length)}`);
    more.addEventListener("click", () => fill(list, items.map(row)));
    list.append(make("li", "", more));
  }
  return [make("h3", "", title, make("span", "quiet", ` ${count(items.length)}`)), list];
}

/** @param {number} n */
export function count(n) {
  return n.toLocaleString("en");
}
