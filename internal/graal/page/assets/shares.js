// This module writes the shares that a profiler measured. A share is always a percentage on a filled
// label, and no other figure has such a label, so the two cannot be mistaken for each other.

import { make } from "page/dom.js";

/** @import { Cost, Profile } from "page/types.js" */

/**
 * @param {number} samples
 * @param {{total: number}} profile
 */
export function percentOf(samples, { total }) {
  const percent = ((100 * samples) / total).toFixed(2);
  return samples > 0 && percent === "0.00" ? "<0.01%" : `${percent}%`;
}

/**
 * Returns a label that is filled as far as its part of the compilation's samples, or nothing for no samples.
 * @param {number | undefined} samples
 * @param {Profile | undefined} profile
 */
export function shareLabel(samples, profile) {
  if (!samples || !profile) {
    return [];
  }
  const label = make("span", samples >= profile.many ? "share large" : "share", percentOf(samples, profile));
  label.style.setProperty("--filled", String(samples / profile.own));
  label.title = `Measured: ${samples} of the ${profile.total} samples of ${profile.tool}`;
  return [label];
}

/**
 * Says how much of the time is spent in all that a call calls.
 * @param {Cost} cost
 */
export function withinRemark({ within }) {
  return within ? [make("span", "detail", make("span", "share", `${within.toFixed(2)}%`), " within the call, by JFR")] : [];
}
