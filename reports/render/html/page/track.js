// Questions about one row's bars. The sampler is the page's form of timeline/bars.h.

/** @import { Bars, Levels, Row } from "./types.js" */

export const BAR_BEGIN_INFERRED = 1;
export const BAR_END_INFERRED = 2;
export const BAR_WORST = 16;
export const BAR_MERGED = 128;

const LONGEST_ROUND = 256; // bars
const WIDEST_EVENED_ROUND = 6; // pixels

let sampled = new Float32Array(0);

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
 * @param {Row} row
 * @param {number} i
 */
function startsRound({ bars: { begin, end, paint }, beat }, i) {
  return paint[i] === beat && (i === 0 || paint[i - 1] !== beat || end[i - 1] < begin[i]);
}

/**
 * Where the rounds of a loop that start at bar `first` have taken at least `least` ticks.
 * @param {Row} row
 * @param {number} first
 * @param {number} least
 * @param {number} most
 * @returns {number} the bar after them, or `first` if they would take more than `most`
 */
function endOfRounds(row, first, least, most) {
  if (!startsRound(row, first)) return first;
  const { begin, count } = row.bars;
  const last = Math.min(first + LONGEST_ROUND, count);
  for (let i = first + 1; i < last && begin[i] - begin[first] <= most; i++) {
    if (begin[i] - begin[first] >= least && startsRound(row, i)) return i;
  }
  return first;
}

/**
 * Merged bars stand side by side in the order of their paints, and share their time evenly.
 * @param {Bars} bars
 * @param {number} i
 */
function continuesMerged({ begin, end, paint, flags, count }, i) {
  if (i <= 0 || i >= count || !(flags[i] & flags[i - 1] & BAR_MERGED)) return false;
  return paint[i] > paint[i - 1] && begin[i] === end[i - 1];
}

/**
 * A loop whose rounds are about a pixel long would show as moiré, so then each round is spread
 * evenly over its own columns. One much longer than usual is left as it is.
 * @param {Row} row
 * @param {number} column its length in ticks
 * @returns {number} the longest round to spread, or 0
 */
export function evenedLength({ round }, column) {
  return round > 0 && round <= WIDEST_EVENED_ROUND * devicePixelRatio * column
    ? 2 * (round + column)
    : 0;
}

/**
 * Adds `weight` to every `stride`-th share from `first`, for the columns from `left` to `right`.
 * @param {Float32Array} shares
 * @param {number} first
 * @param {number} stride
 * @param {number} left
 * @param {number} right
 * @param {number} weight
 */
function addShare(shares, first, stride, left, right, weight) {
  if (left >= right) return;
  const column = left | 0;
  const last = right | 0;
  let at = first + column * stride;
  shares[at] += (Math.min(right, column + 1) - left) * weight;
  if (last === column) return;
  const end = first + last * stride;
  for (at += stride; at < end; at += stride) shares[at] += weight;
  if (right > last) shares[end] += (right - last) * weight;
}

/**
 * Cuts the stretch into equal columns. Element `column * row.paints.length + i` of the result is
 * the part of that column that `row.paints[i]` takes, from 0 to 1. It lasts until the next call.
 * @param {Row} row
 * @param {number} from
 * @param {number} to
 * @param {number} columns
 * @param {number} [widest] from evenedLength
 */
export function sampleRow(row, from, to, columns, widest = 0) {
  const { bars, bins, paints } = row;
  const width = paints.length;
  if (sampled.length < columns * width) sampled = new Float32Array(columns * width);
  const shares = sampled.subarray(0, columns * width).fill(0);
  const scale = columns / (to - from);
  /** @type {(begin: number, end: number, slot: number, weight: number) => void} */
  const add = (begin, end, slot, weight) => {
    const left = Math.max((begin - from) * scale, 0);
    addShare(shares, slot, width, left, Math.min((end - from) * scale, columns), weight);
  };
  const slots = new Uint8Array(256);
  for (let slot = 0; slot < width; slot++) slots[paints[slot]] = slot;
  const lengths = new Float64Array(width);
  let i = findBar(bars, from - widest);
  while (continuesMerged(bars, i)) i--;
  while (i < bars.count && bars.begin[i] < to) {
    const begin = bars.begin[i];
    const merged = bars.flags[i] & BAR_MERGED;
    let past = widest > 0 && !merged ? endOfRounds(row, i, 1 / scale, widest) : i;
    while (merged && (past === i || continuesMerged(bars, past))) past++;
    if (past === i) {
      add(begin, bars.end[i], slots[bars.paint[i]], 1);
      i++;
      continue;
    }
    lengths.fill(0);
    for (; i < past; i++) lengths[slots[bars.paint[i]]] += bars.end[i] - bars.begin[i];
    const end = merged ? bars.end[past - 1] : bars.begin[past];
    for (let slot = 0; slot < width; slot++) {
      if (lengths[slot] > 0) add(begin, end, slot, lengths[slot] / (end - begin));
    }
  }
  for (let bin = 0; bins && bin < bins.count; bin++) {
    const length = bins.end / bins.count;
    for (let slot = 0; slot < width; slot++) {
      const share = bins.shares[bin * width + slot];
      if (share > 0) add(bin * length, (bin + 1) * length, slot, share);
    }
  }
  return shares;
}

/**
 * Elements `2 * column` and the next are that column's mean of each kind, as parts of the peak.
 * @param {Levels} levels
 * @param {number} from
 * @param {number} to
 * @param {number} columns
 */
export function sampleLevels({ peak, time, measured, bounded }, from, to, columns) {
  const shares = new Float32Array(2 * columns);
  const scale = columns / (to - from);
  for (let i = 0; i + 1 < time.length && time[i] < to; i++) {
    const left = Math.max((time[i] - from) * scale, 0);
    const right = Math.min((time[i + 1] - from) * scale, columns);
    addShare(shares, 0, 2, left, right, measured[i] / peak);
    addShare(shares, 1, 2, left, right, bounded[i] / peak);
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
 * The usual time between two marks in the stretch.
 * @param {Bars} marks
 * @param {number} from
 * @param {number} to
 */
export function markSpacing(marks, from, to) {
  const first = findBar(marks, from);
  const last = findBar(marks, to) - 1;
  return last - first < 16 ? Infinity : (marks.begin[last] - marks.begin[first]) / (last - first);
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
    const { bars, marks } = row;
    eachBar(marks, from, to, (i) => totalOf(marks.paint[i]).count++);
    eachBar(bars, from, to, (i) => {
      if (bars.end[i] > from && bars.begin[i] < to) totalOf(bars.paint[i]).count++;
    });
  }
  return [...totals.values()].sort((a, b) => b.share - a.share);
}
