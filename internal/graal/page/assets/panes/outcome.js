// This module shows the checks that failed in the compiled code, and the inlining tree. Both
// name nodes of the last graph, so their rows lead there from any phase.

import { fill, make } from "page/dom.js";
import { data } from "page/model.js";
import { choose, onChoice, outcome, scrollToRow } from "page/panes/pane.js";
import { shareLabel, withinRemark } from "page/shares.js";
import { selected, state } from "page/state.js";

/** @import { Child } from "page/dom.js" */
/** @import { Pane } from "page/panes/pane.js" */
/** @import { CallSite, Compiled } from "page/panes/types.js" */
/** @import { Property } from "page/types.js" */

const maxIndent = 20;

/**
 * @param {Child[]} title
 * @param {{source: string, details: Property[]}} about
 * @param {Child[]} foremost stands before the details
 */
function entry(title, { source, details }, foremost = []) {
  const texts = [source, ...details.map(({ key, value }) => `${key} ${value}`)].filter(Boolean);
  return make("div", "entry", make("div", "", ...title), ...foremost, ...texts.map((text) => make("span", "detail", text)));
}

/**
 * Returns the index after the last of the sites within a site.
 * @param {CallSite[]} sites
 * @param {number} index
 */
function endOf(sites, index) {
  let end = index + 1;
  while (sites[end]?.depth > sites[index].depth) {
    end++;
  }
  return end;
}

/**
 * The reason that decided comes first, and then the receivers that the VM has seen.
 * @param {CallSite} site
 */
function whyOf(site) {
  const receivers = site.receivers.map(({ type, probability }) => make("li", "", make("span", "quiet", `${Number((100 * probability).toPrecision(3))}%`), ` ${type}`));
  return [
    ...site.reasons.map((reason) => make("div", "reason", reason)),
    ...(receivers.length > 0 ? [fill(make("ul", "receivers"), receivers)] : []),
    ...withinRemark(site),
  ];
}

/**
 * @param {Compiled} compiled
 * @param {number} place
 */
function siteRows({ sites, sitesLack }, place) {
  const rows = sites.map((site, i) => {
    const title = [...shareLabel(site.samples, data.phases[place].profile), make("b", site.kind === "inlined" ? "" : "call", site.kind), ` ${site.callee}`];
    const row = entry(title, site, whyOf(site));
    row.style.setProperty("--depth", String(Math.min(site.depth, maxIndent)));
    const within = sites.slice(i, endOf(sites, i));
    if (within.some((each) => each.nodes.length > 0)) {
      onChoice(row, () => choose(within.flatMap((each) => each.nodes), place));
    }
    return row;
  });
  return sitesLack === "" ? rows : [...rows, make("p", "quiet", sitesLack)];
}

/**
 * @param {Compiled} compiled
 * @param {number} place
 */
function failedRows({ failed }, place) {
  return failed.map((check) => {
    const row = entry([make("b", "minus", check.reason)], check);
    if (check.nodes.length > 0) {
      onChoice(row, () => choose(check.nodes, place));
    } else {
      row.append(make("span", "detail", "The dump does not tell its node."));
    }
    return row;
  });
}

/**
 * @param {string} id
 * @param {string} title
 * @param {(compiled: Compiled, place: number) => HTMLElement[]} rowsOf
 * @returns {Pane}
 */
function listPane(id, title, rowsOf) {
  const body = make("div", "pane-body");
  let drawn = -1;
  const draw = () => {
    const { place, compiled } = outcome();
    if (place !== drawn) {
      drawn = place;
      fill(body, compiled ? rowsOf(compiled, place) : []);
    }
    return body.hasChildNodes();
  };
  return { id, title, body, draw };
}

export function failedPane() {
  return listPane("failed", "Checks that failed", failedRows);
}

/**
 * Marks the innermost site that has the selected node, and scrolls to it.
 * @param {HTMLElement} body has a row for each site
 */
function revealSite(body) {
  const { place, compiled } = outcome();
  const id = place === state.place ? (selected() ?? -1) : -1;
  const row = body.children[compiled?.sites.findLastIndex((site) => site.nodes.includes(id)) ?? -1];
  body.querySelector(".current")?.classList.remove("current");
  row?.classList.add("current");
  if (!body.contains(document.activeElement)) {
    scrollToRow(body, row);
  }
}

export function inliningPane() {
  const pane = listPane("inlining", "Inlining", siteRows);
  return { ...pane, startsFolded: true, reveal: () => revealSite(pane.body) };
}
