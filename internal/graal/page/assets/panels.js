// This module folds the two side panels. A narrow window starts with both folded, and has room
// for only one of them beside the graph.

import { divider } from "page/dividers.js";
import { all, byId } from "page/dom.js";

const narrow = matchMedia("(max-width: 900px)");
const buttons = all("[data-panel]");

/** @param {HTMLElement} button */
function panelOf(button) {
  return byId(button.dataset.panel ?? "");
}

/**
 * @param {HTMLElement} button
 * @param {boolean} isOpen
 */
function setOpen(button, isOpen) {
  panelOf(button).hidden = !isOpen;
  button.setAttribute("aria-expanded", String(isOpen));
  byId("left-side").hidden = all("#left-side > :is(nav, aside)").every((panel) => panel.hidden);
  if (isOpen) {
    panelOf(button).dispatchEvent(new Event("unfold"));
  }
}

function suitWindow() {
  buttons.forEach((button) => setOpen(button, !narrow.matches));
}

/** @param {HTMLElement} button */
function toggle(button) {
  const opens = panelOf(button).hidden;
  if (narrow.matches) {
    buttons.forEach((each) => setOpen(each, false));
  }
  setOpen(button, opens);
}

export function showPanels() {
  all("main, #right-panel, #inspector").forEach((part) => part.before(divider()));
  for (const button of buttons) {
    button.addEventListener("click", () => toggle(button));
  }
  narrow.addEventListener("change", suitWindow);
  suitWindow();
}
