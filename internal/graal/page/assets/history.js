// What each phase did to a node.

import { make } from "page/dom.js";
import { data, nodeIn } from "page/model.js";
import { link } from "page/state.js";

/** @import { Child } from "page/dom.js" */
/** @import { Delta } from "page/types.js" */

/**
 * @param {string} verb
 * @param {number} id
 * @param {number} place
 */
function relative(verb, id, place) {
  return make("div", "", `${verb} `, link(id, place), ` ${nodeIn(place, id)?.label ?? ""}`);
}

/**
 * @param {number} id
 * @param {number} place
 * @param {Delta} delta
 */
function eventsIn(id, place, delta) {
  const events = [];
  if (delta.removed.includes(id)) {
    const ends = delta.ends.filter((end) => end.node === id).map((end) => `, ${end.type} ${end.outcome}`);
    events.push(make("div", "minus", "− removed", ...ends));
  }
  if (delta.added.includes(id)) {
    events.push(make("div", "plus", "+ added"));
  }
  for (const replacement of delta.replacements) {
    if (replacement.old === id) {
      events.push(relative("became", replacement.new, place));
    } else if (replacement.new === id) {
      events.push(relative("replaces", replacement.old, delta.before));
    }
  }
  for (const change of delta.changed.filter((each) => each.node === id)) {
    events.push(make("div", "", make("span", "tilde", `~ ${change.key} `), `${change.old} → ${change.new}`));
  }
  return events;
}

/**
 * The phases of a series that did something to a node.
 * @param {number} series
 * @param {number} id
 * @returns {{place: number, events: Child[]}[]}
 */
export function historyOf(series, id) {
  return data.phases.flatMap((phase, place) => {
    if (phase.series !== series) {
      return [];
    }
    const atFirst = nodeIn(place, id) ? [make("div", "plus", "+ in the first graph")] : [];
    const events = phase.delta ? eventsIn(id, place, phase.delta) : atFirst;
    return events.length > 0 ? [{ place, events }] : [];
  });
}
