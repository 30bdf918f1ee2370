// Reads what the page carries. Only the index is parsed at the start. Everything else sits in
// deflated blocks, opened when a view needs them; document.h and pack.c describe their bytes.

/** @import { Analysis, Bars, Bins, Launch, Levels, Link, Pair, Report, Timeline } from "./types.js" */
import { byId } from "./dom.js";

/** @type {Report} */
export const report = JSON.parse(byId("report").textContent ?? "");

export const launchesByKey = new Map(report.launches.map((launch) => [launch.key, launch]));

/** The colours of bytes in flight: those seen to be, and those that may have arrived. */
export const LEVEL_PAINTS = ["loading", "loading_bound"].map((name) =>
  report.paints.findIndex(({ key }) => key === name),
);

const CACHED_BLOCKS = 16;
/** @type {Map<number, Promise<any>>} */
const blockCache = new Map();

/** @param {number} index */
async function inflateBlock(index) {
  const text = atob(byId(`block-${index}`).textContent ?? "");
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const split = bytes.indexOf(0);
  const head = JSON.parse(new TextDecoder().decode(bytes.subarray(0, split)));
  return { head, body: bytes.subarray(split + 1) };
}

/**
 * @param {number} index
 * @param {(head: any, body: Uint8Array) => unknown} decode
 */
function loadBlock(index, decode) {
  const block =
    blockCache.get(index) ?? inflateBlock(index).then(({ head, body }) => decode(head, body));
  blockCache.delete(index);
  blockCache.set(index, block);
  if (blockCache.size > CACHED_BLOCKS) blockCache.delete([...blockCache.keys()][0]);
  return block;
}

/**
 * Times pass 32 bits, so this multiplies where C would shift.
 * @param {Uint8Array} bytes
 * @returns {() => number} gives the next zigzag varint
 */
function varintReader(bytes) {
  let at = 0;
  return () => {
    let byte = bytes[at++];
    const negative = byte & 1;
    let value = (byte & 0x7f) >> 1;
    for (let weight = 64; byte & 0x80; weight *= 128) {
      byte = bytes[at++];
      value += (byte & 0x7f) * weight;
    }
    return negative ? -value - 1 : value;
  };
}

/**
 * @param {() => number} next
 * @returns {Bars}
 */
function readBars(next) {
  const count = next();
  const begin = new Float64Array(count).map(next);
  const end = new Float64Array(count);
  for (let i = 0, time = 0; i < count; i++) {
    begin[i] += time;
    time = begin[i] + next();
    end[i] = time;
  }
  const column = () => new Int32Array(count).map(next);
  const [label, item, barrier, site, paint, flags, timing] = Array.from({ length: 7 }, column);
  for (let i = 0, last = 0; i < count; i++) {
    // An item is its step from the last one present. Zero means none, so steps from 0 up are +1.
    if (item[i] === 0) item[i] = -1;
    else item[i] = last += item[i] > 0 ? item[i] - 1 : item[i];
  }
  return { count, begin, end, label, item, barrier, site, paint, flags, timing };
}

/**
 * @param {() => number} next
 * @param {number} paintCount
 * @returns {Bins | null}
 */
function readBins(next, paintCount) {
  const count = next();
  if (count === 0) return null;
  const end = next();
  const shares = new Float32Array(count * paintCount).map(next);
  // Each was rounded to a 255th by itself, and together they fill the bin.
  for (let at = 0; at < shares.length; at += paintCount) {
    const bin = shares.subarray(at, at + paintCount);
    const total = bin.reduce((sum, share) => sum + share) || 1;
    bin.set(bin.map((share) => share / total));
  }
  return { count, end, shares };
}

/**
 * @param {() => number} next
 * @returns {Levels | null}
 */
function readLevels(next) {
  const count = next();
  if (count === 0) return null;
  const peak = next();
  const [time, measured, bounded] = Array.from({ length: 3 }, () =>
    new Float64Array(count).map(next),
  );
  for (let i = 1; i < count; i++) time[i] += time[i - 1];
  return { peak, time, measured, bounded };
}

/**
 * @param {() => number} next
 * @returns {Link[]}
 */
function readLinks(next) {
  let chain = 0;
  const links = Array.from({ length: next() }, () => {
    chain += next();
    return { chain, from: { row: next(), time: 0 }, to: { row: next(), time: 0 } };
  });
  let time = 0;
  for (const { from, to } of links) {
    from.time = time + next();
    to.time = from.time + next();
    time = to.time;
  }
  return links;
}

/**
 * @param {number} index
 * @returns {Promise<Timeline>}
 */
export function loadTimeline(index) {
  return loadBlock(index, (/** @type {Timeline} */ timeline, body) => {
    const next = varintReader(body);
    for (const row of timeline.rows) {
      row.bars = readBars(next);
      row.marks = readBars(next);
      row.bins = readBins(next, row.paints.length);
      row.levels = readLevels(next);
    }
    timeline.links = readLinks(next);
    return timeline;
  });
}

/**
 * @param {Launch | undefined} launch
 * @returns {Promise<Analysis | null>} null if it was left out
 */
export async function loadAnalysis(launch) {
  return launch && launch.block !== null ? loadBlock(launch.block, (head) => head) : null;
}

/**
 * @param {Launch} before
 * @param {Launch} after
 * @returns {Promise<Pair | undefined>} none if either was left out
 */
export async function loadPair(before, after) {
  const block = report.comparisons[after.key];
  /** @type {Pair[]} */
  const pairs = block === undefined ? [] : await loadBlock(block, (head) => head.pairs);
  return pairs.find((pair) => pair.before === before.key);
}
