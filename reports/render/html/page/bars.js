// What goes over a row's pixels once its bars are wide enough to tell apart: crisp edges, labels,
// dashes for what was inferred, and marks for instants.

/** @import { Row } from "./types.js" */
/** @import { Pane, Place } from "./pane.js" */
import { axis, GUTTER } from "./axis.js";
import { report } from "./data.js";
import { paneSpan, showsMarks } from "./pane.js";
import { snap } from "./pixels.js";
import { canvasFont, theme } from "./theme.js";
import {
  BAR_BEGIN_INFERRED,
  BAR_END_INFERRED,
  BAR_MERGED,
  eachBar,
  evenedLength,
} from "./track.js";

/** @typedef {{ left: number, right: number, y: number, height: number }} Box */

const CRISP_FROM = 4; // pixels
const LABELLED_FROM = 30;
const LABEL_HEIGHT = 13;
const DASHES = [3, 2];

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} x
 * @param {number} y
 * @param {boolean} down otherwise it points right
 */
export function drawTriangle(context, x, y, down) {
  context.beginPath();
  for (const [along, across] of [
    [-2, -3.5],
    [-2, 3.5],
    [3, 0],
  ]) {
    context.lineTo(x + (down ? across : along), y + (down ? along : across));
  }
  context.fill();
}

/**
 * Writes as much of the text as fits.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {number} room
 * @returns {number} the width taken
 */
export function fitText(context, text, x, y, room) {
  let shown = text.slice(0, Math.max(room / 2, 0));
  let { width } = context.measureText(shown);
  for (let length = shown.length; width > room; ) {
    length = Math.min(length - 1, Math.floor((length * room) / width));
    if (length < 3) return 0;
    shown = `${text.slice(0, length).trimEnd()}…`;
    width = context.measureText(shown).width;
  }
  context.fillText(shown, x, y);
  return width;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Box} box
 * @param {number} paint
 * @param {number} flags
 */
function dashInferred(context, { left, right, y, height }, paint, flags) {
  const whole = report.paints[paint].certainty === "inferred";
  if (!whole && !(flags & (BAR_BEGIN_INFERRED | BAR_END_INFERRED))) return;
  context.beginPath();
  if (whole) context.rect(left + 0.5, y + 0.5, right - left - 1, height - 1);
  for (const [flag, x] of [
    [BAR_BEGIN_INFERRED, left + 0.5],
    [BAR_END_INFERRED, right - 0.5],
  ]) {
    if (whole || !(flags & flag)) continue;
    context.moveTo(x, y);
    context.lineTo(x, y + height);
  }
  context.strokeStyle = `${theme.text[paint]}70`;
  context.stroke();
}

/**
 * Centres the label on the visible part of the bar.
 * @param {CanvasRenderingContext2D} context
 * @param {Box} box
 * @param {string} label
 * @param {number} paint
 * @param {boolean} mayCut a name is worth showing in part; a state is not
 */
function labelBar(context, { left, right, y, height }, label, paint, mayCut) {
  const start = Math.max(left, GUTTER) + 4;
  const room = Math.min(right, GUTTER + axis.width) - start - 4;
  const { width } = context.measureText(label);
  const space = label.lastIndexOf(" ");
  if (width > room && !mayCut) {
    const lines = [label.slice(0, space), label.slice(space + 1)];
    const fits = lines.every((line) => context.measureText(line).width <= room);
    if (space < 0 || !fits || height < 2 * LABEL_HEIGHT) return;
    lines.forEach((line, i) => {
      const half = {
        left,
        right,
        y: y + height / 2 + (i - 1) * LABEL_HEIGHT,
        height: LABEL_HEIGHT,
      };
      labelBar(context, half, line, paint, true);
    });
    return;
  }
  const x = start + Math.max(room - width, 0) / 2;
  if (report.paints[paint].certainty === "missing") {
    context.fillStyle = theme.fill[paint];
    context.fillRect(x - 3, y + height / 2 - 6, width + 6, 12);
  }
  context.fillStyle = theme.text[paint];
  fitText(context, label, x, y + height / 2 + 0.5, room);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Box} box
 * @param {Row} row
 * @param {number} bar
 * @param {string} label
 */
function drawWideBar(context, box, { bars, kind }, bar, label) {
  const width = box.right - box.left;
  const paint = bars.paint[bar];
  if (report.paints[paint].certainty !== "missing") {
    context.fillStyle = theme.fill[paint];
    context.fillRect(box.left, box.y, width, box.height);
  }
  if (kind === "stream") {
    // The gap between two kernels is mostly far under a pixel.
    context.fillStyle = `${theme.ink.background}b0`;
    for (const edge of [box.left, box.right]) context.fillRect(edge - 1, box.y, 1, box.height);
  } else if (width >= 2 * CRISP_FROM && bars.paint[bar - 1] === paint && kind !== "tensor") {
    // A line between two busy bars would pass for a bubble.
    context.fillStyle = `${theme.ink.background}b0`;
    context.fillRect(box.left, box.y, 1, box.height);
  }
  if (width < LABELLED_FROM) return;
  dashInferred(context, box, paint, bars.flags[bar]);
  if (report.paints[paint].key === "busy") return;
  if (label)
    labelBar(
      context,
      box,
      label,
      paint,
      kind === "stream" || kind === "ranges" || report.paints[paint].key === "stuck",
    );
}

/**
 * A tick for an instant. In a stream, a pointer to each traced launch, however short it is.
 * @param {CanvasRenderingContext2D} context
 * @param {Row} row
 * @param {Place} place
 * @param {number} x
 * @param {number} paint
 */
function drawMark(context, row, { y, height }, x, paint) {
  if (row.kind === "stream") {
    context.fillStyle = theme.ink.text;
    drawTriangle(context, x, y, true);
  } else {
    const length = Math.round(height * 0.35);
    context.fillStyle = theme.fill[paint];
    context.fillRect(x - 1, y + height - length, 2, length);
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Pane} pane
 * @param {Place} place
 */
export function decorateRow(context, pane, place) {
  const { labels, briefs, rows, begin, end } = pane.timeline;
  const row = rows[place.row];
  const { bars, marks } = row;
  const [from, to] = paneSpan(pane);
  const zoom = axis.width / (to - from);
  /** @param {number} time */
  const x = (time) => snap(GUTTER + Math.min(Math.max((time - from) * zoom, -4), axis.width + 4));
  const { y, height } = place;
  context.font = canvasFont(height < 14 ? 10 : 11);
  context.setLineDash(DASHES);
  // A bar that may have been spread out with its round must not be drawn again in its own place.
  const narrowest = Math.max(CRISP_FROM / zoom, evenedLength(row, 1 / zoom / devicePixelRatio));
  eachBar(bars, from, to, (i) => {
    if (bars.end[i] - bars.begin[i] <= narrowest || bars.flags[i] & BAR_MERGED) return;
    const box = { left: x(bars.begin[i]), right: x(bars.end[i]), y, height };
    const [label, brief] = [labels, briefs].map((texts) => texts[bars.label[i]]);
    const crowded = brief && context.measureText(label).width > box.right - box.left - 8;
    drawWideBar(context, box, row, i, crowded ? brief : label);
  });
  if (showsMarks(pane, row)) {
    eachBar(marks, from, to, (i) => {
      const at = x(marks.begin[i]);
      if (at !== x(marks.begin[i - 1])) drawMark(context, row, place, at, marks.paint[i]);
    });
  }
  if (row.inferred) {
    context.strokeStyle = theme.ink.muted;
    context.strokeRect(x(begin) + 0.5, y - 1.5, x(end) - x(begin) - 1, height + 3);
  }
  context.setLineDash([]);
}
