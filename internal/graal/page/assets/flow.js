// The graph as a picture of its blocks, or a tree as one of its nodes.

import { fill, make } from "page/dom.js";
import { layOut } from "page/layout.js";
import { addTo } from "page/model.js";
import { headingElement, heatOf, lineHeight, rowElement, rowsOf } from "page/rows.js";

/** @import { Graph } from "page/model.js" */
/** @import { Area, Box, Wire } from "page/layout.js" */
/** @import { Row } from "page/rows.js" */

/** @typedef {Box & {element: HTMLElement}} Card */

// In pixels and characters, as flow.css has them. Sizes are worked out, as measuring would be slow.
const characterWidth = 7.25;
const gutter = 52;
const maxColumns = 60;

/** @param {string[]} texts */
function sizeOf(texts) {
  const columns = texts.reduce((most, text) => Math.max(most, text.length), 8);
  return { width: Math.min(columns, maxColumns) * characterWidth + gutter, height: texts.length * lineHeight + 4 };
}

/** @param {Row} row */
function textsOf({ line }) {
  return [line.code, ...line.more.map((more) => `  ${more}`)];
}

/**
 * @param {Row} row
 * @param {Graph} graph
 */
function briefRow(row, graph) {
  const { code, comment, source } = row.line;
  return Object.assign(rowElement(row, graph, ""), { title: [code, comment, source].filter(Boolean).join("\n") });
}

/**
 * @param {Graph} graph
 * @returns {Card[]}
 */
function blockCards(graph) {
  return rowsOf(graph).map((rows, i) => {
    const block = graph.blocks[i];
    // The edges are drawn, so the heading need not name them.
    const heading = block.heading.replace(/ <-( b\d+)+| {2}-> b\d+/g, "");
    const lines = [headingElement({ ...block, heading }, graph), ...rows.map((row) => briefRow(row, graph))];
    const exits = block.exits.map(({ to, probability }) => ({
      to,
      frequency: block.frequency === undefined || probability === undefined ? undefined : block.frequency * probability,
    }));
    const element = fill(make("div", `card ${heatOf(block.frequency)}`), lines);
    return { name: block.name, loop: block.loop, outer: block.outer, exits, element, ...sizeOf([heading, ...rows.flatMap(textsOf)]) };
  });
}

/**
 * @param {Graph} graph
 * @returns {Card[]}
 */
function treeCards(graph) {
  /** @type {Card[]} the latest of each depth */
  const ancestors = [];
  return rowsOf(graph)[0].map((row, i) => {
    const element = make("div", "card", briefRow(row, graph));
    /** @type {Card} */
    const card = { name: `row ${i}`, loop: "", outer: "", exits: [], element, ...sizeOf(textsOf(row)) };
    ancestors[row.line.depth - 1]?.exits.push({ to: card.name, frequency: undefined });
    ancestors[row.line.depth] = card;
    return card;
  });
}

/**
 * @param {HTMLElement} element
 * @param {Area | undefined} area
 */
function put(element, area) {
  Object.assign(element.style, { left: `${area?.x}px`, top: `${area?.y}px`, width: `${area?.width}px`, height: `${area?.height}px` });
  return element;
}

/** @param {Wire} wire */
function pathOf({ points, end }) {
  const steps = points.map(([x, y], i) => {
    if (i === 0) {
      return `M${x},${y}`;
    }
    const [fromX, fromY] = points[i - 1];
    const middle = (fromY + y) / 2;
    return end === "back" ? `L${x},${y}` : `C${fromX},${middle} ${x},${middle} ${x},${y}`;
  });
  const heads = { none: "", arrow: "m-4,-6 l4,6 l4,-6", back: "m-6,-4 l6,4 l-6,4" };
  return steps.join(" ") + heads[end];
}

/**
 * A path for each heat and band of the picture, as a browser paints all of a path that is partly in sight.
 * @param {Wire[]} wires
 */
function drawing(wires) {
  const namespace = "http://www.w3.org/2000/svg";
  const bandHeight = 400;
  const paths = ["cold", "", "hot"].flatMap((heat) => {
    /** @type {Map<number, string[]>} */
    const bands = new Map();
    for (const wire of wires.filter((each) => heatOf(each.frequency) === heat)) {
      addTo(bands, Math.floor(wire.points[0][1] / bandHeight), pathOf(wire));
    }
    return Array.from(bands.values(), (steps) => {
      const path = document.createElementNS(namespace, "path");
      path.setAttribute("class", heat);
      path.setAttribute("d", steps.join(" "));
      return path;
    });
  });
  return fill(document.createElementNS(namespace, "svg"), paths);
}

/** @param {Graph} graph */
export function flowView(graph) {
  const hasFlow = graph.blocks[0].name !== "";
  if (!hasFlow && !graph.phase.isTree) {
    return make("p", "caution", "This graph has no control flow. The code view shows its nodes.");
  }
  const cards = hasFlow ? blockCards(graph) : treeCards(graph);
  const plan = layOut(cards);
  const loops = Array.from(plan.loops, ([header, area]) => put(make("div", "loop", `loop ${header}`), area));
  const picture = fill(make("div", "picture"), [...loops, drawing(plan.wires), ...cards.map((card) => put(card.element, plan.blocks.get(card.name)))]);
  const sheet = make("div", "sheet", picture);
  sheet.style.setProperty("--width", `${plan.width}px`);
  sheet.style.setProperty("--height", `${plan.height}px`);
  return sheet;
}
