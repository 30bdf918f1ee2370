// The Statistics view: each role's time, the rings, and histograms over the whole launch.

/** @import { Analysis, Share } from "./types.js" */
import { prefersCycles } from "./axis.js";
import { histogramChart, keyEntry, shareBar, sumOfShares } from "./charts.js";
import { report } from "./data.js";
import { el, section } from "./dom.js";
import { capitalize, formatCount, formatNs, formatNumber, formatPercent } from "./format.js";

/**
 * @param {string} label
 * @param {Share[]} shares
 * @param {(share: Share) => string} format
 */
function labelledShares(label, shares, format) {
  const shown = shares.filter(({ amount }) => amount >= sumOfShares(shares) / 2000);
  const keys = shown.map((share) =>
    keyEntry(share.paint, `${report.paints[share.paint].label} ${format(share)}`),
  );
  return el("div.labelled", el("b", capitalize(label)), shareBar(shown), el("div.keys", keys));
}

/**
 * @param {string} label
 * @param {Share[]} shares
 */
export function timeShares(label, shares) {
  const total = sumOfShares(shares);
  return labelledShares(label, shares, ({ amount }) => formatPercent((100 * amount) / total));
}

/** @param {Analysis} analysis */
function stagePredictions({ stage_predictions }) {
  const parts = stage_predictions.flatMap(({ stages, speedup }) =>
    speedup === null ? [] : `${formatCount(stages, "stage")} ${speedup.toFixed(2)}×`,
  );
  return parts.length > 0 && el("p.muted", `Predicted speed-up with ${parts.join(", ")}.`);
}

/**
 * @param {Analysis} analysis
 * @param {string} side
 */
export function statisticsOf(analysis, side) {
  const { roles, rings, histograms, cycles_per_ns } = analysis;
  /** @param {number} cycles */
  const format = (cycles) =>
    prefersCycles() ? formatNumber(cycles) : formatNs(cycles / cycles_per_ns);
  const groups = [...new Set(histograms.map(({ group }) => group))].map((group) =>
    section(
      prefersCycles() ? `${group}, in cycles` : group,
      el(
        "div.histograms",
        histograms.filter((h) => h.group === group).map((h) => histogramChart(h, format)),
      ),
    ),
  );
  // Warps that exit at once have no time worth dividing up.
  const longest = Math.max(...roles.map(({ cycles }) => sumOfShares(cycles)));
  const working = roles.filter(({ cycles }) => sumOfShares(cycles) > longest / 50);
  const ringShares = rings.map(({ label, stages }) =>
    labelledShares(label, stages, ({ amount }) => formatNumber(amount, 2)),
  );
  return el(
    "div.statistics",
    side && el("h3", side),
    section(
      "Where each role's time goes",
      working.map(({ label, cycles }) => timeShares(label, cycles)),
    ),
    rings.length > 0 &&
      section("Stages in each state, on average", ringShares, stagePredictions(analysis)),
    groups,
  );
}
