// Saves the view as one PNG, for a pull request: its summary, all of its rows however far they are
// scrolled, its legend, and the source line in question. The browser draws a copy of the elements
// as an image, and the canvases go on top.

import { report } from "./data.js";
import { barTitle, siteOfBar } from "./details.js";
import { byId, el } from "./dom.js";
import { drawPane } from "./draw.js";
import { faultOf } from "./faults.js";
import { capitalize, formatNumber } from "./format.js";
import { panes, resolvePick } from "./pane.js";
import { prepareCanvas } from "./pixels.js";
import { scene } from "./scene.js";
import { sourceText } from "./source.js";
import { state } from "./state.js";
import { leadingFinding } from "./summary.js";

const MOST_PICTURED_LAUNCHES = 100; // a canvas can be only so tall

/** For each launch in view: the line of its selection, its fault or its leading finding. */
function picturedLines() {
  const picked = resolvePick(state.pick);
  return scene.subjects.map((subject) => {
    const { analysis, launch, side } = subject;
    const [fault, finding] = [faultOf(launch), leadingFinding(subject)];
    /** @type {[string, number | null][]} */
    const candidates = [];
    if (picked?.pane.subject === subject) candidates.push([barTitle(picked), siteOfBar(picked)]);
    if (fault) candidates.push([fault.label, fault.cause_site ?? fault.site]);
    if (finding) candidates.push([report.paints[finding.paint].label, finding.site]);
    const [label, index] = candidates.find(([, at]) => analysis?.sites[at ?? -1]?.source) ?? [];
    const site = analysis?.sites[index ?? -1];
    if (!analysis || !site || !label) return null;
    const title = el("b", side ? `${side}: ${label}` : capitalize(label));
    return el(
      "p.line",
      title,
      el("span.where", site.source),
      el("code", sourceText(analysis, site)),
    );
  });
}

function copyOfStage() {
  const stage = byId("stage");
  const copy = /** @type {HTMLElement} */ (stage.cloneNode(true));
  const choosers = stage.querySelectorAll("select");
  copy.querySelectorAll("select").forEach((select, index) => {
    select.replaceWith(el("b", choosers[index].selectedOptions[0].text));
  });
  const surplus = [...copy.querySelectorAll(".launches tbody tr")].slice(MOST_PICTURED_LAUNCHES);
  for (const row of surplus) row.remove();
  if (surplus.length > 0) {
    const more = formatNumber(report.launches.length - MOST_PICTURED_LAUNCHES);
    copy.querySelector(".launches .empty")?.remove();
    copy.append(el("p.empty", `${more} more launches are in the page.`));
  }
  const originals = stage.querySelectorAll("canvas");
  copy.querySelectorAll("canvas").forEach((canvas, index) => {
    const original = originals[index];
    const pane = panes.find((pane) => pane.canvas === original);
    const clientHeight = original.parentElement?.clientHeight ?? 0;
    if (pane) drawPane(pane, canvas, { scrollTop: 0, clientHeight });
    else canvas.getContext("2d")?.drawImage(original, 0, 0);
  });
  return copy;
}

/**
 * @param {HTMLElement} sheet
 * @param {DOMRect} box
 */
async function imageOf(sheet, { width, height }) {
  const parts = [/** @type {Node} */ (document.querySelector("style")), sheet];
  const markup = parts.map((part) => new XMLSerializer().serializeToString(part)).join("");
  const svg =
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}">` +
    `<foreignObject width="100%" height="100%">${markup}</foreignObject></svg>`;
  const image = new Image();
  const legal = svg.replace(/[\ufffe\uffff]/g, "\ufffd"); // XML refuses these two
  image.src = `data:image/svg+xml,${encodeURIComponent(legal)}`;
  await image.decode();
  return image;
}

export async function savePicture() {
  const sheet = el("div.picture", byId("summary").cloneNode(true), copyOfStage(), picturedLines());
  sheet.style.cssText = document.documentElement.style.cssText;
  sheet.style.width = `${byId("stage").clientWidth}px`;
  document.body.append(sheet);
  const box = sheet.getBoundingClientRect();
  const canvases = [...sheet.querySelectorAll("canvas")].map((canvas) => {
    return { canvas, at: canvas.getBoundingClientRect() };
  });
  sheet.remove();
  const image = await imageOf(sheet, box);
  const picture = document.createElement("canvas");
  const context = prepareCanvas(picture, box.width, box.height);
  context.drawImage(image, 0, 0);
  for (const { canvas, at } of canvases) {
    context.drawImage(canvas, at.x - box.x, Math.round(at.y - box.y), at.width, at.height);
  }
  const launches = scene.subjects.map(({ launch }) => `-${launch.id}`).join("");
  const link = document.createElement("a");
  link.download = `hopper-trace-${scene.view}${launches}.png`;
  link.href = picture.toDataURL("image/png");
  link.click();
}
