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
  window.addEventListener("hashchange", readFragment);
  readFragment();
  byId("stage").focus();
}
