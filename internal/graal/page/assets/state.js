// This module holds what the page shows: the phase, the selected node, the view and the
// search. Two functions change that state and tell every listener. jump() is for following a
// link or a click, and adds an entry to the browser's history. update() is for a step by key or
// a change of view, and rewrites the current entry.
//
// An entry's URL names the phase, node and view, as in #phase=14&node=4, so that it can be sent.
// Its data holds the rest of the state and the scroll positions, which Back restores.

import { byId, make } from "page/dom.js";
import { data, Graph, hottestPlace } from "page/model.js";
import { fieldInURL, isLeft, page } from "page/packed.js";
import { position, returnTo } from "page/viewport.js";

/**
 * @typedef {object} State
 * @property {number} place the index of the phase that is shown
 * @property {{series: number, id: number} | undefined} selection the selected node, which stays selected in phases that lack it
 * @property {string} view "code" or "flow"
 * @property {string} tab "summary", "changes" or "matches"
 * @property {string} query
 * @property {string} absent the index of a graph that the URL asked for and the page lacks, or ""
 */

/** @type {State} */
export const state = { place: 0, selection: undefined, view: "code", tab: "summary", query: "", absent: "" };

/** @type {Graph} the graph of the phase that is shown */
export let graph;

/** @typedef {(changed: Set<string>) => void} Listener */

/** @type {Listener[]} */
const listeners = [];

/** @param {Listener} listener */
export function onUpdate(listener) {
  listeners.push(listener);
}

/** The data of an entry in the browser's history. */
function entry() {
  return { state: { ...state }, stage: position(), list: byId("list").scrollTop };
}

let pendingWrite = 0;

function writeEntry() {
  clearTimeout(pendingWrite);
  if (!isLeft()) {
    history.replaceState(entry(), "", fragment(state.place, selected()));
  }
}

/** Browsers limit how often an entry may change, and a key can repeat faster. */
function writeEntrySoon() {
  clearTimeout(pendingWrite);
  pendingWrite = setTimeout(writeEntry, 100);
}

/** @param {Partial<State>} changes */
export function update(changes) {
  Object.assign(state, "place" in changes ? { absent: "" } : {}, changes);
  if (graph?.place !== state.place) {
    graph = new Graph(state.place);
  }
  const changed = new Set(Object.keys(changes));
  for (const listener of listeners) {
    listener(changed);
  }
  writeEntrySoon();
}

/**
 * Changes the state so that Back undoes it. A selection among the changes is scrolled into sight.
 * @param {Partial<State>} changes
 * @param {() => void} [move] scrolls or zooms further, as part of the same jump
 */
export function jump(changes, move) {
  writeEntry();
  const before = JSON.stringify(entry());
  update(changes);
  move?.();
  if (JSON.stringify(entry()) !== before) {
    history.pushState(entry(), "", fragment(state.place, selected()));
  }
}

/** The id of the selected node, unless it is of another tree or group. */
export function selected() {
  return state.selection?.series === graph.phase.series ? state.selection.id : undefined;
}

/**
 * The profile whose shares stand beside the graph's lines. They take the place of the phase's marks
 * and of its removed lines, until the reader asks for the changes.
 */
export function profileInGutter() {
  return state.tab === "changes" ? undefined : graph.profile;
}

/**
 * Jumps to a node, by default in the phase that is shown.
 * @param {number} id
 */
export function select(id, place = state.place) {
  jump({ place, selection: { series: data.phases[place].series, id } });
}

/**
 * @param {number} place
 * @param {number | undefined} id
 */
function fragment(place, id) {
  const node = id === undefined ? "" : `&node=${id}`;
  const view = state.view === "flow" ? "&view=flow" : "";
  return `#${page < 0 ? "" : `page=${page}&`}phase=${data.phases[place].index}${node}${view}`;
}

/**
 * A link to a node. Following it adds to the browser's history.
 * @param {number} id
 * @param {number} place
 */
export function link(id, place = state.place, text = `v${id}`) {
  const element = Object.assign(make("a", "", text), { href: fragment(place, id) });
  element.addEventListener("click", (event) => {
    // With a modifier the browser opens the link in another tab or window.
    if (!event.ctrlKey && !event.metaKey && !event.shiftKey) {
      event.preventDefault();
      select(id, place);
    }
  });
  return element;
}

/**
 * The state that the URL names. In place of an absent graph it gives the nearest one. With no graph
 * named, it gives the hottest place, or else the first graph that is no tree.
 */
function stateInURL() {
  const asked = fieldInURL("phase");
  const index = Number.parseInt(asked);
  const hottest = Number.isNaN(index) ? hottestPlace() : undefined;
  const distances = data.phases.map((phase) => (Number.isNaN(index) ? Number(phase.isTree) : Math.abs(phase.index - index)));
  const place = hottest?.place ?? distances.indexOf(Math.min(...distances));
  const id = Number.parseInt(fieldInURL("node"));
  return {
    place,
    absent: data.phases[place].index === index ? "" : asked,
    selection: Number.isNaN(id) ? hottest?.selection : { series: data.phases[place].series, id },
    view: fieldInURL("view") === "flow" ? "flow" : "code",
  };
}

/** Shows the current entry of the history. An entry has no data if its URL was typed or sent. */
function readEntry() {
  /** @type {ReturnType<typeof entry> | null} */
  const saved = history.state;
  update({ ...saved?.state, ...stateInURL() });
  if (saved) {
    returnTo(saved.stage);
    byId("list").scrollTop = saved.list;
  }
}

export function followHistory() {
  history.scrollRestoration = "manual";
  window.addEventListener("popstate", readEntry);
  document.addEventListener("scroll", writeEntrySoon, { capture: true });
  readEntry();
}
