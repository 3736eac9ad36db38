// The middle of the page: the graph, with the selection and the matches marked.

import { codeView } from "page/code.js";
import { all, byId, make } from "page/dom.js";
import { flowView } from "page/flow.js";
import { matches } from "page/search.js";
import { graph, onUpdate, select, selected, state } from "page/state.js";
import { followPointer, keepZoom, replaceInPlace, reveal, stage, wasDragged } from "page/viewport.js";

let drawn = { place: -1, view: "", series: -1 };

function draw() {
  const cautions = graph.phase.faults.map((fault) => make("p", "caution", `Caution: ${fault}.`));
  const content = make("div", state.view === "flow" ? "content flow" : "content", ...cautions, state.view === "flow" ? flowView(graph) : codeView(graph));
  const continues = drawn.view === state.view && drawn.series === graph.phase.series;
  drawn = { place: state.place, view: state.view, series: graph.phase.series };
  byId("zoom").hidden = state.view !== "flow";
  keepZoom(content);
  if (continues) {
    replaceInPlace(content);
    return;
  }
  stage.replaceChildren(content);
  stage.scrollTo(0, 0);
  stage.querySelector(".card")?.scrollIntoView({ block: "nearest", inline: "center" });
}

function highlight() {
  const id = selected();
  const { inputs, uses } = id === undefined ? { inputs: new Set(), uses: new Set() } : graph.neighbours(id);
  const found = matches(state.query, state.place);
  for (const line of all(".line", stage)) {
    const own = Number(line.dataset.node);
    const isValue = !line.matches(".heading, .removed");
    line.classList.toggle("selected", own === id);
    line.classList.toggle("input", isValue && inputs.has(own));
    line.classList.toggle("use", isValue && uses.has(own));
    line.classList.toggle("match", found.has(own));
  }
  all(".named", stage).forEach((name) => name.classList.remove("named"));
  all(`[data-names="${id}"]`, stage).forEach((name) => name.classList.add("named"));
}

/**
 * Selects the next or the previous line that a selector matches, and goes round at the end.
 * @param {string} selector
 * @param {1 | -1} direction
 */
export function selectNext(selector, direction) {
  const lines = direction > 0 ? all(".line", stage) : all(".line", stage).reverse();
  const current = lines.findLastIndex((line) => line.matches(".selected"));
  const next = lines.slice(current + 1).concat(lines).find((line) => line.matches(selector));
  if (next) {
    select(Number(next.dataset.node));
  }
}

/** @param {MouseEvent} event */
function click(event) {
  const target = event.target instanceof Element ? event.target.closest("[data-names], [data-node]") : null;
  if (target instanceof HTMLElement && !wasDragged()) {
    select(Number(target.dataset.names ?? target.dataset.node));
  }
}

export function showStage() {
  followPointer();
  stage.addEventListener("click", click);
  onUpdate((changed) => {
    if (drawn.place !== state.place || drawn.view !== state.view) {
      draw();
    }
    highlight();
    if (changed.has("selection") || changed.has("view")) {
      reveal(stage.querySelector(".line.selected") ?? stage.querySelector(".line.use"));
    }
  });
}
