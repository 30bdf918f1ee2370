// Questions about one row's bars. The sampler is the page's form of timeline/bars.h.

/** @import { Bars, Row } from "./types.js" */

export const BAR_BEGIN_INFERRED = 1;
export const BAR_END_INFERRED = 2;
export const BAR_UNFINISHED = 4;
export const BAR_MERGED = 128;

/**
 * The first bar that ends at or after `time`, or the count.
 * @param {Bars} bars
 * @param {number} time
 */
export function findBar({ end, count }, time) {
  let low = 0;
  let high = count;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (end[middle] < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * Calls `visit` for each bar that touches the stretch.
 * @param {Bars} bars
 * @param {number} from
 * @param {number} to
 * @param {(bar: number) => void} visit
 */
export function eachBar(bars, from, to, visit) {
  for (let i = findBar(bars, from); i < bars.count && bars.begin[i] <= to; i++) visit(i);
}

/**
 * Cuts the stretch into equal columns. Element `column * row.paints.length + i` of the result is
 * the part of that column that `row.paints[i]` takes, from 0 to 1.
 * @param {Row} row
 * @param {number} from
 * @param {number} to
 * @param {number} columns
 */
export function sampleRow({ bars, bins, paints }, from, to, columns) {
  const shares = new Float32Array(columns * paints.length);
  const scale = columns / (to - from);
  /** @type {(begin: number, end: number, slot: number, weight: number) => void} */
  const add = (begin, end, slot, weight) => {
    const left = Math.max((begin - from) * scale, 0);
    const right = Math.min((end - from) * scale, columns);
    for (let column = Math.floor(left); column < right; column++) {
      const part = Math.min(right, column + 1) - Math.max(left, column);
      shares[column * paints.length + slot] += part * weight;
    }
  };
  const slots = new Uint8Array(256);
  for (const [slot, paint] of paints.entries()) slots[paint] = slot;
  eachBar(bars, from, to, (i) => add(bars.begin[i], bars.end[i], slots[bars.paint[i]], 1));
  for (let bin = 0; bins && bin < bins.count; bin++) {
    const length = bins.end / bins.count;
    for (let slot = 0; slot < paints.length; slot++) {
      const share = bins.shares[bin * paints.length + slot];
      if (share > 0) add(bin * length, (bin + 1) * length, slot, share);
    }
  }
  return shares;
}

/**
 * The bar at `time`, or else the nearest within reach.
 * @param {Bars} bars
 * @param {number} time
 * @param {number} reach
 * @returns {number} -1 if there is none
 */
export function barNear(bars, time, reach) {
  let best = -1;
  let bestDistance = Infinity;
  eachBar(bars, time - reach, time + reach, (i) => {
    const distance = Math.max(bars.begin[i] - time, time - bars.end[i], 0);
    if (distance < bestDistance) [best, bestDistance] = [i, distance];
  });
  return best;
}

/**
 * How many bars touch the stretch, give or take one.
 * @param {Bars} bars
 * @param {number} from
 * @param {number} to
 */
export function countBars(bars, from, to) {
  return findBar(bars, to) - findBar(bars, from);
}

/**
 * Each paint's share of the stretch over all the rows, largest first, with its number of bars or
 * marks.
 * @param {Row[]} rows
 * @param {number} from
 * @param {number} to
 */
export function totalsByPaint(rows, from, to) {
  /** @type {Map<number, { paint: number, share: number, count: number }>} */
  const totals = new Map();
  /** @param {number} paint */
  const totalOf = (paint) => {
    const total = totals.get(paint) ?? { paint, share: 0, count: 0 };
    totals.set(paint, total);
    return total;
  };
  for (const row of rows) {
    sampleRow(row, from, to, 1).forEach((share, slot) => {
      if (share > 0) totalOf(row.paints[slot]).share += share / rows.length;
    });
    for (const bars of [row.bars, row.marks]) {
      eachBar(bars, from, to, (i) => totalOf(bars.paint[i]).count++);
    }
  }
  return [...totals.values()].sort((a, b) => b.share - a.share);
}
