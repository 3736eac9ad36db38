import { showControls } from "page/controls.js";
import { byId } from "page/dom.js";
import { showInspector } from "page/inspector.js";
import { showLists } from "page/lists.js";
import { data } from "page/model.js";
import { showPhases } from "page/phases.js";
import { showStage } from "page/stage.js";
import { readFragment } from "page/state.js";

byId("left-out").hidden = !data.leftOut;
byId("left-out").textContent = data.leftOut ?? "";
if (data.phases.length === 0) {
  byId("phase-title").textContent = "There is no graph to show.";
} else {
  showPhases();
  showStage();
  showLists();
  showInspector();
  showControls();
  // By the time of the event, a pending write may have put the earlier fragment back in the location.
  window.addEventListener("hashchange", (event) => readFragment(event.newURL));
  readFragment(location.href);
  byId("stage").focus();
}
