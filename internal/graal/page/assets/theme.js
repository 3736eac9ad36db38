// This module switches between light and dark, and keeps the choice in the browser's storage.

import { byId } from "page/dom.js";
import { ifAllowed } from "page/storage.js";

const key = "bgvfs-theme";
const style = document.documentElement.style;

export function switchTheme() {
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
  ifAllowed(() => localStorage.setItem(key, style.colorScheme));
}

export function showTheme() {
  byId("theme").addEventListener("click", switchTheme);
  style.colorScheme = ifAllowed(() => localStorage.getItem(key)) ?? "";
}
