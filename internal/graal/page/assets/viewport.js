// This module scrolls, pans and zooms the stage.

import { all, byId } from "page/dom.js";

export const stage = byId("stage");

/** @param {Element} element */
export function isVisible(element) {
  const area = stage.getBoundingClientRect();
  const { top, bottom } = element.getBoundingClientRect();
  return top >= area.top && bottom <= area.bottom && overlapsStage(element);
}

/** @param {Element} element */
function overlapsStage(element) {
  const area = stage.getBoundingClientRect();
  const { top, bottom, left, right } = element.getBoundingClientRect();
  return bottom > area.top && top < area.bottom && right > area.left && left < area.right;
}

/** @param {number} id */
export function lineOf(id) {
  return stage.querySelector(`.line[data-node="${id}"]:not(.removed)`) ?? stage.querySelector(`.line[data-node="${id}"]`);
}

/**
 * Scrolls a part of the picture to the middle of the stage's width. Of a wider part it shows the start.
 * @param {Element | null} part
 * @param {ScrollLogicalPosition} block where the part comes to stand vertically
 */
export function centre(part, block) {
  part?.scrollIntoView({ block, inline: part.getBoundingClientRect().width > stage.clientWidth ? "start" : "center" });
}

/** @param {Element} element */
function isCutAtASide(element) {
  const start = stage.getBoundingClientRect().left;
  const { left, right } = element.getBoundingClientRect();
  return Math.round(left) < Math.round(start) || right > start + stage.clientWidth;
}

/** @param {Element | undefined} line */
export function reveal(line) {
  if (!line) {
    return;
  }
  const isPicture = line.closest(".picture") !== null;
  if (isPicture && !isVisible(line)) {
    centre(line, "center");
  } else if (isPicture && isCutAtASide(line)) {
    centre(line, "nearest");
  } else if (!isVisible(line)) {
    line.scrollIntoView({ block: "center", inline: "start" });
  }
}

let zoom = 1;
/** @type {Map<number, number>} the zoom that was chosen for each series. A zoom to fit suits one graph, and is not kept. */
const zooms = new Map();
let zoomedSeries = -1;

/**
 * Sets the zoom for a picture that is about to be shown.
 * @param {number} series
 */
export function zoomFor(series) {
  zoomedSeries = series;
  zoom = zooms.get(series) ?? 1;
}

/** @param {HTMLElement} content */
export function keepZoom(content) {
  all(".sheet, .picture", content).forEach((element) => element.style.setProperty("--zoom", String(zoom)));
  byId("zoom-full").textContent = `${Math.round(zoom * 100)}%`;
}

/**
 * Zooms about a point of the window, by default the selected line if it is in sight, or else the middle of the stage.
 * @param {number} factor
 * @param {{x: number, y: number}} [point]
 */
export function zoomBy(factor, point) {
  const sheet = stage.querySelector(".sheet");
  if (!sheet) {
    return;
  }
  const area = (all(".line.selected", stage).find(isVisible) ?? stage).getBoundingClientRect();
  const { x, y } = point ?? { x: area.left + area.width / 2, y: area.top + area.height / 2 };
  const before = sheet.getBoundingClientRect();
  const earlier = zoom;
  zoom = Math.min(Math.max(zoom * factor, 0.1), 3);
  zooms.set(zoomedSeries, zoom);
  keepZoom(stage);
  const after = sheet.getBoundingClientRect();
  stage.scrollBy(after.left + ((x - before.left) * zoom) / earlier - x, after.top + ((y - before.top) * zoom) / earlier - y);
  stage.dispatchEvent(new Event("zoom"));
}

/** How the stage is scrolled and zoomed. */
export function position() {
  return { left: stage.scrollLeft, top: stage.scrollTop, zoom };
}

/** @param {ReturnType<typeof position>} earlier */
export function returnTo(earlier) {
  zoomBy(earlier.zoom / zoom);
  stage.scrollTo(earlier.left, earlier.top);
}

/** @param {number} wanted */
export function zoomTo(wanted) {
  zoomBy(wanted / zoom);
}

/** Returns false, and leaves the zoom as it is, if the picture would be too small to make out. */
export function zoomToFit() {
  const leastLegible = 0.2;
  const sheet = stage.querySelector(".sheet")?.getBoundingClientRect();
  const fitting = sheet ? Math.min(zoom * Math.min(stage.clientWidth / sheet.width, stage.clientHeight / sheet.height), 1) : 1;
  if (fitting < leastLegible) {
    return false;
  }
  zoomTo(fitting);
  zooms.delete(zoomedSeries);
  return true;
}

/** The part of the picture that is in sight, in the picture's own pixels. */
export function partInSight() {
  const sheet = stage.querySelector(".sheet")?.getBoundingClientRect();
  const area = stage.getBoundingClientRect();
  return sheet && {
    x: Math.max(area.left - sheet.left, 0) / zoom,
    y: Math.max(area.top - sheet.top, 0) / zoom,
    width: Math.min(stage.clientWidth, sheet.width) / zoom,
    height: Math.min(stage.clientHeight, sheet.height) / zoom,
  };
}

/** @param {{x: number, y: number}} point in the picture's own pixels */
export function centreOn({ x, y }) {
  const sight = partInSight();
  if (sight) {
    stage.scrollBy((x - sight.x - sight.width / 2) * zoom, (y - sight.y - sight.height / 2) * zoom);
  }
}

/** How many pixels the pointer has moved since the button went down. */
let dragged = 0;

/** @param {PointerEvent} event */
function drag(event) {
  const hasMoved = event.movementX !== 0 || event.movementY !== 0;
  if (event.buttons === 1 && event.pointerType === "mouse" && hasMoved && stage.querySelector(".sheet")) {
    stage.scrollBy(-event.movementX, -event.movementY);
    dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
  }
}

/** Whether the click that ends now was a drag. */
export function wasDragged() {
  return dragged > 5;
}

export function followPointer() {
  stage.addEventListener("pointerdown", () => {
    dragged = 0;
  });
  stage.addEventListener("pointermove", drag);
  stage.addEventListener("wheel", (event) => {
    if ((event.ctrlKey || event.metaKey) && stage.querySelector(".sheet")) {
      event.preventDefault();
      zoomBy(Math.exp(-Math.max(-50, Math.min(event.deltaY, 50)) / 200), event);
    }
  }, { passive: false });
  byId("zoom-in").addEventListener("click", () => zoomBy(1.25));
  byId("zoom-out").addEventListener("click", () => zoomBy(0.8));
  byId("zoom-full").addEventListener("click", () => zoomTo(1));
}
