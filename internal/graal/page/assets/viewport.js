// Scrolling, panning and zooming of the stage.

import { all, byId } from "page/dom.js";

export const stage = byId("stage");

/** @param {Element} element */
function isVisible(element) {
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

/** @param {number | string | undefined} id */
function lineOf(id) {
  return stage.querySelector(`.line[data-node="${id}"]:not(.removed)`) ?? stage.querySelector(`.line[data-node="${id}"]`);
}

/**
 * Replaces the stage's content, and keeps a line that was in sight where it was: the selected one if it can.
 * @param {HTMLElement} content
 */
export function replaceInPlace(content) {
  // Asking where a line is would have it laid out, so blocks are asked first.
  const near = all(".block, .card", stage).filter(overlapsStage).flatMap((block) => all(".line:not(.removed)", block));
  const inSight = near.filter((line) => line.matches(".selected")).concat(near).filter(isVisible);
  const places = inSight.map((line) => ({ id: line.dataset.node, area: line.getBoundingClientRect() }));
  const { scrollLeft, scrollTop } = stage;
  stage.replaceChildren(content);
  stage.scrollTo(scrollLeft, scrollTop);
  for (const { id, area } of places) {
    const now = lineOf(id)?.getBoundingClientRect();
    if (now) {
      stage.scrollBy(now.left - area.left, now.top - area.top);
      return;
    }
  }
}

/** @param {Element | null} line */
export function reveal(line) {
  if (!line || isVisible(line)) {
    return;
  }
  const isPicture = line.closest(".picture") !== null;
  line.scrollIntoView({ block: "center", inline: isPicture ? "center" : "start" });
}

let zoom = 1;

/** @param {HTMLElement} content */
export function keepZoom(content) {
  all(".sheet, .picture", content).forEach((element) => element.style.setProperty("--zoom", String(zoom)));
}

/**
 * Zooms about a point of the window, by default the middle of the stage.
 * @param {number} factor
 * @param {{x: number, y: number}} [point]
 */
export function zoomBy(factor, point) {
  const sheet = stage.querySelector(".sheet");
  if (!sheet) {
    return;
  }
  const area = stage.getBoundingClientRect();
  const { x, y } = point ?? { x: area.left + area.width / 2, y: area.top + area.height / 2 };
  const before = sheet.getBoundingClientRect();
  const earlier = zoom;
  zoom = Math.min(Math.max(zoom * factor, 0.01), 3);
  keepZoom(stage);
  const after = sheet.getBoundingClientRect();
  stage.scrollBy(after.left + ((x - before.left) * zoom) / earlier - x, after.top + ((y - before.top) * zoom) / earlier - y);
}

export function zoomToFit() {
  const sheet = stage.querySelector(".sheet")?.getBoundingClientRect();
  if (sheet) {
    zoomBy(Math.min(stage.clientWidth / sheet.width, stage.clientHeight / sheet.height, 1 / zoom));
  }
}

/** In pixels, since the button went down. */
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
  byId("zoom-fit").addEventListener("click", zoomToFit);
}
