// This module starts the page. model.js has the data that Go embedded, and state.js holds
// what is being shown. Each part of the page has a module with a show function, which
// subscribes to the state: the list of phases, the stage with the graph, the lists and the
// inspector. An event calls jump() or update() with the new state, and each part then redraws itself.
//
// Throughout the script, a "place" is an index into data.phases, and a "row" of the data is an
// index into one of its tables.

import { showControls } from "page/controls.js";
import { recallSizes } from "page/dividers.js";
import { byId } from "page/dom.js";
import { showFlow } from "page/flow.js";
import { showInspector } from "page/inspector.js";
import { showLists } from "page/lists.js";
import { data } from "page/model.js";
import { showNotices } from "page/notices.js";
import { showPanels } from "page/panels.js";
import { showPhases } from "page/phases.js";
import { showStage } from "page/stage.js";
import { followHistory } from "page/state.js";
import { showTheme } from "page/theme.js";

showTheme();
showPanels();
byId("left-out").hidden = !data.leftOut;
byId("left-out").textContent = data.leftOut ?? "";
if (data.phases.length === 0) {
  byId("phase-title").textContent = "There is no graph to show.";
  byId("notices").append(byId("left-out"));
} else {
  showPhases();
  showNotices();
  showFlow();
  // The panes and the sizes come before the stage, which must know its size when it scrolls to a node.
  const panes = data.hasPanes ? await import("page/panes/main.js") : undefined;
  panes?.showPanes();
  recallSizes();
  showStage();
  panes?.showMarks();
  showLists();
  showInspector();
  showControls();
  followHistory();
  byId("stage").focus();
}
