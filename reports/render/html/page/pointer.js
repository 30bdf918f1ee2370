// The mouse, the wheel and touch, over the panes, the ruler and the minimap.

/** @import { Pane } from "./pane.js" */
import { frameSelection, showLaunch, showSm } from "./actions.js";
import {
  axis,
  GUTTER,
  isZoomed,
  panBy,
  showSpan,
  timeAt,
  visibleSpan,
  zoomAround,
} from "./axis.js";
import { launchOfBar } from "./details.js";
import { flipRow, hitTest, resolvePick } from "./pane.js";
import { minimapCanvas, rulerCanvas } from "./ruler.js";
import { state, update } from "./state.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

const DRAG_FROM = 4; // pixels; less is a click
const ZOOM_PER_PIXEL = 0.0025;
const WHEEL_LINE = 32;

/** Where the keys zoom: the pointer's place on the axis, or null when it is elsewhere. */
export const pointer = { x: /** @type {number | null} */ (null) };

/**
 * @typedef {(move: PointerEvent, previous: PointerEvent) => void} Drag
 * @param {HTMLElement} element
 * @param {(down: PointerEvent) => Drag} startDrag
 * @param {(up: PointerEvent) => void} click
 */
function watchDrags(element, startDrag, click) {
  element.addEventListener("pointerdown", (down) => {
    if (down.button !== 0) return;
    const done = new AbortController();
    const options = { signal: done.signal };
    const drag = startDrag(down);
    let previous = down;
    /** @param {PointerEvent} move */
    const follow = (move) => {
      const distance = Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY);
      if (previous === down && distance < DRAG_FROM) return;
      hideTooltip();
      drag(move, previous);
      previous = move;
    };
    /** @param {PointerEvent} up */
    const finish = (up) => {
      done.abort();
      if (previous === down && up.type === "pointerup") click(up);
    };
    element.setPointerCapture(down.pointerId);
    element.addEventListener("pointermove", follow, options);
    element.addEventListener("pointerup", finish, options);
    element.addEventListener("pointercancel", finish, options);
  });
}

/**
 * @param {PointerEvent} down
 * @returns {Drag}
 */
function dragRange(down) {
  /** @param {PointerEvent} event */
  const timeOf = ({ offsetX }) => {
    const [from, to] = visibleSpan();
    if (offsetX < GUTTER + DRAG_FROM) return from;
    return offsetX > GUTTER + axis.width - DRAG_FROM ? to : timeAt(offsetX);
  };
  const start = timeOf(down);
  return (move) => {
    const [from, to] = [start, timeOf(move)].sort((a, b) => a - b);
    update({ range: from < to ? [from, to] : null, pick: null });
  };
}

/** @param {HTMLElement} canvas */
function watchWheel(canvas) {
  /** @param {WheelEvent} event */
  const turn = (event) => {
    if (event.offsetX < GUTTER) return; // over the labels it scrolls the rows
    event.preventDefault();
    hideTooltip();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE;
    if (event.shiftKey)
      canvas.closest(".scroller")?.scrollBy(0, (event.deltaY || event.deltaX) * unit);
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) panBy(event.deltaX * unit);
    else zoomAround(timeAt(event.offsetX), Math.exp(event.deltaY * unit * ZOOM_PER_PIXEL));
  };
  canvas.addEventListener("wheel", turn, { passive: false });
  canvas.addEventListener("pointermove", ({ offsetX }) => {
    pointer.x = offsetX >= GUTTER ? offsetX : null;
  });
  canvas.addEventListener("pointerleave", () => {
    pointer.x = null;
    hideTooltip();
  });
}

/**
 * @param {Pane} pane
 * @param {PointerEvent} event
 */
function clickPane(pane, { offsetX, offsetY }) {
  const pick = hitTest(pane, offsetX, offsetY);
  const row = pick && pane.timeline.rows[pick.row];
  if (pane.isMap) {
    if (pane.subject && row && row.sm !== null) showSm(pane.subject, row.sm);
  } else if (pick && pane.parents.has(pick.row) && (offsetX < GUTTER || row?.kind === "heading")) {
    flipRow(pane, pick.row);
  } else {
    update({ pick: resolvePick(pick) && pick });
  }
}

/** @param {Pane} pane */
export function watchPane(pane) {
  const { canvas, scroller } = pane;
  /** @type {Drag} */
  const dragView = (move, previous) => {
    panBy(previous.clientX - move.clientX);
    scroller.scrollTop += previous.clientY - move.clientY;
  };
  watchWheel(canvas);
  watchDrags(
    canvas,
    (down) => (down.shiftKey ? dragRange(down) : dragView),
    (up) => clickPane(pane, up),
  );
  canvas.addEventListener("pointermove", (event) => {
    if (event.buttons) return;
    const pick = hitTest(pane, event.offsetX, event.offsetY);
    const folds = pick && event.offsetX < GUTTER && pane.parents.has(pick.row);
    canvas.style.cursor = pick && (pane.isMap || folds || pick.bar >= 0) ? "pointer" : "";
    showTooltip(pane, pick, event);
  });
  canvas.addEventListener("dblclick", ({ offsetX }) => {
    const picked = resolvePick(state.pick);
    const launch = picked && launchOfBar(picked);
    if (launch) showLaunch(launch.key);
    else if (picked && offsetX >= GUTTER) frameSelection();
  });
}

export function watchRulers() {
  /** @param {PointerEvent} event */
  const wholeTime = ({ offsetX }) =>
    axis.begin + ((offsetX - GUTTER) / axis.width) * (axis.end - axis.begin);
  /** @param {PointerEvent} event */
  const centre = (event) => {
    const [from, to] = visibleSpan();
    showSpan([wholeTime(event) - (to - from) / 2, wholeTime(event) + (to - from) / 2]);
  };
  /** @type {(down: PointerEvent) => Drag} */
  const frame = (down) => {
    const start = wholeTime(down);
    return (move) => showSpan([Math.min(start, wholeTime(move)), Math.max(start, wholeTime(move))]);
  };
  watchDrags(minimapCanvas, (down) => (isZoomed() ? centre : frame(down)), centre);
  watchDrags(rulerCanvas, dragRange, () => update({ range: null }));
  watchWheel(rulerCanvas);
  rulerCanvas.style.cursor = "col-resize";
  minimapCanvas.style.cursor = "grab";
}
