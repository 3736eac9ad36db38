// This module lists what each phase did to one node, from the changes that Go recorded for the
// phases.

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
    } else if (replacement.new === id && delta.added.includes(id)) {
      events.push(relative("replaces", replacement.old, delta.before));
    }
  }
  for (const change of delta.changed.filter((each) => each.node === id)) {
    events.push(make("div", "", make("span", "tilde", `~ ${change.key} `), `${change.old} → ${change.new}`));
  }
  return events;
}

/**
 * Follows a node through its replacements, up to a phase. That phase may lack the heir too.
 * @param {number} id
 * @param {number} place
 * @returns {number} the last heir, or the node itself
 */
export function heirOf(id, place) {
  let heir = id;
  for (const { delta, series } of data.phases.slice(0, place + 1)) {
    const replacement = series === data.phases[place].series ? delta?.replacements.find((each) => each.old === heir) : undefined;
    if (replacement && delta?.removed.includes(heir)) {
      heir = replacement.new;
    }
  }
  return heir;
}

/**
 * @param {number} id
 * @param {number} place
 */
export function phaseLink(id, place) {
  return link(id, place, `${data.phases[place].index} ${data.phases[place].title}`);
}

/**
 * Says of a node that a phase lacks what it was and what it became, or when it is added.
 * @param {number} id
 * @param {number} place
 * @returns {{label: string, fate: Child[]}}
 */
export function absenceOf(id, place) {
  const places = Array.from(data.phases.keys()).filter((each) => data.phases[each].series === data.phases[place].series);
  const last = places.findLast((each) => each < place && nodeIn(each, id));
  if (last === undefined) {
    const first = places.find((each) => nodeIn(each, id));
    return first === undefined
      ? { label: "", fate: ["It is not in this graph."] }
      : { label: nodeIn(first, id)?.label ?? "", fate: ["Not yet added. It comes in ", phaseLink(id, first)] };
  }
  const removal = places[places.indexOf(last) + 1];
  const { ends = [], replacements = [] } = data.phases[removal].delta ?? {};
  const heir = heirOf(id, place);
  const hasHeir = nodeIn(place, heir) !== undefined;
  const successors = replacements.filter((each) => each.old === id && !(hasHeir && each.new === heir));
  return {
    label: nodeIn(last, id)?.label ?? "",
    fate: [
      make("div", "", make("span", "minus", "Removed"), " in ", phaseLink(id, removal)),
      ...ends.filter((end) => end.node === id).map((end) => make("div", "", `${end.type} ${end.outcome}`)),
      ...successors.map((each) => relative("became", each.new, removal)),
      ...(hasHeir ? [relative("is now", heir, place)] : []),
    ],
  };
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
