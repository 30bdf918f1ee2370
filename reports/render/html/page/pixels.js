// Writes rows straight into an image. A column of pixels shows the share of its time that each
// paint takes, so zoomed out neither one long stall nor many short ones vanish.

/** @import { Levels, Row } from "./types.js" */
import { LEVEL_PAINTS, report } from "./data.js";
import { theme } from "./theme.js";
import { evenedLength, sampleLevels, sampleRow } from "./track.js";

/** @typedef {{ pixels: Int32Array, width: number, height: number, hatchPitch: number }} Raster */

const OPAQUE = 0xff << 24;
const NO_HATCH = -1;
const HATCH_PITCH = 6;
// Blue and orange mix to mud, so in a thin row busy fades out: none is left at 40% bubbles.
const BUSY_FADE = 2.5;

let rasterPixels = new Int32Array(0); // shared by all canvases, one at a time

/**
 * @param {string} color "#rrggbb"
 * @returns {number} as a little-endian RGBA pixel, less its alpha
 */
function pixelOf(color) {
  const rgb = Number.parseInt(color.slice(1), 16);
  return ((rgb & 0xff) << 16) | (rgb & 0xff00) | (rgb >> 16);
}

/** @param {Row} row */
function rowInks({ paints }) {
  return {
    colors: paints.map((paint) => pixelOf(theme.fill[paint])),
    missing: paints.map((paint) => report.paints[paint].certainty === "missing"),
    hatch: pixelOf(theme.ink.muted),
  };
}

/**
 * Fills part of a column, clipped to the raster.
 * @param {Raster} raster
 * @param {number} x
 * @param {number} top
 * @param {number} bottom
 * @param {number} color
 * @param {number} hatch the colour of diagonal lines over it
 */
function fillColumn({ pixels, width, height, hatchPitch }, x, top, bottom, color, hatch) {
  const end = Math.min(bottom, height);
  for (let y = Math.max(top, 0); y < end; y++) {
    const hatched = hatch !== NO_HATCH && (x + y) % hatchPitch === 0;
    pixels[y * width + x] = OPAQUE | (hatched ? hatch : color);
  }
}

/**
 * Gives the column where two wide bars meet to the one with more of it, so that the edge is clean.
 * @param {Float32Array} shares
 * @param {number} count of paints
 */
function sharpenEdges(shares, count) {
  /** @param {number} at yields the paint that fills the column, `count` for none, or -1 */
  const soleSlot = (at) => {
    for (let i = 0; i < count; i++) if (shares[at + i] > 0) return shares[at + i] > 0.9999 ? i : -1;
    return count;
  };
  for (let at = count; at + count < shares.length; at += count) {
    if (soleSlot(at) >= 0) continue;
    const left = soleSlot(at - count);
    const right = soleSlot(at + count);
    if (left < 0 || right < 0 || left === right) continue;
    const here = shares.subarray(at, at + count);
    if (here.some((share, i) => share > 0 && i !== left && i !== right)) continue;
    const toLeft = left < count ? here[left] >= 0.5 : here[right] < 0.5;
    const source = toLeft ? at - count : at + count;
    shares.copyWithin(at, source, source + count);
  }
}

/**
 * @param {Row} row
 * @param {number} from
 * @param {number} to
 * @param {number} columns
 */
function sampleEvenly(row, from, to, columns) {
  return sampleRow(row, from, to, columns, evenedLength(row, (to - from) / columns));
}

/**
 * Stacks each column's paints from the bottom. A bubble or a loss gets at least a pixel.
 * @param {Raster} raster
 * @param {Row} row
 * @param {[number, number]} span
 * @param {number} top
 * @param {number} bottom
 */
export function stackRow(raster, row, [from, to], top, bottom) {
  const { colors, missing, hatch } = rowInks(row);
  const least = row.paints.map((paint, i) => Number(report.paints[paint].cause || missing[i]));
  const shares = sampleEvenly(row, from, to, raster.width);
  const count = colors.length;
  const foot = row.kind === "stream" ? Math.ceil((bottom - top) / 4) : 2;
  sharpenEdges(shares, count);
  for (let x = 0; x < raster.width; x++) {
    let total = 0;
    let base = bottom;
    let reserved = 0;
    let last = -1;
    for (let i = 0; i < count; i++) if (shares[x * count + i] > 0) reserved += least[i];
    for (let i = 0; i < count; i++) {
      if (shares[x * count + i] === 0) continue;
      total += shares[x * count + i];
      reserved -= least[i];
      const exact = bottom - Math.round(total * (bottom - top));
      const roof = Math.max(Math.min(exact, base - least[i]), top + reserved);
      fillColumn(raster, x, roof, base, colors[i], missing[i] ? hatch : NO_HATCH);
      base = roof;
      last = i;
    }
    // However short, something that stands alone must not look like nothing.
    if (last >= 0 && base > bottom - foot)
      fillColumn(raster, x, bottom - foot, base, colors[last], NO_HATCH);
  }
}

/**
 * @param {Raster} raster
 * @param {Levels} levels
 * @param {[number, number]} span
 * @param {number} top
 * @param {number} bottom
 */
export function stackLevels(raster, levels, [from, to], top, bottom) {
  const shares = sampleLevels(levels, from, to, raster.width);
  const [measured, bounded] = LEVEL_PAINTS.map((paint) => pixelOf(theme.fill[paint]));
  const ground = pixelOf(theme.ink.panel);
  for (let x = 0; x < raster.width; x++) {
    const middle = bottom - Math.round(shares[2 * x] * (bottom - top));
    const roof = bottom - Math.round((shares[2 * x] + shares[2 * x + 1]) * (bottom - top));
    fillColumn(raster, x, top, roof, ground, NO_HATCH);
    fillColumn(raster, x, roof, middle, bounded, NO_HATCH);
    fillColumn(raster, x, middle, bottom, measured, NO_HATCH);
  }
}

/**
 * @param {Float32Array} shares
 * @param {number} at where the column's shares start
 * @param {number[]} colors one for each share, and last the one that fills the rest
 * @param {number} busy which of them fades
 */
function mixColumn(shares, at, colors, busy) {
  let red = 0.5;
  let green = 0.5;
  let blue = 0.5;
  let rest = 1;
  for (let i = 0; i < colors.length; i++) {
    let share = i + 1 < colors.length ? shares[at + i] : rest;
    if (share <= 0) continue;
    if (i === busy) share *= Math.max(1 - BUSY_FADE * (1 - share), 0);
    share = Math.min(share, rest);
    red += share * (colors[i] & 0xff);
    green += share * ((colors[i] >> 8) & 0xff);
    blue += share * (colors[i] >> 16);
    rest -= share;
  }
  return (blue << 16) | (green << 8) | red;
}

/**
 * For a row too thin to stack: mixes each column's paints by share.
 * @param {Raster} raster
 * @param {Row} row
 * @param {[number, number]} span
 * @param {number} top
 * @param {number} bottom
 */
export function blendRow(raster, row, [from, to], top, bottom) {
  const end = row.bins?.end ?? row.bars.end[row.bars.count - 1];
  const columns = Math.min(Math.round(((end - from) / (to - from)) * raster.width), raster.width);
  const { colors, missing, hatch } = rowInks(row);
  const shares = sampleEvenly(row, from, to, raster.width);
  const count = colors.length;
  const busy = row.paints.findIndex((paint) => report.paints[paint].key === "busy");
  colors.push(pixelOf(theme.ink.rule));
  const { pixels, width, height } = raster;
  const first = Math.max(top, 0);
  const past = Math.min(bottom, height);
  if (first >= past || columns <= 0) return;
  const line = pixels.subarray(first * width, first * width + columns);
  for (let x = 0, at = 0; x < columns; x++, at += count) {
    const allBusy = busy >= 0 && shares[at + busy] === 1;
    line[x] = OPAQUE | (allBusy ? colors[busy] : mixColumn(shares, at, colors, busy));
  }
  for (let y = first + 1; y < past; y++) pixels.set(line, y * width);
  const lost = missing.indexOf(true);
  for (let x = 0; lost >= 0 && x < columns; x++) {
    if (shares[x * count + lost] > 0.25) fillColumn(raster, x, top, bottom, line[x], hatch);
  }
}

/**
 * Sizes a canvas for the screen's density and returns its context, in CSS pixels, cleared.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function prepareCanvas(canvas, width, height) {
  const across = Math.round(width * devicePixelRatio);
  const down = Math.max(Math.round(height * devicePixelRatio), 1);
  if (canvas.width !== across || canvas.height !== down) {
    canvas.width = across;
    canvas.height = down;
  }
  canvas.style.width = `${across / devicePixelRatio}px`;
  canvas.style.height = `${down / devicePixelRatio}px`;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.textBaseline = "middle";
  context.fillStyle = theme.ink.background;
  context.fillRect(0, 0, width + 1, height + 1);
  return context;
}

/**
 * Lets `paint` fill a raster, and copies it to the canvas from `left` to the right edge.
 * @param {CanvasRenderingContext2D} context
 * @param {number} left
 * @param {(raster: Raster) => void} paint
 */
export function rasterize(context, left, paint) {
  const x = devicePixels(left);
  const width = context.canvas.width - x;
  const { height } = context.canvas;
  if (rasterPixels.length < width * height) rasterPixels = new Int32Array(width * height);
  const pixels = rasterPixels.subarray(0, width * height);
  pixels.fill(OPAQUE | pixelOf(theme.ink.background));
  paint({ pixels, width, height, hatchPitch: devicePixels(HATCH_PITCH) });
  const bytes = new Uint8ClampedArray(pixels.buffer, 0, pixels.byteLength);
  context.putImageData(new ImageData(bytes, width, height), x, 0);
}

/** @param {number} length in CSS pixels */
export function devicePixels(length) {
  return Math.round(length * devicePixelRatio);
}

/** @param {number} position moved to the nearest edge between the screen's pixels */
export function snap(position) {
  return devicePixels(position) / devicePixelRatio;
}
