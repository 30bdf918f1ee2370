// The keyboard, and the help that lists it. The keys are Perfetto's where it has them.

import {
  clearSelection,
  followNextFinding,
  frameSelection,
  markSelection,
  showView,
  stepAlongChain,
  stepAlongRow,
  stepThroughSms,
  switchTheme,
  switchUnit,
  unfoldAll,
} from "./actions.js";
import { axis, flyTo, GUTTER, panBy, timeAt, zoomAround } from "./axis.js";
import { report } from "./data.js";
import { byId, el, fill } from "./dom.js";
import { savePicture } from "./picture.js";
import { pointer } from "./pointer.js";
import { views } from "./scene.js";
import { searchInput } from "./search.js";

const FRAME_MS = 1000 / 60;
const TAP_FRAMES = 3; // a tap moves at once, by this many frames' worth

const KEY_NAMES = new Map([
  ["Escape", "Esc"],
  ["PageUp", "PgUp"],
  ["PageDown", "PgDn"],
]);

/** @param {number} frames negative to zoom in */
function zoomAtPointer(frames) {
  zoomAround(timeAt(pointer.x ?? GUTTER + axis.width / 2), 1.06 ** frames);
}

/**
 * These act for as long as they are held. They go by position, so they suit any keyboard layout.
 * @type {Map<string, (frames: number) => void>}
 */
const HELD_KEYS = new Map([
  ["KeyW", (frames) => zoomAtPointer(-frames)],
  ["KeyS", (frames) => zoomAtPointer(frames)],
  ["KeyA", (frames) => panBy(-16 * frames)],
  ["KeyD", (frames) => panBy(16 * frames)],
]);

/** @type {[keys: string, help: string, action?: (which: number) => unknown][]} */
const CONTROLS = [
  ["W S", "Zoom in, out; or turn the wheel"],
  ["A D", "Pan left, right; or drag"],
  ["F", "Zoom to the selection; or double-click", frameSelection],
  ["0", "Show everything", () => flyTo([axis.begin, axis.end])],
  [", .", "Previous, next bar in the row", (which) => stepAlongRow(which * 2 - 1)],
  ["[ ]", "Back, on along the arrows", (which) => stepAlongChain(which * 2 - 1)],
  ["M", "Mark the selection as a range; or Shift-drag, or drag on the ruler", markSelection],
  ["N", "Next finding", followNextFinding],
  ["PgUp PgDn", "Previous, next SM that is in the page", (which) => stepThroughSms(which * 2 - 1)],
  ["E", "Unfold all rows, or fold them back", unfoldAll],
  ["/", "Search; then Enter and Shift-Enter", () => searchInput.select()],
  ["Esc", "Clear the selection and the range", clearSelection],
  [views.map((_, i) => i + 1).join(" "), "Change view", (which) => showView(views[which][0])],
  ["U", "Cycles or nanoseconds", switchUnit],
  ["T", "Light or dark", switchTheme],
  ["P", "Save the picture as PNG", savePicture],
  ["?", "This help", toggleHelp],
];

/** @type {Set<string>} */
const keysDown = new Set();
let heldFrame = 0;

/** @param {number} since */
function repeatHeldKeys(since) {
  cancelAnimationFrame(heldFrame);
  heldFrame = requestAnimationFrame((now) => {
    const frames = Math.min((now - since) / FRAME_MS, 4);
    if (frames > 0) for (const code of keysDown) HELD_KEYS.get(code)?.(frames);
    if (keysDown.size > 0) repeatHeldKeys(Math.max(now, since));
  });
}

export function toggleHelp() {
  const dialog = /** @type {HTMLDialogElement} */ (byId("help"));
  if (dialog.open) return dialog.close();
  const rows = CONTROLS.flatMap(([keys, help]) => [
    el(
      "dt",
      keys.split(" ").map((key) => el("kbd", key)),
    ),
    el("dd", help),
  ]);
  const reading =
    "Blue and green are work, pale colours are waits, and hot colours are bubbles: time when the " +
    "tensor cores had nothing to do. Zoomed out, each column of pixels shows its share of time in " +
    "each state. The address bar always holds a link to the current view.";
  fill(
    dialog,
    el("h3", "Keys"),
    el("dl.facts", rows),
    el("p", reading),
    el("p.muted", `hopper-trace ${report.version}`),
  );
  dialog.onclick = () => dialog.close();
  dialog.showModal();
}

/** @param {KeyboardEvent} event */
function pressKey(event) {
  const modified = event.metaKey || event.ctrlKey !== event.altKey; // both together are AltGr
  if (modified || event.target === searchInput) return;
  if (event.key !== "?" && byId("help").hasAttribute("open")) return;
  const held = HELD_KEYS.get(event.code);
  if (held) {
    event.preventDefault();
    if (event.repeat) return;
    keysDown.add(event.code);
    held(TAP_FRAMES);
    repeatHeldKeys(performance.now() + TAP_FRAMES * FRAME_MS);
    return;
  }
  const name = KEY_NAMES.get(event.key) ?? event.key.toUpperCase();
  for (const [keys, , action] of CONTROLS) {
    const which = keys.split(" ").indexOf(name);
    if (which < 0 || !action) continue;
    event.preventDefault();
    action(which);
  }
}

export function watchKeys() {
  addEventListener("keydown", pressKey);
  addEventListener("keyup", ({ code }) => keysDown.delete(code));
  addEventListener("blur", () => keysDown.clear());
}
