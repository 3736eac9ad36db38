// This module draws a map of the flow view, on which the likeliest way, the loops and the hot
// blocks can be seen and clicked. A large graph is many times taller than it is wide, so the map scales the two
// directions separately. It is a strip beside a large picture, and it covers the stage in place of
// a picture that would be illegible if zoomed to fit.

import { timesOf } from "page/cards.js";
import { byId, fill, make } from "page/dom.js";
import { data } from "page/model.js";
import { shareLabel } from "page/shares.js";
import { graph, jump, onUpdate } from "page/state.js";
import { centreOn, partInSight, stage, zoomTo, zoomToFit } from "page/viewport.js";
import { pathOf, shape } from "page/wires.js";

/** @import { Area, Plan } from "page/layout.js" */
/** @import { Block } from "page/types.js" */

const overview = byId("overview");
const map = byId("map");
const frame = make("div", "in-sight");

/** @type {Plan} */
let plan;

/** @param {boolean} covers */
function cover(covers) {
  map.classList.toggle("covers", covers);
  byId("zoom-fit").setAttribute("aria-pressed", String(covers));
}

/**
 * @param {HTMLElement} element
 * @param {Area} area of the picture
 */
function putOnMap(element, { x, y, width, height }) {
  const shares = { x: x / plan.width, y: y / plan.height, width: width / plan.width, height: height / plan.height };
  Object.entries(shares).forEach(([name, share]) => element.style.setProperty(`--${name}`, String(share)));
  return element;
}

/** @param {Block} block */
function hasManySamples(block) {
  return (block.weight ?? 0) >= 1;
}

/** The hottest comes first. */
function hotBlocks() {
  return graph.blocks.filter(hasManySamples).sort((a, b) => (b.weight ?? 0) - (a.weight ?? 0));
}

function drawing() {
  /** @type {(areas: Iterable<Area>) => string} */
  const outlines = (areas) => Array.from(areas, ({ x, y, width, height }) => `M${x},${y}h${width}v${height}h${-width}z`).join("");
  const way = plan.wires.filter((wire) => wire.traffic.likeliest).map((wire) => pathOf(wire));
  const areasOnWay = graph.blocks.filter((block) => block.likeliest).flatMap((block) => plan.blocks.get(block.name) ?? []);
  return fill(shape("svg", { viewBox: `0 0 ${plan.width} ${plan.height}`, preserveAspectRatio: "none" }), [
    shape("path", { class: "loops", d: outlines(plan.loops.values()) }),
    shape("path", { class: "blocks", d: outlines(plan.blocks.values()) }),
    shape("path", { class: "way", d: way.join("") }),
    shape("path", { class: "way-blocks", d: outlines(areasOnWay) }),
    shape("path", { class: "hot-blocks", d: outlines(hotBlocks().flatMap((block) => plan.blocks.get(block.name) ?? [])) }),
  ]);
}

/**
 * Jumps to a point of the picture. From the covering map it also returns to full size.
 * @param {{x: number, y: number}} point
 * @param {Parameters<typeof jump>[0]} changes
 */
function goTo(point, changes) {
  const covered = map.matches(".covers");
  jump(changes, () => {
    if (covered) {
      zoomTo(1);
    }
    centreOn(point);
  });
}

/**
 * @param {Block} block
 * @param {Area} area
 */
function label(block, area) {
  const isLoop = block.loop === block.name;
  const source = block.lines.map((row) => data.lines[row].source).find(Boolean) ?? "";
  const isHot = hasManySamples(block);
  const figure = isHot ? shareLabel(block.samples, graph.profile) : [make("span", "", timesOf(block))];
  const title = [isLoop ? `loop ${block.name}` : block.name, ...figure, make("span", "source", source)];
  const button = make("button", area.x + area.width / 2 > plan.width / 2 ? "leftward" : "", ...title);
  button.classList.add(isHot ? "of-hot" : isLoop ? "of-loop" : "on-way");
  button.addEventListener("click", (event) => {
    event.stopPropagation();
    goTo({ x: area.x + area.width / 2, y: area.y }, { selection: { series: graph.phase.series, id: Number(block.name.slice(1)) } });
  });
  return putOnMap(button, area);
}

/** Labels the hot blocks, then the loops, most frequent first, and then the likeliest way wherever there is room left. */
function labels() {
  const labelHeight = 30;
  const spacing = (plan.height * labelHeight) / stage.clientHeight;
  const loops = graph.blocks.filter((block) => block.name !== "" && block.loop === block.name).sort((a, b) => (b.frequency ?? 0) - (a.frequency ?? 0));
  const way = graph.blocks.filter((block) => block.likeliest && block.lines.length > 0);
  /** @type {number[]} */
  const taken = [];
  return [...hotBlocks(), ...loops, ...way.slice(-1), ...way].flatMap((block) => {
    const area = plan.blocks.get(block.name);
    if (!area || taken.some((y) => Math.abs(y - area.y) < spacing)) {
      return [];
    }
    taken.push(area.y);
    return [label(block, area)];
  });
}

/**
 * Goes to the card that is nearest to a click, so that a click never leads to an empty view.
 * @param {MouseEvent} event
 */
function click(event) {
  const { left, top, width, height } = /** @type {Element} */ (map.firstElementChild).getBoundingClientRect();
  const scale = { x: width / plan.width, y: height / plan.height };
  const clicked = { x: (event.clientX - left) / scale.x, y: (event.clientY - top) / scale.y };
  const points = Array.from(plan.blocks.values(), (area) => {
    const x = area.x + area.width / 2;
    const y = Math.min(Math.max(clicked.y, area.y), area.y + area.height);
    return { x, y, distance: Math.hypot((x - clicked.x) * scale.x, (y - clicked.y) * scale.y) };
  });
  goTo(points.reduce((nearest, point) => (point.distance < nearest.distance ? point : nearest)), {});
}

function moveFrame() {
  const area = partInSight();
  if (area) {
    putOnMap(frame, area);
  }
}

/** @param {Plan} shown */
export function drawOverview(shown) {
  const large = 2500;
  plan = shown;
  overview.classList.toggle("needed", Math.max(plan.width, plan.height) > large);
  fill(map, [make("div", "", drawing(), frame, ...labels())]);
  requestAnimationFrame(moveFrame);
}

/** Zooms to fit, or else covers the stage with the map, or uncovers it. */
export function showWhole() {
  cover(!map.matches(".covers") && !zoomToFit());
}

export function showOverview() {
  map.addEventListener("click", click);
  stage.addEventListener("scroll", moveFrame);
  new ResizeObserver(moveFrame).observe(stage);
  stage.addEventListener("zoom", () => {
    cover(false);
    moveFrame();
  });
  byId("zoom-fit").addEventListener("click", showWhole);
  onUpdate(() => cover(false));
}
