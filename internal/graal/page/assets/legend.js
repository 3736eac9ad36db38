// This module says how much of a profile is in the compilation that is shown, and which figures are
// measured. It also leads to where the samples are.

import { count, make } from "page/dom.js";
import { data, hottestPlace } from "page/model.js";
import { percentOf } from "page/shares.js";
import { graph, jump, state } from "page/state.js";

/** @import { Profile } from "page/types.js" */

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

export function legend() {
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
