// A pane shows one timeline. This places its rows and finds what is under the pointer.

/** @import { Analysis, Row, Timeline } from "./types.js" */
/** @import { Subject } from "./scene.js" */
/** @import { Pick, Span } from "./state.js" */
import { GUTTER, ticksPerPixel, timeAt, visibleSpan, xOf } from "./axis.js";
import { byId, el } from "./dom.js";
import { state, update } from "./state.js";
import { barNear, markSpacing } from "./track.js";

/**
 * @typedef {{ row: number, y: number, height: number }} Place
 *
 * @typedef {object} Pane
 * @property {number} index
 * @property {Timeline} timeline
 * @property {Subject | null} subject
 * @property {Analysis | null} analysis the subject's
 * @property {number} scale axis ticks to one of its own: not 1 when two runs' clocks differ
 * @property {boolean} isMap
 * @property {Set<number>} parents the rows that have children
 * @property {Map<number, Place>} places of the rows that are not folded away, top to bottom
 * @property {HTMLElement} scroller
 * @property {HTMLCanvasElement} canvas
 */

/** @type {Pane[]} those of the current view */
export const panes = [];

const ROW_GAP = 2;
const PAIRS_PARTED_FROM = 4; // the height of a map's line from which TPCs have space between them
const GROUP_GAP = 8;
const MAP_PADDING = 30; // around a map's lines, and between their groups
const MAP_SHARE = 0.5; // of the room, when an SM is below it
const PANE_PADDING = 6;
const POINTER_REACH = 3;
const MARK_PITCH = 8;

/**
 * @param {Timeline} timeline
 * @param {Subject | null} subject
 * @returns {Pane}
 */
export function addPane(timeline, subject) {
  const canvas = document.createElement("canvas");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", timeline.title);
  const pane = {
    index: panes.length,
    timeline,
    subject,
    analysis: subject?.analysis ?? null,
    scale: 1,
    isMap: timeline.rows.some((row) => row.kind === "sm"),
    parents: new Set(timeline.rows.flatMap((row) => row.parent ?? [])),
    places: new Map(),
    scroller: el("div.scroller", el("div", canvas)),
    canvas,
  };
  panes.push(pane);
  return pane;
}

function flippedRows() {
  return new Set(state.flipped?.split("_"));
}

/**
 * @param {Pane} pane
 * @param {number} row
 */
export function isFolded(pane, row) {
  return pane.timeline.rows[row].folded !== flippedRows().has(`${pane.index}.${row}`);
}

/**
 * @param {Pane} pane
 * @param {number} row
 */
export function flipRow(pane, row) {
  const flipped = flippedRows();
  if (!flipped.delete(`${pane.index}.${row}`)) flipped.add(`${pane.index}.${row}`);
  return update({ flipped: [...flipped].join("_") || null });
}

/** The height that the stage has left for the panes' rows. */
function roomForRows() {
  const stage = byId("stage");
  const others = [...stage.querySelectorAll(".rulers, .heading, .legend, .empty, .launches")];
  /** @param {Element} other */
  const needed = (other) =>
    other.matches(".launches") ? 0.35 * stage.clientHeight : other.clientHeight + 1;
  return others.reduce((room, other) => room - needed(other), stage.clientHeight);
}

/**
 * A map shows every SM at once, so its lines take what height the window can spare.
 * @param {Pane} pane
 */
function mapLineHeight({ timeline: { rows } }) {
  const maps = panes.filter((pane) => pane.isMap).length;
  const room = roomForRows() * (maps === panes.length ? 1 / maps : MAP_SHARE) - MAP_PADDING;
  let line = room / rows.length;
  if (line >= PAIRS_PARTED_FROM) line -= 0.5;
  // Beside an SM, which scrolls, a map may take a little more than its share.
  const pixels = Math.floor(line * devicePixelRatio + (maps === panes.length ? 0 : 0.35));
  return Math.min(Math.max(pixels, 1) / devicePixelRatio, 14);
}

/** Without a map beside them, rows grow to use the window. Unfolding does not resize them. */
function rowScale() {
  if (panes.some(({ isMap }) => isMap)) return 1;
  let natural = 0;
  for (const { rows } of panes.map(({ timeline }) => timeline)) {
    const shown = rows.filter(({ parent }) => parent === null || !rows[parent].folded);
    natural += shown.reduce((sum, { height }) => sum + height, 2 * GROUP_GAP + 2 * PANE_PADDING);
  }
  const tallest = panes[0].timeline.whiskers.length > 0 ? 2 : 1.4;
  return Math.min(Math.max(roomForRows() / natural, 1), tallest);
}

/** @param {Pane} pane */
export function placeRows(pane) {
  const scale = rowScale();
  const line = pane.isMap ? mapLineHeight(pane) : 0;
  const open = new Set();
  let y = PANE_PADDING;
  pane.places.clear();
  pane.timeline.rows.forEach((row, index) => {
    if (row.parent !== null && !open.has(row.parent)) return;
    if (pane.parents.has(index) && !isFolded(pane, index)) open.add(index);
    if (row.starts_group && index > 0) y += pane.isMap ? 2 : GROUP_GAP;
    else if (row.starts_pair && index > 0 && line >= PAIRS_PARTED_FROM) y += 1;
    const height = row.kind === "sm" ? line : Math.round(row.height * scale) - ROW_GAP;
    pane.places.set(index, { row: index, y, height });
    y += height + (pane.isMap ? 0 : ROW_GAP);
  });
  /** @type {HTMLElement} */ (pane.canvas.parentElement).style.height = `${y + PANE_PADDING}px`;
}

/**
 * Where a row is drawn: its own place, or that of the ancestor it is folded into.
 * @param {Pane} pane
 * @param {number} row
 * @returns {Place}
 */
export function placeOf(pane, row) {
  return pane.places.get(row) ?? placeOf(pane, pane.timeline.rows[row].parent ?? 0);
}

/**
 * The visible time, in the pane's own ticks.
 * @param {Pane} pane
 * @returns {Span}
 */
export function paneSpan({ scale }) {
  const [from, to] = visibleSpan();
  return [from / scale, to / scale];
}

/**
 * @param {Pane} pane
 * @param {number} time in the pane's own ticks
 */
export function paneX({ scale }, time) {
  return xOf(time * scale);
}

/**
 * Instants are left out while they are so close that they would hide the bars.
 * @param {Pane} pane
 * @param {Row} row
 */
export function showsMarks(pane, row) {
  const pixels = (markSpacing(row.marks, ...paneSpan(pane)) * pane.scale) / ticksPerPixel();
  return row.kind === "stream" || pixels >= MARK_PITCH;
}

/**
 * A map's ticks are too thin to hit, so beside them the pointer goes to the nearest.
 * @param {Pane} pane
 * @param {number} row
 */
function nearestWholeSm({ analysis, timeline: { rows } }, row) {
  const whole = new Set(analysis?.sms.flatMap(({ sm, block }) => (block === null ? [] : sm)));
  const near = [0, 1, -1, 2, -2, 3, -3, 4, -4].map((step) => row + step);
  return near.find((index) => whole.has(rows[index]?.sm ?? -1)) ?? row;
}

/**
 * @param {Pane} pane
 * @param {number} x
 * @param {number} y from the top of the canvas
 * @returns {Pick | null} its bar is -1 over a label or a gap
 */
export function hitTest(pane, x, y) {
  const top = y + pane.scroller.scrollTop;
  const slack = pane.isMap ? 0 : ROW_GAP / 2;
  for (const place of pane.places.values()) {
    if (top >= place.y + place.height + slack) continue;
    if (top < place.y - 2) return null;
    const pick = { pane: pane.index, row: place.row, mark: 0, bar: -1 };
    if (x < GUTTER && place.height < 6) return { ...pick, row: nearestWholeSm(pane, pick.row) };
    if (x < GUTTER) return pick;
    const row = pane.timeline.rows[place.row];
    const time = timeAt(x) / pane.scale;
    const reach = (POINTER_REACH * ticksPerPixel()) / pane.scale;
    const amongMarks = row.kind === "stream" || top > place.y + place.height / 2;
    const mark = amongMarks && showsMarks(pane, row) ? barNear(row.marks, time, reach) : -1;
    if (mark >= 0 && row.kind === "stream") {
      return { ...pick, bar: row.bars.item.indexOf(row.marks.item[mark]) };
    }
    if (mark >= 0) return { ...pick, mark: 1, bar: mark };
    return { ...pick, bar: barNear(row.bars, time, reach) };
  }
  return null;
}

/**
 * Looks a pick up. One from a hand-edited URL may name nothing.
 * @param {Pick | null} pick
 */
export function resolvePick(pick) {
  const pane = pick && panes[pick.pane];
  const row = pick && pane?.timeline.rows[pick.row];
  if (!pick || !pane || !row) return null;
  const bars = pick.mark ? row.marks : row.bars;
  const { bar } = pick;
  if (bars.begin[bar] === undefined) return null;
  return { pick, pane, row, bars, bar, begin: bars.begin[bar], end: bars.end[bar] };
}

/** @typedef {NonNullable<ReturnType<typeof resolvePick>>} Picked */

/**
 * The arrows of the step that a bar is part of.
 * @param {Picked} picked
 */
export function chainOf({ pane, row, bars, bar }) {
  const chain = row.kind === "stream" || row.kind === "ctas" ? -1 : bars.item[bar];
  return chain < 0 ? [] : pane.timeline.links.filter((link) => link.chain === chain);
}

/**
 * Unfolds the row's ancestors and scrolls it into sight.
 * @param {Pane} pane
 * @param {number} row
 */
export function revealRow(pane, row) {
  const { rows } = pane.timeline;
  for (let above = rows[row].parent; above !== null; above = rows[above].parent) {
    if (isFolded(pane, above)) flipRow(pane, above);
  }
  placeRows(pane);
  const { y, height } = placeOf(pane, row);
  const { scroller } = pane;
  scroller.scrollTop = Math.min(
    Math.max(scroller.scrollTop, y + height + PANE_PADDING - scroller.clientHeight),
    y - PANE_PADDING,
  );
  // In a low window the stage scrolls too.
  const stage = byId("stage");
  const { top, bottom } = stage.getBoundingClientRect();
  const shown = scroller.getBoundingClientRect().top + y - scroller.scrollTop;
  stage.scrollTop += Math.max(shown + height + PANE_PADDING - bottom, 0) + Math.min(shown - top, 0);
}
