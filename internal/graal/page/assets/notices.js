// This module says below the stage what a reader must not miss, and which figures are measured.
// Most notices repeat what a side panel says, and base.css shows those only while that panel is
// folded. Below the stage, a notice that comes or goes moves no line of the graph.

import { byId, count, make, refill } from "page/dom.js";
import { absenceOf } from "page/history.js";
import { data, hottestPlace, nodeIn } from "page/model.js";
import { matches } from "page/search.js";
import { percentOf } from "page/shares.js";
import { graph, jump, onUpdate, selected, state } from "page/state.js";

/** @import { Profile } from "page/types.js" */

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

export function goToHottest() {
  const hottest = hottestPlace((phase) => phase.series === graph.phase.series) ?? hottestPlace();
  if (hottest) {
    jump({ ...hottest, tab: state.tab === "changes" ? "summary" : state.tab });
  }
}

/**
 * Says what the page cannot show of a compilation's samples.
 * @param {Profile} profile
 */
function lackOf(profile) {
  const { tool, placed, inBlocks } = profile;
  if (placed === 0) {
    return ". Where in it they fell is not known without its .cfg file";
  }
  if (tool === "JFR") {
    return `, and ${percentOf(inBlocks, profile)} in a known block. JFR tells no instructions`;
  }
  return "";
}

/** Says which figures are measured. */
function legend() {
  const profile = data.phases.find((phase) => phase.profile && phase.series === graph.phase.series)?.profile;
  if (!profile) {
    return [];
  }
  const estimates = "×1 and the odds of branches are the compiler’s estimates.";
  const unsure = profile.unsure > 0 ? ` ${percentOf(profile.unsure, profile)} are in this method, but may be in any of its compilations.` : "";
  if (profile.own === 0) {
    return [`No sample of ${profile.tool} is known to be in this code.${unsure} ${estimates}`];
  }
  const measured = [make("span", "share", percentOf(profile.own, profile)), ` of ${profile.tool}’s ${count(profile.total)} samples are in this code${lackOf(profile)}.${unsure}`];
  if (graph.profile) {
    return [...measured, ` Filled labels are measured; ${estimates}`];
  }
  const button = make("button", "", "Show where");
  button.addEventListener("click", goToHottest);
  return [...measured, " ", profile.placed > 0 ? button : "", " This graph has only the compiler’s estimates."];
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
