// This module holds the page's data, which types.js describes. Its class Graph indexes one
// phase, to find a node's line, its users and its changes.

import { unpack } from "page/packed.js";

/** @import { Data, GraphNode, Line, Block, Edge, Phase } from "page/types.js" */

export const data = /** @type {Data} */ (await unpack());

/**
 * Finds a node among a phase's, which are sorted by id.
 * @param {number} place
 * @param {number} id
 * @returns {GraphNode | undefined}
 */
export function nodeIn(place, id) {
  const rows = data.phases[place].nodes;
  let low = 0;
  let high = rows.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (data.nodes[rows[middle]].id < id) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  const found = data.nodes[rows[low]];
  return found?.id === id ? found : undefined;
}

/**
 * @template Key, Value
 * @param {Map<Key, Value[]>} lists
 * @param {Key} key
 * @param {Value} value
 */
export function addTo(lists, key, value) {
  const list = lists.get(key) ?? [];
  list.push(value);
  lists.set(key, list);
}

/** @param {number} place */
export function changedSomething(place) {
  const delta = data.phases[place].delta;
  return !delta || delta.added.length + delta.removed.length + delta.changed.length > 0;
}

/**
 * Returns the hottest node of the hottest compilation among some phases, if any has samples.
 * @param {(phase: Phase) => boolean} isAmong
 */
export function hottestPlace(isAmong = () => true) {
  const samples = data.phases.map((phase) => (isAmong(phase) ? (phase.profile?.own ?? 0) : 0));
  const most = Math.max(...samples);
  if (most === 0) {
    return undefined;
  }
  const place = samples.indexOf(most);
  const { profile, series } = data.phases[place];
  const id = profile?.hottest[0]?.node ?? -1;
  return { place, selection: id < 0 ? undefined : { series, id } };
}

/** @param {Line} line */
export function operandsOf(line) {
  const mentions = [line.code, ...line.more].join(" ").matchAll(/\bv(\d+)\b/g);
  return Array.from(mentions, (mention) => Number(mention[1])).slice(1);
}

/** One phase's graph, with its nodes' lines and users at hand. */
export class Graph {
  /** @param {number} place */
  constructor(place) {
    this.place = place;
    this.phase = data.phases[place];
    const { profile } = this.phase;
    /** The profile, if any of its samples have a place in this graph. */
    this.profile = profile?.placed ? profile : undefined;
    /** @type {Block[]} */
    this.blocks = this.phase.blocks.map((row) => data.blocks[row]);
    if (profile?.inBlocks) {
      this.blocks = this.blocks.map((block) => ({ ...block, weight: (block.samples ?? 0) / profile.many }));
    }
    this.blockNames = new Set(this.blocks.map((block) => block.name));
    /** @type {Map<number, Line>} */
    this.lines = new Map(this.blocks.flatMap((block) => block.lines.map((row) => [data.lines[row].node, data.lines[row]])));
    this.added = new Set(this.phase.delta?.added);
    this.changed = new Set(this.phase.delta?.changed.map((change) => change.node));
    const facts = this.phase.facts.map((row) => data.facts[row]);
    /** @type {Map<number, string>} the first kind of fact about a node, such as "alloc" */
    this.kinds = new Map(facts.reverse().map((fact) => [fact.node, fact.kind]));
    /** @type {Map<number, Edge[]>} */
    this.users = new Map();
    for (const row of this.phase.nodes) {
      const user = data.nodes[row];
      for (const input of user.inputs) {
        addTo(this.users, input.to, { slot: input.slot, to: user.id });
      }
    }
  }

  /**
   * Returns the nodes that feed a node and those that use it. Like the listing, it looks through casts and other nodes that have no line.
   * @param {number} id
   */
  neighbours(id) {
    const line = this.lines.get(id);
    const inputs = this.#reach(id, (from) => nodeIn(this.place, from)?.inputs ?? []);
    const uses = this.#reach(id, (from) => this.users.get(from) ?? []);
    for (const operand of line ? operandsOf(line) : []) {
      inputs.add(operand);
    }
    return { inputs, uses };
  }

  /**
   * @param {number} start
   * @param {(id: number) => Edge[]} edgesOf
   */
  #reach(start, edgesOf) {
    const reached = new Set([start]);
    for (const id of reached) {
      const isWall = this.lines.has(id) || /State$|Begin$|End$|Merge$|Exit$|Start$|Memory|Anchor/.test(nodeIn(this.place, id)?.class ?? "");
      for (const edge of id === start || !isWall ? edgesOf(id) : []) {
        reached.add(edge.to);
      }
    }
    reached.delete(start);
    return reached;
  }
}
