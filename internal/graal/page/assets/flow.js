// This module draws the flow view: a card for each block, or for each node of a tree, over an SVG
// of the edges. cards.js makes the cards, folds.js says which are folded together, layout.js or
// outline.js positions them, and wires.js draws the edges. Folding positions the same cards anew,
// so they keep the marks of the selection and the search.

import { blockCards, foldCard, put, timesOf, treeCards } from "page/cards.js";
import { all, byId, fill, make } from "page/dom.js";
import { Folding } from "page/folds.js";
import { layOut } from "page/layout.js";
import { layOutTree } from "page/outline.js";
import { drawOverview, showOverview } from "page/overview.js";
import { onUpdate, selected, state } from "page/state.js";
import { partInSight, stage, wasDragged, zoomFor } from "page/viewport.js";
import { wireElements } from "page/wires.js";

/** @import { Card } from "page/cards.js" */
/** @import { Fold } from "page/folds.js" */
/** @import { Plan } from "page/layout.js" */
/** @import { Graph } from "page/model.js" */
/** @import { Block } from "page/types.js" */

/** @type {Map<number, Folding>} by series */
const foldings = new Map();

/**
 * @param {HTMLElement} sheet
 * @param {Plan} plan
 * @param {{name: string, element: HTMLElement}[]} cards
 * @param {HTMLElement[]} frames
 */
function paint(sheet, plan, cards, frames = []) {
  const placed = cards.map((card) => put(card.element, plan.blocks.get(card.name)));
  fill(sheet.children[0], [...frames, ...wireElements(plan.wires), ...placed]);
  sheet.style.setProperty("--width", `${plan.width}px`);
  sheet.style.setProperty("--height", `${plan.height}px`);
  drawOverview(plan);
}

function newSheet() {
  return make("div", "sheet", make("div", "picture"));
}

/** The picture of a graph's blocks, which can be folded. */
class Picture {
  sheet = newSheet();
  /** @type {Map<string, Fold>} */
  #folds = new Map();
  /** @type {Plan["blocks"]} */
  #areas = new Map();

  /** @param {Graph} graph */
  constructor(graph) {
    this.graph = graph;
    this.cards = new Map(blockCards(graph).map((card) => [card.name, card]));
    this.folding = foldings.get(graph.phase.series) ?? new Folding();
    foldings.set(graph.phase.series, this.folding);
    this.#unfold(this.#selectedBlock());
    this.#arrange();
  }

  /**
   * Changes what is folded, and keeps a block at its place on the screen.
   * @param {() => void} change
   */
  refold(change, anchor = this.#blockInSight()) {
    const before = this.#screenPlace(anchor);
    change();
    this.#arrange();
    const after = this.#screenPlace(anchor);
    stage.scrollBy(after.left - before.left, after.top - before.top);
  }

  unfoldSelection() {
    const name = this.#folds.size > 0 ? this.#selectedBlock() : "";
    if (this.#folds.has(name)) {
      this.refold(() => this.#unfold(name));
    }
  }

  #selectedBlock() {
    const selector = `.line[data-node="${selected()}"]`;
    return Array.from(this.cards.values()).find((card) => card.element.querySelector(selector))?.name ?? "";
  }

  /**
   * Opens each fold around a block, from the outermost inwards.
   * @param {string} name
   */
  #unfold(name) {
    const foldAround = () => this.folding.foldsOf(this.graph.blocks).get(name);
    for (let fold = foldAround(); fold; fold = foldAround()) {
      this.folding.open(fold);
    }
  }

  /** The block that is nearest to the middle of the stage. */
  #blockInSight() {
    const sight = partInSight() ?? { x: 0, y: 0, width: 0, height: 0 };
    const blocks = Array.from(this.#areas, ([name, { x, y, width }]) => ({ name, distance: Math.hypot(x + width / 2 - sight.x - sight.width / 2, y - sight.y - sight.height / 2) }));
    return blocks.reduce((nearest, block) => (block.distance < nearest.distance ? block : nearest)).name;
  }

  /** @param {string} name */
  #screenPlace(name) {
    const { left, top, width } = this.#cardOf(name).element.getBoundingClientRect();
    return { left: left + width / 2, top };
  }

  /** @param {string} name */
  #cardOf(name) {
    return /** @type {Card} */ (this.cards.get(name));
  }

  /** @param {Fold} fold */
  #cardOfFold(fold) {
    const card = foldCard(fold, fold.blocks.map((block) => this.#cardOf(block.name)));
    this.#onClick(card.element.children[0], card.name, () => this.folding.open(fold));
    return card;
  }

  /** @param {Block} header */
  #loopFrame(header) {
    const button = Object.assign(make("button", "", `loop ${header.name}`), { title: "Fold this loop" });
    button.dataset.times = timesOf(header);
    this.#onClick(button, header.name, () => this.folding.closeLoop(header.name));
    return make("div", "loop", button);
  }

  /**
   * @param {Element} button
   * @param {string} anchor
   * @param {() => void} change
   */
  #onClick(button, anchor, change) {
    button.addEventListener("click", () => {
      if (!wasDragged()) {
        this.refold(change, anchor);
        stage.focus();
      }
    });
  }

  #arrange() {
    const { blocks } = this.graph;
    this.#folds = this.folding.foldsOf(blocks);
    const cards = blocks.flatMap((block) => {
      const fold = this.#folds.get(block.name);
      if (!fold) {
        return [this.#cardOf(block.name)];
      }
      return fold.blocks[0] === block ? [this.#cardOfFold(fold)] : [];
    });
    const plan = layOut(cards);
    const frames = blocks.filter((block) => plan.loops.has(block.name)).map((header) => put(this.#loopFrame(header), plan.loops.get(header.name)));
    this.#areas = plan.blocks;
    paint(this.sheet, plan, cards, frames);
    for (const button of all("[data-fold]")) {
      button.setAttribute("aria-pressed", String(this.folding.kinds.has(button.dataset.fold ?? "")));
    }
  }
}

/** @type {Picture | undefined} */
let picture;

/** @param {Graph} graph */
export function flowView(graph) {
  zoomFor(graph.phase.series);
  picture = graph.blocks[0].name === "" ? undefined : new Picture(graph);
  byId("folding").hidden = !picture;
  byId("overview").hidden = !picture && !graph.phase.isTree;
  if (picture) {
    return picture.sheet;
  }
  if (!graph.phase.isTree) {
    return make("p", "caution", "This graph has no control flow. The code view shows its nodes.");
  }
  const sheet = newSheet();
  const cards = treeCards(graph);
  paint(sheet, layOutTree(cards), cards);
  return sheet;
}

/** It must be called before showStage, so that a selected line is unfolded before the stage scrolls to it. */
export function showFlow() {
  showOverview();
  for (const button of all("[data-fold]")) {
    button.addEventListener("click", () => picture?.refold(() => picture?.folding.toggle(button.dataset.fold ?? "")));
  }
  onUpdate((changed) => {
    byId("flow-tools").hidden = state.view !== "flow";
    if (state.view !== "flow") {
      byId("overview").hidden = true;
      picture = undefined;
    } else if (changed.has("selection") && picture?.graph.place === state.place) {
      picture.unfoldSelection();
    }
  });
}
