// This module says below the stage what a reader must not miss, the legend included.
// Most notices repeat what a side panel says, and base.css shows those only while that panel is
// folded. Below the stage, a notice that comes or goes moves no line of the graph.

import { byId, count, make, refill } from "page/dom.js";
import { absenceOf } from "page/history.js";
import { legend } from "page/legend.js";
import { data, nodeIn } from "page/model.js";
import { matches } from "page/search.js";
import { graph, onUpdate, selected, state } from "page/state.js";

function absentGraph() {
  return state.absent === "" ? [] : [`This page has no graph ${state.absent}. It shows graph ${graph.phase.index} instead.`];
}

function graphsLeftOut() {
  const leftOut = data.gaps?.reduce((sum, gap) => sum + gap) ?? 0;
  return leftOut === 0 ? [] : [`${count(leftOut)} of ${count(leftOut + data.phases.length)} graphs are left out. Phases says which.`];
}

function absentNode() {
  const id = selected();
  if (id === undefined || nodeIn(state.place, id)) {
    return [];
  }
  const { label, fate } = absenceOf(id, state.place);
  return [make("b", "", `v${id} ${label} `), ...fate];
}

function noMatch() {
  if (state.query === "" || matches(state.query, state.place).size > 0) {
    return [];
  }
  const others = data.phases.filter((_, place) => matches(state.query, place).size > 0).length;
  return [others === 0 ? "No node of any graph matches." : `No node of this graph matches. Other graphs with a match: ${count(others)}.`];
}

/** It must be called before showStage, which must know its size when it scrolls to a node. */
export function showNotices() {
  const notices = { "absent": absentGraph, "few-graphs": graphsLeftOut, "absent-node": absentNode, "no-match": noMatch, legend };
  onUpdate(() => {
    for (const [id, contentOf] of Object.entries(notices)) {
      const content = contentOf();
      byId(id).hidden = content.length === 0;
      refill(byId(id), content);
    }
  });
}
