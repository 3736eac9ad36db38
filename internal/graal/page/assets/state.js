// What is shown, which the URL's fragment keeps.

import { make } from "page/dom.js";
import { data, Graph } from "page/model.js";

/**
 * @typedef {object} State
 * @property {number} place of the phase
 * @property {{series: number, id: number} | undefined} selection which outlasts the phases that lack it
 * @property {string} view "code" or "flow"
 * @property {string} tab "summary", "changes" or "matches"
 * @property {string} query
 */

/** @type {State} */
export const state = { place: 0, selection: undefined, view: "code", tab: "summary", query: "" };

/** @type {Graph} the one of the phase that is shown */
export let graph;

/** @typedef {(changed: Set<string>) => void} Listener */

/** @type {Listener[]} */
const listeners = [];

/** @param {Listener} listener */
export function onUpdate(listener) {
  listeners.push(listener);
}

let pendingFragment = 0;

/** @param {Partial<State>} changes */
export function update(changes) {
  Object.assign(state, changes);
  if (graph?.place !== state.place) {
    graph = new Graph(state.place);
  }
  const changed = new Set(Object.keys(changes));
  for (const listener of listeners) {
    listener(changed);
  }
  // Browsers limit how often the URL may change, and a key can repeat faster.
  clearTimeout(pendingFragment);
  pendingFragment = setTimeout(() => history.replaceState(null, "", fragment(state.place, selected())), 50);
}

/** The id of the selected node, unless it is of another tree or group. */
export function selected() {
  return state.selection?.series === graph.phase.series ? state.selection.id : undefined;
}

/** @param {number} id */
export function select(id) {
  update({ selection: { series: graph.phase.series, id } });
}

/**
 * @param {number} place
 * @param {number | undefined} id
 */
function fragment(place, id) {
  const node = id === undefined ? "" : `&node=${id}`;
  const view = state.view === "flow" ? "&view=flow" : "";
  return `#phase=${data.phases[place].index}${node}${view}`;
}

/**
 * A link to a node. Following it adds to the browser's history.
 * @param {number} id
 * @param {number} place
 */
export function link(id, place = state.place, text = `v${id}`) {
  return Object.assign(make("a", "", text), { href: fragment(place, id) });
}

/** @param {string} url */
export function readFragment(url) {
  const fields = new URLSearchParams(new URL(url).hash.slice(1));
  const named = data.phases.findIndex((phase) => String(phase.index) === fields.get("phase"));
  const place = named >= 0 ? named : Math.max(0, data.phases.findIndex((phase) => !phase.isTree));
  const id = Number.parseInt(fields.get("node") ?? "");
  update({
    place,
    selection: Number.isNaN(id) ? undefined : { series: data.phases[place].series, id },
    view: fields.get("view") === "flow" ? "flow" : "code",
  });
}
