// This module fills the list of phases, and the bar that names the phase that is shown.

import { byId, count, fill, make } from "page/dom.js";
import { changedSomething, data, nodeIn } from "page/model.js";
import { matches } from "page/search.js";
import { graph, jump, onUpdate, selected, state } from "page/state.js";

/** @import { Phase } from "page/types.js" */

const largest = data.phases.reduce((most, phase) => Math.max(most, phase.nodes.length), 1);

/** @param {Phase} phase */
function growthOf(phase) {
  const growth = phase.delta ? phase.delta.added.length - phase.delta.removed.length : 0;
  if (growth === 0) {
    return make("span", "growth", changedSomething(data.phases.indexOf(phase)) ? "" : "=");
  }
  return growth > 0 ? make("span", "growth plus", `+${count(growth)}`) : make("span", "growth minus", `−${count(-growth)}`);
}

/**
 * A long name takes several lines, as its neighbours often differ from it only at the end. It may break within camel case.
 * @param {Phase} phase
 */
function nameOf(phase) {
  const name = phase.title.replace(/^After (sub)?phase /, "") || "(no title)";
  return fill(make("span", "name"), name.split(/(?<=[a-z.])(?=[A-Z])/).flatMap((word) => [word, make("wbr", "")]));
}

/**
 * @param {Phase} phase
 * @param {number} place
 */
function entry(phase, place) {
  const note = make("span", "note");
  const button = make("button", changedSomething(place) ? "" : "idle",
    make("span", "index", String(phase.index)),
    nameOf(phase),
    note,
    make("span", "size", count(phase.nodes.length)),
    growthOf(phase));
  button.title = phase.title + (changedSomething(place) ? "" : " (changed nothing)");
  button.style.setProperty("--share", String(phase.nodes.length / largest));
  button.addEventListener("click", () => jump({ place }));
  return { button, note };
}

const entries = data.phases.map(entry);

/**
 * Marks the graphs that were left out before a place.
 * @param {number} place
 */
function gap(place) {
  const graphs = data.gaps?.[place] ?? 0;
  return graphs === 0 ? [] : [make("li", "gap", `${count(graphs)} left out`)];
}

function list() {
  const items = data.phases.flatMap((phase, place) => {
    const item = make("li", "", entries[place].button);
    if (phase.group !== (data.phases[place - 1]?.group ?? "")) {
      item.prepend(Object.assign(make("h3", "", phase.group || data.title), { title: phase.group }));
    }
    return [...gap(place), item];
  });
  return items.concat(gap(data.phases.length));
}

/**
 * What a phase did to the selected node, or how many matches it has.
 * @param {number} place
 */
function noteOf(place) {
  const { delta, series } = data.phases[place];
  const id = selected();
  if (id === undefined || series !== graph.phase.series) {
    const found = matches(state.query, place).size;
    return found > 0 ? count(found) : "";
  }
  if (delta ? delta.added.includes(id) : nodeIn(place, id)) {
    return `+v${id}`;
  }
  if (delta?.removed.includes(id)) {
    return `−v${id}`;
  }
  return delta?.changed.some((change) => change.node === id) ? `~v${id}` : "";
}

function figures() {
  const { delta, nodes } = graph.phase;
  const size = `${count(nodes.length)} ${nodes.length === 1 ? "node" : "nodes"}`;
  if (!delta) {
    return [size];
  }
  if (!changedSomething(state.place)) {
    return [`${size}, unchanged`];
  }
  return [
    size,
    make("span", "plus", `+${count(delta.added.length)}`),
    make("span", "minus", `−${count(delta.removed.length)}`),
    make("span", "tilde", `~${count(graph.changed.size)}`),
    ...(data.gaps?.slice(delta.before + 1, state.place + 1).some(Boolean) ? [`since graph ${data.phases[delta.before].index}`] : []),
  ];
}

/** @param {ScrollLogicalPosition} block */
function revealCurrent(block) {
  entries[state.place].button.scrollIntoView({ block });
}

export function showPhases() {
  fill(byId("phases"), list());
  byId("left-panel").addEventListener("unfold", () => revealCurrent("center"));
  onUpdate((changed) => {
    entries.forEach(({ button, note }, place) => {
      button.ariaCurrent = place === state.place ? "step" : null;
      button.tabIndex = place === state.place ? 0 : -1;
      note.textContent = noteOf(place);
    });
    if (!changed.has("place")) {
      return;
    }
    revealCurrent("nearest");
    if (byId("phases").contains(document.activeElement)) {
      entries[state.place].button.focus();
    }
    byId("phase-title").textContent = graph.phase.title;
    fill(byId("phase-figures"), figures());
  });
}
