// The key to the colours in the current view.

import { keyEntry } from "./charts.js";
import { report } from "./data.js";
import { el, titled } from "./dom.js";
import { panes } from "./pane.js";

/** Bubbles come first, since they are what the reader is looking for. */
export function paintsInView() {
  const rows = panes.flatMap((pane) => pane.timeline.rows);
  const used = new Set(rows.flatMap((row) => [...row.paints, ...new Set(row.marks.paint)]));
  /** @param {number} paint */
  const rank = (paint) =>
    report.paints[paint].key === "busy" ? 0 : report.paints[paint].cause ? 1 : 2;
  return [...used].sort((a, b) => rank(a) - rank(b) || a - b);
}

export function legend() {
  const certainties = [
    ["measured", "From timestamps"],
    ["inferred", "Worked out from the timestamps around it"],
    ["missing", "Records were lost or not taken. This is not idle time."],
  ].map(([name, meaning]) => titled(el("span.key", el(`i.swatch.painted.${name}`), name), meaning));
  const keys = paintsInView().map((paint) => keyEntry(paint, report.paints[paint].label));
  return el("div.legend", el("div.keys", keys), el("div.keys.certainties", certainties));
}
