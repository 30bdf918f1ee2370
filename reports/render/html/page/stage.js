// Fills the middle of the page with the current view.

/** @import { Part, Subject } from "./scene.js" */
/** @import { Launch } from "./types.js" */
import { showLaunch, showSm } from "./actions.js";
import { axis, prefersCycles } from "./axis.js";
import { launchesByKey, report } from "./data.js";
import { button, byId, el, fill, titled } from "./dom.js";
import { requestDraw } from "./draw.js";
import { formatCount } from "./format.js";
import { tickedSms } from "./gutter.js";
import { chooser } from "./header.js";
import { legend } from "./legend.js";
import { addPane, panes } from "./pane.js";
import { watchPane } from "./pointer.js";
import { programTables } from "./program.js";
import { minimapCanvas, rulerCanvas } from "./ruler.js";
import { scene } from "./scene.js";
import { labelledShares, statisticsOf } from "./statistics.js";

const paneResizes = new ResizeObserver(requestDraw);

/** @param {Launch} launch */
function launchLeftOut(launch) {
  if (launch.error) return el("div.empty", el("p", `It could not be analysed: ${launch.error}`));
  const other = launchesByKey.get(launch.stand_in);
  const instead = other && other.block !== null && other;
  return el(
    "div.empty",
    el(
      "p",
      `Launch ${launch.id} was left out to keep the page small and quick. For a page of it alone:`,
    ),
    el(
      "code.command",
      `hopper-trace report ${report.files[launch.side]} --launch ${launch.id} -o launch-${launch.id}.html`,
    ),
    instead &&
      scene.subjects.length === 1 &&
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

/** @param {Subject} subject */
function smLeftOut({ launch, analysis, sm: id }) {
  const sm = analysis?.sms.find(({ sm }) => sm === id);
  const command = `hopper-trace view ${report.files[launch.side]} --launch ${launch.id} --sm ${id}`;
  return el(
    "div.empty",
    sm?.ctas === 0
      ? el("p", "This SM got no CTA.")
      : [
          el(
            "p",
            "Only this SM's summary is in the page; the map ticks those that are whole. For all of it:",
          ),
          el("code.command", command),
        ],
    sm?.shares && labelledShares(sm.shares),
  );
}

/** @param {Subject} subject */
function smChooser(subject) {
  /** @type {[string, string][]} */
  const choices = (subject.analysis?.sms ?? [])
    .filter(({ sm, block }) => block !== null || sm === subject.sm)
    .sort((a, b) => Number(b.why !== null) - Number(a.why !== null))
    .map(({ sm, why }) => [`${sm}`, why ? `SM ${sm}: ${why}` : `SM ${sm}`]);
  const name = `${subject.side} SM`.trim();
  return chooser(name, choices, `${subject.sm}`, (sm) => showSm(subject, +sm));
}

/** @param {Part} part */
function captionOf({ timeline, subject }) {
  const analysis = subject?.analysis;
  const notes = [timeline?.caption];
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
  const { subject, timeline, isSm } = part;
  const side = subject?.side;
  const caption = captionOf(part);
  const heading = el(
    "div.heading",
    side && el("b", side),
    subject && isSm ? smChooser(subject) : el(side ? "span" : "b", timeline?.title),
    titled(el("span.muted.caption", caption), caption),
  );
  if (!timeline) return el("div.pane.absent", heading, subject && smLeftOut(subject));
  if (timeline.rows.length === 0) return el("div.pane", heading, el("p.empty", "Nothing to draw."));
  const pane = addPane(timeline, subject);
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
  axis.opening = first.opening[1] > first.opening[0] ? first.opening : null;
  axis.nsPerTick = first.ns_per_tick;
  axis.ticksAreCycles = first.ticks_are_cycles;
}

export function showStage() {
  const { view, subjects, parts } = scene;
  panes.length = 0;
  paneResizes.disconnect();
  const elements = parts.map(partElement);
  const drawn = panes.length > 0;
  if (drawn) fitAxis();
  const statistics = subjects.map(
    ({ analysis, side }) => view === "statistics" && analysis && statisticsOf(analysis, side),
  );
  const leftOut = subjects.map(({ launch }) => launch.block === null && launchLeftOut(launch));
  const stage = fill(
    byId("stage"),
    leftOut,
    drawn && el("div.rulers", minimapCanvas, rulerCanvas),
    elements,
    view === "statistics" && el("div.columns", statistics),
    drawn && legend(),
    view === "program" && programTables(),
  );
  stage.dataset.view = view;
}
