// This module draws the code view: the graph as code.txt has it, or a tree by indentation.

import { make } from "page/dom.js";
import { headingElement, heatOf, lineHeight, rowElement, rowsOf } from "page/rows.js";

/** @import { Graph } from "page/model.js" */

const maxIndent = 40;

/** @param {Graph} graph */
export function codeView(graph) {
  const view = make("div", "listing");
  let latestSource = "";
  rowsOf(graph).forEach((rows, i) => {
    const block = graph.blocks[i];
    const element = make("div", `block ${heatOf(block)}`);
    const add = (/** @type {HTMLElement} */ line, /** @type {number} */ indent) => {
      const levels = Math.min(indent, maxIndent);
      line.style.setProperty("--indent", String(levels));
      // A browser copies spaces, but not padding.
      line.prepend("  ".repeat(levels));
      element.append(line);
    };
    if (block.name !== "") {
      add(headingElement(block, graph), block.indent);
    }
    for (const row of rows) {
      const { comment, source, depth, node } = row.line;
      const saysSource = source !== latestSource || graph.kinds.has(node);
      latestSource = source || latestSource;
      const remark = `${comment}  ${saysSource ? source : ""}`.trim();
      add(rowElement(row, graph, remark), block.name === "" ? depth : block.indent + 1);
    }
    const lines = rows.reduce((sum, row) => sum + 1 + row.line.more.length, block.name === "" ? 0 : 1);
    element.style.height = `${lines * lineHeight}px`;
    view.append(element);
  });
  return view;
}
