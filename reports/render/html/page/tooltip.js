// The card that follows the pointer over a pane.

/** @import { Pane } from "./pane.js" */
/** @import { Pick } from "./state.js" */
import { GUTTER, ticksPerPixel, timeAt } from "./axis.js";
import { keyEntry } from "./charts.js";
import { LEVEL_PAINTS, report } from "./data.js";
import { barTitle, paneTicks, whiskerOf } from "./details.js";
import { byId, el, fill } from "./dom.js";
import { formatBytes, formatCount, formatPercent } from "./format.js";
import { resolvePick } from "./pane.js";
import { BAR_MERGED, sampleLevels, totalsByPaint } from "./track.js";

/**
 * @param {number} paint
 * @param {string} text
 */
function shareLine(paint, text) {
  return el("div.line", keyEntry(paint, report.paints[paint].label), el("span", text));
}

/**
 * @param {Pane} pane
 * @param {number | null} id
 */
function smLines({ analysis }, id) {
  const sm = analysis?.sms.find(({ sm }) => sm === id);
  if (!sm) return [];
  const work = `${formatCount(sm.ctas, "CTA")}, ${formatCount(sm.tiles, "tile")}`;
  return [
    el("div.muted.rule", sm.ctas > 0 ? `Whole launch: ${work}` : "It got no CTA"),
    ...(sm.shares?.parts ?? []).map(({ paint, text }) => shareLine(paint, text)),
    sm.block === null && el("div.muted", "Only its summary is in this page"),
  ];
}

/**
 * @param {Pane} pane
 * @param {Pick} pick
 * @param {number} x
 */
function tooltipLines(pane, pick, x) {
  const row = pane.timeline.rows[pick.row];
  const heading = el("div.line", el("b", row.label), el("span.muted", row.note));
  const whole = pane.isMap ? smLines(pane, row.sm) : [];
  if (x < GUTTER) return [heading, ...whole];
  const picked = resolvePick(pick);
  const pixel = ticksPerPixel() / pane.scale;
  if (
    picked &&
    !(picked.bars.flags[picked.bar] & BAR_MERGED) &&
    (pick.mark || !pane.subject || picked.end - picked.begin >= pixel)
  ) {
    const { bars, bar, begin, end } = picked;
    const source = pane.analysis?.sites[bars.site[bar]]?.source;
    const timing = bars.timing[bar];
    return [
      heading,
      el(
        "div.line",
        keyEntry(bars.paint[bar], barTitle(picked)),
        end > begin && el("b", paneTicks(pane, whiskerOf(picked)?.p50 ?? end - begin)),
      ),
      source && el("div.where", source),
      timing > 0 && el("div.muted", report.timings[timing]),
      ...whole,
    ];
  }
  const time = timeAt(x) / pane.scale;
  const { levels } = row;
  if (levels) {
    const shares = sampleLevels(levels, time - pixel / 2, time + pixel / 2, 1);
    const lines = ["seen to be on their way", "may have arrived"].map((label, i) =>
      el(
        "div.line",
        keyEntry(LEVEL_PAINTS[i], label),
        el("span", formatBytes(Math.round(shares[i] * levels.peak))),
      ),
    );
    return [heading, ...lines];
  }
  const totals = totalsByPaint([row], time - pixel / 2, time + pixel / 2);
  const lines = totals
    .filter(({ share }) => share > 0)
    .map(({ paint, share }) => shareLine(paint, formatPercent(100 * share)));
  return lines.length > 0 ? [heading, ...lines, ...whole] : [];
}

export function hideTooltip() {
  byId("tooltip").hidden = true;
}

/**
 * @param {Pane} pane
 * @param {Pick | null} pick
 * @param {PointerEvent} event
 */
export function showTooltip(pane, pick, { offsetX, clientX, clientY }) {
  const lines = pick ? tooltipLines(pane, pick, offsetX) : [];
  const tooltip = fill(byId("tooltip"), lines);
  tooltip.hidden = lines.length === 0;
  /** @type {(at: number, size: number, room: number) => string} */
  const beside = (at, size, room) =>
    `${at + 20 + size < room ? at + 14 : Math.max(at - 14 - size, 0)}px`;
  tooltip.style.left = beside(clientX, tooltip.offsetWidth, innerWidth);
  tooltip.style.top = beside(clientY, tooltip.offsetHeight, innerHeight);
}
