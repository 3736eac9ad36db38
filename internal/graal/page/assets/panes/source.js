// This module shows one source file at a time, with each line's share of the samples, or else how
// often it runs in the graph that is shown. Selecting a node shows its line, and choosing a line
// selects its nodes.

import { fill, make } from "page/dom.js";
import { data } from "page/model.js";
import { choose, onChoice, scrollToRow } from "page/panes/pane.js";
import { heatOf } from "page/rows.js";
import { percentOf, shareLabel } from "page/shares.js";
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

/** @param {SourceLine} line */
function samplesOf({ ownSamples = 0, inlinedSamples = 0 }) {
  return ownSamples + inlinedSamples;
}

/** @param {SourceLine[]} among */
function hottest(among) {
  const heat = (/** @type {SourceLine} */ line) => (graph.profile ? samplesOf(line) : line.frequency) ?? 0;
  return among.reduce((most, line) => (heat(line) > heat(most) ? line : most), among[0]);
}

/** @param {SourceLine | undefined} line */
function figureOf(line) {
  return line?.frequency === undefined ? "" : `×${line.frequency}${line.guess ? " guess" : ""}`;
}

/**
 * Returns a line's own share and that of what was inlined there, or else the compiler's estimate.
 * @param {SourceLine | undefined} line
 */
function heatCells(line) {
  if (!graph.profile) {
    return [make("span", `heat ${heatOf(line ?? {})}`, figureOf(line))];
  }
  return [
    make("span", "own", ...shareLabel(line?.ownSamples, graph.profile)),
    make("span", "of-inlined", ...shareLabel(line?.inlinedSamples, graph.profile)),
  ];
}

/**
 * @param {string} text
 * @param {number} number
 * @param {SourceLine | undefined} line
 */
function rowElement(text, number, line) {
  const row = make("div", "source-line", ...heatCells(line), make("span", "number", String(number)), text);
  if (line && nodesOf(line).length > 0) {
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
  body.classList.toggle("has-inlined", named.some((line) => line.inlinedSamples));
  body.style.setProperty("--number-width", `${String(texts.length).length + 2}ch`);
  menu.value = String(file);
  drawn = { place: state.place, file };
}

/** The files of the graph's lines, the hottest first. */
function fileOptions() {
  /** @type {Map<number, number>} */
  const samples = new Map();
  lines.forEach(({ file, ownSamples = 0 }) => samples.set(file, (samples.get(file) ?? 0) + ownSamples));
  return Array.from(samples).sort((a, b) => b[1] - a[1]).map(([file, own]) => {
    const share = graph.profile && own > 0 ? ` · ${percentOf(own, graph.profile)}` : "";
    return new Option(data.files[file].path + share, String(file));
  });
}

function draw() {
  const isNewGraph = drawn.place !== state.place;
  if (isNewGraph) {
    lines = (graph.phase.sourceLines ?? []).map((row) => data.sourceLines[row]);
    fill(menu, fileOptions());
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
