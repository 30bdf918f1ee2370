// Reads what the page carries. Only the index is parsed at the start. Everything else sits in
// deflated blocks, opened when a view needs them; document.h and pack.c describe their bytes.

/** @import { Analysis, Bars, Bins, Launch, Link, Pair, Report, Timeline } from "./types.js" */
import { byId } from "./dom.js";

/** @type {Report} */
export const report = JSON.parse(byId("report").textContent ?? "");

export const launchesByKey = new Map(report.launches.map((launch) => [launch.key, launch]));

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
  const [label, item, barrier, site, paint, flags] = Array.from({ length: 6 }, column);
  for (let i = 0, last = 0; i < count; i++) {
    // An item is its step from the last one present. Zero means none, so steps from 0 up are +1.
    if (item[i] === 0) item[i] = -1;
    else item[i] = last += item[i] > 0 ? item[i] - 1 : item[i];
  }
  return { count, begin, end, label, item, barrier, site, paint, flags };
}

/**
 * @param {() => number} next
 * @param {number} paintCount
 * @returns {Bins | null}
 */
function readBins(next, paintCount) {
  const count = next();
  if (count === 0) return null;
  return {
    count,
    end: next(),
    shares: new Float32Array(count * paintCount).map(() => next() / 255),
  };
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
 * Compares two launches of one trace, as `hopper-trace diff` does those of two.
 * @param {Launch[]} launches before and after
 * @param {(Analysis | null)[]} analyses
 * @returns {Pair}
 */
export function pairOfLaunches(launches, analyses) {
  const untraced = launches.every(({ untraced_count }) => untraced_count > 0);
  const [before, after] = launches.map((launch, index) => {
    const rate = analyses[index]?.cycles_per_ns ?? null;
    const cyclesPerPct = ((launch.duration_ns ?? 0) * (rate ?? 0)) / 100;
    return {
      launch: launch.key,
      median_ns: untraced ? launch.untraced_ns : launch.duration_ns,
      samples: untraced ? launch.untraced_count : 1,
      untraced,
      cycles_per_ns: rate,
      cycles: launch.accounting.map(({ paint, amount }) => ({
        paint,
        amount: amount * cyclesPerPct,
      })),
    };
  });
  const [a, b] = launches;
  return {
    before,
    after,
    change_pct:
      before.median_ns && after.median_ns ? 100 * (after.median_ns / before.median_ns - 1) : null,
    within_noise:
      untraced && a.untraced_min_ns <= b.untraced_max_ns && b.untraced_min_ns <= a.untraced_max_ns,
  };
}
