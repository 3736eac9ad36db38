// This module has what the panes share. A row of a pane stands for several nodes, while only one
// node can be selected. So choosing a row marks all its nodes, and each click selects the next.

import { all, byId } from "page/dom.js";
import { data, Graph } from "page/model.js";
import { lineHeight } from "page/rows.js";
import { graph, select, selected, state } from "page/state.js";

/**
 * @typedef {object} Pane
 * @property {string} id
 * @property {string} title
 * @property {HTMLElement} body
 * @property {HTMLElement} [control] stands beside the title
 * @property {boolean} [startsFolded]
 * @property {() => boolean} draw brings the body up to date, and returns whether it has anything to show
 * @property {() => void} [reveal] scrolls to what belongs to the selected node
 */

let chosen = { place: -1, ids: new Set(/** @type {number[]} */ ([])) };

/**
 * Marks some nodes and selects the next of them. It prefers the nodes that have a line of code, the hottest first.
 * @param {number[]} ids
 * @param {number} place
 */
export function choose(ids, place) {
  const isShown = place === state.place;
  const { lines } = isShown ? graph : new Graph(place);
  const samplesOf = (/** @type {number} */ id) => lines.get(id)?.samples ?? 0;
  const listed = ids.filter((id) => lines.has(id)).sort((a, b) => samplesOf(b) - samplesOf(a));
  const turns = listed.length > 0 ? listed : ids;
  const current = isShown ? turns.indexOf(selected() ?? -1) : -1;
  chosen = { place, ids: new Set(ids) };
  select(turns[(current + 1) % turns.length], place);
}

/**
 * Nodes stay chosen for as long as one of them is selected.
 * @returns {Set<number>}
 */
export function chosenNodes() {
  return chosen.place === state.place && chosen.ids.has(selected() ?? -1) ? chosen.ids : new Set();
}

export function markChosen() {
  const ids = chosenNodes();
  for (const line of all(ids.size > 0 ? ".line" : ".chosen", byId("stage"))) {
    line.classList.toggle("chosen", ids.has(Number(line.dataset.node)));
  }
}

/** Returns the outcome of the compilation that is shown, and the place of its last graph. */
export function outcome() {
  const place = data.phases.findIndex((phase) => phase.compiled && phase.series === graph.phase.series);
  return { place, compiled: data.phases[place]?.compiled };
}

/**
 * Makes a row react to a click, unless the click ends a selection of text, and to Enter.
 * @param {HTMLElement} row
 * @param {() => void} act
 */
export function onChoice(row, act) {
  row.tabIndex = 0;
  row.onclick = () => {
    if (getSelection()?.isCollapsed !== false) {
      act();
    }
  };
  row.onkeydown = (event) => {
    if (event.key === "Enter") {
      act();
    }
  };
}

/**
 * Scrolls a pane's body to a row, unless the row is in sight.
 * @param {HTMLElement} body
 * @param {Element | undefined} row
 */
export function scrollToRow(body, row) {
  if (!row) {
    return;
  }
  const top = row.getBoundingClientRect().top - body.getBoundingClientRect().top;
  if (top < 0 || top + lineHeight > body.clientHeight) {
    body.scrollTop += top - (body.clientHeight - lineHeight) / 2;
  }
}
