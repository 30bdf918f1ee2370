// The time that each of the card's limits needs, beside the roofline.

/** @import { PlotKey, Roofline } from "./types.js" */
import { el, section } from "./dom.js";

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.append(...children);
  return element;
}

/** @param {PlotKey} key */
function inkOf({ paint, certainty }) {
  return { class: certainty, style: `--fill: var(--fill-${paint})` };
}

/** @param {number[]} place */
function percentages([x, y]) {
  return [`${100 * x}%`, `${100 * (1 - y)}%`];
}

/** @type {(from: number[], to: number[], ink: Record<string, string>) => Element} */
function plotLine(from, to, ink) {
  const [[x1, y1], [x2, y2]] = [from, to].map(percentages);
  return shape("line", { x1, y1, x2, y2, ...ink });
}

/** @type {(at: number[], key: Roofline["points"][number]) => Element} */
function plotPoint(at, key) {
  const [cx, cy] = percentages(at);
  return shape("circle", { cx, cy, r: key.radius - 1, ...inkOf(key) });
}

/** @param {Roofline} roofline */
function rooflinePlot({ lines, points, across, up }) {
  const grid = { class: "grid" };
  /** @type {(place: number[], more: Record<string, string | number>, text: string) => Element} */
  const label = (place, more, text) => {
    const [x, y] = percentages(place);
    return shape("text", { x, y, ...more }, text);
  };
  const middle = { "text-anchor": "middle" };
  return shape(
    "svg",
    { class: "graph", role: "img", "aria-label": "Roofline" },
    shape("rect", { width: "100%", height: "100%", ...grid }),
    ...across.flatMap((tick) => [
      plotLine([tick.at, 0], [tick.at, 1], grid),
      label([tick.at, 0], { dy: 14, ...middle }, tick.label),
    ]),
    ...up.flatMap((tick) => [
      plotLine([0, tick.at], [1, tick.at], grid),
      label([0, tick.at], { dx: -6, dy: 4, "text-anchor": "end" }, tick.label),
    ]),
    label([0.5, 0], { dy: 28, ...middle }, "FLOP a byte"),
    label([0, 1], { dx: -42, dy: -8 }, "TFLOP/s"),
    ...lines.map((line) => plotLine(line.from, line.to, inkOf(line))),
    ...points.map((point) => plotPoint(point.at, point)),
  );
}

/** @param {Roofline["limits"][number]} limit */
function limitLine({ paint, certainty, label, text, part, is_floor }) {
  const bar = el(`i.painted.${certainty}`);
  bar.style.cssText = `--fill: var(--fill-${paint}); width: ${100 * part}%`;
  return el(
    is_floor ? "div.limit.floor" : "div.limit",
    el("span", label),
    el("div", part > 0 && bar),
    el(`span.number.${certainty}`, text),
  );
}

/**
 * @param {PlotKey} key
 * @param {Element} symbol
 */
function plotKey({ label, text }, symbol) {
  return el(
    "div.plot-key",
    shape("svg", {}, symbol),
    el("span.muted", label),
    el("span.number", text),
  );
}

/** @param {Roofline} roofline */
export function rooflineSection(roofline) {
  const { limits, lines, points, note } = roofline;
  if (limits.length === 0) return null;
  const figures = el(
    "div",
    el("div.muted", "The least time that each needs"),
    el("div.limits", limits.map(limitLine)),
    lines.map((line) => plotKey(line, plotLine([0, 0.5], [1, 0.5], inkOf(line)))),
    points.map((point) => plotKey(point, plotPoint([0.5, 0.5], point))),
  );
  return section(
    "Against the card's limits",
    el("div.roofline", el("div.frame", rooflinePlot(roofline)), figures),
    note && el("p.muted", note),
  );
}
