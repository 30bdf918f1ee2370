// Keeps the page in step with the state, redoing only the parts that a change touches.

import { showHang } from "./actions.js";
import { barDetails, rangeDetails } from "./details.js";
import { causeChanges, diffCaveats, diffSummary, otherKernels } from "./diff.js";
import { byId, el, fill } from "./dom.js";
import { drawNow, requestDraw } from "./draw.js";
import { faultList } from "./faults.js";
import { showHeader } from "./header.js";
import { watchKeys } from "./keys.js";
import { resolvePick } from "./pane.js";
import { watchRulers } from "./pointer.js";
import { noteList, programFacts, programSummary } from "./program.js";
import { loadScene, scene, sceneKey } from "./scene.js";
import { refreshSearch } from "./search.js";
import { showStage } from "./stage.js";
import { state, watchState } from "./state.js";
import { findingList, launchFacts, launchSummary } from "./summary.js";
import { applyTheme, prefersDark, theme } from "./theme.js";
import { hideTooltip } from "./tooltip.js";

/** @type {Map<() => void, string>} */
const shownWith = new Map();
let loadedKey = "";

/**
 * @param {() => void} show
 * @param {...unknown} inputs it runs only if these, the scene or the unit have changed
 */
function refresh(show, ...inputs) {
  const key = JSON.stringify([loadedKey, state.unit, inputs]);
  if (shownWith.get(show) === key) return;
  shownWith.set(show, key);
  show();
}

function showSummary() {
  const { view, launch, pair, analyses } = scene;
  const summary = byId("summary");
  if (pair) fill(summary, diffSummary(pair));
  else if (view === "program" || !launch) fill(summary, programSummary());
  else fill(summary, launchSummary(launch, analyses[0]));
}

function showFindings() {
  const { view, pair, analyses } = scene;
  const titles = pair ? ["Before", "After"] : ["Why the tensor cores idled"];
  const lists = analyses.map(
    (analysis, index) => analysis && view !== "program" && findingList(analysis, titles[index]),
  );
  const panel = byId("findings");
  const { scrollTop } = panel;
  fill(
    panel,
    faultList(view === "program" ? undefined : scene.launch),
    pair && causeChanges(pair),
    lists,
  ).scrollTop = scrollTop;
}

function showDetails() {
  const { view, launch, analyses } = scene;
  const picked = resolvePick(state.pick);
  const range = state.range && view !== "statistics" && rangeDetails(state.range);
  const panel = byId("details");
  if (picked || range) fill(panel, picked && barDetails(picked), range);
  else if (scene.pair) fill(panel, noteList(true), diffCaveats(analyses), otherKernels());
  else if (view === "program" || !launch || !analyses[0])
    fill(panel, programFacts(scene.parts[0]?.timeline));
  else fill(panel, noteList(true), launchFacts(launch, analyses[0]));
  panel.scrollTop = 0;
}

function showRows() {
  hideTooltip();
  showStage();
  drawNow();
  refreshSearch();
}

async function showState() {
  applyTheme();
  const key = sceneKey();
  if (key !== loadedKey) {
    document.body.ariaBusy = "true";
    const loaded = await loadScene();
    if (key !== sceneKey()) return; // a later change has overtaken this one
    Object.assign(scene, loaded);
    loadedKey = key;
  }
  refresh(showHeader, theme.name);
  refresh(showSummary);
  refresh(showRows, state.sort);
  refresh(showFindings, state.finding);
  refresh(showDetails, state.finding, state.pick, state.range);
  requestDraw();
  document.body.ariaBusy = "false";
}

/** @param {unknown} error */
function showFailure(error) {
  const advice = "The file may be damaged or cut short: `hopper-trace report` makes it again.";
  fill(byId("stage"), el("p.empty", `This view could not be shown (${error}). ${advice}`));
  console.error(error);
}

watchKeys();
watchRulers();
const opensFresh = Object.values(state).every((value) => value === null);
watchState(() => showState().catch(showFailure)).then(() => (opensFresh ? showHang() : undefined));
prefersDark.addEventListener("change", showState);
addEventListener("resize", requestDraw);
