// This module finds nodes by id, by a constant, by source line, or by any of their text. A
// block's heading counts as text of its first node, and an instruction as text of its own. A query is
// run on all phases at once. Phases share most rows of the data, so each row is tested only once.

import { data, nodeIn } from "page/model.js";

/** @import { Block, GraphNode, Line } from "page/types.js" */

/**
 * Tests each row of a table at most once.
 * @template Row
 * @param {Row[]} table
 * @param {(row: Row) => boolean} test
 */
function once(table, test) {
  /** @type {boolean[]} */
  const known = new Array(table.length);
  return (/** @type {number} */ row) => row >= 0 && (known[row] ??= test(table[row]));
}

/**
 * Returns the id in a query such as "v12" or "12", or NaN.
 * @param {string} query
 */
export function idIn(query) {
  return Number(/^v?(\d+)$/.exec(query)?.[1]);
}

/** @typedef {{node: (node: GraphNode) => boolean, line: (line: Line) => boolean, block: (block: Block) => boolean, instruction: (code: string) => boolean}} Tests */

/**
 * A bare number is also a constant in the code. There it is no part of a name, of a longer number or of a probability.
 * @param {string} query
 * @returns {Tests}
 */
function testsOfNumber(query) {
  const id = idIn(query);
  const constant = new RegExp(`(?<![\\w.$])${query.replaceAll("_", "")}(\\.0|[Lfd])?(?![\\w.%])`);
  return {
    node: (node) => node.id === id,
    line: (line) => !query.startsWith("v") && constant.test([line.code, ...line.more].join("\n")),
    block: () => false,
    instruction: () => false,
  };
}

/**
 * @param {string} query
 * @returns {Tests}
 */
function testsOfText(query) {
  // Line 11 is not line 110, and b9 is not b90.
  const end = /(:|\b[bv])\d+$/.test(query) ? "(?!\\d)" : "";
  const pattern = new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") + end, "i");
  const inProperty = once(data.properties, ({ key, value }) => pattern.test(`${key}=${value}`));
  /** @type {(row: number) => boolean} */
  const inStack = once(data.frames, (frame) => pattern.test([frame.text, ...frame.guests].join("\n")) || inStack(frame.caller));
  const isName = /^b\d+$/.test(query);
  return {
    node: (node) => pattern.test(`${node.class}\n${node.label}\n${node.source}`) || inStack(node.frame) || node.properties.some(inProperty),
    line: (line) => pattern.test([line.code, ...line.more, line.comment, line.source].join("\n")),
    block: (block) => (isName ? block.name === query : block.name !== "" && pattern.test(block.heading)),
    instruction: (code) => pattern.test(code),
  };
}

/** @param {string} query */
function searcher(query) {
  const tests = /^(v\d+|-?\d[\d_]*)$/.test(query) ? testsOfNumber(query) : testsOfText(query);
  const inNode = once(data.nodes, tests.node);
  const inLine = once(data.lines, tests.line);
  const inHeading = once(data.blocks, tests.block);
  return (/** @type {number} */ place) => {
    const phase = data.phases[place];
    const lines = phase.blocks.flatMap((row) => data.blocks[row].lines);
    const byLine = lines.filter(inLine).map((row) => data.lines[row].node);
    const byNode = phase.nodes.filter(inNode).map((row) => data.nodes[row].id);
    const byHeading = phase.blocks.filter(inHeading).map((row) => Number(data.blocks[row].name.slice(1)));
    const byInstruction = (phase.compiled?.assembly ?? []).flatMap(({ name, instructions }) =>
      instructions.filter(({ code }) => tests.instruction(code)).map(({ node }) => (node < 0 ? Number(name.slice(1)) : node)));
    const named = byNode.filter((id) => id === idIn(query));
    return new Set(named.concat(byHeading, byLine, byNode, byInstruction.filter((id) => nodeIn(place, id))));
  };
}

/** @type {{query: string, found: Set<number>[]}} */
let latest = { query: "", found: [] };

/**
 * The ids of a phase's nodes that match.
 * @param {string} query
 * @param {number} place
 */
export function matches(query, place) {
  if (query === "") {
    return new Set(/** @type {number[]} */ ([]));
  }
  if (query !== latest.query) {
    const search = searcher(query);
    latest = { query, found: data.phases.map((_, each) => search(each)) };
  }
  return latest.found[place];
}
