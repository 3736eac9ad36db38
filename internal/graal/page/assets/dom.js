// This module makes the page's elements. It appends strings as text nodes, so text from a dump
// never becomes markup.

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
 * Replaces an element's children. It loops, because spreading a long list into a call overflows the stack.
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

/**
 * Fills a panel anew. If the focus was in it, the focus goes to the same link, or else to the panel.
 * @param {HTMLElement} panel
 * @param {Child[]} children
 */
export function refill(panel, children) {
  const focused = panel.contains(document.activeElement) ? document.activeElement : null;
  fill(panel, children);
  if (focused) {
    const same = all("a", panel).find((link) => link.textContent === focused.textContent);
    (same ?? panel).focus({ preventScroll: true });
  }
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

/** @type {Set<string>} the lists that were asked for whole, each by its title and length, as they are made anew at many changes */
const wholeLists = new Set();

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
  const name = `${title} ${items.length}`;
  const atOnce = wholeLists.has(name) ? items.length : 200;
  const row = (/** @type {Item} */ item) => make("li", "", ...cells(item));
  const list = fill(make("ul", "rows"), items.slice(0, atOnce).map(row));
  if (items.length > atOnce) {
    const more = make("button", "", `Show all ${count(items.length)}`);
    more.addEventListener("click", () => {
      wholeLists.add(name);
      fill(list, items.map(row));
    });
    list.append(make("li", "", more));
  }
  return [make("h3", "", title, make("span", "quiet", ` ${count(items.length)}`)), list];
}

/** @param {number} n */
export function count(n) {
  return n.toLocaleString("en");
}

/**
 * Returns a count with its noun, or "" for none.
 * @param {number} n
 * @param {string} noun
 */
export function amount(n, noun) {
  return n === 0 ? "" : `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
}
