// This module makes the dividers between the parts of the page. The parts of a row or a column share
// its length by their flex-grow, so a divider moves by shifting that between its two neighbours, and
// the proportions outlast a change of the window's size. A double click restores the defaults.

import { all, make } from "page/dom.js";
import { recall, remember } from "page/storage.js";

/** In pixels. */
const leastLength = 80;
const stride = 24;

/** @param {HTMLElement} element a divider or a part */
function isInColumn(element) {
  return getComputedStyle(/** @type {Element} */ (element.parentElement)).flexDirection === "column";
}

/** @param {HTMLElement} part */
function lengthOf(part) {
  const { width, height } = part.getBoundingClientRect();
  return isInColumn(part) ? height : width;
}

/** @param {HTMLElement} part */
function growthOf(part) {
  return Number(getComputedStyle(part).flexGrow);
}

/**
 * The parts of a divider's row or column. Each has an id.
 * @param {HTMLElement} handle
 */
function partsBeside(handle) {
  return all(":scope > [id]", /** @type {Element} */ (handle.parentElement));
}

/**
 * @param {HTMLElement} part
 * @param {string} growth "" for its default
 */
function resize(part, growth) {
  part.classList.toggle("resized", growth !== "");
  part.style.flexGrow = growth;
  remember(`size of ${part.id}`, growth);
}

/**
 * @param {HTMLElement} handle
 * @param {number} distance in pixels
 */
function move(handle, distance) {
  const parts = partsBeside(handle).filter((part) => growthOf(part) > 0 && lengthOf(part) > 0);
  const next = parts.findIndex((part) => handle.compareDocumentPosition(part) & Node.DOCUMENT_POSITION_FOLLOWING);
  if (next < 1) {
    return;
  }
  const lengths = parts.map(lengthOf);
  const spare = (/** @type {number} */ length) => Math.max(length - leastLength, 0);
  const shift = Math.min(Math.max(distance, -spare(lengths[next - 1])), spare(lengths[next]));
  lengths[next - 1] += shift;
  lengths[next] -= shift;
  // The sum stays the same, so that a part which is now hidden keeps its proportion.
  const growth = parts.reduce((sum, part) => sum + growthOf(part), 0);
  const whole = lengths.reduce((sum, length) => sum + length);
  parts.forEach((part, i) => resize(part, String((growth * lengths[i]) / whole)));
}

/**
 * @param {HTMLElement} handle
 * @param {PointerEvent} event
 */
function drag(handle, event) {
  if (handle.hasPointerCapture(event.pointerId)) {
    const { left, top, width, height } = handle.getBoundingClientRect();
    move(handle, isInColumn(handle) ? event.clientY - top - height / 2 : event.clientX - left - width / 2);
  }
}

/**
 * @param {HTMLElement} handle
 * @param {KeyboardEvent} event
 */
function press(handle, event) {
  const direction = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
  if (direction) {
    // The arrow keys would otherwise step through the phases too.
    event.stopPropagation();
    move(handle, direction * stride);
  }
}

export function divider() {
  const handle = Object.assign(make("div", "divider"), { role: "separator", tabIndex: 0, title: "Drag to resize; double-click to restore" });
  handle.addEventListener("pointerdown", (event) => handle.setPointerCapture(event.pointerId));
  // A drag neither selects text nor takes the arrow keys from the stage.
  handle.addEventListener("mousedown", (event) => event.preventDefault());
  handle.addEventListener("pointermove", (event) => drag(handle, event));
  handle.addEventListener("keydown", (event) => press(handle, event));
  handle.addEventListener("dblclick", () => partsBeside(handle).forEach((part) => resize(part, "")));
  return handle;
}

/** Gives all parts the sizes that they were dragged to before the file was loaded again. */
export function recallSizes() {
  all(".divider").flatMap(partsBeside).forEach((part) => resize(part, recall(`size of ${part.id}`)));
}
