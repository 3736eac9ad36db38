// This module fills the stage, which is the middle of the page. It draws the graph in the
// chosen view, and marks the selected node, its inputs and uses, and the matches of the
// search.

import { codeView } from "page/code.js";
import { all, make } from "page/dom.js";
import { flowView } from "page/flow.js";
import { heirOf } from "page/history.js";
import { enter, follow, isSame, leave, linesAtHand } from "page/hold.js";
import { nodeIn } from "page/model.js";
import { matches } from "page/search.js";
import { graph, onUpdate, profileInGutter, select, selected, state } from "page/state.js";
import { followPointer, isVisible, keepZoom, reveal, stage, wasDragged } from "page/viewport.js";

/** @import { Scene } from "page/hold.js" */

/** @type {Scene | undefined} */
let drawn;

function draw() {
  const cautions = graph.phase.faults.map((fault) => make("p", "caution", `Caution: ${fault}.`));
  const content = make("div", state.view === "flow" ? "content flow" : "content", ...cautions, state.view === "flow" ? flowView(graph) : codeView(graph));
  content.classList.toggle("measured", profileInGutter() !== undefined);
  keepZoom(content);
  stage.replaceChildren(content);
}

function highlight() {
  const id = selected();
  const { inputs, uses } = id === undefined ? { inputs: new Set(), uses: new Set() } : graph.neighbours(id);
  const found = matches(state.query, state.place);
  const heir = id === undefined || nodeIn(state.place, id) ? undefined : heirOf(id, state.place);
  for (const line of all(".line", stage)) {
    const own = Number(line.dataset.node);
    const isValue = !line.matches(".heading, .removed");
    line.classList.toggle("selected", own === id);
    line.classList.toggle("heir", own === heir && own !== id);
    line.classList.toggle("input", isValue && inputs.has(own));
    line.classList.toggle("use", isValue && uses.has(own));
    line.classList.toggle("match", found.has(own));
  }
  all(".named", stage).forEach((name) => name.classList.remove("named"));
  all(`[data-names="${id}"]`, stage).forEach((name) => name.classList.add("named"));
}

/** @param {Scene} scene */
function redraw(scene) {
  if (drawn) {
    leave(drawn);
  }
  drawn = scene;
  draw();
  highlight();
  enter(drawn);
}

/**
 * Returns the node of the next or the previous line that a selector matches, and goes round at the end. It
 * starts from the selected line if that is in sight, and otherwise from the lines that are.
 * @param {string} selector
 * @param {1 | -1} direction
 * @param {Iterable<number>} others more nodes to visit; those that have no line come after the last line
 */
export function nextNode(selector, direction, others = []) {
  const lines = all(".line", stage);
  const listed = new Set(lines.map((line) => Number(line.dataset.node)));
  const atHand = linesAtHand();
  const inSight = new Set(atHand.filter((line, i) => i === 0 || isVisible(line)));
  const stops = [
    ...lines.map((line) => ({ id: Number(line.dataset.node), isWanted: line.matches(selector), isInSight: inSight.has(line), hasLine: true })),
    ...Array.from(others).filter((id) => !listed.has(id)).map((id) => ({ id, isWanted: true, isInSight: false, hasLine: false })),
  ];
  if (direction < 0) {
    stops.reverse();
  }
  const id = selected();
  const goesOn = stops.some((stop) => stop.id === id && (stop.isInSight || !stop.hasLine));
  const start = goesOn ? stops.findLastIndex((stop) => stop.id === id) + 1 : stops.findIndex((stop) => stop.isInSight);
  return stops.slice(Math.max(start, 0)).concat(stops).find((stop) => stop.isWanted)?.id;
}

/** @param {MouseEvent} event */
function click(event) {
  const target = event.target instanceof Element ? event.target.closest("[data-names], [data-node]") : null;
  if ((target instanceof HTMLElement || target instanceof SVGElement) && !wasDragged()) {
    select(Number(target.dataset.names ?? target.dataset.node));
  }
}

export function showStage() {
  followPointer();
  stage.addEventListener("click", click);
  onUpdate((changed) => {
    const scene = { place: state.place, view: state.view, series: graph.phase.series, hasShares: profileInGutter() !== undefined };
    if (drawn && isSame(drawn, scene)) {
      highlight();
    } else {
      redraw(scene);
    }
    if (changed.has("selection")) {
      follow(state.selection?.id);
    }
    if (changed.has("selection") || changed.has("view")) {
      reveal([".selected", ".heir", ".use", ".input"].flatMap((mark) => all(`.line${mark}`, stage))[0]);
    }
  });
}
