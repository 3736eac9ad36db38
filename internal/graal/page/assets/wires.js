// This module draws the edges of the flow view. A wire is the piece of an edge between two layers.
// Over the wires to each block lies an invisible path, which shows them under the pointer and
// leads to the block on a click. A long edge also bears the name of its target at intervals.

import { fill, make } from "page/dom.js";
import { addTo } from "page/model.js";
import { heatOf } from "page/rows.js";

/** @import { Wire } from "page/layout.js" */

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 */
export function shape(tag, attributes = {}) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
  return element;
}

const heads = { none: "", arrow: "m-4,-6 l4,6 l4,-6", back: "m-6,-4 l6,4 l-6,4", side: "" };

/** @param {Wire} wire */
export function pathOf({ points, end }) {
  const steps = points.map(([x, y], i) => {
    if (i === 0) {
      return `M${x},${y}`;
    }
    const [fromX, fromY] = points[i - 1];
    const middle = (fromY + y) / 2;
    return x === fromX || end === "back" || end === "side" ? `L${x},${y}` : `C${fromX},${middle} ${x},${middle} ${x},${y}`;
  });
  return steps.join(" ") + heads[end];
}

/**
 * There is one path for each heat and horizontal band, because a browser paints the whole of a path that is partly in sight.
 * @param {Wire[]} wires
 */
function visiblePaths(wires) {
  const bandHeight = 400;
  return ["cold", "", "hot", "likeliest"].flatMap((heat) => {
    /** @type {Map<number, string[]>} */
    const bands = new Map();
    for (const wire of wires.filter((each) => heatOf(each.traffic) === heat)) {
      addTo(bands, Math.floor(wire.points[0][1] / bandHeight), pathOf(wire));
    }
    return Array.from(bands.values(), (steps) => shape("path", { class: heat, d: steps.join(" ") }));
  });
}

/**
 * @param {string} to
 * @param {Wire[]} wires
 */
function clickablePath(to, wires) {
  const path = shape("path", { class: "edge", d: wires.map(pathOf).join(" "), "data-names": to.slice(1) });
  return fill(path, [fill(shape("title"), [`to ${to}`])]);
}

/**
 * Writes the target's name along the vertical stretches of its wires.
 * @param {string} to
 * @param {Wire[]} wires
 */
function signs(to, wires) {
  const interval = 560;
  const length = 56;
  const made = [];
  const stretches = wires.flatMap(({ points }) => points.slice(1).map(([x, y], i) => ({ x, top: Math.min(y, points[i][1]), bottom: x === points[i][0] ? Math.max(y, points[i][1]) : 0 })));
  stretches.sort((a, b) => a.top - b.top);
  let next = stretches[0].top + interval / 2;
  for (const { x, top, bottom } of stretches) {
    for (let y = Math.max(next, top); y + length <= bottom; y = next) {
      const sign = make("span", "sign", to);
      sign.dataset.names = to.slice(1);
      Object.assign(sign.style, { left: `${x}px`, top: `${y}px` });
      made.push(sign);
      next = y + interval;
    }
  }
  return made;
}

/** @param {Wire[]} wires */
export function wireElements(wires) {
  /** @type {Map<string, Wire[]>} */
  const byTarget = new Map();
  wires.filter((wire) => wire.to !== "").forEach((wire) => addTo(byTarget, wire.to, wire));
  const targets = Array.from(byTarget);
  const drawing = fill(shape("svg"), [...visiblePaths(wires), ...targets.map(([to, own]) => clickablePath(to, own))]);
  return [drawing, ...targets.flatMap(([to, own]) => signs(to, own))];
}
