// This module orders the rows of an AST or a call tree. A row's depth alone says who its parent
// is, so a removed row must stand below its former parent, and must not come between a surviving
// parent and its children with a lesser depth than theirs.

import { addTo, data } from "page/model.js";

/** @import { Graph } from "page/model.js" */
/** @import { Row } from "page/rows.js" */
/** @import { Line } from "page/types.js" */

/** @param {Line[]} lines of a tree, in preorder */
function parentsOf(lines) {
  /** @type {Line[]} the latest of each depth */
  const ancestors = [];
  return new Map(lines.map((line) => {
    ancestors[line.depth] = line;
    return [line, ancestors[line.depth - 1]];
  }));
}

/** @param {number} place */
function linesOf(place) {
  return data.blocks[data.phases[place].blocks[0]].lines.map((row) => data.lines[row]);
}

/**
 * Returns the rows in preorder, with each removed row among the children of its former parent.
 * @param {Row[]} rows
 * @param {Graph} graph
 * @returns {Row[]}
 */
export function inTreeOrder(rows, graph) {
  const removed = new Map(rows.filter((row) => row.mark === "removed").map((row) => [row.line, row]));
  if (!graph.phase.delta || removed.size === 0) {
    return rows;
  }
  const surviving = new Map(rows.filter((row) => row.mark !== "removed").map((row) => [row.line.node, row]));
  const parents = parentsOf(linesOf(graph.place));
  const formerParents = parentsOf(linesOf(graph.phase.delta.before));
  /** @param {Row} row */
  const parentOf = ({ line, mark }) => {
    if (mark !== "removed") {
      return surviving.get(parents.get(line)?.node ?? NaN);
    }
    const former = formerParents.get(line);
    return former && (removed.get(former) ?? surviving.get(former.node));
  };
  /** @type {Map<Row | undefined, Row[]>} */
  const children = new Map();
  rows.forEach((row) => addTo(children, parentOf(row), row));

  const ordered = [];
  const pending = (children.get(undefined) ?? []).map((row) => ({ row, depth: 0 })).reverse();
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { row, depth } = next;
    ordered.push({ ...row, line: { ...row.line, depth } });
    children.get(row)?.toReversed().forEach((child) => pending.push({ row: child, depth: depth + 1 }));
  }
  return ordered;
}
