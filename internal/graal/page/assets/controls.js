// This module handles the keyboard, and the controls at the top of the page.

import { all, byId } from "page/dom.js";
import { changedSomething, data } from "page/model.js";
import { showWhole } from "page/overview.js";
import { matches } from "page/search.js";
import { selectNext } from "page/stage.js";
import { onUpdate, state, update } from "page/state.js";
import { switchTheme } from "page/theme.js";
import { stage, zoomBy, zoomTo } from "page/viewport.js";

const search = /** @type {HTMLInputElement} */ (byId("search"));

/**
 * @param {1 | -1} direction
 * @param {boolean} skipsIdle
 */
function step(direction, skipsIdle) {
  for (let place = state.place + direction; data.phases[place]; place += direction) {
    if (!skipsIdle || changedSomething(place)) {
      update({ place });
      return;
    }
  }
}

/**
 * Selects the next match or, with no search, the next changed line.
 * @param {1 | -1} direction
 */
function selectNotable(direction) {
  selectNext(state.query ? ".match" : ".added, .changed, .removed", direction, matches(state.query, state.place));
}

const stride = 120;

/** @type {Record<string, (event: KeyboardEvent) => void>} */
const actions = {
  ArrowLeft: (event) => step(-1, event.shiftKey),
  ArrowUp: (event) => step(-1, event.shiftKey),
  ArrowRight: (event) => step(1, event.shiftKey),
  ArrowDown: (event) => step(1, event.shiftKey),
  j: () => selectNext(".line", 1),
  k: () => selectNext(".line", -1),
  n: () => selectNotable(1),
  N: () => selectNotable(-1),
  w: () => stage.scrollBy(0, -stride),
  a: () => stage.scrollBy(-stride, 0),
  s: () => stage.scrollBy(0, stride),
  d: () => stage.scrollBy(stride, 0),
  v: () => update({ view: state.view === "flow" ? "code" : "flow" }),
  t: switchTheme,
  "+": () => zoomBy(1.25),
  "=": () => zoomBy(1.25),
  "-": () => zoomBy(0.8),
  0: showWhole,
  1: () => zoomTo(1),
  "/": () => search.select(),
  "?": () => byId("help").togglePopover(),
  Escape: () => {
    byId("help").togglePopover(false);
    update({ selection: undefined });
  },
};

/** @type {typeof actions} */
const searchActions = {
  ArrowUp: actions.ArrowUp,
  ArrowDown: actions.ArrowDown,
  Enter: (event) => selectNotable(event.shiftKey ? -1 : 1),
  Escape: () => stage.focus(),
};

/** @param {KeyboardEvent} event */
function press(event) {
  const action = (event.target === search ? searchActions : actions)[event.key];
  if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    action(event);
  }
}

export function showControls() {
  document.addEventListener("keydown", press);
  search.addEventListener("input", () => {
    const query = search.value.trim();
    update({ query, tab: query ? "matches" : "summary" });
  });
  onUpdate(() => {
    if (search.value.trim() !== state.query) {
      search.value = state.query;
    }
  });
  for (const button of all("[data-view]")) {
    button.addEventListener("click", () => update({ view: button.dataset.view }));
    onUpdate(() => button.setAttribute("aria-pressed", String(button.dataset.view === state.view)));
  }
}
