// This module holds the reader's place when the stage shows another graph or view.
//
// A place is a list of anchors, each a node and where its line stood in the stage. In the next
// graph the first anchor that still has a line is scrolled to the same spot. The anchors are
// taken anew only after the reader has scrolled, zoomed or selected, so a step through a graph
// that is too short or lacks the lines does not shift them. Each series keeps its own anchors.

import { all } from "page/dom.js";
import { isVisible, lineOf, position, returnTo, reveal, stage } from "page/viewport.js";

/** @typedef {{series: number, place: number, view: string}} Scene what the stage shows */
/** @typedef {{id: string | undefined, left: number, top: number}} Anchor */

/** @type {Map<number, {scene: Scene, position: ReturnType<typeof position>, anchors: Anchor[]}>} by series */
const held = new Map();

/** Where the stage stood, and what was selected, when the scene was entered. */
let onEntry = "";

function situation() {
  const selected = all(".line.selected", stage)[0];
  return JSON.stringify([position(), selected?.dataset.node]);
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

/**
 * Notes the place, before the stage's content is replaced.
 * @param {Scene} scene
 */
export function leave(scene) {
  if (held.has(scene.series) && situation() === onEntry) {
    return;
  }
  const selected = all(".line.selected", stage).filter(isVisible);
  const anchors = selected.concat(linesAtHand()).map((line) => ({ id: line.dataset.node, ...offsetOf(line) }));
  held.set(scene.series, { scene, position: position(), anchors });
}

/** @param {Scene} scene */
function scrollToPlace(scene) {
  const earlier = held.get(scene.series);
  const isSameView = earlier?.scene.view === scene.view;
  if (isSameView && earlier.scene.place === scene.place) {
    returnTo(earlier.position);
    return;
  }
  stage.scrollTo(0, 0);
  const anchor = earlier?.anchors.find(({ id }) => lineOf(id));
  const line = anchor && lineOf(anchor.id);
  if (line && isSameView) {
    const now = offsetOf(line);
    stage.scrollBy(now.left - anchor.left, now.top - anchor.top);
  } else if (line) {
    reveal(line);
  } else if (isSameView && scene.view === "code") {
    stage.scrollTo(earlier.position.left, earlier.position.top);
  } else {
    stage.querySelector(".card")?.scrollIntoView({ block: "nearest", inline: "center" });
  }
}

/**
 * Returns to the place, once the stage has its new content and the selection is marked.
 * @param {Scene} scene
 */
export function enter(scene) {
  scrollToPlace(scene);
  onEntry = situation();
}
