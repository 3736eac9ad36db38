// This module has what the panes share. A row of a pane stands for several nodes, while only one
// node can be selected. So choosing a row marks all its nodes, and each click selects the next.

import { all, byId } from "page/dom.js";
import { data, Graph } from "page/model.js";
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
 * Marks some nodes and selects the next of them. It prefers the nodes that have a line of code.
 * @param {number[]} ids
 * @param {number} place
 */
export function choose(ids, place) {
  const isShown = place === state.place;
  const { lines } = isShown ? graph : new Graph(place);
  const listed = ids.filter((id) => lines.has(id));
  const turns = listed.length > 0 ? listed : ids;
  const current = isShown ? turns.indexOf(selected() ?? -1) : -1;
  chosen = { place, ids: new Set(ids) };
  select(turns[(current + 1) % turns.length], place);
}

/** The marks last for as long as one of the chosen nodes is selected. */
export function markChosen() {
  const holds = chosen.place === state.place && chosen.ids.has(selected() ?? -1);
  for (const line of all(holds ? ".line" : ".chosen", byId("stage"))) {
    line.classList.toggle("chosen", holds && chosen.ids.has(Number(line.dataset.node)));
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
 * Scrolls a pane's body to a row, unless some of the row is in sight.
 * @param {HTMLElement} body
 * @param {HTMLElement | null | undefined} row
 */
export function scrollToRow(body, row) {
  if (row && (row.offsetTop + row.offsetHeight <= body.scrollTop || row.offsetTop >= body.scrollTop + body.clientHeight)) {
    body.scrollTop = row.offsetTop - body.clientHeight / 4;
  }
}
