// This module unpacks the data that Go embedded. A report holds the documents of several pages, and
// its URL names the one to show, as in #page=2&phase=4.

import { all } from "page/dom.js";

const documents = all(".document");
const isReport = document.getElementById("front") !== null;

/** @param {string} name of a field in the URL's fragment */
export function fieldInURL(name) {
  return new URLSearchParams(location.hash.slice(1)).get(name) ?? "";
}

/** Returns the number of the report's page that the URL names. It is -1 for the report itself, and in a file that is one page. */
function pageInURL() {
  const number = Number.parseInt(fieldInURL("page"));
  return isReport && documents[number] ? number : -1;
}

/** The page that was named when the file was loaded. */
export const page = pageInURL();

/** Whether the URL has moved on to another page, which the file is about to be loaded again to show. */
export function isLeft() {
  return pageInURL() !== page;
}

/**
 * @param {HTMLElement} holder by default, that of the page's document
 * @returns {Promise<unknown>}
 */
export function unpack(holder = documents[Math.max(page, 0)]) {
  const bytes = Uint8Array.from(atob(holder.textContent ?? ""), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}
