// What the user can do, whether by pointer, key or button.

/** @import { Anchor, Fault, Finding, Link } from "./types.js" */
/** @import { Pane, Picked } from "./pane.js" */
/** @import { Subject } from "./scene.js" */
/** @import { Pick, Span } from "./state.js" */
import { flyTo, prefersCycles, showSpan, visibleSpan } from "./axis.js";
import { report } from "./data.js";
import { chainOf, panes, resolvePick, revealRow } from "./pane.js";
import { scene } from "./scene.js";
import { navigate, state, update } from "./state.js";
import { theme } from "./theme.js";
import { BAR_WORST, barNear } from "./track.js";

const ON_LAUNCH_AXIS = ["launch", "sm"];
const NO_PLACE = { span: null, range: null, finding: null, baseline_finding: null };

/** @param {string} view */
export function showView(view) {
  const sameAxis = ON_LAUNCH_AXIS.includes(view) && ON_LAUNCH_AXIS.includes(scene.view);
  return navigate(sameAxis ? { view } : { view, ...NO_PLACE });
}

/** @param {string} key */
export function showLaunch(key) {
  const view =
    scene.view === "program" ? { view: "launch", baseline: null, baseline_sm: null } : {};
  return navigate({ ...view, launch: key, sm: null, ...NO_PLACE });
}

/** @param {string} key of a launch to show above the current one, or "" for none */
export function showBaseline(key) {
  return navigate({ baseline: key || null, baseline_sm: null, ...NO_PLACE });
}

/** @param {number} pair */
export function showPair(pair) {
  return navigate({ pair, sm: null, baseline_sm: null, ...NO_PLACE });
}

/**
 * @param {Subject} subject
 * @param {number} sm
 */
export function showSm({ side, smField, findingField }, sm) {
  return navigate({ ...(side && { view: "sm" }), [smField]: sm, [findingField]: null });
}

/** @param {Subject} subject */
export function chosenFinding({ analysis, findingField }) {
  return analysis?.findings.find(({ paint }) => report.paints[paint].key === state[findingField]);
}

/**
 * Flies to the finding's worst instance and selects it.
 * @param {Subject} subject
 * @param {Finding} finding
 * @param {typeof navigate} [go]
 */
export async function followFinding(
  { side, smField, findingField },
  { paint, worst },
  go = navigate,
) {
  const chosen = { [findingField]: report.paints[paint].key };
  if (!worst) return update({ ...chosen, pick: null });
  const view = side || scene.view === "sm" ? "sm" : "launch";
  const place = ON_LAUNCH_AXIS.includes(scene.view) ? {} : NO_PLACE;
  await go({ ...place, ...chosen, view, [smField]: worst.sm });
  const pane = panes.find(({ subject, isMap }) => subject?.side === side && !isMap);
  if (!pane) return;
  const { bars } = pane.timeline.rows[0];
  const bar = bars.flags.findIndex(
    (flags, i) => bars.paint[i] === paint && (flags & BAR_WORST) > 0,
  );
  if (bar >= 0) update({ pick: { pane: pane.index, row: 0, mark: 0, bar } });
  revealRow(pane, 0);
  flyTo([worst.frame[0] * pane.scale, worst.frame[1] * pane.scale]);
}

/**
 * Opens the fault's SM, at its last moments if it hung.
 * @param {Fault} fault
 */
export async function followFault({ launch, sm }) {
  const pair = report.diff?.pairs.findIndex(({ before, after }) =>
    [before, after].includes(launch),
  );
  const subject = pair === undefined ? { launch, baseline: null } : { pair };
  const smField = report.diff?.pairs[pair ?? 0].before === launch ? "baseline_sm" : "sm";
  await navigate({ view: "sm", ...subject, [smField]: sm, ...NO_PLACE });
  await showHang();
}

async function showHang() {
  for (const { analysis, side, sm: id } of scene.subjects) {
    const hang = analysis?.sms.find(({ sm }) => sm === id)?.hang;
    if (hang?.length !== 2) continue;
    await update({ view: "sm" });
    const scale = panes.find(({ subject }) => subject?.side === side)?.scale ?? 1;
    showSpan([hang[0] * scale, hang[1] * scale]);
  }
}

/** Brings into view what a link leads to. */
export async function arrive() {
  if (Object.values(state).every((value) => value === null)) return showHang();
  // A bar is known by its place, which in another launch or SM is some other bar's.
  if (scene.notices.length > 0) return update({ pick: null, ...NO_PLACE });
  if (state.pick) return goToBar(state.pick);
  const subject = scene.subjects.findLast(chosenFinding);
  const finding = subject && chosenFinding(subject);
  if (finding && !state.span && state[subject.smField] === null)
    await followFinding(subject, finding, update);
}

/** Of two launches, the keys act on the one with the selection, or else on the lower. */
function activeSubject() {
  return resolvePick(state.pick)?.pane.subject ?? scene.subjects.at(-1);
}

export function followNextFinding() {
  const subject = activeSubject();
  const findings = subject?.analysis?.findings ?? [];
  const current = subject && chosenFinding(subject);
  const next = findings[(current ? findings.indexOf(current) + 1 : 0) % findings.length];
  if (subject && next) followFinding(subject, next);
}

/** @param {number} direction 1 or -1 */
export function stepThroughSms(direction) {
  const subject = activeSubject();
  const sms = subject?.analysis?.sms.filter(({ sm, block }) => block !== null || sm === subject.sm);
  const next = sms?.[sms.findIndex(({ sm }) => sm === subject?.sm) + direction];
  if (subject && next && ON_LAUNCH_AXIS.includes(scene.view)) showSm(subject, next.sm);
}

export function unfoldAll() {
  const folded = panes.flatMap(({ index, timeline }) =>
    timeline.rows.flatMap((row, i) => (row.folded ? `${index}.${i}` : [])),
  );
  const flipped = folded.join("_") || null;
  update({ flipped: flipped === state.flipped ? null : flipped });
}

/**
 * @param {Picked} picked
 * @returns {Span} on the shared axis
 */
function spanOf({ pane, begin, end }) {
  return [begin * pane.scale, end * pane.scale];
}

/**
 * Selects a bar and brings it into sight, zooming only if asked.
 * @param {Pick} pick
 * @param {boolean} [zoom]
 */
export function goToBar(pick, zoom = false) {
  const picked = resolvePick(pick);
  if (!picked) return;
  update({ pick });
  revealRow(picked.pane, pick.row);
  const [from, to] = visibleSpan();
  const [begin, end] = spanOf(picked);
  const middle = (begin + end) / 2;
  if (zoom && (end - begin) * 200 < to - from) frameSpan([begin, end], 8);
  else if (end < from || begin > to) flyTo([middle - (to - from) / 2, middle + (to - from) / 2]);
}

/**
 * @param {Span} span
 * @param {number} margin on each side, in lengths of the span
 */
function frameSpan([begin, end], margin) {
  const length = end - begin || 100;
  flyTo([begin - length * margin, end + length * margin]);
}

export function frameSelection() {
  const picked = resolvePick(state.pick);
  if (picked) frameSpan(spanOf(picked), 1.5);
  else if (state.range) frameSpan(state.range, 0.1);
}

export function markSelection() {
  const picked = resolvePick(state.pick);
  const range = picked && picked.end > picked.begin ? spanOf(picked) : null;
  update({ range: `${range}` === `${state.range}` ? null : range });
}

/** @param {number} direction 1 or -1 */
export function stepAlongRow(direction) {
  if (state.pick) goToBar({ ...state.pick, bar: state.pick.bar + direction });
}

/**
 * What an arrow starts or ends on: the instant at that time, or else the bar that holds it.
 * @param {Pane} pane
 * @param {Anchor} anchor
 * @param {number} chain
 * @returns {Pick}
 */
function pickAtAnchor(pane, { row, time }, chain) {
  const { bars, marks } = pane.timeline.rows[row];
  const mark = barNear(marks, time, 0);
  if (mark >= 0) return { pane: pane.index, row, mark: 1, bar: mark };
  const first = barNear(bars, time, 0);
  const onward = bars.item[first] !== chain && bars.begin[first + 1] === time;
  return { pane: pane.index, row, mark: 0, bar: onward ? first + 1 : first };
}

/** @param {number} direction 1 or -1 */
export function stepAlongChain(direction) {
  const picked = resolvePick(state.pick);
  if (!picked) return;
  const { pane, pick, begin, end } = picked;
  const [near, far] = /** @type {("from" | "to")[]} */ (
    direction > 0 ? ["from", "to"] : ["to", "from"]
  );
  /** @param {Link} link */
  const touches = ({ [near]: { row, time } }) => row === pick.row && begin <= time && time <= end;
  // No arrow touches a stage or a bubble, so from those the way leads to the nearest of its step.
  const edge = direction > 0 ? begin : end;
  const own = chainOf(picked)
    .filter((link) => touches(link) || (link[far].time - edge) * direction > 0)
    .sort((a, b) => (a[far].time - b[far].time) * direction);
  const links = [...own.filter(touches), ...pane.timeline.links.filter(touches), ...own];
  const next = links
    .map((link) => pickAtAnchor(pane, link[far], link.chain))
    .find((other) => JSON.stringify(other) !== JSON.stringify(pick));
  if (next) goToBar(next);
}

export function clearSelection() {
  update({ pick: null, range: null, finding: null, baseline_finding: null });
}

export function switchUnit() {
  update({ unit: prefersCycles() ? "ns" : "cycles" });
}

export function switchTheme() {
  update({ theme: theme.name === "dark" ? "light" : "dark" });
}
