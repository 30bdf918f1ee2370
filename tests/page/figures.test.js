// Every figure that the page and the window show of a launch is the JSON's, in every recording; or
// in the traces that are given as arguments.

import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { launchBrowser } from "./browser.js";
import {
  assertFacts,
  assertFigures,
  assertFindings,
  assertStatistics,
  busyOf,
  listedFindings,
  shareOf,
} from "./expected.js";
import { jsonReport, render, root } from "./harness.js";
import { hasWindow, windowLaunch, windowStatistics, windowTable } from "./window.js";

const browser = await launchBrowser();
after(() => browser.close());
const tab = await browser.newPage({ viewport: { width: 900, height: 500 } });

const folder = join(root, "tests/recordings");
const names = ["", ...readdirSync(folder).filter((name) => !name.includes("."))].flatMap((part) =>
  readdirSync(join(folder, part)).flatMap((name) =>
    name.endsWith(".htrace") ? join(part, name) : [],
  ),
);

/** Runs in the page: reads the table of launches, and then each launch that was analysed. */
async function readPage() {
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const text = (selector, within = document) => within.querySelector(selector)?.textContent ?? "";
  const sectionOf = (title) =>
    all("section").find((part) => text("h2", part).startsWith(title)) ?? document.head;
  const settled = async () => {
    while (document.body.ariaBusy !== "false") await new Promise((done) => setTimeout(done));
  };
  const bars = (title) =>
    all(".labelled", sectionOf(title)).map((bar) => [
      text("b", bar),
      all(".key", bar).map((key) => key.textContent),
    ]);
  await settled();
  const table = all(".launches tbody tr").map((row) =>
    Object.fromEntries(
      ["id", "duration", "untraced", "overhead", "lost", "verdict"]
        .map((key) => [key, text(`td.${key}`, row)])
        .concat([["busy", text("td.busy > span", row)]]),
    ),
  );
  const launches = [];
  for (const { id } of table.filter(({ verdict }) => verdict !== "not in this page")) {
    await new Promise((done) => {
      addEventListener("hashchange", done, { once: true });
      location.hash = `view=statistics&launch=${id}`;
    });
    await settled();
    launches.push({
      id: Number(id),
      duration: text("#summary .duration"),
      overhead: text("#summary .overhead"),
      headline: text("h1"),
      accounting: all("#summary .shares b").map((part) => part.textContent),
      findings: all(".findings .finding").map((card) => ({
        lost: text(".number", card),
        gain: text(".gain", card),
        source: text(".where", card),
      })),
      facts: all("dt", sectionOf("Launch")).map((name) => [
        name.textContent,
        name.nextSibling.textContent,
      ]),
      statistics: {
        roofline: {
          limits: all(".limit").map((line) => [text("span", line), text(".number", line)]),
          rates: all(".plot-key").map((key) => [text(".muted", key), text(".number", key)]),
        },
        roles: bars("Where each role"),
        rings: bars("Stages in each"),
        predictions: text("p", sectionOf("Stages")),
        histograms: all(".statistics .histogram").map((chart) => [
          text("h2", chart.closest("section")).replace(", in cycles", ""),
          ...["figcaption span", "figcaption b", ":scope > .muted"].map((part) =>
            text(part, chart),
          ),
        ]),
      },
    });
  }
  return { table, launches };
}

function assertLine({ duration, untraced, overhead, busy }, launch) {
  assertFigures(duration, [launch.hung ? null : launch.duration_ns]);
  assertFigures(untraced, [launch.untraced_duration_ns]);
  assertFigures(overhead, [launch.overhead_pct]);
  assertFigures(busy.replace("<0.1", "0.0"), [busyOf(launch)]);
}

function assertLaunch(shown, launch) {
  assertFigures(shown.duration, [launch.hung ? null : launch.duration_ns]);
  assertFindings(shown.findings, launch);
  assertFacts(shown.facts, launch);
}

async function checkWindow(trace, report, onPage) {
  const launch = report.launches.find(({ id }) => id === onPage.id);
  const [shown, statistics, table] = await Promise.all([
    windowLaunch(trace, launch.id),
    windowStatistics(trace, launch.id),
    report.launches.length > 2 ? windowTable(trace) : [],
  ]);
  assertLaunch(shown, launch);
  assert.equal(shown.headline, launch.headline);
  assertFigures(
    shown.overhead,
    launch.overhead_pct === null ? [] : [launch.untraced_duration_ns, launch.overhead_pct],
  );
  // What the JSON does not have, the two must agree on.
  assert.deepEqual(statistics, onPage.statistics);
  table.forEach((row, i) => {
    const line = {
      duration: row.Duration,
      untraced: row.Untraced,
      overhead: row.Overhead,
      busy: row["Tensor busy"],
    };
    assertLine(line, report.launches[i]);
  });
}

assert.ok(names.length > 100);
const given = process.argv.slice(2).map((path) => resolve(path));
for (const name of given.length > 0 ? given : names) {
  test(name, async () => {
    const trace = resolve(folder, name);
    const report = jsonReport(trace);
    const page = render("report", "html", trace);
    await tab.goto(`${pathToFileURL(page)}#view=program`);
    const { table, launches } = await tab.evaluate(readPage);
    rmSync(page);
    assert.equal(table.length, report.launches.length);
    for (const shown of launches) {
      const launch = report.launches.find(({ id }) => id === shown.id);
      assertLine(
        table.find(({ id }) => id === `${launch.id}`),
        launch,
      );
      assertLaunch(shown, launch);
      assertFigures(shown.overhead, [launch.overhead_pct]);
      if (!report.faults.some((fault) => fault.launch === launch.id))
        assert.equal(shown.headline, launch.headline);
      const shares = [busyOf(launch), ...listedFindings(launch).map(shareOf)];
      assertFigures(shown.accounting.join(" "), shares);
      assertStatistics(shown.statistics, launch);
    }
    if (hasWindow) await checkWindow(trace, report, launches.at(-1));
  });
}
