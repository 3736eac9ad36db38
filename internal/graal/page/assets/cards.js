// This module makes the cards of the flow view: one for a block, for some folded blocks, or for a
// node of a tree. It works out their sizes from their texts, as measuring would be slow.

import { amount, fill, make } from "page/dom.js";
import { combined } from "page/layout.js";
import { headingElement, heatOf, lineHeight, rowElement, rowsOf } from "page/rows.js";
import { shareLabel } from "page/shares.js";
import { profileInGutter } from "page/state.js";

/** @import { Fold } from "page/folds.js" */
/** @import { Area, Box, Exit } from "page/layout.js" */
/** @import { Graph } from "page/model.js" */
/** @import { Row } from "page/rows.js" */
/** @import { Block } from "page/types.js" */

/** @typedef {Box & {element: HTMLElement}} Card */

// In pixels and characters, as flow.css has them.
const characterWidth = 7.25;
const gutter = 52;
const widthOfShares = 30;
const exitWidth = 58;
const exitHeight = 15;
const maxColumns = 60;
const maxTreeColumns = 90;

/** @param {string[]} texts */
function sizeOf(texts, exits = 0, mostColumns = maxColumns) {
  const columns = texts.reduce((most, text) => Math.max(most, text.length), 8);
  return {
    width: Math.max(Math.min(columns, mostColumns) * characterWidth + gutter + (profileInGutter() ? widthOfShares : 0), exits * exitWidth),
    height: texts.length * lineHeight + 4 + (exits > 0 ? exitHeight : 0),
  };
}

/**
 * Breaks a long case of a switch between its keys, because cutting it would lose its target.
 * @param {string} text
 */
function wrapped(text) {
  const lines = [""];
  for (const piece of text.split(/(?<=, )|(?= -> b\d)/)) {
    const latest = lines[lines.length - 1];
    if (latest !== "" && latest.length + piece.length > maxColumns - 2) {
      lines.push("  ");
    }
    lines[lines.length - 1] += piece;
  }
  return lines;
}

/**
 * @param {Row} row
 * @param {Graph} graph
 */
function briefRow(row, graph, remark = "") {
  const { code, comment, source } = row.line;
  return Object.assign(rowElement(row, graph, remark), { title: [code, comment, source].filter(Boolean).join("\n") });
}

/**
 * Names the target of each edge, above the point where the edge leaves the card.
 * @param {Exit[]} exits
 */
function exitsElements(exits) {
  const names = exits.map(({ to, traffic }) => {
    const name = make("span", `target ${heatOf(traffic)}`, to);
    name.dataset.names = to.slice(1);
    return name;
  });
  return names.length > 0 ? [fill(make("div", "exits"), names)] : [];
}

/**
 * The frequency as the block's heading gives it, such as "x0.5 guess".
 * @param {Block} block
 */
export function timesOf(block) {
  return /\bx\S+( guess)?/.exec(block.heading)?.[0] ?? "";
}

/**
 * @param {Graph} graph
 * @returns {Card[]}
 */
export function blockCards(graph) {
  const byName = new Map(graph.blocks.map((block) => [block.name, block]));
  return rowsOf(graph).map((whole, i) => {
    const block = graph.blocks[i];
    const rows = whole.map((row) => ({ ...row, line: { ...row.line, more: row.line.more.flatMap(wrapped) } }));
    const branches = block.exits.length > 1;
    const exits = block.exits.map(({ to, probability, likeliest }) => {
      const frequency = block.frequency === undefined || probability === undefined ? undefined : block.frequency * probability;
      const target = byName.get(to);
      const guess = frequency !== 0 && (block.guess || (branches && target?.guess));
      const weight = block.weight && Math.min(block.weight, target?.weight ?? 0);
      return { to, traffic: { frequency, likeliest, guess, weight } };
    });
    // The heading names a sole successor. The edges that arrive name their target themselves.
    const heading = block.heading.replace(/ <-( b\d+)+/, "");
    const named = heading.includes("->") ? [] : exits;
    const lines = [headingElement({ ...block, heading }, graph), ...rows.map((row) => briefRow(row, graph)), ...exitsElements(named)];
    const texts = rows.flatMap(({ line }) => [line.code, ...line.more.map((more) => `  ${more}`)]);
    const element = fill(make("div", `card ${heatOf(block)}`), lines);
    return { name: block.name, loop: block.loop, outer: block.outer, exits, element, ...sizeOf([heading, ...texts], named.length) };
  });
}

/** @param {Block[]} blocks */
function samplesIn(blocks) {
  return blocks.reduce((sum, block) => sum + (block.samples ?? 0), 0);
}

/**
 * The cards of the folded blocks stay within the fold's card, invisible, so that their lines can
 * still be matched and selected.
 * @param {Fold} fold
 * @param {Card[]} members
 * @returns {Card}
 */
export function foldCard({ kind, blocks, loop }, members) {
  const inside = new Set(blocks.map((block) => block.name));
  /** @type {Map<string, Exit>} */
  const leaving = new Map();
  for (const { to, traffic } of members.flatMap((card) => card.exits).filter((exit) => !inside.has(exit.to))) {
    leaving.set(to, { to, traffic: combined(leaving.get(to)?.traffic, traffic) });
  }
  const exits = Array.from(leaving.values());
  const [first] = blocks;
  const name = first.loop === first.name ? `loop ${first.name}` : first.name;
  const innerLoops = blocks.slice(1).filter((block) => block.loop === block.name);
  const text = [`▸ ${name}`, timesOf(first), amount(blocks.length, "block"), amount(innerLoops.length, "loop")].filter(Boolean).join("  ");
  const size = sizeOf([text], exits.length);
  const button = Object.assign(make("button", "", ...shareLabel(samplesIn(blocks), profileInGutter()), text), { title: "Unfold" });
  const hidden = members.map((card) => put(card.element, { x: 0, y: 0, ...size }));
  const element = fill(make("div", `fold ${kind === "loops" ? "of-loop" : ""} ${heatOf(first)}`), [button, ...exitsElements(exits), ...hidden]);
  return { name: first.name, loop, outer: "", exits, element, ...size };
}

/**
 * A call tree's remark starts with what the inliner decided.
 * @param {string} remark
 */
function decisionIn(remark) {
  const state = /^[A-Z]\w*/.exec(remark)?.[0];
  if (!state) {
    return "";
  }
  return state.startsWith("Inline") ? "inlined" : "not-inlined";
}

/** @param {Graph} graph */
export function treeCards(graph) {
  return rowsOf(graph)[0].map((row, i) => {
    const { code, comment, depth } = row.line;
    const element = make("div", `card ${decisionIn(comment)}`, briefRow(row, graph, comment));
    const { width, height } = sizeOf([code], 0, maxTreeColumns);
    return { name: `row ${i}`, depth, element, height, width: width + (comment ? (comment.length + 4) * characterWidth : 0) };
  });
}

/**
 * @param {HTMLElement} element
 * @param {Area | undefined} area
 */
export function put(element, area) {
  Object.assign(element.style, { left: `${area?.x}px`, top: `${area?.y}px`, width: `${area?.width}px`, height: `${area?.height}px` });
  return element;
}
