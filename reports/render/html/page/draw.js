// Draws the current view's canvases, at most once a frame.

/** @import { Pane } from "./pane.js" */
import { axis, GUTTER } from "./axis.js";
import { decorateRow } from "./bars.js";
import { byId } from "./dom.js";
import { drawMapGroups, drawMapLabels, drawRowLabel } from "./gutter.js";
import { drawRange, drawSelection, drawWhiskers, insideAxis } from "./overlay.js";
import { paneSpan, panes, placeRows, resolvePick } from "./pane.js";
import {
  blendRow,
  devicePixels,
  prepareCanvas,
  rasterize,
  stackLevels,
  stackRow,
} from "./pixels.js";
import { drawMinimap, drawRuler } from "./ruler.js";
import { state } from "./state.js";

const RIGHT_MARGIN = 18; // holds a pane's scroll bar

let drawPending = false;

/**
 * @param {Pane} pane
 * @param {HTMLCanvasElement} canvas
 * @param {{ scrollTop: number, clientHeight: number }} window the part of the rows to draw
 */
export function drawPane(pane, canvas, { scrollTop, clientHeight }) {
  const context = prepareCanvas(canvas, GUTTER + axis.width, clientHeight);
  const places = [...pane.places.values()].filter(
    ({ y, height }) => y + height >= scrollTop && y <= scrollTop + clientHeight,
  );
  rasterize(context, GUTTER, (raster) => {
    for (const { row: index, y, height } of places) {
      const row = pane.timeline.rows[index];
      const [top, bottom] = [y, y + height].map((edge) => devicePixels(edge - scrollTop));
      const draw = row.kind === "sm" ? blendRow : stackRow;
      if (row.levels) stackLevels(raster, row.levels, paneSpan(pane), top, bottom);
      if (row.paints.length > 0) draw(raster, row, paneSpan(pane), top, bottom);
    }
  });
  const picked = resolvePick(state.pick);
  insideAxis(context, () => {
    context.save();
    context.translate(0, -scrollTop);
    if (!pane.isMap) for (const place of places) decorateRow(context, pane, place);
    drawWhiskers(context, pane);
    if (picked?.pane === pane) drawSelection(context, picked);
    context.restore();
    drawRange(context, clientHeight);
  });
  context.translate(0, -scrollTop);
  if (pane.isMap) {
    drawMapGroups(context, pane);
    drawMapLabels(context, pane, pane.subject?.sm ?? null);
  } else {
    for (const place of places) drawRowLabel(context, pane, place);
  }
}

export function drawNow() {
  drawPending = false;
  if (panes.length === 0) return;
  axis.width = Math.max(byId("stage").clientWidth - GUTTER - RIGHT_MARGIN, 40);
  drawMinimap();
  drawRuler();
  panes.forEach(placeRows);
  for (const pane of panes) drawPane(pane, pane.canvas, pane.scroller);
}

export function requestDraw() {
  if (drawPending) return;
  drawPending = true;
  requestAnimationFrame(drawNow);
}
