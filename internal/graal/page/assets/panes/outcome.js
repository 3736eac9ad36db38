// This module shows the checks that failed in the compiled code, and the inlining tree. Both
// name nodes of the last graph, so their rows lead there from any phase.

import { fill, make } from "page/dom.js";
import { choose, onChoice, outcome } from "page/panes/pane.js";

/** @import { Child } from "page/dom.js" */
/** @import { Pane } from "page/panes/pane.js" */
/** @import { CallSite, Compiled } from "page/panes/types.js" */
/** @import { Property } from "page/types.js" */

const maxIndent = 20;

/**
 * @param {Child[]} title
 * @param {{source: string, details: Property[]}} about
 */
function entry(title, { source, details }) {
  const texts = [source, ...details.map(({ key, value }) => `${key} ${value}`)].filter(Boolean);
  return make("div", "entry", make("div", "", ...title), ...texts.map((text) => make("span", "detail", text)));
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
 * @param {Compiled} compiled
 * @param {number} place
 */
function siteRows({ sites, sitesLack }, place) {
  const rows = sites.map((site, i) => {
    const row = entry([make("b", site.kind === "inlined" ? "" : "call", site.kind), ` ${site.callee}`], site);
    row.style.marginLeft = `${Math.min(site.depth, maxIndent)}em`;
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

export function inliningPane() {
  return { ...listPane("inlining", "Inlining", siteRows), startsFolded: true };
}
