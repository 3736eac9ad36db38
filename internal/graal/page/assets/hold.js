// This module holds the reader's place when the stage shows another graph or view.
//
// A place is a list of anchors, each a node and where its line stood in the stage. In the next
// graph the first anchor that still has a line is scrolled to the same spot. The anchors are
// taken anew only after the reader has scrolled, zoomed or selected, so a step through a graph
// that is too short or lacks the lines does not shift them. Each series keeps its own anchors.
//
// A few steps can remove every anchor. So the selected node's anchor passes to its heir, and the
// lines of the graph that was shown last serve as spares.

import { all } from "page/dom.js";
import { heirOf } from "page/history.js";
import { centre, isVisible, lineOf, position, returnTo, reveal, stage } from "page/viewport.js";

/** @typedef {{series: number, place: number, view: string, hasShares: boolean}} Scene what the stage shows */
/** @typedef {{id: number, isSelected: boolean, left: number, top: number}} Anchor */

/** @type {Map<number, {scene: Scene, position: ReturnType<typeof position>, anchors: Anchor[], spares: Anchor[]}>} by series */
const held = new Map();

/** Where the stage stood when the scene was entered. It is "" once the reader has selected. */
let onEntry = "";
let selectedID = NaN;

/**
 * @param {Scene} a
 * @param {Scene} b
 */
export function isSame(a, b) {
  return a.place === b.place && a.view === b.view && a.hasShares === b.hasShares;
}

/**
 * Has the next step hold a newly selected node, however the reader came to it.
 * @param {number | undefined} id
 */
export function follow(id) {
  selectedID = id ?? NaN;
  onEntry = "";
}

/**
 * How far an element is outside the stage.
 * @param {Element} element
 */
function distanceOf(element) {
  const area = stage.getBoundingClientRect();
  const { top, bottom, left, right } = element.getBoundingClientRect();
  return Math.max(0, area.top - bottom, top - area.bottom, area.left - right, left - area.right);
}

/** The lines in sight, and then the first lines of the nearest blocks that are out of sight. */
export function linesAtHand() {
  const spareBlocks = 12;
  // Asking where a line is would have it laid out, so blocks are asked first.
  const blocks = all(".block, .card", stage).map((block) => ({ block, distance: distanceOf(block) }));
  blocks.sort((a, b) => a.distance - b.distance);
  const inSight = blocks.filter(({ distance }) => distance === 0);
  const near = blocks.slice(0, inSight.length + spareBlocks);
  const lines = inSight.flatMap(({ block }) => all(".line", block)).filter(isVisible);
  return lines.concat(near.flatMap(({ block }) => all(".line", block).slice(0, 1)));
}

/** @param {Element} line */
function offsetOf(line) {
  const area = stage.getBoundingClientRect();
  const { left, top } = line.getBoundingClientRect();
  return { left: left - area.left, top: top - area.top };
}

/** @returns {Anchor[]} */
function anchorsAtHand() {
  const selected = [...all(".line.selected", stage), ...all(".line.heir", stage)].filter(isVisible);
  return [
    ...selected.map((line) => ({ id: selectedID, isSelected: true, ...offsetOf(line) })),
    ...linesAtHand().map((line) => ({ id: Number(line.dataset.node), isSelected: false, ...offsetOf(line) })),
  ];
}

/**
 * Notes the place, before the stage's content is replaced.
 * @param {Scene} scene
 */
export function leave(scene) {
  const earlier = held.get(scene.series);
  if (earlier && JSON.stringify(position()) === onEntry) {
    earlier.spares = anchorsAtHand();
  } else {
    held.set(scene.series, { scene, position: position(), anchors: anchorsAtHand(), spares: [] });
  }
}

/**
 * Returns the first anchor that has a line, with that line. An heir may stand far from the node
 * that it replaced, so the heirs of the anchors that are not selected come last.
 * @param {Anchor[]} anchors
 * @param {number} place
 */
function firstWithLine(anchors, place) {
  for (const takesAnyHeir of [false, true]) {
    for (const anchor of anchors) {
      const line = lineOf(anchor.id) ?? (anchor.isSelected || takesAnyHeir ? lineOf(heirOf(anchor.id, place)) : null);
      if (line) {
        return { anchor, line };
      }
    }
  }
  return undefined;
}

/** @param {Scene} scene */
function scrollToPlace(scene) {
  const earlier = held.get(scene.series);
  const isSameView = earlier?.scene.view === scene.view;
  if (earlier && isSame(earlier.scene, scene)) {
    returnTo(earlier.position);
    return;
  }
  stage.scrollTo(0, 0);
  const found = earlier && firstWithLine([...earlier.anchors, ...earlier.spares], scene.place);
  if (found && isSameView) {
    const now = offsetOf(found.line);
    stage.scrollBy(now.left - found.anchor.left, now.top - found.anchor.top);
  } else if (found) {
    reveal(found.line);
  } else if (isSameView && scene.view === "code") {
    stage.scrollTo(earlier.position.left, earlier.position.top);
  } else {
    centre(stage.querySelector(".card"), "nearest");
  }
}

/**
 * Returns to the place, once the stage has its new content and the selection is marked.
 * @param {Scene} scene
 */
export function enter(scene) {
  scrollToPlace(scene);
  onEntry = JSON.stringify(position());
}
