// This module handles the keyboard, and the controls at the top of the page.

import { all, byId } from "page/dom.js";
import { goToHottest } from "page/legend.js";
import { changedSomething, data, nodeIn } from "page/model.js";
import { showWhole } from "page/overview.js";
import { idIn, matches } from "page/search.js";
import { nextNode } from "page/stage.js";
import { graph, jump, onUpdate, selected, state, update } from "page/state.js";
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
 * @param {number | undefined} id
 * @param {(changes: Parameters<typeof update>[0]) => void} change update or jump
 */
function selectBy(id, change) {
  if (id !== undefined) {
    change({ selection: { series: graph.phase.series, id } });
  }
}

/** A search for a number goes first to the node with that id, and then to the lines that hold the number. */
function nodeToStartAt() {
  const id = idIn(state.query);
  const hasStarted = matches(state.query, state.place).has(selected() ?? NaN);
  return hasStarted ? undefined : nodeIn(state.place, id)?.id;
}

/**
 * Jumps to the next match or, with no search, to the next changed or hot line. A key that is held
 * down adds only one entry to the browser's history.
 * @param {1 | -1} direction
 * @param {KeyboardEvent} event
 */
function selectNotable(direction, event) {
  const selector = state.query ? ".match" : ".added, .changed, .removed, :has(.share.large)";
  const id = nodeToStartAt() ?? nextNode(selector, direction, matches(state.query, state.place));
  selectBy(id, event.repeat ? update : jump);
}

/** Closes the list of keys if that is open, and else selects nothing. */
function escape() {
  if (byId("help").matches(":popover-open")) {
    byId("help").hidePopover();
  } else {
    update({ selection: undefined });
  }
}

const stride = 120;

/** @type {Record<string, (event: KeyboardEvent) => void>} */
const actions = {
  ArrowLeft: (event) => step(-1, event.shiftKey),
  ArrowUp: (event) => step(-1, event.shiftKey),
  ArrowRight: (event) => step(1, event.shiftKey),
  ArrowDown: (event) => step(1, event.shiftKey),
  j: () => selectBy(nextNode(".line", 1), update),
  k: () => selectBy(nextNode(".line", -1), update),
  n: (event) => selectNotable(1, event),
  N: (event) => selectNotable(-1, event),
  w: () => stage.scrollBy(0, -stride),
  a: () => stage.scrollBy(-stride, 0),
  s: () => stage.scrollBy(0, stride),
  d: () => stage.scrollBy(stride, 0),
  v: () => update({ view: state.view === "flow" ? "code" : "flow" }),
  h: goToHottest,
  t: switchTheme,
  "+": () => zoomBy(1.25),
  "=": () => zoomBy(1.25),
  "-": () => zoomBy(0.8),
  0: showWhole,
  1: () => zoomTo(1),
  "/": () => search.select(),
  "?": () => byId("help").togglePopover(),
  Escape: escape,
};

/** @type {typeof actions} */
const searchActions = {
  ArrowUp: actions.ArrowUp,
  ArrowDown: actions.ArrowDown,
  Enter: (event) => selectNotable(event.shiftKey ? -1 : 1, event),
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
