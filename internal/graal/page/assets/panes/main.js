// This module puts the panes beside the stage: the checks that failed, the source, the assembly
// and the inlining tree. Only a page that has some of those includes this folder.

import { divider } from "page/dividers.js";
import { byId, make } from "page/dom.js";
import { assemblyPane } from "page/panes/assembly.js";
import { failedPane, inliningPane } from "page/panes/outcome.js";
import { markChosen } from "page/panes/pane.js";
import { sourcePane } from "page/panes/source.js";
import { onUpdate } from "page/state.js";
import { recall, remember } from "page/storage.js";

/** @import { Pane } from "page/panes/pane.js" */

/**
 * Gives a pane a title that folds it.
 * @param {Pane} pane
 * @param {() => void} onFold
 */
function framed(pane, onFold) {
  const title = make("button", "", pane.title);
  const frame = make("section", "pane", make("div", "pane-title", title, pane.control ?? ""), pane.body);
  const fold = (/** @type {boolean} */ isFolded) => {
    frame.classList.toggle("folded", isFolded);
    pane.body.hidden = isFolded;
    title.ariaExpanded = String(!isFolded);
  };
  title.addEventListener("click", () => {
    fold(!pane.body.hidden);
    remember(`folding of ${pane.id}`, String(pane.body.hidden));
    onFold();
  });
  fold((recall(`folding of ${pane.id}`) || String(pane.startsFolded)) === "true");
  return Object.assign(frame, { id: pane.id });
}

/** Marks the chosen nodes. Call it after showStage, so that their lines are drawn first. */
export function showMarks() {
  onUpdate(markChosen);
}

/** The graph and the panes need the window's width, so the details move below the phases. */
function stackSidePanels() {
  byId("left-side").append(divider(), byId("right-panel"));
}

export function showPanes() {
  stackSidePanels();
  const panes = [failedPane(), sourcePane(), assemblyPane(), inliningPane()];
  // The panes share the height, so none can scroll to its place before all are drawn or folded.
  const revealAll = () => panes.forEach((pane) => pane.reveal?.());
  const frames = panes.map((pane) => framed(pane, revealAll));
  const column = make("div", "panes", ...frames.flatMap((frame) => [divider(), frame]));
  column.id = "panes";
  const scene = byId("scene");
  const split = make("div", "split");
  scene.replaceWith(split);
  split.append(scene, divider(), column);
  onUpdate((changed) => {
    panes.forEach((pane, i) => (frames[i].hidden = !pane.draw()));
    column.hidden = frames.every((frame) => frame.hidden);
    if (changed.has("selection") || changed.has("place")) {
      revealAll();
    }
  });
}
