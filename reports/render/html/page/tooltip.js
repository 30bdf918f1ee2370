// The card that follows the pointer over a pane.

/** @import { Pane } from "./pane.js" */
/** @import { Pick } from "./state.js" */
import { GUTTER, ticksPerPixel, timeAt } from "./axis.js";
import { keyEntry, sumOfShares } from "./charts.js";
import { report } from "./data.js";
import { barTitle, certaintyOf, paneTicks } from "./details.js";
import { byId, el, fill } from "./dom.js";
import { formatCount, formatPercent } from "./format.js";
import { resolvePick } from "./pane.js";
import { BAR_MERGED, totalsByPaint } from "./track.js";

/**
 * @param {number} paint
 * @param {number} share
 */
function shareLine(paint, share) {
  const label = keyEntry(paint, report.paints[paint].label);
  return share >= 0.0005 && el("div.line", label, el("span", formatPercent(100 * share)));
}

/**
 * @param {Pane} pane
 * @param {number | null} id
 */
function smLines({ analysis }, id) {
  const sm = analysis?.sms.find(({ sm }) => sm === id);
  if (!sm) return [];
  const total = sumOfShares(sm.cycles);
  const work = `${formatCount(sm.ctas, "CTA")}, ${formatCount(sm.tiles, "tile")}`;
  return [
    el("div.muted.rule", sm.ctas > 0 ? `Whole launch: ${work}` : "It got no CTA"),
    ...sm.cycles.map(({ paint, amount }) => shareLine(paint, amount / total)),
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
    (pick.mark || picked.end - picked.begin >= pixel)
  ) {
    const { bars, bar, begin, end } = picked;
    const source = pane.analysis?.sites[bars.site[bar]]?.source;
    const certainty = certaintyOf(picked);
    return [
      heading,
      el(
        "div.line",
        keyEntry(bars.paint[bar], barTitle(picked)),
        end > begin && el("b", paneTicks(pane, end - begin)),
      ),
      source && el("div.where", source),
      certainty !== "measured" && el("div.muted", certainty),
      ...whole,
    ];
  }
  const time = timeAt(x) / pane.scale;
  const totals = totalsByPaint([row], time - pixel / 2, time + pixel / 2);
  const lines = totals.map(({ paint, share }) => shareLine(paint, share));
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
