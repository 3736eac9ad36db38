// This module makes the dividers between the parts of the page. The parts of a row or a column share
// its length by their flex-grow, so a divider moves by shifting that between its two neighbours, and
// the proportions outlast a change of the window's size. A double click restores the defaults.

import { make } from "page/dom.js";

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

/** @param {HTMLElement} handle */
function siblingsOf(handle) {
  return /** @type {HTMLElement[]} */ (Array.from(handle.parentElement?.children ?? []));
}

/**
 * @param {HTMLElement} handle
 * @param {number} distance in pixels
 */
function move(handle, distance) {
  const parts = siblingsOf(handle).filter((each) => each.matches(":not(.divider, .folded)") && lengthOf(each) > 0);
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
  const growth = parts.reduce((sum, part) => sum + Number(getComputedStyle(part).flexGrow), 0);
  const whole = lengths.reduce((sum, length) => sum + length);
  parts.forEach((part, i) => {
    part.classList.add("resized");
    part.style.flexGrow = String((growth * lengths[i]) / whole);
  });
}

/** @param {HTMLElement} handle */
function restore(handle) {
  for (const part of siblingsOf(handle)) {
    part.classList.remove("resized");
    part.style.flexGrow = "";
  }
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
  handle.addEventListener("dblclick", () => restore(handle));
  return handle;
}
