// What the diff page says in words: the change in time, and which causes made it.

/** @import { Analysis, Pair, Side } from "./types.js" */
import { showPair } from "./actions.js";
import { prefersCycles } from "./axis.js";
import { keyEntry, shareBar, sumOfShares } from "./charts.js";
import { launchesByKey, report } from "./data.js";
import { button, el, section } from "./dom.js";
import { formatChange, formatCount, formatNs, formatNumber } from "./format.js";

/** @param {Side} side */
function sideName({ launch }) {
  return launchesByKey.get(launch)?.name ?? "";
}

/** @param {Pair} pair */
export function pairName({ before, after }) {
  return [...new Set([before, after].map(sideName))].join(" → ");
}

/**
 * @param {Side} side
 * @param {number} cycles
 * @returns {number} in the unit being shown
 */
function inShownUnit({ cycles_per_ns }, cycles) {
  return prefersCycles() ? cycles : cycles / (cycles_per_ns ?? Number.NaN);
}

/** @param {Pair} pair */
function diffHeadline({ before, after, change_pct, within_noise }) {
  const times = `${formatNs(before.median_ns)} → ${formatNs(after.median_ns)}`;
  if (change_pct === null) return times;
  if (within_noise) return `No change beyond the noise: ${times} (${formatChange(change_pct)})`;
  const ratio = 1 + change_pct / 100;
  const words = ratio > 1 ? `${ratio.toFixed(2)}× slower` : `${(1 / ratio).toFixed(2)}× faster`;
  return `${words}: ${times} (${formatChange(change_pct)})`;
}

/** @param {Pair} pair */
export function diffSummary(pair) {
  const sides = [pair.before, pair.after];
  const totals = sides.map((side) => inShownUnit(side, sumOfShares(side.cycles)));
  const bars = sides.map((side, index) => {
    const bar = shareBar(side.cycles);
    bar.style.width = `${(100 * totals[index]) / Math.max(...totals)}%`;
    return el("div.compared", el("span", index ? "After" : "Before"), el("div", bar));
  });
  const basis = sides.map(({ samples, untraced }) =>
    formatCount(
      samples,
      `${untraced ? "un" : ""}traced launch`,
      `${untraced ? "un" : ""}traced launches`,
    ),
  );
  return [
    el(
      "div.identity",
      el("span.kernel", pairName(pair)),
      el("span.muted.shape", `medians of ${[...new Set(basis)].join(" and ")}`),
    ),
    el("h1", diffHeadline(pair)),
    ...bars,
  ];
}

/** @param {Pair} pair */
export function causeChanges({ before, after }) {
  const paints = new Set([...before.cycles, ...after.cycles].map(({ paint }) => paint));
  const changes = [...paints].map((paint) => {
    const [was, is] = [before, after].map((side) =>
      inShownUnit(side, side.cycles.find((share) => share.paint === paint)?.amount ?? 0),
    );
    return { paint, was, is, size: Math.abs(is - was) };
  });
  const total = changes.reduce((sum, { was }) => sum + was, 0);
  const format = prefersCycles() ? formatNumber : formatNs;
  const rows = changes
    .filter(({ was, is }) => was + is > total / 1000)
    .sort((a, b) => b.size - a.size)
    .map(({ paint, was, is, size }) =>
      el(
        "tr",
        el("td", keyEntry(paint, report.paints[paint].label)),
        [was, is].map((time) => el("td.number.muted", time > 0 ? format(time) : "–")),
        el("td.number", el("b", `${is < was ? "−" : "+"}${format(size)}`)),
      ),
    );
  const headings = ["before", "after", "change"].map((title) => el("th.number", title));
  return section(
    prefersCycles() ? "What changed, in cycles per SM" : "What changed, per SM",
    el("table.range", el("tbody", el("tr.muted", el("th"), headings), rows)),
  );
}

/** @param {(Analysis | null)[]} analyses before and after */
export function diffCaveats(analyses) {
  const items = analyses.flatMap((analysis, index) =>
    (analysis?.caveats ?? []).map((text) =>
      el("li", el("b", index ? "After: " : "Before: "), text),
    ),
  );
  return items.length > 0 && section("Keep in mind", el("ul", items));
}

export function otherKernels() {
  if (!report.diff) return [];
  const { pairs, only_before, only_after } = report.diff;
  /** @type {(title: string, names: string[]) => HTMLElement | false} */
  const unmatched = (title, names) =>
    names.length > 0 &&
    section(
      title,
      el(
        "ul",
        names.map((name) => el("li", name)),
      ),
    );
  const entries = pairs.map((pair, index) =>
    button(
      ".finding",
      () => showPair(index),
      el(
        "span.title",
        el("span.where", el("span", pairName(pair))),
        el("span.number", formatChange(pair.change_pct)),
      ),
    ),
  );
  return [
    pairs.length > 1 && section("All kernels", entries),
    unmatched("Only before", only_before),
    unmatched("Only after", only_after),
  ];
}
