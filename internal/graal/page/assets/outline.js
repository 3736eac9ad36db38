// This module lays out a tree as an outline. Each card stands below the one before it, indented
// from its parent, so the picture's width grows with the tree's depth and not with its leaves.

/** @import { Area, Plan } from "page/layout.js" */

const margin = 26;
const indent = 30;
const gap = 9;

/**
 * @param {{name: string, depth: number, width: number, height: number}[]} branches in preorder
 * @returns {Plan}
 */
export function layOutTree(branches) {
  /** @type {Plan} */
  const plan = { width: 0, height: margin, blocks: new Map(), loops: new Map(), wires: [] };
  /** @type {{area: Area, trunkEnd: number}[]} the latest of each depth, and how far down its edges reach */
  const ancestors = [];
  for (const { name, depth, width, height } of branches) {
    const area = { x: margin + depth * indent, y: plan.height, width, height };
    const parent = ancestors[depth - 1];
    if (parent) {
      const trunk = parent.area.x + indent / 2;
      const level = area.y + 12;
      plan.wires.push({ to: "", points: [[trunk, parent.trunkEnd], [trunk, level], [area.x, level]], traffic: {}, end: "side" });
      parent.trunkEnd = level;
    }
    ancestors[depth] = { area, trunkEnd: area.y + height };
    plan.blocks.set(name, area);
    plan.width = Math.max(plan.width, area.x + width + margin);
    plan.height += height + gap;
  }
  plan.height += margin;
  return plan;
}
