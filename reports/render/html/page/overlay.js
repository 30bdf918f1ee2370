// What is drawn over the rows: the selection, its arrows, the dragged range and the whiskers.

/** @import { Anchor } from "./types.js" */
/** @import { Pane, Picked } from "./pane.js" */
import { axis, GUTTER, xOf } from "./axis.js";
import { chainOf, paneX, placeOf } from "./pane.js";
import { state } from "./state.js";
import { theme } from "./theme.js";

/** @param {number} x kept near the canvas, where paths are still exact */
function nearCanvas(x) {
  return Math.min(Math.max(x, -4000), axis.width + 4000);
}

/**
 * Strokes the path over a halo, so that it reads on any paint.
 * @param {CanvasRenderingContext2D} context
 * @param {string} color
 * @param {number} width
 */
function strokeWithHalo(context, color, width) {
  context.strokeStyle = `${theme.ink.background}c0`;
  context.lineWidth = width + 2;
  context.stroke();
  context.strokeStyle = color;
  context.lineWidth = width;
  context.stroke();
  context.lineWidth = 1;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Pane} pane
 * @param {Anchor} from
 * @param {Anchor} to
 */
function drawArrow(context, pane, from, to) {
  const [[x0, y0], [x1, y1]] = [from, to].map(({ row, time }) => {
    const place = placeOf(pane, row);
    return [nearCanvas(paneX(pane, time)), place.y + place.height / 2];
  });
  const level = y0 === y1;
  if (level && x1 - x0 < 12) return;
  // An arrow along one row arches over it; one between rows leaves sideways and arrives upright.
  const bendX = level ? (x0 + x1) / 2 : x1;
  const bendY = level ? y0 - Math.min((x1 - x0) / 3, 26) : y0 + (y1 - y0) * 0.25;
  const angle = Math.atan2(y1 - bendY, x1 - bendX);
  context.beginPath();
  context.moveTo(x0, y0);
  context.quadraticCurveTo(bendX, bendY, x1, y1);
  strokeWithHalo(context, theme.ink.text, 1.25);
  context.beginPath();
  context.arc(x0, y0, 2.5, 0, 2 * Math.PI);
  context.moveTo(x1, y1);
  for (const turn of [-0.45, 0.45]) {
    context.lineTo(x1 - 8 * Math.cos(angle + turn), y1 - 8 * Math.sin(angle + turn));
  }
  context.fillStyle = theme.ink.text;
  context.fill();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Picked} picked
 */
export function drawSelection(context, picked) {
  const { pane } = picked;
  const { y, height } = placeOf(pane, picked.pick.row);
  const left = nearCanvas(paneX(pane, picked.begin));
  const right = nearCanvas(paneX(pane, picked.end));
  context.beginPath();
  context.rect(left - 1, y - 1, right - left + 2, height + 2);
  strokeWithHalo(context, theme.ink.text, 2);
  for (const { from, to } of chainOf(picked)) drawArrow(context, pane, from, to);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Pane} pane
 */
export function drawWhiskers(context, pane) {
  context.beginPath();
  for (const { row, bar, p10, p50, p90, drawn } of pane.timeline.whiskers) {
    const place = pane.places.get(row);
    const begin = pane.timeline.rows[row].bars.end[bar] - p50; // the bar itself is scaled
    const [left, right] = [p10, p90].map(
      (length) => Math.round(nearCanvas(paneX(pane, begin + length))) + 0.5,
    );
    if (!drawn || !place || right - left < 3 || begin + p90 > pane.timeline.end) continue;
    const y = place.y + place.height - 3.5;
    context.moveTo(left, y);
    context.lineTo(right, y);
    for (const x of [left, right]) {
      context.moveTo(x, y - 2.5);
      context.lineTo(x, y + 2.5);
    }
  }
  strokeWithHalo(context, theme.ink.text, 1);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} height
 */
export function drawRange(context, height) {
  if (!state.range) return;
  const [left, right] = state.range.map((time) => Math.round(nearCanvas(xOf(time))));
  context.fillStyle = `${theme.ink.accent}22`;
  context.fillRect(left, 0, right - left, height);
  context.fillStyle = theme.ink.accent;
  for (const x of [left, right]) context.fillRect(x, 0, 1, height);
}

/**
 * Runs `draw` clipped to the time axis.
 * @param {CanvasRenderingContext2D} context
 * @param {() => void} draw
 */
export function insideAxis(context, draw) {
  context.save();
  context.beginPath();
  context.rect(GUTTER, 0, axis.width, context.canvas.height);
  context.clip();
  draw();
  context.restore();
}
