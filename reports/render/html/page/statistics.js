// The Statistics view: the roofline, each role's time, the rings, and histograms over the whole launch.

/** @import { Analysis, Shares } from "./types.js" */
import { inUnit, prefersCycles } from "./axis.js";
import { histogramChart, keyEntry, shareBar } from "./charts.js";
import { report } from "./data.js";
import { el, section } from "./dom.js";
import { formatNs, formatNumber } from "./format.js";
import { rooflineSection } from "./roofline.js";

/** @param {Shares} shares */
export function labelledShares({ label, parts }) {
  const keys = parts.map(({ paint, text }) =>
    keyEntry(paint, `${report.paints[paint].label} ${text}`),
  );
  return el("div.labelled", el("b", label), shareBar(parts), el("div.keys", keys));
}

/**
 * @param {string} title
 * @param {Shares[]} bars
 * @param {string | null} note
 */
function sharesSection(title, bars, note) {
  return bars.length > 0 && section(title, bars.map(labelledShares), note && el("p.muted", note));
}

/**
 * @param {Analysis} analysis
 * @param {string} side
 */
export function statisticsOf(analysis, side) {
  const { roles, roles_note, rings, rings_note, histograms } = inUnit(analysis);
  /** @param {number} cycles */
  const format = (cycles) =>
    prefersCycles() ? formatNumber(cycles) : formatNs(cycles / analysis.cycles_per_ns);
  const groups = [...new Set(histograms.map(({ group }) => group))].map((group) =>
    section(
      prefersCycles() ? `${group}, in cycles` : group,
      el(
        "div.histograms",
        histograms.filter((h) => h.group === group).map((h) => histogramChart(h, format)),
      ),
    ),
  );
  return el(
    "div.statistics",
    side && el("h3", side),
    rooflineSection(analysis.roofline),
    sharesSection("Where each role's time goes", roles, roles_note),
    sharesSection("Stages in each state, on average", rings, rings_note),
    rings.length === 0 && rings_note && section("Stages", el("p.muted", rings_note)),
    groups,
  );
}
