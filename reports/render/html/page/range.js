// The side panel's account of the dragged range.

/** @import { Pane } from "./pane.js" */
/** @import { Subject } from "./scene.js" */
/** @import { Span } from "./state.js" */
/** @import { Child } from "./dom.js" */
/** @import { Row } from "./types.js" */
import { formatTicks, inUnit } from "./axis.js";
import { keyEntry } from "./charts.js";
import { report } from "./data.js";
import { paneTicks } from "./details.js";
import { el, section } from "./dom.js";
import { formatNumber, formatPercent } from "./format.js";
import { panes } from "./pane.js";
import { scene } from "./scene.js";
import { totalsByPaint } from "./track.js";

const LEAST_GAP = 0.0005; // any less would read 0.0%

/**
 * @param {(string | false | undefined)[]} names
 * @param {Child[][]} lines each a key, a count, a length and a share
 * @param {string} [note]
 */
function rangeGroup(names, lines, note) {
  /** @param {HTMLElement} cell */
  const across = (cell) => el("tr", Object.assign(cell, { colSpan: 4 }));
  const rows = lines.map(([key, count, length, share]) =>
    el(
      "tr",
      el("td", key),
      el("td.number.muted", count),
      el("td.number", length),
      el("td.number", share),
    ),
  );
  const heading = el("th", names.filter(Boolean).join(", "));
  return el("tbody", across(heading), rows, note && across(el("td.muted", note)));
}

/**
 * Of one row, or the mean of a map's. What no bar covers has a line too, so that they add up.
 * @param {Pane} pane
 * @param {Row[]} rows
 * @param {Span} range
 */
function rangeLines(pane, rows, [from, to]) {
  const totals = totalsByPaint(rows, from / pane.scale, to / pane.scale);
  const scaled = scene.view === "step";
  const counted = !pane.isMap && !scaled && !pane.timeline.thinned;
  /** @param {number} share */
  const amounts = (share) => [
    share > 0 && !scaled && paneTicks(pane, (share * (to - from)) / pane.scale),
    share > 0 && formatPercent(100 * share),
  ];
  const lines = totals
    .filter(({ share }) => counted || share >= LEAST_GAP)
    .map(({ paint, share, count }) => [
      keyEntry(paint, report.paints[paint].label),
      counted && `${formatNumber(count)}×`,
      ...amounts(share),
    ]);
  const gap = totals.reduce((rest, { share }) => rest - share, 1);
  const gapKey = el("span.key.muted", el("i.swatch"), rows[0].gap);
  return lines.length > 0 && gap >= LEAST_GAP ? [...lines, [gapKey, null, ...amounts(gap)]] : lines;
}

/** @param {Subject} subject */
function wholeLaunch({ analysis, side }) {
  const panels = analysis && inUnit(analysis);
  if (!panels?.accounting.parts.length) return null;
  const lines = panels.accounting.parts.map(({ paint, length, text }) => [
    keyEntry(paint, report.paints[paint].label),
    null,
    length,
    text,
  ]);
  return rangeGroup([side, panels.accounting.label], lines, panels.accounting_basis);
}

/**
 * @param {Pane} pane
 * @param {Span} range
 */
function rangeGroups(pane, range) {
  const { subject, timeline } = pane;
  const first = panes.find((other) => other.subject === subject) === pane;
  const covered = scene.view !== "step" && range[0] < 1 && range[1] / pane.scale > timeline.end - 1;
  const whole = first && covered && subject && wholeLaunch(subject);
  const rows = [...pane.places.keys()].map((index) => timeline.rows[index]);
  if (pane.isMap)
    return [whole || rangeGroup([subject?.side, "The average SM"], rangeLines(pane, rows, range))];
  const groups = rows
    .filter((row) => row.kind !== "ctas" && row.kind !== "bytes")
    .map((row) => {
      const lines = rangeLines(pane, [row], range);
      const ring = row.kind === "stage" && timeline.rows[row.parent ?? 0].label;
      const names = [subject?.side, row.sm !== null && `SM ${row.sm}`, ring, row.label || row.note];
      return lines.length > 0 && rangeGroup(names, lines);
    });
  return [whole, ...groups];
}

/** @param {Span} range */
export function rangeDetails(range) {
  return section(
    "Range",
    el("h3", formatTicks(range[1] - range[0])),
    el(
      "table.range",
      panes.flatMap((pane) => rangeGroups(pane, range)),
    ),
  );
}
