// The side panel's account of the selected bar.

/** @import { Pane, Picked } from "./pane.js" */
import { chosenFinding, showLaunch } from "./actions.js";
import { annotatedSource } from "./annotation.js";
import { formatTicks } from "./axis.js";
import { histogramChart, histogramOf } from "./charts.js";
import { launchesByKey, report } from "./data.js";
import { button, el, factList, section } from "./dom.js";
import { capitalize, formatCount, formatNs } from "./format.js";
import { chainOf } from "./pane.js";
import { scene } from "./scene.js";
import { siteDetails } from "./source.js";
import { swatch } from "./theme.js";
import { BAR_MERGED, BAR_WORST } from "./track.js";

/** @param {Picked} picked */
export function barTitle({ pane, bars, bar }) {
  return pane.timeline.labels[bars.label[bar]] || report.paints[bars.paint[bar]].label;
}

/**
 * In the typical step, the true length of a bar that is drawn scaled and cut.
 * @param {Picked} picked
 */
export function whiskerOf({ pane, pick }) {
  return pane.timeline.whiskers.find(
    ({ row, bar }) => !pick.mark && row === pick.row && bar === pick.bar,
  );
}

/** @param {Picked} picked */
export function launchOfBar({ row, bars, bar }) {
  return row.kind === "stream" ? launchesByKey.get(`${bars.item[bar]}`) : undefined;
}

/** @param {Picked} picked */
function barrierOf({ bars, bar }) {
  const operand = bars.barrier[bar];
  if (operand === -1) return null;
  const rank = operand >>> 24;
  return `shared 0x${(operand & 0xffffff).toString(16)}${rank ? `, cluster rank ${rank}` : ""}`;
}

/** @param {Picked} picked */
function stageOf(picked) {
  if (chainOf(picked).length === 0) return null;
  const chain = picked.bars.item[picked.bar];
  const { rows } = picked.pane.timeline;
  const stage = rows.find((row) => row.kind === "stage" && row.bars.item.includes(chain));
  return stage && [rows[stage.parent ?? -1]?.label, stage.label].filter(Boolean).join(", ");
}

/**
 * This bar's length among those of its kind in the row.
 * @param {Picked} picked
 */
function peersHistogram({ pane, bars, bar, begin, end }) {
  const lengths = bars.end
    .map((time, i) => time - bars.begin[i])
    .filter(
      (_, i) =>
        bars.paint[i] === bars.paint[bar] &&
        bars.site[i] === bars.site[bar] &&
        (pane.analysis !== null || bars.label[i] === bars.label[bar]) &&
        !(bars.flags[i] & BAR_MERGED),
    );
  if (begin === end || lengths.length < 4 || bars.flags[bar] & BAR_MERGED) return null;
  /** @param {number} ticks */
  const format = (ticks) => paneTicks(pane, ticks);
  const title = pane.timeline.thinned ? "Unmerged ones like it" : "Others like it in this row";
  return histogramChart(histogramOf(title, bars.paint[bar], lengths, format), format, end - begin);
}

/**
 * @param {Pane} pane
 * @param {number} ticks the pane's own
 */
export function paneTicks(pane, ticks) {
  return formatTicks(ticks, pane.timeline.ns_per_tick);
}

/**
 * @param {Picked} picked
 * @returns {[string, string | false | undefined][]}
 */
function timesOf(picked) {
  const { pane, begin, end } = picked;
  const { ns_per_tick, ticks_are_cycles } = pane.timeline;
  /** @param {number} ticks */
  const inBoth = (ticks) =>
    [ticks_are_cycles && formatCount(Math.round(ticks), "cycle"), formatNs(ticks * ns_per_tick)]
      .filter(Boolean)
      .join(", ");
  if (scene.view !== "step") {
    return [
      ["Duration", end > begin && inBoth(end - begin)],
      ["Start", paneTicks(pane, begin)],
    ];
  }
  const whisker = whiskerOf(picked);
  return [
    ["Median", whisker && inBoth(whisker.p50)],
    ["80% take", whisker && `${paneTicks(pane, whisker.p10)} to ${paneTicks(pane, whisker.p90)}`],
  ];
}

/**
 * The chosen finding, if this is its worst instance.
 * @param {Picked} picked
 */
function findingOfBar({ pane, bars, bar }) {
  const finding = pane.subject && chosenFinding(pane.subject);
  return bars.flags[bar] & BAR_WORST && finding?.paint === bars.paint[bar] ? finding : null;
}

/**
 * A finding names the line that costs most in all, which need not be that of its worst instance.
 * @param {Picked} picked
 */
export function siteOfBar(picked) {
  const finding = findingOfBar(picked);
  return finding ? (finding.site ?? -1) : picked.bars.site[picked.bar];
}

/** @param {Picked} picked */
export function barAnnotation(picked) {
  const annotation = findingOfBar(picked)?.annotation;
  return annotation && annotatedSource(annotation);
}

/** @param {Picked} picked */
export function barDetails(picked) {
  const { pane, row, bars, bar } = picked;
  const paint = report.paints[bars.paint[bar]];
  const launch = launchOfBar(picked);
  const isName = row.kind === "stream" || row.kind === "ranges";
  const site = siteOfBar(picked);
  const isAnnotated = Boolean(findingOfBar(picked)?.annotation);
  const [shown, own] = [site, bars.site[bar]].map((index) => pane.analysis?.sites[index]?.source);
  return section(
    pane.subject?.side ? `Selection, ${pane.subject.side}` : "Selection",
    el(
      "h3",
      swatch(bars.paint[bar]),
      el("span", isName ? barTitle(picked) : capitalize(barTitle(picked))),
    ),
    factList([
      [paint.cause ? "Cause" : "State", barTitle(picked) !== paint.label && paint.label],
      ...timesOf(picked),
      ["SM", row.sm !== null && `${row.sm}`],
      ["Row", [row.label, row.note].filter(Boolean).join(", ")],
      ["Stage", stageOf(picked)],
      ["Barrier", barrierOf(picked)],
      ["Timing", report.timings[bars.timing[bar]]],
    ]),
    launch && button(".link", () => showLaunch(launch.key), `Open launch ${launch.id}`),
    !isAnnotated && siteDetails(pane.analysis, site),
    !isAnnotated &&
      own &&
      own !== shown &&
      el("p.muted", "That line costs most in all. This instance is at", el("div.where", own)),
    scene.view !== "step" && peersHistogram(picked),
  );
}
