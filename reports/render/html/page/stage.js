// Fills the middle of the page with the current view.

/** @import { Part } from "./scene.js" */
/** @import { Analysis, Launch } from "./types.js" */
import { showLaunch, showSm } from "./actions.js";
import { axis, prefersCycles } from "./axis.js";
import { launchesByKey } from "./data.js";
import { button, byId, el, fill, titled } from "./dom.js";
import { requestDraw } from "./draw.js";
import { formatCount } from "./format.js";
import { tickedSms } from "./gutter.js";
import { chooser } from "./header.js";
import { legend } from "./legend.js";
import { addPane, panes } from "./pane.js";
import { watchPane } from "./pointer.js";
import { launchTable } from "./program.js";
import { minimapCanvas, rulerCanvas } from "./ruler.js";
import { scene } from "./scene.js";
import { statisticsOf, timeShares } from "./statistics.js";

const paneResizes = new ResizeObserver(requestDraw);

/** @param {number | string} id */
function commandFor(id) {
  return el("code", `hopper-trace report TRACE --launch ${id} --format html -o launch.html`);
}

/** @param {Launch} launch */
function launchLeftOut(launch) {
  if (launch.error) return el("div.empty", el("p", `It could not be analysed: ${launch.error}`));
  const other = launchesByKey.get(launch.stand_in);
  const instead = other && other.block !== null && other;
  return el(
    "div.empty",
    el("p", "This launch was left out to keep the page small and quick. For a page of it alone:"),
    commandFor(launch.id),
    instead &&
      el(
        "p",
        button(
          ".link",
          () => showLaunch(instead.key),
          `Launch ${instead.id} is a typical one of this kernel`,
        ),
      ),
  );
}

/**
 * @param {Analysis} analysis
 * @param {number | null} id
 */
function smLeftOut(analysis, id) {
  const sm = analysis.sms.find(({ sm }) => sm === id);
  const whole = [el("code", "hopper-trace view TRACE"), " shows every SM in full."];
  return el(
    "div.empty",
    sm && timeShares("Tensor cores", sm.cycles),
    sm?.ctas === 0
      ? el("p", "This SM got no CTA.")
      : el(
          "p",
          "Only this SM's summary is in the page; the map ticks the SMs that are whole. ",
          whole,
        ),
  );
}

/**
 * @param {Analysis} analysis
 * @param {number} current
 */
function smChooser({ sms }, current) {
  /** @type {[string, string][]} */
  const choices = sms
    .filter(({ sm, block }) => block !== null || sm === current)
    .sort((a, b) => Number(b.why !== null) - Number(a.why !== null))
    .map(({ sm, why }) => [`${sm}`, why ? `SM ${sm}: ${why}` : `SM ${sm}`]);
  return chooser("SM", choices, `${current}`, (sm) => showSm(+sm));
}

/** @param {Part} part */
function captionOf({ timeline, analysis }) {
  const notes = [timeline?.caption];
  if (scene.view === "step" && !prefersCycles()) notes.unshift("The labels are in cycles.");
  if (timeline?.thinned)
    notes.push("Short bars are merged into shares, except in the most telling stretch.");
  if (analysis && timeline?.rows[0]?.kind === "sm") {
    const { length } = tickedSms(analysis);
    const whole = `The page has ${formatCount(length, "SM")} in full, ticked.`;
    notes.unshift(length > 0 ? whole : "Click one to open it.");
  }
  return notes.filter(Boolean).join(" ");
}

/** @param {Part} part */
function partElement(part) {
  const { side, timeline, analysis, sm } = part;
  const caption = captionOf(part);
  const heading = el(
    "div.heading",
    side && el("b", side),
    analysis && sm !== null ? smChooser(analysis, sm) : el(side ? "span" : "b", timeline?.title),
    titled(el("span.muted.caption", caption), caption),
  );
  if (!timeline) return el("div.pane", heading, analysis && smLeftOut(analysis, sm));
  if (timeline.rows.length === 0) return el("div.pane", heading, el("p.empty", "Nothing to draw."));
  const pane = addPane(timeline, analysis);
  pane.canvas.ariaLabel = side ? `${side}: ${timeline.title}` : timeline.title;
  watchPane(pane);
  pane.scroller.addEventListener("scroll", requestDraw);
  paneResizes.observe(pane.scroller);
  return el(pane.isMap ? "div.pane.map" : "div.pane", heading, pane.scroller);
}

/** Puts all panes on the first one's axis: cycle for cycle, or nanosecond for nanosecond. */
function fitAxis() {
  const first = panes[0].timeline;
  for (const pane of panes) {
    pane.scale = prefersCycles() ? 1 : pane.timeline.ns_per_tick / first.ns_per_tick;
  }
  axis.begin = Math.min(...panes.map(({ timeline, scale }) => timeline.begin * scale));
  axis.end = Math.max(axis.begin + 1, ...panes.map(({ timeline, scale }) => timeline.end * scale));
  axis.nsPerTick = first.ns_per_tick;
  axis.ticksAreCycles = first.ticks_are_cycles;
}

export function showStage() {
  const { view, launch, pair, analyses, parts } = scene;
  panes.length = 0;
  paneResizes.disconnect();
  const elements = parts.map(partElement);
  const drawn = panes.length > 0;
  if (drawn) fitAxis();
  const statistics = analyses.map(
    (analysis, index) =>
      view === "statistics" &&
      analysis &&
      statisticsOf(analysis, pair ? ["Before", "After"][index] : ""),
  );
  const subjects = pair
    ? [pair.before, pair.after].map((side) => launchesByKey.get(side.launch))
    : [launch];
  const leftOut = subjects.map(
    (each) => view !== "program" && each?.block === null && launchLeftOut(each),
  );
  const stage = fill(
    byId("stage"),
    drawn && el("div.rulers", minimapCanvas, rulerCanvas),
    elements,
    leftOut,
    view === "statistics" && el("div.columns", statistics),
    drawn && legend(),
    view === "program" && launchTable(),
  );
  stage.dataset.view = view;
}
