// The lists that lead to nodes: the summary, what the phase changed, and what the search found.

import { all, byId, fill, make, section } from "page/dom.js";
import { data, nodeIn } from "page/model.js";
import { matches } from "page/search.js";
import { graph, link, onUpdate, state, update } from "page/state.js";

/** @import { Child } from "page/dom.js" */
/** @import { Fact } from "page/types.js" */

const factTitles = {
  alloc: "Allocations", call: "Calls", box: "Boxes", lock: "Locks", deopt: "Deoptimizations", guard: "Guards",
  loop: "Loops", runtime: "Runtime calls", virtual: "Virtual objects", branch: "Branches",
};

/**
 * A detail that names a node, as in "escapes=39-StoreField", leads to it.
 * @param {Fact} fact
 */
export function detailsOf(fact) {
  return fact.details.map(({ key, value }) => {
    const named = /^(\d+)-(\w+)$/.exec(value);
    return make("span", "detail", `${key} `, named ? link(Number(named[1]), state.place, `v${named[1]} ${named[2]}`) : value);
  });
}

/** @param {Fact} fact */
function factCells(fact) {
  const test = fact.details.find(({ key }) => key === "test");
  const isBranch = fact.kind === "branch";
  const what = isBranch && test ? test.value : fact.what.replace(/\b(?:[a-z][a-z0-9_]*\.)+(?=[A-Z])/g, "");
  const telling = { ...fact, details: fact.details.filter(({ key }) => !isBranch && ["escapes", "test", "callee"].includes(key)) };
  const body = make("div", "", make("div", "", what), make("span", "detail", fact.source), ...detailsOf(telling));
  return [link(fact.node), body, make("span", "figure", fact.frequency && `×${fact.frequency}`)];
}

function summary() {
  const facts = graph.phase.facts.map((row) => data.facts[row]);
  facts.sort((a, b) => Number(b.frequency) - Number(a.frequency));
  return Object.entries(factTitles).flatMap(([kind, title]) => section(title, facts.filter((fact) => fact.kind === kind), factCells));
}

/**
 * @param {number} id
 * @param {number} place of a phase that has the node
 */
function nodeCells(id, place = state.place) {
  const node = nodeIn(place, id);
  return [link(id), make("div", "", make("div", "", node?.label ?? ""), make("span", "detail", node?.source ?? ""))];
}

function changes() {
  const delta = graph.phase.delta;
  if (!delta) {
    return [];
  }
  return [
    ...section("Allocations that ended", delta.ends, (end) => [link(end.node), `${end.type} ${end.outcome}`]),
    ...section("+ Added", delta.added, (id) => nodeCells(id)),
    ...section("− Removed", delta.removed, (id) => nodeCells(id, delta.before)),
    ...section("~ Changed", delta.changed, (change) => [link(change.node), make("div", "", make("span", "key", `${change.key} `), `${change.old} → ${change.new}`)]),
  ];
}

/** @type {Record<string, {content: () => Child[], empty: () => string}>} */
const tabs = {
  summary: { content: summary, empty: () => (graph.phase.isTree ? "A tree has no summary." : "No calls, allocations or checks.") },
  changes: { content: changes, empty: () => (graph.phase.delta ? "This phase changed nothing." : "There is no earlier graph to compare with.") },
  matches: {
    content: () => section("Matches", Array.from(matches(state.query, state.place)), (id) => nodeCells(id)),
    empty: () => (state.query ? "No node of this graph matches." : "Press / to search."),
  },
};

export function showLists() {
  const buttons = all("[data-tab]");
  for (const button of buttons) {
    button.addEventListener("click", () => update({ tab: button.dataset.tab }));
  }
  let shown = "";
  onUpdate(() => {
    // A list that stays keeps its focus, and the rows that were asked for.
    const wanted = JSON.stringify([state.place, state.tab, state.query, state.view]);
    if (wanted === shown) {
      return;
    }
    shown = wanted;
    buttons.forEach((button) => button.setAttribute("aria-pressed", String(button.dataset.tab === state.tab)));
    const content = tabs[state.tab].content();
    fill(byId("list"), content.length > 0 ? content : [make("p", "quiet", tabs[state.tab].empty())]);
  });
}
