// The side panel's account of the selected bar and of the dragged range.

/** @import { Pane, Picked } from "./pane.js" */
/** @import { Span } from "./state.js" */
/** @import { Row } from "./types.js" */
import { showLaunch } from "./actions.js";
import { formatTicks } from "./axis.js";
import { histogramChart, histogramOf, keyEntry } from "./charts.js";
import { launchesByKey, report } from "./data.js";
import { button, el, factList, section } from "./dom.js";
import { capitalize, formatNs, formatNumber, formatPercent } from "./format.js";
import { chainOf, panes } from "./pane.js";
import { scene } from "./scene.js";
import { siteDetails } from "./source.js";
import { swatch } from "./theme.js";
import {
  BAR_BEGIN_INFERRED,
  BAR_END_INFERRED,
  BAR_MERGED,
  BAR_UNFINISHED,
  totalsByPaint,
} from "./track.js";

/** @param {Picked} picked */
export function barTitle({ pane, bars, bar }) {
  return pane.timeline.labels[bars.label[bar]] || report.paints[bars.paint[bar]].label;
}

/**
 * How far a bar can be trusted, in words.
 * @param {Picked} picked
 */
export function certaintyOf({ row, bars, bar }) {
  const { certainty } = report.paints[bars.paint[bar]];
  const flags = bars.flags[bar];
  if (certainty === "missing") return "missing: records were lost or not taken; not idle time";
  if (flags & BAR_MERGED) return "the total of several short bars, merged to keep the page small";
  if (flags & BAR_UNFINISHED) return "had not ended when the buffer was read";
  if (certainty === "inferred" || row.inferred) return "inferred from the stamps around it";
  if (flags & BAR_BEGIN_INFERRED) {
    return flags & BAR_END_INFERRED ? "both ends inferred" : "start inferred, end measured";
  }
  return flags & BAR_END_INFERRED ? "start measured, end inferred" : "measured";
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
  const histogram = histogramOf("Others like it in this row", bars.paint[bar], lengths);
  return histogramChart(histogram, (ticks) => paneTicks(pane, ticks), end - begin);
}

/**
 * @param {Pane} pane
 * @param {number} ticks the pane's own
 */
export function paneTicks(pane, ticks) {
  return formatTicks(ticks, pane.timeline.ns_per_tick);
}

/** @param {Picked} picked */
export function barDetails(picked) {
  const { pick, pane, row, bars, bar, begin, end } = picked;
  const { timeline, analysis } = pane;
  const paint = report.paints[bars.paint[bar]];
  const launch = launchOfBar(picked);
  const whisker = timeline.whiskers.find((w) => !pick.mark && w.row === pick.row && w.bar === bar);
  const ns = formatNs((end - begin) * timeline.ns_per_tick);
  const length = timeline.ticks_are_cycles ? `${formatNumber(end - begin)} cycles, ${ns}` : ns;
  return section(
    "Selection",
    el("h3", swatch(bars.paint[bar]), el("span", capitalize(barTitle(picked)))),
    factList([
      [paint.cause ? "Cause" : "State", barTitle(picked) !== paint.label && paint.label],
      ["Duration", end > begin && length],
      ["80% take", whisker && `${paneTicks(pane, whisker.p10)} to ${paneTicks(pane, whisker.p90)}`],
      ["Start", paneTicks(pane, begin)],
      ["Row", [row.label, row.note].filter(Boolean).join(", ")],
      ["Stage", stageOf(picked)],
      ["Barrier", barrierOf(picked)],
      ["Timing", scene.view === "step" ? "the median over all steps" : certaintyOf(picked)],
    ]),
    launch && button(".link", () => showLaunch(launch.key), `Open launch ${launch.id}`),
    siteDetails(analysis, bars.site[bar]),
    peersHistogram(picked),
  );
}

/**
 * @param {Pane} pane
 * @param {string} title
 * @param {Row[]} rows
 * @param {Span} range
 */
function rangeTable(pane, title, rows, [from, to]) {
  const totals = totalsByPaint(rows, from / pane.scale, to / pane.scale);
  const worth = totals.filter(({ share, count }) => count > 0 || share >= 0.0005);
  const lines = worth.map(({ paint, share, count }) =>
    el(
      "tr",
      el("td", keyEntry(paint, report.paints[paint].label)),
      el("td.number.muted", count > 0 && `${formatNumber(count)}×`),
      el("td.number", share > 0 && paneTicks(pane, (share * (to - from)) / pane.scale)),
      el("td.number", share > 0 && formatPercent(100 * share)),
    ),
  );
  const heading = el("th", title);
  heading.setAttribute("colspan", "4");
  return lines.length > 0 ? [el("tr", heading), ...lines] : [];
}

/** @param {Span} range */
export function rangeDetails(range) {
  const lines = panes.flatMap((pane) => {
    const side = scene.parts.find((part) => part.analysis === pane.analysis)?.side;
    const prefix = side ? `${side}: ` : "";
    const rows = [...pane.places.keys()].map((index) => pane.timeline.rows[index]);
    if (pane.isMap) return rangeTable(pane, `${prefix}The average SM`, rows, range);
    return rows
      .filter((row) => row.kind !== "ctas")
      .flatMap((row) => {
        const sm = row.peer ? `SM ${row.sm}, ` : "";
        return rangeTable(pane, prefix + sm + (row.label || row.note), [row], range);
      });
  });
  return section(
    "Range",
    el("h3", formatTicks(range[1] - range[0])),
    el("table.range", el("tbody", lines)),
  );
}
