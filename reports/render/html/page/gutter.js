// The labels to the left of a pane's rows.

/** @import { Analysis } from "./types.js" */
/** @import { Pane, Place } from "./pane.js" */
import { axis, GUTTER } from "./axis.js";
import { drawTriangle, fitText } from "./bars.js";
import { isFolded } from "./pane.js";
import { canvasFont, theme } from "./theme.js";

const INDENT = 10;
const MAP_LABEL_PITCH = 22;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Pane} pane
 * @param {Place} place
 */
export function drawRowLabel(context, pane, place) {
  const row = pane.timeline.rows[place.row];
  const heading = row.kind === "heading";
  const y = place.y + place.height / 2 + 0.5;
  const right = heading ? GUTTER + axis.width : GUTTER - 6;
  let x = 24 + row.depth * INDENT;
  context.fillStyle = theme.ink.muted;
  if (pane.parents.has(place.row)) drawTriangle(context, x - 9, y, !isFolded(pane, place.row));
  const strong = heading || row.kind === "tensor";
  const minor = row.kind === "warp" || row.kind === "stage";
  context.font = canvasFont(minor ? 11 : 12, strong ? 600 : 400);
  context.fillStyle = minor ? theme.ink.muted : theme.ink.text;
  x += fitText(context, row.label, x, y, right - x) + 6;
  context.font = canvasFont(heading ? 11 : 10);
  context.fillStyle = theme.ink.muted;
  if (heading || context.measureText(row.note).width <= right - x) {
    fitText(context, row.note, x, y, right - x);
  }
}

/**
 * The SMs that the page has in full, unless that is all of them.
 * @param {Analysis} analysis
 */
export function tickedSms({ sms }) {
  const all = sms.every(({ block, ctas }) => block !== null || ctas === 0);
  return all ? [] : sms.flatMap(({ sm, block }) => (block === null ? [] : sm));
}

/**
 * Names as many of a map's lines as fit, the current SM's first, and ticks those that the page
 * has in full.
 * @param {CanvasRenderingContext2D} context
 * @param {Pane} pane
 * @param {number | null} currentSm
 */
export function drawMapLabels(context, pane, currentSm) {
  const { rows } = pane.timeline;
  const ticked = new Set(pane.analysis && tickedSms(pane.analysis));
  const places = [...pane.places.values()];
  const current = places.find((place) => rows[place.row].sm === currentSm);
  const right = GUTTER - 20;
  let lastY = -Infinity;
  context.textAlign = "right";
  for (const place of places) {
    const row = rows[place.row];
    const y = place.y + place.height / 2;
    context.fillStyle = theme.ink.muted;
    if (ticked.has(row.sm ?? -1)) context.fillRect(GUTTER - 7, place.y, 5, place.height);
    const pitch = place.height >= 12 ? 0 : MAP_LABEL_PITCH;
    const sample = pitch > 0 && row.note !== ""; // groups mix the ids up, so a few would mislead
    const crowded = sample || y - lastY < pitch || (current && Math.abs(place.y - current.y) < 12);
    if (place === current) {
      context.fillStyle = theme.ink.accent;
      drawTriangle(context, GUTTER - 13, y, false);
    } else if (crowded) {
      continue;
    }
    context.font = place === current ? canvasFont(12, 600) : canvasFont(10);
    context.fillText(row.label, right, y + 0.5);
    lastY = y;
  }
  context.textAlign = "left";
}

/**
 * Names each group of SMs, such as a GPC, beside a bracket.
 * @param {CanvasRenderingContext2D} context
 * @param {Pane} pane
 */
export function drawMapGroups(context, { timeline, places }) {
  context.font = canvasFont(11);
  timeline.rows.forEach((row, index) => {
    if (!row.starts_group) return;
    const first = /** @type {Place} */ (places.get(index));
    const last = places.get(timeline.rows.findLastIndex(({ note }) => note === row.note)) ?? first;
    const height = last.y + last.height - first.y;
    context.fillStyle = theme.ink.rule;
    context.fillRect(16, first.y, 2, height);
    context.fillStyle = theme.ink.muted;
    if (height >= 8) context.fillText(row.note, 24, first.y + height / 2);
  });
}
