// This module starts a report. It shows either the findings or one of the pages. A page's modules are
// bound to one document for good, so going to another page, by a link or by Back, loads the file again.

import { all, byId } from "page/dom.js";
import { showFindings } from "page/front/findings.js";
import { isLeft, page, unpack } from "page/packed.js";

/** @import { Front } from "page/front/types.js" */

window.addEventListener("popstate", (event) => {
  if (isLeft()) {
    event.stopImmediatePropagation();
    location.reload();
  }
});

if (page < 0) {
  showFindings(/** @type {Front} */ (await unpack(byId("front-data"))));
} else {
  const { data } = await import("page/model.js");
  document.title = `${data.title} · bgvfs`;
  Object.assign(all("header h1")[0], { textContent: data.title, title: data.title });
  all("header, #columns").forEach((part) => (part.hidden = false));
  await import("page/main.js");
}
