// This module fills the inspector with the selected node's facts, history, edges, inlining
// stack and properties.

import { byId, fill, make, refill, section } from "page/dom.js";
import { absenceOf, historyOf, phaseLink } from "page/history.js";
import { detailsOf } from "page/lists.js";
import { data, nodeIn } from "page/model.js";
import { graph, link, onUpdate, selected, state } from "page/state.js";

/** @import { Edge, GraphNode } from "page/types.js" */

/**
 * The frames, innermost first, and then the guest language's lines.
 * @param {GraphNode} node
 */
function stackOf(node) {
  const frames = [];
  for (let row = node.frame; row >= 0; row = data.frames[row].caller) {
    frames.push(data.frames[row].text);
  }
  return frames.concat(data.frames[node.frame]?.guests ?? []);
}

/** @param {Edge} edge */
function edgeCells({ slot, to }) {
  const label = nodeIn(state.place, to)?.label ?? "is not in the graph";
  return [make("span", "key", slot), make("span", "", link(to), ` ${label}`)];
}

/** @param {number} id */
function historySection(id) {
  return section("History", historyOf(graph.phase.series, id), ({ place, events }) => {
    const name = phaseLink(id, place);
    name.ariaCurrent = place === state.place ? "step" : null;
    return [fill(make("div", "event"), [name, ...events])];
  });
}

/** @param {number} id */
function describe(id) {
  const node = nodeIn(state.place, id);
  if (!node) {
    const { label, fate } = absenceOf(id, state.place);
    return [make("h2", "", link(id), ` ${label}`), make("div", "fate", ...fate), ...historySection(id)];
  }
  const facts = graph.phase.facts.map((row) => data.facts[row]).filter((fact) => fact.node === id);
  return [
    make("h2", "", link(id), ` ${node.label}`),
    make("p", "quiet", [node.class, node.source].filter(Boolean).join(" · ")),
    ...facts.map((fact) => make("p", "", make("b", fact.kind, fact.kind), ` ${fact.what} `, ...detailsOf(fact))),
    ...historySection(id),
    ...section("Inputs", node.inputs, edgeCells),
    ...section("Uses", graph.users.get(id) ?? [], edgeCells),
    ...section("Successors", node.successors, edgeCells),
    ...section("Inlining stack", stackOf(node), (frame) => [frame]),
    ...section("Properties", node.properties, (row) => [make("span", "key", data.properties[row].key), make("span", "", data.properties[row].value)]),
  ];
}

export function showInspector() {
  const inspector = byId("inspector");
  onUpdate((changed) => {
    const id = selected();
    inspector.hidden = id === undefined;
    refill(inspector, id === undefined ? [] : describe(id));
    if (changed.has("selection")) {
      inspector.scrollTo(0, 0);
    }
  });
}
