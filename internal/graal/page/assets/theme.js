// This module switches between light and dark, and keeps the choice in the browser's storage.

import { byId } from "page/dom.js";

const key = "bgvfs-theme";
const style = document.documentElement.style;

/** @param {(storage: Storage) => void} use */
function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    // A browser may deny a file its storage. The choice then lasts until the page is closed.
  }
}

export function switchTheme() {
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
  withStorage((storage) => storage.setItem(key, style.colorScheme));
}

export function showTheme() {
  byId("theme").addEventListener("click", switchTheme);
  withStorage((storage) => {
    style.colorScheme = storage.getItem(key) ?? "";
  });
}
