// The CSV and Chrome exports, against the arithmetic of a simulated kernel.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";
import {
  csvExport,
  HOSTILE,
  HOSTILE_SHOWN,
  jsonReport,
  render,
  runReport,
  scratchFile,
  simulate,
} from "./harness.js";

const [SMS, TILES, STEPS, CONSUMERS] = [4, 2, 16, 2];
const trace = simulate({ sms: SMS, ctas: SMS, tiles: TILES, steps: STEPS, launches: 2 });
const chromeExport = (...args) =>
  JSON.parse(readFileSync(render("export", "chrome", ...args), "utf8")).traceEvents;
const count = (rows, kind, state) =>
  rows.filter((row) => row.kind === kind && row.state === state).length;
const distinct = (rows, column) => [...new Set(rows.map((row) => row[column]))].filter(Boolean);

test("every load and WGMMA is there once, and once more for each warp when asked", () => {
  const rows = csvExport(trace, "--launch", 2, "--warps");
  const [launch] = jsonReport(trace, "--launch", 2).launches;
  assert.equal(count(rows, "warpgroup", "load"), launch.tma_loads);
  assert.equal(count(rows, "warpgroup", "wgmma_issue"), SMS * TILES * STEPS * CONSUMERS);
  assert.equal(count(rows, "warp", "wgmma_issue"), SMS * TILES * STEPS * CONSUMERS * 4);
  assert.equal(count(rows, "stage", "in_use"), SMS * TILES * STEPS);
  assert.equal(count(csvExport(trace, "--launch", 2), "warp", "wgmma_issue"), 0);
});

test("an SM's tensor track covers the launch, and its busy time is the work's", () => {
  const tensor = csvExport(trace, "--launch", 1, "--sms", 0).filter(
    ({ kind }) => kind === "tensor",
  );
  assert.ok(tensor.every((row, i) => row.begin_cycle === (tensor[i - 1]?.end_cycle ?? "0")));
  const busy = tensor.filter(({ state }) => state === "busy");
  const cycles = busy.reduce((sum, row) => sum + (row.end_cycle - row.begin_cycle), 0);
  assert.ok(Math.abs(cycles / (TILES * STEPS * CONSUMERS * 512) - 1) < 0.01, `${cycles}`);
  assert.deepEqual(distinct(tensor, "certainty"), ["inferred"]);
});

test("a launch's SMs lie within its kernel on the program's axis", () => {
  const rows = csvExport(trace);
  const kernel = rows.find(({ kind, launch }) => kind === "stream" && launch === "2");
  for (const cta of rows.filter(({ kind, launch }) => kind === "ctas" && launch === "2")) {
    assert.ok(+cta.begin_ns >= +kernel.begin_ns && +cta.end_ns <= +kernel.end_ns + 100);
  }
  assert.equal(count(rows, "ctas", "cta"), 2 * SMS);
});

test("--launch and --sms filter", () => {
  const rows = csvExport(trace, "--launch", 2, "--sms", "0,2-3");
  assert.deepEqual(distinct(rows, "launch"), ["2"]);
  assert.deepEqual(distinct(rows, "sm"), ["0", "2", "3"]);
});

test("lost records are exported as missing, not as a bubble", () => {
  const rows = csvExport(simulate({ kept_events: 200 }), "--sms", 0);
  const early = rows.filter(
    (row) => row.sm && row.kind !== "ctas" && row.begin_cycle < 50000 && row.end_cycle > 50000,
  );
  assert.ok(early.length >= 4);
  assert.deepEqual(distinct(early, "certainty"), ["missing"]);
});

test("Chrome's JSON has the same slices, and each flow goes forward", () => {
  const events = chromeExport(trace);
  assert.equal(events.filter(({ ph }) => ph === "X" || ph === "i").length, csvExport(trace).length);
  const starts = new Map(events.filter(({ ph }) => ph === "s").map(({ id, ts }) => [id, ts]));
  const ends = events.filter(({ ph }) => ph === "f");
  assert.ok(ends.length >= 2 * SMS * TILES * STEPS * CONSUMERS * 2 && ends.length === starts.size);
  assert.ok(ends.every(({ id, ts }) => ts > starts.get(id)));
});

test("hostile text stays text, and no cell starts a formula", () => {
  const hostile = simulate({ name: "@SUM(A1)", text: HOSTILE, sms: 1, ctas: 1, steps: 4 });
  const rows = csvExport(hostile);
  assert.deepEqual(
    distinct(
      rows.filter(({ kind }) => kind === "ranges"),
      "name",
    ),
    [`'${HOSTILE_SHOWN}`],
  );
  assert.deepEqual(
    distinct(
      rows.filter(({ kind }) => kind === "stream"),
      "name",
    ),
    ["'@SUM(A1)"],
  );
  assert.deepEqual(
    rows.flatMap(Object.values).filter((cell) => /^\s*[=+\-@]|\p{Cc}/u.test(cell)),
    [],
  );
  const ranges = chromeExport(hostile).filter(({ cat }) => cat === "range");
  assert.deepEqual(distinct(ranges, "name"), [HOSTILE_SHOWN]);
});

test("bad options are named, and leave no file", () => {
  for (const [options, status, message] of [
    [["--format", "xml"], 2, /perfetto/],
    [["--format", "csv", "--sms", "3-1"], 2, /--sms 3-1/],
    [["--format", "csv", "--sms", "1,,2"], 2, /--sms 1,,2/],
    [["--format", "csv", "--sms", "300"], 2, /below 256/],
    [["--format", "csv", "--launch", "9"], 1, /launch 9/],
  ]) {
    const file = scratchFile("csv");
    const result = runReport("export", trace, ...options, "-o", file);
    assert.match(result.stderr, message);
    assert.equal(result.status, status);
    assert.ok(!existsSync(file));
  }
});
