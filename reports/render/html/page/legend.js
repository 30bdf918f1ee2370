// The key to the colours in the current view.

import { keyEntry } from "./charts.js";
import { report } from "./data.js";
import { el, titled } from "./dom.js";
import { panes } from "./pane.js";

/** @type {[string, string[]][]} each line's title, and the kinds of row that it explains */
const LEGEND_LINES = [
  ["Program", ["stream"]],
  ["Tensor cores", ["sm", "tensor"]],
  ["Warps", ["warpgroup", "warp"]],
  ["Stages", ["stage"]],
];

function legendLines() {
  const rows = panes.flatMap((pane) => pane.timeline.rows);
  const lines = LEGEND_LINES.map(([title, kinds]) => {
    const explained = rows.filter(({ kind }) => kinds.includes(kind));
    const used = explained.flatMap((row) => [...row.paints, ...new Set(row.marks.paint)]);
    const paints = [...new Set(used)].filter(
      (paint) => report.paints[paint].certainty !== "missing",
    );
    // A kernel with no WGMMA has a map of its CTAs instead.
    const noTensor =
      kinds.includes("sm") && paints.some((paint) => report.paints[paint].key === "running");
    return { title: noTensor ? "SMs" : title, paints: paints.sort((a, b) => a - b) };
  });
  return lines.filter(({ paints }) => paints.length > 0);
}

function certaintyKeys() {
  const keys = [
    ["measured", "From timestamps"],
    ["inferred", "Worked out from the timestamps around it"],
    ["missing", "Records were lost or not taken. This is not idle time."],
  ].map(([name, meaning]) => titled(el("span.key", el(`i.swatch.painted.${name}`), name), meaning));
  return el("span.keys.certainties", keys);
}

export function legend() {
  const lines = legendLines().flatMap(({ title, paints }, index, all) => [
    el("span.muted", title),
    el(
      "div.keys",
      paints.map((paint) => keyEntry(paint, report.paints[paint].label)),
      index === all.length - 1 && title !== "Program" && certaintyKeys(),
    ),
  ]);
  return el("div.legend", lines);
}
