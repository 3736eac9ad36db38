// This module shows the report itself. It remembers how far it is scrolled, as the browser cannot
// restore that for a file that is loaded again.

import { byId, fill, make } from "page/dom.js";
import { flameSection } from "page/front/flame.js";
import { recall, remember } from "page/storage.js";
import { showTheme, switchTheme } from "page/theme.js";

/** @import { Entry, Front } from "page/front/types.js" */

const front = byId("front");

/**
 * @param {string} href
 * @param {string} text
 */
function anchor(href, text) {
  return Object.assign(make("a", "", text), { href });
}

/** @param {Entry} entry */
function contentOf({ text, isPath, links }) {
  if (isPath) {
    return [...links.map((link) => anchor(link.fragment, link.text)), make("span", "quiet", "see ", make("code", "", text))];
  }
  return [links.length > 0 ? anchor(links[0].fragment, text) : text];
}

/** @param {Entry} entry */
function entryElement(entry) {
  const { kind } = entry;
  const figure = entry.figure === "" ? make("span", "") : make("span", "share", entry.figure);
  figure.style.setProperty("--filled", String(Number.parseFloat(entry.figure) / 100));
  const text = make("div", entry.isPath ? "path" : "", ...contentOf(entry));
  return kind === "" ? make("div", "statement", text) : make("div", `statement ${kind}`, figure, text);
}

/** @param {Entry[]} entries */
function sectionElement([first, ...rest]) {
  return first ? fill(make("section", ""), [make(rest.length > 0 ? "h2" : "p", "", first.text), ...rest.map(entryElement)]) : "";
}

/** @param {Front} report */
export function showFindings({ title, time, flames, findings }) {
  const theme = byId("theme");
  fill(front, [
    make("div", "heading", make("h1", "", title), theme),
    sectionElement(time),
    flames.length > 0 ? flameSection(flames) : "",
    ...findings.map(sectionElement),
  ]);
  showTheme();
  front.hidden = false;
  front.scrollTop = Number(recall("scrolled"));
  window.addEventListener("pagehide", () => remember("scrolled", String(front.scrollTop)));
  front.addEventListener("keydown", (event) => {
    if (event.key === "t" && !event.ctrlKey && !event.metaKey && !event.altKey) {
      switchTheme();
    }
  });
  front.focus({ preventScroll: true });
}
