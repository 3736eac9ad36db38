// This module fills the three tabs of links to nodes: the summary, what the phase changed, and
// what the search found.

import { all, byId, fill, make, refill, section } from "page/dom.js";
import { addTo, data, nodeIn } from "page/model.js";
import { matches } from "page/search.js";
import { shareLabel, withinRemark } from "page/shares.js";
import { graph, link, onUpdate, state, update } from "page/state.js";

/** @import { Child } from "page/dom.js" */
/** @import { Delta, Fact, Profile } from "page/types.js" */

/** @type {{Kind: string, Title: string, Rank: number}[]} the rows of summary.Definitions in Go */
const kinds = JSON.parse(byId("kinds").textContent ?? "");
kinds.sort((a, b) => a.Rank - b.Rank);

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
  const body = make("div", "", make("div", "", what), make("span", "detail", fact.source), ...detailsOf(telling), ...withinRemark(fact));
  const figure = fact.frequency && `×${fact.frequency}${fact.guess ? " guess" : ""}`;
  return [link(fact.node), body, make("span", "figure", ...shareLabel(fact.samples, graph.profile), figure)];
}

/** @param {Profile["hottest"][number]} place */
function hotCells({ text, samples, node }) {
  return [node < 0 ? make("a", "") : link(node), make("div", "", text), ...shareLabel(samples, graph.profile)];
}

/**
 * Orders facts by the time in them and in what they call, and then by how often they run.
 * @param {Fact} a
 * @param {Fact} b
 */
function costliestFirst(a, b) {
  const percent = (/** @type {Fact} */ fact) => (100 * (fact.samples ?? 0)) / (graph.profile?.total ?? 1) + (fact.within ?? 0);
  return percent(b) - percent(a) || Number(b.frequency) - Number(a.frequency);
}

/** The titles of the sections that the reader has folded. */
const folded = new Set();

/**
 * A section that folds, and stays folded in other phases.
 * @template Item
 * @param {string} title
 * @param {Item[]} items
 * @param {(item: Item) => Child[]} cells
 */
function foldable(title, items, cells) {
  if (items.length === 0) {
    return [];
  }
  const [heading, list] = section(title, items, cells);
  const handle = make("summary", "", heading);
  const element = Object.assign(make("details", "", handle, list), { open: !folded.has(title) });
  // The toggle event would come late, perhaps after the list has been filled again.
  handle.addEventListener("click", () => (element.open ? folded.add(title) : folded.delete(title)));
  return [element];
}

/** The hottest lines, and then the facts by kind. The costliest fact comes first, both in a section and among the sections. */
function summary() {
  const facts = graph.phase.facts.map((row) => data.facts[row]).sort(costliestFirst);
  const groups = kinds.map(({ Kind, Title }) => ({ title: Title, members: facts.filter((fact) => fact.kind === Kind) })).filter(({ members }) => members.length > 0);
  groups.sort((a, b) => costliestFirst(a.members[0], b.members[0]));
  return [...foldable("Hottest lines", graph.profile?.hottest ?? [], hotCells), ...groups.flatMap(({ title, members }) => foldable(title, members, factCells))];
}

/**
 * @param {number} id
 * @param {number} place of a phase that has the node
 */
function nodeCells(id, place = state.place) {
  const node = nodeIn(place, id);
  return [link(id), make("div", "", make("div", "", node?.label ?? ""), make("span", "detail", node?.source ?? ""))];
}

/**
 * Gives each changed node one row, as the bar counts nodes.
 * @param {Delta} delta
 */
function changedSection(delta) {
  /** @type {Map<number, Child[]>} */
  const byNode = new Map();
  for (const change of delta.changed) {
    addTo(byNode, change.node, make("div", "", make("span", "key", `${change.key} `), `${change.old} → ${change.new}`));
  }
  return foldable("~ Changed", Array.from(byNode), ([id, differences]) => [link(id), fill(make("div", ""), differences)]);
}

function changes() {
  const delta = graph.phase.delta;
  if (!delta) {
    return [];
  }
  return [
    ...foldable("Allocations that ended", delta.ends, (end) => [link(end.node), `${end.type} ${end.outcome}`]),
    ...foldable("+ Added", delta.added, (id) => nodeCells(id)),
    ...foldable("− Removed", delta.removed, (id) => nodeCells(id, delta.before)),
    ...changedSection(delta),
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
  const list = byId("list");
  /** @type {Map<string, number>} how far each list was scrolled */
  const scrolled = new Map();
  let subject = "";
  let shown = "";
  onUpdate(() => {
    // A list that stays keeps its focus. Its links name the view.
    const wanted = JSON.stringify([state.place, state.tab, state.query, state.view]);
    if (wanted === shown) {
      return;
    }
    shown = wanted;
    buttons.forEach((button) => button.setAttribute("aria-pressed", String(button.dataset.tab === state.tab)));
    const content = tabs[state.tab].content();
    scrolled.set(subject, list.scrollTop);
    subject = JSON.stringify([state.tab, graph.phase.series, state.tab === "changes" && state.place, state.tab === "matches" && state.query]);
    refill(list, content.length > 0 ? content : [make("p", "quiet", tabs[state.tab].empty())]);
    list.scrollTop = scrolled.get(subject) ?? 0;
  });
}
