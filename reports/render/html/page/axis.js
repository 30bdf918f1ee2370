// The time axis that all of a view's panes share.

/** @import { Span } from "./state.js" */
import { report } from "./data.js";
import { formatCount, formatNs } from "./format.js";
import { state, update } from "./state.js";

export const GUTTER = 176; // the row labels, left of the bars
const NARROWEST_TICKS = 16;
const FLIGHT_MS = 320;

export const axis = {
  begin: 0,
  end: 1,
  /** @type {Span | null} what is shown until the user moves, if that is not everything */
  opening: null,
  width: 1,
  nsPerTick: 1,
  ticksAreCycles: true,
};

let flightFrame = 0;

export function prefersCycles() {
  if (state.unit !== null) return state.unit === "cycles";
  // Two launches may have had different clocks, so they are first compared in real time.
  return state.view === "step" || (report.diff === null && state.baseline === null);
}

/**
 * @template T
 * @param {{ cycles: T, ns: T }} both
 */
export function inUnit(both) {
  return prefersCycles() ? both.cycles : both.ns;
}

/**
 * @param {number} ticks
 * @param {number} [nsPerTick]
 */
export function formatTicks(ticks, nsPerTick = axis.nsPerTick) {
  if (axis.ticksAreCycles && prefersCycles()) return formatCount(Math.round(ticks), "cycle");
  return formatNs(ticks * nsPerTick);
}

/**
 * @param {Span} span
 * @returns {Span} moved and sized to lie inside the axis
 */
function clampSpan([from, to]) {
  const length = Math.min(Math.max(to - from, NARROWEST_TICKS), axis.end - axis.begin);
  const begin = Math.min(Math.max((from + to - length) / 2, axis.begin), axis.end - length);
  return [begin, begin + length];
}

/** @returns {Span} */
export function visibleSpan() {
  return clampSpan(state.span ?? axis.opening ?? [axis.begin, axis.end]);
}

export function isZoomed() {
  const [from, to] = visibleSpan();
  return to - from < axis.end - axis.begin;
}

export function ticksPerPixel() {
  const [from, to] = visibleSpan();
  return (to - from) / axis.width;
}

/** @param {number} time */
export function xOf(time) {
  return GUTTER + (time - visibleSpan()[0]) / ticksPerPixel();
}

/** @param {number} x */
export function timeAt(x) {
  return visibleSpan()[0] + (x - GUTTER) * ticksPerPixel();
}

/** @param {Span} span */
export function showSpan(span) {
  cancelAnimationFrame(flightFrame);
  const whole = span[1] - span[0] >= axis.end - axis.begin;
  update({ span: whole && !axis.opening ? null : clampSpan(span) });
}

/**
 * @param {number} time stays where it is on the screen
 * @param {number} factor below 1 zooms in
 */
export function zoomAround(time, factor) {
  const [from, to] = visibleSpan();
  const scale = Math.max(factor, NARROWEST_TICKS / (to - from));
  showSpan([time - (time - from) * scale, time + (to - time) * scale]);
}

/** @param {number} pixels */
export function panBy(pixels) {
  const [from, to] = visibleSpan();
  const shift = pixels * ticksPerPixel();
  if (isZoomed()) showSpan([from + shift, to + shift]);
}

/**
 * Glides there, so that the eye keeps its place.
 * @param {Span} target
 */
export function flyTo(target) {
  const [from, to] = visibleSpan();
  const [targetFrom, targetTo] = clampSpan(target);
  const ratio = (targetTo - targetFrom) / (to - from);
  const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
  const start = performance.now();
  const glide = () => {
    const progress = still ? 1 : (performance.now() - start) / FLIGHT_MS;
    if (progress >= 1) return showSpan([targetFrom, targetTo]);
    const eased = progress * (2 - progress);
    // The length changes geometrically, which looks like a steady zoom.
    const part = Math.abs(ratio - 1) < 1e-3 ? eased : (ratio ** eased - 1) / (ratio - 1);
    showSpan([from + (targetFrom - from) * part, to + (targetTo - to) * part]);
    flightFrame = requestAnimationFrame(glide);
  };
  glide();
}
