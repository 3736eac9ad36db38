// This module draws the flame graph, with callers above their callees. A click on a frame gives it the
// whole width, and adds an entry to the browser's history, so that Back undoes it.

import { count, fill, make } from "page/dom.js";
import { percentOf } from "page/shares.js";

/** @import { Flame, FlameFrame } from "page/front/types.js" */

/** In pixels, as front.css has it. */
const rowHeight = 18;
/** A frame with less of the width than this is drawn only once a click has widened it. */
const leastWidth = 0.001;

const captions = {
  perf: "perf tells the code that ran and what was inlined into it. It has callers only if it took call chains.",
  JFR: "JFR tells whole stacks, but only of Java code.",
};

/**
 * A name has the same shade wherever it stands. What is no method has its name in parentheses, and is grey.
 * @param {string} name
 */
function shadeOf(name) {
  const hash = Array.from(name).reduce((sum, character) => (sum * 31 + character.charCodeAt(0)) % 1009, 0);
  return /^\(|^all$/.test(name) ? "var(--quiet) 25%" : `color-mix(in oklch, var(--hot) ${40 + (hash % 61)}%, gold) ${34 + (hash % 17)}%`;
}

/**
 * @param {FlameFrame} frame
 * @param {Flame} flame
 */
function describe(frame, flame) {
  return `${percentOf(frame.samples, flame)} ${frame.name} (${count(frame.samples)} of the ${count(flame.total)} samples of ${flame.tool})`;
}

/**
 * @param {Flame} flame
 * @param {FlameFrame} widest the frame that has the whole width, as its callers do
 * @param {(index: number) => void} zoom
 */
function frameElements(flame, widest, zoom) {
  return flame.frames.flatMap((frame, index) => {
    const start = Math.max(frame.start, widest.start);
    const end = Math.min(frame.start + frame.samples, widest.start + widest.samples);
    const width = (end - start) / widest.samples;
    if (!(width >= leastWidth)) {
      return [];
    }
    const label = [make("span", "", frame.label), make("span", "", percentOf(frame.samples, flame))];
    const button = Object.assign(make("button", frame.depth < widest.depth ? "caller" : "", ...label), { title: describe(frame, flame) });
    Object.assign(button.style, { left: `${(100 * (start - widest.start)) / widest.samples}%`, width: `${100 * width}%`, top: `${frame.depth * rowHeight}px` });
    button.style.setProperty("--shade", shadeOf(frame.name));
    button.addEventListener("click", () => zoom(index));
    return [button];
  });
}

/** @param {Flame[]} flames */
export function flameSection(flames) {
  const picture = make("div", "flame");
  const caption = make("p", "quiet");
  const tools = flames.map((flame) => make("button", "", flame.tool));
  const draw = () => {
    /** @type {{flame?: number, frame?: number}} */
    const { flame: shown = 0, frame = 0 } = history.state ?? {};
    const flame = flames[shown] ?? flames[0];
    const widest = flame.frames[frame] ?? flame.frames[0];
    const elements = frameElements(flame, widest, (index) => go(shown, index));
    const deepest = elements.reduce((most, element) => Math.max(most, Number.parseFloat(element.style.top)), 0);
    fill(picture, elements).style.height = `${deepest + rowHeight}px`;
    tools.forEach((tool, i) => tool.setAttribute("aria-pressed", String(flames[i] === flame)));
    caption.textContent = `${flame.tool === "perf" ? captions.perf : captions.JFR} Click a frame to widen it.`;
  };
  /** @type {(flame: number, frame: number) => void} */
  const go = (flame, frame) => {
    history.pushState({ flame, frame }, "");
    draw();
  };
  tools.forEach((tool, i) => tool.addEventListener("click", () => go(i, 0)));
  window.addEventListener("popstate", draw);
  draw();
  return make("section", "", make("div", "heading", make("h2", "", "Flame graph"), fill(make("div", "switch"), tools)), picture, caption);
}
