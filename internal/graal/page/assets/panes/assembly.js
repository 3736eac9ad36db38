// This module shows the machine code beside the last graph. A block has the same name in both.

import { fill, make } from "page/dom.js";
import { data } from "page/model.js";
import { onChoice, outcome, scrollToRow } from "page/panes/pane.js";
import { lineHeight } from "page/rows.js";
import { graph, jump, select, selected, state } from "page/state.js";

/** @import { Pane } from "page/panes/pane.js" */
/** @import { Compiled, MachineBlock } from "page/panes/types.js" */

/** @param {MachineBlock} block */
function blockElement({ name, heading, instructions }) {
  const rows = instructions.map(({ code, comment }) => make("div", "", `  ${code.padEnd(40)}`, make("span", "comment", comment && ` ; ${comment}`)));
  const element = fill(make("div", "machine-block"), [make("div", "heading", heading), ...rows]);
  element.dataset.block = name;
  element.style.height = `${(rows.length + 1) * lineHeight}px`;
  if (graph.blockNames.has(name)) {
    onChoice(element, () => select(Number(name.slice(1))));
  }
  return element;
}

/**
 * @param {Compiled} compiled
 * @param {number} place of the last graph
 */
function contentOf(compiled, place) {
  if (compiled.noAssembly !== "") {
    return [make("p", "caution", `There is no assembly: ${compiled.noAssembly}.`)];
  }
  if (place === state.place) {
    return compiled.assembly.map(blockElement);
  }
  const button = make("button", "", "Show it beside the last graph");
  button.addEventListener("click", () => jump({ place }));
  return [make("p", "", button)];
}

function selectedBlock() {
  const id = selected();
  return graph.blocks.find((block) => block.name === `b${id}` || block.lines.some((row) => data.lines[row].node === id))?.name;
}

/** @returns {Pane} */
export function assemblyPane() {
  const body = make("div", "pane-body text");
  const control = make("span", "quiet");
  let drawn = -1;
  /** @type {HTMLElement[]} */
  let elements = [];
  /** @type {HTMLElement[]} */
  let current = [];
  const draw = () => {
    const { place, compiled } = outcome();
    if (!compiled || (compiled.assembly.length === 0 && compiled.noAssembly === "")) {
      return false;
    }
    if (drawn !== state.place) {
      drawn = state.place;
      elements = contentOf(compiled, place);
      fill(body, elements);
    }
    const name = place === state.place && compiled.assembly.length > 0 ? selectedBlock() : undefined;
    current.forEach((element) => element.classList.remove("current"));
    current = name ? elements.filter((element) => element.dataset.block === name) : [];
    current.forEach((element) => element.classList.add("current"));
    control.textContent = name && current.length === 0 ? `has no block ${name}` : "";
    return true;
  };
  const reveal = () => scrollToRow(body, current.find((element) => element === document.activeElement) ?? current[0]);
  return { id: "assembly", title: "Assembly", body, control, draw, reveal };
}
