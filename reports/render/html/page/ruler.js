// The minimap and the time ruler above the panes.

import { axis, formatTicks, GUTTER, isZoomed, prefersCycles, visibleSpan, xOf } from "./axis.js";
import { formatNumber, timeUnitFor } from "./format.js";
import { drawRange, insideAxis } from "./overlay.js";
import { panes } from "./pane.js";
import { blendRow, prepareCanvas, rasterize, stackRow } from "./pixels.js";
import { state } from "./state.js";
import { canvasFont, theme } from "./theme.js";

export const minimapCanvas = document.createElement("canvas");
export const rulerCanvas = document.createElement("canvas");

const MINIMAP_HEIGHT = 20;
const RULER_HEIGHT = 24;
const TICK_PITCH = 90;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} y
 */
function gutterCaption(context, text, y) {
  context.font = canvasFont(10);
  context.fillStyle = theme.ink.muted;
  context.fillText(text, GUTTER - 10 - context.measureText(text).width, y);
}

/** The rows that best sum the view up: its tensor cores, the warps of a hang, or else its first few with bars. */
function overviewRows() {
  const all = panes.flatMap((pane) => pane.timeline.rows.map((row) => ({ pane, row })));
  const filled = all.filter(({ row }) => row.paints.length > 0);
  const tensor = filled.filter(
    ({ pane, row }) =>
      row.kind === (pane.subject?.launch.hung ? "warpgroup" : "tensor") && !row.peer,
  );
  const stride = Math.ceil(filled.length / (panes[0].isMap ? MINIMAP_HEIGHT : 4));
  return tensor.length > 0 ? tensor : filled.filter((_, index) => index % stride === 0);
}

export function drawMinimap() {
  const context = prepareCanvas(minimapCanvas, GUTTER + axis.width, MINIMAP_HEIGHT);
  const rows = overviewRows();
  rasterize(context, GUTTER, (raster) => {
    rows.forEach(({ pane, row }, index) => {
      const [top, bottom] = [index, index + 1].map((i) => (i * raster.height) / rows.length);
      const draw = row.kind === "sm" ? blendRow : stackRow;
      const [from, to] = [axis.begin / pane.scale, axis.end / pane.scale];
      draw(raster, row, [from, to], Math.round(top), Math.round(bottom));
    });
  });
  const scale = axis.width / (axis.end - axis.begin);
  const [left, right] = visibleSpan().map((time) => GUTTER + (time - axis.begin) * scale);
  context.fillStyle = `${theme.ink.background}a8`;
  context.fillRect(GUTTER, 0, left - GUTTER, MINIMAP_HEIGHT);
  context.fillRect(right, 0, axis.width, MINIMAP_HEIGHT);
  context.strokeStyle = theme.ink.rule;
  if (!panes[0].subject) context.strokeRect(GUTTER + 0.5, 0.5, axis.width - 1, 19); // it is mostly gaps
  context.strokeStyle = theme.ink.text;
  if (isZoomed()) context.strokeRect(left + 0.5, 0.5, Math.max(right - left - 1, 2), 19);
  gutterCaption(context, "overview", MINIMAP_HEIGHT / 2);
}

/** @param {number} least rounded up to 1, 2 or 5 times a power of ten */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/** @param {CanvasRenderingContext2D} context */
function drawRangeLength(context) {
  if (!state.range) return;
  drawRange(context, RULER_HEIGHT);
  const [left, right] = state.range.map(xOf);
  const text = formatTicks(state.range[1] - state.range[0]);
  context.font = canvasFont(11, 600);
  const { width } = context.measureText(text);
  const x = (Math.max(left, GUTTER) + Math.min(right, GUTTER + axis.width) - width) / 2;
  context.fillRect(x - 5, 4, width + 10, 16);
  context.fillStyle = theme.ink.background;
  context.fillText(text, x, 12.5);
}

export function drawRuler() {
  const context = prepareCanvas(rulerCanvas, GUTTER + axis.width, RULER_HEIGHT);
  const [from, to] = visibleSpan();
  const cycles = axis.ticksAreCycles && prefersCycles();
  const [unitNs, unitName] = timeUnitFor((to - from) * axis.nsPerTick * 0.2);
  const unit = cycles ? 1 : unitNs / axis.nsPerTick;
  const step = Math.max(roundStep((((to - from) / unit) * TICK_PITCH) / axis.width), 1 / unitNs);
  gutterCaption(context, cycles ? "cycles" : unitName, 13);
  insideAxis(context, () => {
    context.fillStyle = theme.ink.rule;
    context.fillRect(GUTTER, RULER_HEIGHT - 1, axis.width, 1);
    for (let tick = Math.floor(from / unit / step); tick * step * unit < to; tick++) {
      const x = Math.round(xOf(tick * step * unit));
      const text = formatNumber(tick * step, 3);
      context.fillStyle = theme.ink.rule;
      context.fillRect(x, 7, 1, RULER_HEIGHT);
      context.fillStyle = theme.ink.muted;
      const fits = x >= GUTTER && x + 4 + context.measureText(text).width < GUTTER + axis.width;
      if (fits) context.fillText(text, x + 4, 13);
    }
    drawRangeLength(context);
  });
}
