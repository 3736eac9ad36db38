// This module shows the machine code beside the last graph. A node and its own instructions select
// each other. A block has the same name in both, and an instruction with no node stands for its block.

import { amount, fill, make } from "page/dom.js";
import { data, nodeIn } from "page/model.js";
import { fieldInURL } from "page/packed.js";
import { chosenNodes, onChoice, outcome, scrollToRow } from "page/panes/pane.js";
import { lineHeight } from "page/rows.js";
import { shareLabel } from "page/shares.js";
import { graph, jump, select, selected, state } from "page/state.js";

/** @import { Pane } from "page/panes/pane.js" */
/** @import { Compiled, MachineBlock } from "page/panes/types.js" */

/** @typedef {{element: HTMLElement, code: string, block: string, node: number, samples: number}} Row */

const body = make("div", "pane-body text");
const control = make("span", "quiet");

let drawnPlace = -1;
/** @type {Row[]} a row for each instruction that is drawn */
let rows = [];
/** @type {{own: Row[], kin: Row[]}} */
let marked = { own: [], kin: [] };

/**
 * @param {HTMLElement} element
 * @param {number} node
 * @param {string} block
 */
function leadTo(element, node, block) {
  if (nodeIn(state.place, node)) {
    onChoice(element, () => select(node));
  } else if (graph.blockNames.has(block)) {
    onChoice(element, () => select(Number(block.slice(1))));
  }
  return element;
}

/** @param {MachineBlock} block */
function blockElement({ name, heading, instructions }) {
  const samples = instructions.reduce((sum, instruction) => sum + (instruction.samples ?? 0), 0);
  const element = make("div", "machine-block", leadTo(make("div", "heading", ...shareLabel(samples, graph.profile), heading), -1, name));
  for (const { code, comment, node, samples = 0 } of instructions) {
    const row = make("div", "instruction", ...shareLabel(samples, graph.profile), `  ${code.padEnd(36)}`, make("span", "comment", comment && ` ; ${comment}`));
    element.append(leadTo(row, node, name));
    rows.push({ element: row, code, block: name, node, samples });
  }
  element.dataset.block = name;
  element.style.height = `${(instructions.length + 1) * lineHeight}px`;
  return element;
}

/**
 * @param {Compiled} compiled
 * @param {number} place of the last graph
 */
function contentOf(compiled, place) {
  if (compiled.noAssembly !== "") {
    return [make("p", "caution", `There is no assembly: ${compiled.noAssembly}.`)];
  }
  if (place === state.place) {
    return compiled.assembly.map(blockElement);
  }
  const button = make("button", "", "Show it beside the last graph");
  button.addEventListener("click", () => jump({ place }));
  return [make("p", "", button)];
}

/**
 * Returns the instructions that are related to a node, and how. The copies that unrolling makes of a
 * node have its bytecode, and a value that is folded into another instruction has none of its own.
 * @param {number} id
 * @param {boolean} hasOwn
 */
function kinOf(id, hasOwn) {
  const frame = nodeIn(state.place, id)?.frame ?? -1;
  const chosen = chosenNodes();
  const { uses } = graph.neighbours(id);
  const block = graph.blocks.find(({ lines }) => lines.some((row) => data.lines[row].node === id));
  /** @type {[string, (row: Row) => boolean][]} */
  const relations = [
    ["of the marked nodes", (row) => chosen.has(row.node)],
    ["of the same bytecode", (row) => frame >= 0 && nodeIn(state.place, row.node)?.frame === frame],
    ["of the nodes that use it", (row) => !hasOwn && uses.has(row.node)],
    ["of its block", (row) => !hasOwn && row.block === block?.name],
  ];
  for (const [relation, holds] of relations) {
    const kin = rows.filter((row) => row.node !== id && holds(row));
    if (kin.length > 0) {
      return { relation, kin };
    }
  }
  return { relation: "", kin: [] };
}

/** Returns the instructions of the selected node or block, and what to say of them. */
function findMarks() {
  const id = selected();
  if (id === undefined || rows.length === 0 || !nodeIn(state.place, id)) {
    return { own: [], kin: [], remark: "" };
  }
  const isBlock = graph.blockNames.has(`b${id}`) && !graph.lines.has(id);
  const own = rows.filter((row) => (isBlock ? row.block === `b${id}` : row.node === id));
  const { relation, kin } = isBlock ? { relation: "", kin: [] } : kinOf(id, own.length > 0);
  const others = kin.length > 0 ? `; paler: ${kin.length} ${relation}` : "";
  return { own, kin, remark: `${isBlock ? "b" : "v"}${id} has ${amount(own.length, "instruction") || "no instruction"}${others}` };
}

function mark() {
  [...marked.own, ...marked.kin].forEach((row) => row.element.classList.remove("current", "kin"));
  const found = findMarks();
  found.own.forEach((row) => row.element.classList.add("current"));
  found.kin.forEach((row) => row.element.classList.add("kin"));
  control.textContent = found.remark;
  marked = found;
}

let isNewlyDrawn = false;
/** The offset of the instruction that a report's link names, until that has been shown. */
let linkedOffset = fieldInURL("at");

function draw() {
  const { place, compiled } = outcome();
  if (!compiled || (compiled.assembly.length === 0 && compiled.noAssembly === "")) {
    return false;
  }
  if (drawnPlace !== state.place) {
    drawnPlace = state.place;
    isNewlyDrawn = true;
    rows = [];
    fill(body, contentOf(compiled, place));
    body.classList.toggle("measured", graph.profile !== undefined);
  }
  mark();
  return true;
}

/**
 * Scrolls to the instruction that was clicked, linked to or searched for. Failing those, it takes the
 * hottest or first that is marked, or of new code the hottest of all.
 */
function reveal() {
  const candidates = [marked.own, marked.kin, isNewlyDrawn ? rows : []].find((some) => some.length > 0) ?? [];
  const hottest = candidates.reduce((most, row) => (row.samples > most.samples ? row : most), candidates[0]);
  const clicked = body.querySelector(".current:focus, .heading:focus:has(+ .current)");
  const linked = linkedOffset === "" ? undefined : rows.find((row) => row.code.startsWith(`${linkedOffset} `));
  const matching = marked.own.find((row) => state.query !== "" && row.code.includes(state.query));
  linked?.element.classList.add("linked");
  isNewlyDrawn = false;
  linkedOffset = "";
  scrollToRow(body, clicked ?? (linked ?? matching ?? hottest)?.element);
}

/** @returns {Pane} */
export function assemblyPane() {
  return { id: "assembly", title: "Assembly", body, control, draw, reveal };
}
