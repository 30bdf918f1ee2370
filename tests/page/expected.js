// Holds what a view shows against the JSON report. Each number must be the JSON's, to the digits
// shown, and a figure that has no rule here fails, so a new one cannot go unchecked.

import assert from "node:assert/strict";

const NUMBER = /(?<![\w.])([−+]?\d[\d,]*(?:\.(\d+))?)(?: (ns|µs|ms|s|[KMG]i?B)\b)?/g;
const UNITS = {
  µs: 1e3,
  ms: 1e6,
  s: 1e9,
  KiB: 2 ** 10,
  MiB: 2 ** 20,
  GiB: 2 ** 30,
  KB: 1e3,
  MB: 1e6,
  GB: 1e9,
};

const STATE_LABELS = {
  prologue: "prologue",
  running: "running",
  compute: "other compute",
  epilogue: "epilogue",
  missing: "not recorded",
  wgmma_issue: "issuing MMA",
  wgmma_wait: "waiting for MMA",
  full_wait: "waiting for data",
  empty_wait: "waiting for a stage",
  barrier: "at a barrier",
  store_wait: "waiting for a store",
  spin_wait: "spinning on memory",
  launch_wait: "waiting for the previous kernel",
};

/** `slack` is how far the JSON's own rounding may have moved a value. Nulls are not to be shown. */
export function assertFigures(text, values, slack = 0.006, slackOfUnit = 0.5) {
  const shown = [...text.matchAll(NUMBER)];
  const wanted = values.filter((value) => value !== null);
  assert.equal(shown.length, wanted.length, `"${text}" against ${wanted}`);
  shown.forEach(([, digits, decimals = "", unit], i) => {
    const scale = UNITS[unit] ?? 1;
    const value = Number(digits.replaceAll(",", "").replace("−", "-")) * scale;
    const tolerance = (0.5 * scale) / 10 ** decimals.length + (unit ? slackOfUnit : slack);
    assert.ok(Math.abs(value - wanted[i]) <= tolerance, `"${text}" against ${wanted}`);
  });
}

function dimensions(sizes) {
  return sizes.slice(
    0,
    Math.max(
      sizes.findLastIndex((size) => size > 1),
      0,
    ) + 1,
  );
}

function bytesOf({ bytes, loads_per_step, padding_pct }) {
  const { loaded = null, stored = null, dram, dram_measured } = bytes ?? {};
  const loads = loads_per_step >= 0.5 ? loads_per_step : null;
  return [
    loaded,
    stored,
    dram_measured || dram > 0 ? dram : null,
    loads,
    padding_pct >= 1 ? padding_pct : null,
  ];
}

function gainOf({ predicted_speedup, speedup_range }) {
  return speedup_range ?? [predicted_speedup];
}

/** By a fact's label, its numbers in order; or a false value if it must not be there. */
function factsOf(launch) {
  const { occupancy, step_cycles, tile_cycles, cluster } = launch;
  return {
    Untraced: launch.untraced_duration_ns && [launch.untraced_duration_ns],
    Throughput: launch.tflops !== null && [launch.tflops],
    Step: step_cycles && [step_cycles.p50, launch.ideal_step_cycles || null],
    Tile: tile_cycles && [tile_cycles.p50, launch.ideal_tile_cycles || null],
    Tiles: launch.tiles && [
      launch.tiles,
      launch.steps_per_tile >= 0.5 ? launch.steps_per_tile : null,
    ],
    Grid: [launch.grid, launch.block, ...(Math.max(...cluster) > 1 ? [cluster] : [])].flatMap(
      dimensions,
    ),
    "SMs used": [occupancy.sms_used, occupancy.sms_available],
    "On an SM": [occupancy.resident_ctas, occupancy.resident_warps],
    "Shared memory": [occupancy.shared_bytes],
    Registers: [occupancy.registers, occupancy.spill_instructions || null],
    Floor: !launch.hung && (launch.floor ? [launch.floor.ns, launch.max_speedup] : []),
    Bytes: !launch.hung && bytesOf(launch),
    Device: launch.device_name,
    "SM clock": [launch.clock_ghz],
    Events: [launch.events, launch.lost_events || null],
  };
}

export function assertFacts(facts, launch) {
  const wanted = Object.entries(factsOf(launch)).filter(([, values]) => values);
  assert.deepEqual(facts.map(([label]) => label).sort(), wanted.map(([label]) => label).sort());
  for (const [label, values] of wanted) {
    const text = new Map(facts).get(label);
    if (typeof values === "string") assert.equal(text, values);
    else assertFigures(text, values, 0.051);
  }
}

export function listedFindings(launch) {
  return launch.findings
    .filter((finding) => shareOf(finding) >= 0.05)
    .sort((a, b) => shareOf(b) - shareOf(a));
}

export const shareOf = (finding) => finding.untraced_pct ?? finding.lost_pct;
export const busyOf = (launch) => launch.untraced_busy_pct ?? launch.tensor_busy_pct;

export function assertFindings(cards, launch) {
  const findings = listedFindings(launch);
  assert.equal(cards.length, findings.length);
  findings.forEach((finding, i) => {
    const { lost, gain, source = finding.source ?? "" } = cards[i];
    assertFigures(lost, [shareOf(finding)]);
    assertFigures(gain, gainOf(finding));
    assert.equal(source, finding.source ?? "");
  });
}

function assertKeys(keys, values) {
  const wanted = Object.entries(values);
  for (const key of keys) {
    const [, value] = wanted.find(([label]) => key.replace(/ [\d.%]+$/, "") === label) ?? [];
    assertFigures(key, [value]);
  }
  // Only what would read as zero may be left out.
  const large = wanted.filter(([label, value]) => value > 0.06 && !label.startsWith("loading"));
  for (const [label] of large)
    assert.ok(
      keys.some((key) => key.startsWith(label)),
      label,
    );
}

/** `limits` are [label, text]: the launch, and each limit. `rates` are the plot's keys. */
function assertRoofline({ limits, rates }, launch) {
  if (launch.verdict === null) return assert.deepEqual([limits, rates], [[], []]);
  const ns = launch.untraced_duration_ns ?? launch.duration_ns;
  assertFigures(limits[0][1], [ns]);
  ["tensor", "dram", "l2", "shared"].forEach((limit, i) => {
    if (launch.floor) assertFigures(limits[i + 1][1], [launch.floor.limit_ns[limit]]);
  });
  const { dram, dram_measured } = launch.bytes ?? {};
  assert.equal(limits[2][1].startsWith("about"), !dram_measured && numbersOf(limits[2][1])[0] > 0);
  const flops = launch.tflops * 1e3 * launch.duration_ns;
  const doubt = 0.06 / launch.tflops; // of that, from the JSON's one decimal
  const texts = new Map(rates);
  assertFigures(texts.get(limits[0][0]), [flops / ns / 1e3], (doubt * flops) / ns / 1e3);
  const point = texts.get("By its DRAM bytes") ?? "";
  assertFigures(point, [dram > 0 ? flops / dram : null], (doubt * flops) / dram);
  assert.equal(point.startsWith("about"), dram > 0 && !dram_measured);
}

/** `roles` and `rings` are [label, keys], and `histograms` are [group, title, median, spread]. */
export function assertStatistics({ roofline, roles, rings, predictions, histograms }, launch) {
  assertRoofline(roofline, launch);
  const timed = launch.roles.filter(({ state_pct }) => Object.keys(state_pct).length > 0);
  const hasOther = roles.some(([label]) => label === "Other");
  const working = timed.filter(({ role }) => hasOther || role !== "other");
  assert.equal(roles.length, working.length);
  working.forEach(({ state_pct }, i) => {
    const shares = Object.entries(state_pct).map(([state, pct]) => [STATE_LABELS[state], pct]);
    assertKeys(roles[i][1], Object.fromEntries(shares));
  });
  assert.equal(rings.length, launch.rings.length);
  const wanted = [
    ["Main loop", "Step", launch.step_cycles],
    ["Main loop", "Tile", launch.tile_cycles],
  ];
  launch.rings.forEach((ring, i) => {
    const [label, keys] = rings[i];
    const { loading, full, in_use, empty } = ring.mean_stages;
    assertKeys(keys, { loading, "loading or full": loading, full, "in use": in_use, empty });
    wanted.push(
      [label, "Load latency", ring.load_latency_cycles],
      [label, "Load latency, at most", ring.load_latency_upper_bound_cycles],
      [label, "First use to release", ring.hold_cycles],
      [label, "Release to next load", ring.refill_cycles],
    );
  });
  const depths = launch.stage_predictions.filter((depth) => depth.predicted_speedup !== null);
  depths.sort((a, b) => a.stages - b.stages);
  assertFigures(
    predictions,
    depths.flatMap((depth) => [
      ...gainOf(depth),
      depth.stages,
      depth.resident_ctas === launch.occupancy.resident_ctas ? null : depth.resident_ctas,
    ]),
  );
  for (const [group, title, cycles] of wanted) {
    const shown = histograms.find((each) => each[0] === group && each[1] === title);
    assert.equal(Boolean(shown), Boolean(cycles), `${group}: ${title}`);
    if (!cycles) continue;
    const [count, , p10, p90] = numbersOf(shown[3]);
    assertFigures(shown[2], [cycles.p50], 0.51);
    assert.equal(count, cycles.count);
    assert.ok(p10 <= cycles.p50 + 1 && cycles.p50 <= p90 + 1 && p90 <= cycles.p99 + 1, shown[3]);
  }
}

export function numbersOf(text) {
  return [...text.matchAll(NUMBER)].map(([, digits]) => Number(digits.replaceAll(",", "")));
}
