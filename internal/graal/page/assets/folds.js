// This module decides which blocks are folded together. A fold is a loop, or else a region that
// is entered only at its first block, so one card can stand for it and every edge stays true.

import { addTo } from "page/model.js";
import { heatOf } from "page/rows.js";

/** @import { Block } from "page/types.js" */

/**
 * @typedef {object} Fold
 * @property {"loops" | "region"} kind
 * @property {string} loop the header of the loop around the fold, or ""
 * @property {Block[]} blocks
 */

/** What the user has chosen to fold in one series of graphs, in which blocks keep their names. */
export class Folding {
  /** @type {Set<string>} "cold", "loops", or "side" for all that is off the likeliest way */
  kinds = new Set();
  /** @type {Set<string>} the blocks that were unfolded although their kind is folded */
  #opened = new Set();
  /** @type {Set<string>} the headers of the loops that were folded one by one */
  #closed = new Set();

  /** @param {string} kind */
  toggle(kind) {
    if (!this.kinds.delete(kind)) {
      this.kinds.add(kind);
      this.#opened.clear();
    }
    if (kind === "loops") {
      this.#closed.clear();
    }
  }

  /** @param {string} header */
  closeLoop(header) {
    this.#closed.add(header);
  }

  /** @param {Fold} fold */
  open({ kind, blocks }) {
    this.#closed.delete(blocks[0].name);
    for (const block of kind === "loops" ? blocks.slice(0, 1) : blocks) {
      this.#opened.add(block.name);
    }
  }

  /**
   * Returns the fold of each folded block.
   * @param {Block[]} blocks
   */
  foldsOf(blocks) {
    const foldable = this.#foldable(blocks);
    /** @type {Map<string, Fold>} */
    const folds = new Map();
    /** @type {Map<string, (Fold | undefined)[]>} for each block, the folds of its predecessors so far */
    const arriving = new Map();
    for (const block of blocks) {
      const isHeader = block.loop === block.name;
      const loop = isHeader ? block.outer : block.loop;
      // A loop whose header is folded is folded whole.
      let fold = folds.get(loop);
      if (!fold && foldable.has(block.name)) {
        const [first, ...others] = arriving.get(block.name) ?? [];
        const continues = first?.kind === "region" && first.loop === loop && others.every((other) => other === first);
        fold = continues ? first : { kind: "region", loop, blocks: [] };
      } else if (!fold && isHeader && this.#foldsLoop(block.name)) {
        fold = { kind: "loops", loop, blocks: [] };
      }
      if (fold) {
        fold.blocks.push(block);
        folds.set(block.name, fold);
      }
      block.exits.forEach((exit) => addTo(arriving, exit.to, fold));
    }
    return folds;
  }

  /** @param {string} header */
  #foldsLoop(header) {
    return this.#closed.has(header) || (this.kinds.has("loops") && !this.#opened.has(header));
  }

  /**
   * Returns the blocks that may be part of a region. A header may only if all its loop may.
   * @param {Block[]} blocks
   */
  #foldable(blocks) {
    const foldsSides = this.kinds.has("side") && blocks[0].likeliest;
    const isChosen = (/** @type {Block} */ block) => (foldsSides && !block.likeliest) || (this.kinds.has("cold") && heatOf(block) === "cold");
    const names = new Set(blocks.filter((block) => isChosen(block) && !this.#opened.has(block.name)).map((block) => block.name));
    for (const block of blocks.toReversed()) {
      if (!names.has(block.name)) {
        names.delete(block.loop === block.name ? block.outer : block.loop);
      }
    }
    return names;
  }
}
