// This module keeps the reader's choices in the browser. A report loads its file again for each page,
// so whatever should outlast that is kept for as long as the tab is open.

/**
 * A browser may deny a file its storage. A choice then lasts only until the file is loaded again.
 * @template Result
 * @param {() => Result} use
 */
export function ifAllowed(use) {
  try {
    return use();
  } catch {
    return undefined;
  }
}

/**
 * @param {string} name
 * @param {string} value "" to forget
 */
export function remember(name, value) {
  ifAllowed(() => sessionStorage.setItem(`${location.pathname} ${name}`, value));
}

/** @param {string} name */
export function recall(name) {
  return ifAllowed(() => sessionStorage.getItem(`${location.pathname} ${name}`)) ?? "";
}
