// Small charts made of elements: shares as one bar, and histograms.

/** @import { Histogram, Share } from "./types.js" */
import { report } from "./data.js";
import { el, titled } from "./dom.js";
import { formatCount } from "./format.js";
import { painted, swatch } from "./theme.js";

const HISTOGRAM_COLUMNS = 44;

/** @param {Share[]} shares */
export function sumOfShares(shares) {
  return shares.reduce((sum, { amount }) => sum + amount, 0);
}

/**
 * @param {Share[]} shares
 * @param {(share: Share) => void} [onClick]
 */
export function shareBar(shares, onClick) {
  const total = sumOfShares(shares);
  const segments = shares.map((share) => {
    const { label } = report.paints[share.paint];
    const text = el("span", el("b", share.text), el("span", label));
    const segment = titled(painted(el("div", text), share.paint), `${label}: ${share.text}`);
    segment.style.flexGrow = `${share.amount / total}`;
    if (onClick) segment.addEventListener("click", () => onClick(share));
    return segment;
  });
  return el(onClick ? "div.shares.clickable" : "div.shares", segments);
}

/**
 * @param {number} paint
 * @param {string} text
 */
export function keyEntry(paint, text) {
  return el("span.key", swatch(paint), text);
}

/**
 * Spreads the buckets over equal columns: of the logarithm, if there is a long tail.
 * @param {[number, number, number][]} buckets
 * @param {number} median
 */
function histogramColumns(buckets, median) {
  const high = buckets[buckets.length - 1][1] * 1.02;
  const logarithmic = high > 12 * (median + 1);
  const low = logarithmic ? Math.max(buckets[0][0], 0) : 0;
  const warp = logarithmic ? Math.log1p : (/** @type {number} */ value) => value;
  /** @param {number} value */
  const position = (value) => (warp(value) - warp(low)) / (warp(high) - warp(low));
  const counts = new Array(HISTOGRAM_COLUMNS).fill(0);
  for (const [from, to, count] of buckets) {
    const [left, right] = [from, to].map((value) => position(value) * HISTOGRAM_COLUMNS);
    for (let column = Math.floor(left); column < right; column++) {
      const part = Math.min(right, column + 1) - Math.max(left, column);
      counts[column] += (count * part) / (right - left);
    }
  }
  return { low, logarithmic, position, counts };
}

/**
 * @param {Histogram} histogram
 * @param {(value: number) => string} format
 * @param {number} [marked] a value to point out, in place of the median
 */
export function histogramChart(
  { title, paint, median, spread, middle, max, buckets },
  format,
  marked,
) {
  const { low, logarithmic, position, counts } = histogramColumns(buckets, middle);
  const tallest = Math.max(...counts);
  const columns = counts.map((height) => {
    const column = el("i");
    column.style.height = height > 0 ? `max(1px, ${(100 * height) / tallest}%)` : "0";
    return column;
  });
  const pointer = titled(el("u"), marked === undefined ? "median" : "this one");
  pointer.style.left = `${100 * position(marked ?? middle)}%`;
  const plot = el("div.plot", columns, pointer);
  plot.style.setProperty("--fill", `var(--fill-${paint})`);
  return el(
    "figure.histogram",
    el("figcaption", el("span", title), el("b", median)),
    plot,
    el(
      "div.ends",
      [format(low), logarithmic ? "log scale" : " ", `max ${format(max)}`].map((text) =>
        el("span", text),
      ),
    ),
    el("div.muted", spread),
  );
}

/**
 * @param {string} title
 * @param {number} paint
 * @param {Float64Array} values at least one
 * @param {(value: number) => string} format
 * @returns {Histogram}
 */
export function histogramOf(title, paint, values, format) {
  const sorted = values.toSorted();
  /** @type {[number, number, number][]} */
  const buckets = [];
  for (const value of sorted) {
    const last = buckets.at(-1);
    if (last?.[0] === value) last[2]++;
    else buckets.push([value, value + 1, 1]);
  }
  const [p10, p50, p90, max] = [0.1, 0.5, 0.9, 1].map(
    (quantile) => sorted[Math.round(quantile * (sorted.length - 1))],
  );
  return {
    title,
    group: "",
    paint,
    median: `median ${format(p50)}`,
    spread: `${formatCount(sorted.length, "sample")}; 80% from ${format(p10)} to ${format(p90)}`,
    middle: p50,
    max,
    buckets,
  };
}
