// This module shows one source file at a time, with how often each line runs in the graph that
// is shown. Selecting a node shows its line, and choosing a line selects its nodes.

import { fill, make } from "page/dom.js";
import { data } from "page/model.js";
import { choose, onChoice, scrollToRow } from "page/panes/pane.js";
import { heatOf } from "page/rows.js";
import { graph, selected, state } from "page/state.js";

/** @import { Pane } from "page/panes/pane.js" */
/** @import { SourceLine } from "page/panes/types.js" */

const body = make("div", "pane-body text");
const menu = Object.assign(make("select", ""), { ariaLabel: "Source file" });

let drawn = { place: -1, file: -1 };
/** @type {HTMLElement[]} an element for each line of the drawn file */
let rows = [];
/** @type {SourceLine[]} the lines that the drawn graph names */
let lines = [];
/** @type {SourceLine | undefined} the line of the selected node */
let current;

/** @param {SourceLine} line */
function nodesOf(line) {
  return line.own.concat(line.inlined);
}

/** @param {SourceLine[]} among */
function hottest(among) {
  return among.reduce((most, line) => ((line.frequency ?? 0) > (most.frequency ?? 0) ? line : most), among[0]);
}

/** @param {SourceLine | undefined} line */
function figureOf(line) {
  return line?.frequency === undefined ? "" : `×${line.frequency}${line.guess ? " guess" : ""}`;
}

/**
 * @param {string} text
 * @param {number} number
 * @param {SourceLine | undefined} line
 */
function rowElement(text, number, line) {
  const row = make("div", `source-line ${heatOf(line ?? {})}`, make("span", "heat", figureOf(line)), make("span", "number", String(number)), text);
  if (line) {
    onChoice(row, () => {
      current = line;
      choose(nodesOf(line), state.place);
    });
  }
  return row;
}

/** @param {number} file */
function drawFile(file) {
  const { lines: texts, refusal } = data.files[file];
  const named = lines.filter((line) => line.file === file);
  const byNumber = new Map(named.map((line) => [line.number, line]));
  const isShort = named.some((line) => line.number > texts.length);
  const caution = refusal ? `It is left out: ${refusal}.` : isShort && "The graph names lines past the end, so another version or another file was compiled.";
  rows = texts.map((text, i) => rowElement(text, i + 1, byNumber.get(i + 1)));
  fill(body, [caution ? make("p", "caution", caution) : "", ...rows]);
  const widest = named.reduce((most, line) => Math.max(most, figureOf(line).length), 0);
  body.style.setProperty("--heat-width", `${widest + 2}ch`);
  menu.value = String(file);
  drawn = { place: state.place, file };
}

function draw() {
  const isNewGraph = drawn.place !== state.place;
  if (isNewGraph) {
    lines = (graph.phase.sourceLines ?? []).map((row) => data.sourceLines[row]);
    const files = new Set(lines.map((line) => line.file));
    fill(menu, Array.from(files, (file) => new Option(data.files[file].path, String(file))));
  }
  if (lines.length === 0) {
    drawn.place = state.place;
    return false;
  }
  // A line that was chosen stays the current one, even if the node comes from a method that was inlined there.
  const id = selected() ?? -1;
  if (isNewGraph || !current || !nodesOf(current).includes(id)) {
    current = lines.find((line) => line.own.includes(id));
  }
  const file = (current ?? lines.find((line) => line.file === drawn.file) ?? hottest(lines)).file;
  if (isNewGraph || file !== drawn.file) {
    drawFile(file);
  }
  body.querySelector(".current")?.classList.remove("current");
  rows[(current?.number ?? 0) - 1]?.classList.add("current");
  return true;
}

let revealedFile = -1;

/** Scrolls to the selected node's line, or else to the hottest line of a file that is newly shown. */
function reveal() {
  const inFile = lines.filter((line) => line.file === drawn.file);
  const opening = revealedFile === drawn.file ? undefined : hottest(inFile);
  const line = current?.file === drawn.file ? current : opening;
  revealedFile = drawn.file;
  scrollToRow(body, line && rows[line.number - 1]);
}

/** @returns {Pane} */
export function sourcePane() {
  menu.addEventListener("change", () => {
    drawFile(Number(menu.value));
    reveal();
  });
  // The arrow keys choose a file here, and must not step through the phases.
  menu.addEventListener("keydown", (event) => event.stopPropagation());
  return { id: "source", title: "Source", body, control: menu, draw, reveal };
}
