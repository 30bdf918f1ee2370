// Reads the window's views, from its screenshots as SVG.

import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { build, scratchFile } from "./harness.js";

const viewer = join(build, "bin/hopper-trace-view");
const ENTITIES = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'" };
const PANEL_LEFT = 1960;

export const hasWindow = existsSync(viewer);

/** The lines of the main area and of the side panel, each a list of its texts from left to right. */
async function screenshot(...args) {
  const path = scratchFile("svg");
  await promisify(execFile)(viewer, [
    ...args.map(String),
    "--size",
    "2400x2400",
    "--screenshot",
    path,
  ]);
  const labels = [
    ...readFileSync(path, "utf8").matchAll(/<text x="([\d.-]+)" y="([\d.-]+)"[^>]*>([^<]*)/g),
  ].map(([, x, y, text]) => ({
    x: Number(x),
    y: Math.round(y / 3),
    text: text.replace(
      /&(#\d+|\w+);/g,
      (_, name) => ENTITIES[name] ?? String.fromCodePoint(name.slice(1)),
    ),
  }));
  const linesOf = (chosen) => {
    const lines = [];
    for (const label of chosen.sort((a, b) => a.y - b.y)) {
      if (lines.at(-1)?.[0].y >= label.y - 1) lines.at(-1).push(label);
      else lines.push([label]);
    }
    return lines.map((line) => line.sort((a, b) => a.x - b.x).map(({ text }) => text));
  };
  const body = labels.filter(({ y }) => y > 15);
  return [body.filter(({ x }) => x < PANEL_LEFT), body.filter(({ x }) => x >= PANEL_LEFT)].map(
    linesOf,
  );
}

function between(lines, from, isEnd) {
  const rest = lines.slice(lines.findIndex(([first]) => first === from) + 1 || lines.length);
  const end = rest.findIndex(([first]) => isEnd.test(first));
  return end < 0 ? rest : rest.slice(0, end);
}

export async function windowLaunch(trace, id) {
  const [main, panel] = await screenshot(trace, "--launch", id, "--view", "launch");
  const facts = [];
  for (const line of between(panel, "Figures", /^SM metrics$/)) {
    if (line.length === 2) facts.push(line);
    else facts.at(-1)[1] += ` ${line[0]}`;
  }
  const cards = panel.filter(([, lost]) => /^[\d.]+%$/.test(lost));
  const findings = cards.map(([, lost, gain = ""]) => ({ lost, gain }));
  return {
    duration: main[0][1],
    overhead: main[1][1] ?? "",
    headline: main[2][0],
    facts,
    findings,
    panel,
  };
}

/** A bar is a line that starts with its label, and its keys are the lines up to the next bar. */
function sharesIn(lines) {
  const bars = [];
  for (const line of lines) {
    if (!/^[A-Z]/.test(line[0])) bars.at(-1)[1].push(...line);
    else if (!line[0].endsWith(".")) bars.push([line[0], []]);
  }
  return bars;
}

export async function windowStatistics(trace, id) {
  const [main] = await screenshot(trace, "--launch", id, "--view", "statistics");
  const histograms = [];
  let group;
  main.forEach((line, i) => {
    group = line[0].match(/^(.*), in cycles$/)?.[1] ?? group;
    for (let at = 1; line[at]?.startsWith("median "); at += 2)
      histograms.push([group, line[at - 1], line[at], main[i + 1][at >> 1]]);
  });
  // The plot's own labels stand on the same lines, to the left.
  const keys = between(main, "Against the card's limits", /^Where each role/)
    .filter(
      (line) =>
        /[Ss]$|known|FLOP\/B/.test(line.at(-1)) &&
        /^[A-Z]/.test(line.at(-2) ?? "") &&
        !line.at(-1).startsWith("The least"),
    )
    .map((line) => line.slice(-2));
  return {
    roofline: { limits: keys.slice(0, 5), rates: keys.slice(5) },
    roles: sharesIn(between(main, "Where each role's time goes", /^Stages in|, in cycles$/)),
    rings: sharesIn(between(main, "Stages in each state, on average", /, in cycles$/)),
    predictions: main.find(([text]) => text.startsWith("Predicted"))?.[0] ?? "",
    histograms,
  };
}

/** The table of launches: a line for each, by the table's headings. */
export async function windowTable(trace) {
  const [main] = await screenshot(trace, "--view", "program");
  const head = main.findIndex(([first]) => first === "ID ↑");
  const rows = main.slice(head + 1).filter(([id]) => /^\d+$/.test(id));
  return rows.map((row) => Object.fromEntries(row.map((text, i) => [main[head][i], text])));
}
