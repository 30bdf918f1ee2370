// Keeps the page in step with the state, redoing only the parts that a change touches.

import { arrive } from "./actions.js";
import { barAnnotation, barDetails } from "./details.js";
import { causeChanges, diffCaveats, diffSummary, otherKernels } from "./diff.js";
import { abridgeNames, byId, el, fill, keepingFocus } from "./dom.js";
import { drawNow, requestDraw } from "./draw.js";
import { faultList } from "./faults.js";
import { showHeader } from "./header.js";
import { watchKeys } from "./keys.js";
import { panes, placeRows, resolvePick } from "./pane.js";
import { watchRulers } from "./pointer.js";
import { noteList, programFacts, programSummary } from "./program.js";
import { rangeDetails } from "./range.js";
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
  keepingFocus(show);
}

function showSummary() {
  const { subjects, pair, notices } = scene;
  const notice =
    notices.length > 0 && Object.assign(el("p.notice", notices.join(" ")), { role: "alert" });
  const summary = byId("summary");
  if (subjects.length === 2) fill(summary, notice, diffSummary(subjects, pair));
  else fill(summary, notice, subjects[0] ? launchSummary(subjects[0]) : programSummary());
}

function showFindings() {
  const { subjects, pair } = scene;
  const panel = byId("findings");
  const { scrollTop } = panel;
  const faults = faultList(subjects.map(({ launch }) => launch));
  fill(panel, faults, pair && causeChanges(pair), subjects.map(findingList)).scrollTop = scrollTop;
}

function showDetails() {
  const { view, subjects } = scene;
  const [subject] = subjects;
  const picked = resolvePick(state.pick);
  const range = state.range && view !== "statistics" && rangeDetails(state.range);
  const panel = byId("details");
  if (picked || range)
    fill(panel, picked && barDetails(picked), picked && barAnnotation(picked), range);
  else if (subjects.length === 2)
    fill(panel, noteList(true), diffCaveats(subjects), otherKernels());
  else if (subject?.analysis) fill(panel, noteList(true), launchFacts(subject, subject.analysis));
  else fill(panel, programFacts());
  panel.scrollTop = 0;
  if (!picked && !range) abridgeNames();
}

function showRows() {
  hideTooltip();
  showStage();
  drawNow();
  abridgeNames();
}

function showFolding() {
  panes.forEach(placeRows);
  refreshSearch();
}

/** The selection's details take room from the findings, which may push the chosen one out. */
function revealChosenCard() {
  const cards = byId("findings").querySelectorAll(".chosen");
  const focused = [...cards].find((card) => card === document.activeElement);
  (focused ?? cards[cards.length - 1])?.scrollIntoView({ block: "nearest" });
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
  const chosen = [state.finding, state.baseline_finding];
  refresh(showFolding, state.sort, state.flipped);
  refresh(showFindings, chosen);
  refresh(showDetails, chosen, state.pick, state.range, state.flipped);
  refresh(revealChosenCard, chosen, state.pick === null);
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
watchState(() => showState().catch(showFailure), arrive);
prefersDark.addEventListener("change", showState);
addEventListener("resize", requestDraw);
addEventListener("resize", abridgeNames);
