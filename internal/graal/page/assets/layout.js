// This module lays out the control flow. Each loop is laid out alone, and is then one box in
// the loop around it. Within a loop, each box goes into a layer below all the boxes that lead
// to it. An edge that skips layers runs through a lane, which is an item of no width in each
// layer between. An edge back to the header runs through the last layer and up the left side.
// layers.js chooses the positions within the layers.

import { connect, newItem, place } from "page/layers.js";
import { addTo } from "page/model.js";

/** @import { Item } from "page/layers.js" */
/** @import { Traffic } from "page/types.js" */

/** @typedef {{to: string, traffic: Traffic}} Exit */

/**
 * A block, with its size. Blocks come in the order of a program.
 * @typedef {object} Box
 * @property {string} name
 * @property {string} loop the header of its innermost loop, or ""
 * @property {string} outer for a loop's header, the header of the enclosing loop
 * @property {number} width
 * @property {number} height
 * @property {Exit[]} exits
 */

/** @typedef {{x: number, y: number, width: number, height: number}} Area */
/** @typedef {{to: string, points: number[][], traffic: Traffic, end: "none" | "arrow" | "back" | "side"}} Wire */
/** @typedef {{width: number, height: number, blocks: Map<string, Area>, loops: Map<string, Area>, wires: Wire[]}} Plan */

/**
 * A block or a loop, laid out from its own top left corner.
 * @typedef {object} Region
 * @property {string} name of the block that it is entered at
 * @property {Item} item
 * @property {(Exit & {port: number})[]} exits along its bottom
 * @property {Region[]} parts none for a block
 * @property {Wire[]} wires
 */

const margin = 26;
/** The likeliest way outweighs every other edge, so that it runs straightest. */
const likeliestWeight = 1e4;

/**
 * @param {Box} box
 * @returns {Region}
 */
function blockRegion(box) {
  const exits = box.exits.map((exit, i) => ({ ...exit, port: (box.width * (i + 0.5)) / box.exits.length }));
  return { name: box.name, item: newItem(box.width, box.height), exits, parts: [], wires: [] };
}

/** Edges to one block share their lanes, which keeps a merge of a hundred deoptimizations narrow. */
class Lanes {
  /** @param {Item[][]} layers */
  constructor(layers) {
    this.layers = layers;
    /** @type {Map<string, Map<number, Item>>} by the target, and by the layer */
    this.lanes = new Map();
  }

  /**
   * Leads an exit down to its target, or else through the last layer.
   * @param {Item} from
   * @param {Region["exits"][0]} exit
   * @param {Item | undefined} target
   */
  lead(from, { to, port, traffic }, target) {
    const own = this.lanes.get(to) ?? new Map();
    this.lanes.set(to, own);
    const weight = traffic.likeliest ? likeliestWeight : Math.sqrt(Math.min(traffic.frequency ?? 1, 1e6)) + 0.01;
    const links = [];
    for (let layer = from.layer + 1; layer < (target?.layer ?? this.layers.length); layer++) {
      const joins = own.has(layer);
      if (!joins) {
        own.set(layer, { ...newItem(0, 0), layer });
        this.layers[layer].push(own.get(layer));
      }
      links.push({ from, port, to: own.get(layer), weight });
      if (joins) {
        return links;
      }
      from = own.get(layer);
      port = 0;
    }
    return target ? [...links, { from, port, to: target, weight }] : links;
  }
}

/**
 * Returns the traffic of two edges that join.
 * @param {Traffic | undefined} a
 * @param {Traffic} b
 * @returns {Traffic}
 */
export function combined(a, b) {
  if (!a) {
    return b;
  }
  const frequency = a.frequency === undefined || b.frequency === undefined ? undefined : a.frequency + b.frequency;
  const weight = a.weight === undefined ? b.weight : Math.max(a.weight, b.weight ?? 0);
  return { frequency, guess: a.guess || b.guess, likeliest: a.likeliest || b.likeliest, weight };
}

/**
 * Puts each part below all that lead to it, and adds a last layer for the edges that leave.
 * @param {Region[]} parts
 * @param {(from: Region, to: string) => Item | undefined} targetOf
 */
function layersOf(parts, targetOf) {
  /** @type {Item[][]} */
  const layers = [];
  for (const part of parts) {
    (layers[part.item.layer] ??= []).push(part.item);
    for (const target of part.exits.map((exit) => targetOf(part, exit.to))) {
      if (target) {
        target.layer = Math.max(target.layer, part.item.layer + 1);
      }
    }
  }
  return [...layers, []];
}

/**
 * @param {string} name of the loop's header, or "" for the whole graph
 * @param {Region[]} parts
 * @returns {Region}
 */
function loopRegion(name, parts) {
  const order = new Map(parts.map((part, i) => [part.name, i]));
  /** @type {(from: Region, to: string) => Item | undefined} */
  const targetOf = (from, to) => (Number(order.get(to)) > Number(order.get(from.name)) ? parts[Number(order.get(to))].item : undefined);
  const layers = layersOf(parts, targetOf);
  const lanes = new Lanes(layers);
  /** @type {Map<object, Exit>} by the link with which it leaves a part */
  const departures = new Map();
  for (const part of parts) {
    for (const exit of part.exits) {
      const links = lanes.lead(part.item, exit, targetOf(part, exit.to));
      links.forEach(connect);
      departures.set(links[0], exit);
    }
  }
  const size = place(layers);
  const items = layers.flat();
  for (const item of items) {
    item.x += 2 * margin;
    item.y += margin;
  }
  /** @type {Map<Item, Exit>} */
  const arriving = new Map();
  /** @type {Wire[]} */
  const wires = [];
  for (const from of items) {
    for (const link of from.below) {
      const { to, traffic } = /** @type {Exit} */ (from.width > 0 ? departures.get(link) : arriving.get(from));
      arriving.set(link.to, { to, traffic: combined(arriving.get(link.to)?.traffic, traffic) });
      const x = from.x + link.port;
      const points = [[x, from.y + from.height], [x, size.bottoms[from.layer] + margin], [link.to.x + link.to.entry, link.to.y]];
      wires.push({ to, points, traffic, end: link.to.width > 0 ? "arrow" : "none" });
    }
  }
  const first = parts[0].item;
  const item = newItem(size.width + 3 * margin, size.height + margin + 16, first.x + first.entry);
  if (name !== "") {
    const traffic = parts[0].exits.map((exit) => exit.traffic).reduce(combined, { frequency: 0 });
    wires.push({ to: name, points: [[item.entry, 0], [item.entry, first.y]], traffic, end: "arrow" });
  }
  /** @type {Region} */
  const region = { name, item, exits: [], parts, wires };
  for (const [to, own] of lanes.lanes) {
    const last = own.get(layers.length - 1);
    if (last) {
      leave(region, to, last, arriving.get(last)?.traffic ?? {}, order.has(to) ? parts[Number(order.get(to))].item : undefined);
    }
  }
  return region;
}

/**
 * Continues a lane of the last layer: back up the left side to a part, or out of the region.
 * @param {Region} region
 * @param {string} to
 * @param {Item} lane
 * @param {Traffic} traffic
 * @param {Item | undefined} earlier
 */
function leave(region, to, lane, traffic, earlier) {
  if (!earlier) {
    region.exits.push({ to, traffic, port: lane.x });
    region.wires.push({ to, points: [[lane.x, lane.y], [lane.x, region.item.height]], traffic, end: "none" });
    return;
  }
  const level = earlier.y + 12;
  const points = [[lane.x, lane.y], [lane.x, lane.y + 6], [margin, lane.y + 6], [margin, level], [earlier.x, level]];
  region.wires.push({ to, points, traffic, end: "back" });
}

/**
 * Returns where each block, loop and edge goes.
 * @param {Box[]} boxes
 */
export function layOut(boxes) {
  /** @type {Map<string, Box[]>} the blocks and the headers of the loops directly in each loop */
  const members = new Map();
  for (const box of boxes) {
    addTo(members, box.loop, box);
    if (box.loop === box.name) {
      addTo(members, box.outer, box);
    }
  }
  /** @type {(loop: string) => Region} */
  const regionOf = (loop) => loopRegion(loop, (members.get(loop) ?? []).map((box) => (box.loop === loop ? blockRegion(box) : regionOf(box.loop))));
  const whole = regionOf("");

  /** @type {Plan} */
  const plan = { width: whole.item.width, height: whole.item.height, blocks: new Map(), loops: new Map(), wires: [] };
  /** @type {(region: Region, x: number, y: number) => void} */
  const collect = (region, x, y) => {
    for (const wire of region.wires) {
      plan.wires.push({ ...wire, points: wire.points.map(([dx, dy]) => [x + dx, y + dy]) });
    }
    for (const part of region.parts) {
      const area = { x: x + part.item.x, y: y + part.item.y, width: part.item.width, height: part.item.height };
      (part.parts.length > 0 ? plan.loops : plan.blocks).set(part.name, area);
      collect(part, area.x, area.y);
    }
  };
  collect(whole, 0, 0);
  return plan;
}
