// This module turns a graph's blocks into rows of code, for both views. A line that the phase
// removed is shown too, after the nearest earlier line that survived.

import { fill, make } from "page/dom.js";
import { addTo, data } from "page/model.js";
import { shareLabel } from "page/shares.js";
import { profileInGutter } from "page/state.js";
import { inTreeOrder } from "page/trees.js";

/** @import { Graph } from "page/model.js" */
/** @import { Block, Line } from "page/types.js" */

/** @typedef {{line: Line, mark: "added" | "changed" | "removed" | ""}} Row */

/** In pixels, as code.css has it. */
export const lineHeight = 19;

/**
 * Returns the removed lines, each under the name of the surviving block or the id of the surviving node that it followed.
 * @param {Graph} graph
 */
function removedLines(graph) {
  /** @type {Map<string | number, Line[]>} */
  const after = new Map();
  const delta = profileInGutter() ? undefined : graph.phase.delta;
  const removed = new Set(delta?.removed);
  /** @type {string | number} */
  let anchor = graph.blocks[0].name;
  for (const row of delta ? data.phases[delta.before].blocks : []) {
    const block = data.blocks[row];
    if (graph.blockNames.has(block.name)) {
      anchor = block.name;
    }
    for (const line of block.lines.map((each) => data.lines[each])) {
      if (removed.has(line.node)) {
        addTo(after, anchor, line);
      } else if (graph.lines.has(line.node)) {
        anchor = line.node;
      }
    }
  }
  return after;
}

/**
 * The rows of each block.
 * @param {Graph} graph
 * @returns {Row[][]}
 */
export function rowsOf(graph) {
  const removed = removedLines(graph);
  /** @type {(anchor: string | number) => Row[]} */
  const removedAfter = (anchor) => (removed.get(anchor) ?? []).map((line) => ({ line, mark: "removed" }));
  const blocks = graph.blocks.map((block) =>
    removedAfter(block.name).concat(block.lines.flatMap((row) => {
      const line = data.lines[row];
      return [{ line, mark: markOf(graph, line.node) }].concat(removedAfter(line.node));
    })));
  return graph.phase.isTree ? [inTreeOrder(blocks[0], graph)] : blocks;
}

/**
 * @param {Graph} graph
 * @param {number} id
 * @returns {Row["mark"]}
 */
function markOf(graph, id) {
  if (profileInGutter()) {
    return "";
  }
  if (graph.added.has(id)) {
    return "added";
  }
  return graph.changed.has(id) ? "changed" : "";
}

/**
 * Makes each value and block that some code names clickable.
 * @param {string} code
 * @param {Graph} graph
 */
function spans(code, graph) {
  return code.split(/\b([vb]\d+)\b/).map((piece, i) => {
    const isName = i % 2 === 1 && (piece[0] === "v" || graph.blockNames.has(piece));
    if (!isName) {
      return piece;
    }
    const name = make("span", piece[0] === "v" ? "value" : "target", piece);
    name.dataset.names = piece.slice(1);
    return name;
  });
}

/**
 * @param {Row} row
 * @param {Graph} graph
 * @param {string} comment
 */
export function rowElement({ line, mark }, graph, comment) {
  const kind = mark === "removed" ? "" : (graph.kinds.get(line.node) ?? "");
  const code = fill(make("span", "code"), spans([line.code, ...line.more].join("\n  "), graph));
  const element = make("div", `line ${mark} ${kind}`, ...shareLabel(line.samples, profileInGutter()), code);
  if (comment !== "") {
    element.append(make("span", "comment", `  ; ${comment}`));
  }
  element.dataset.node = String(line.node);
  return element;
}

/**
 * A block is named after its first node, which its heading stands for.
 * @param {Block} block
 * @param {Graph} graph
 */
export function headingElement(block, graph) {
  const id = block.name.slice(1);
  const mark = markOf(graph, Number(id));
  const element = make("div", `line heading ${mark}`, ...shareLabel(block.samples, profileInGutter()), fill(make("span", "code"), spans(block.heading, graph)));
  element.dataset.node = id;
  return element;
}

/**
 * "hot" is for what has many samples or, if there are none to go by, runs at least every other call.
 * "cold" is for what runs less than once in a hundred calls, and has hardly any samples. A guess is
 * never cold, because the true figure may be far higher.
 * @param {import("page/types.js").Traffic} traffic
 */
export function heatOf({ frequency = NaN, guess, likeliest, weight }) {
  if (likeliest) {
    return "likeliest";
  }
  if (weight === undefined ? frequency >= 0.5 : weight >= 1) {
    return "hot";
  }
  return frequency < 0.01 && !guess && (weight ?? 0) < 0.2 ? "cold" : "";
}
