// Each view shows what the analysis found.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { assertNear, launchBrowser, Report } from "./browser.js";
import { jsonReport, render, root, simulate } from "./harness.js";

const browser = await launchBrowser();
after(() => browser.close());
const visit = (...args) => Report.visit(browser, ...args);

const slowEpilogue = simulate(
  { ctas: 6, cluster: 2, epilogue: 40000, launches: 3 },
  { name: "b", tiles: 1 },
);
const page = render("report", "html", slowEpilogue);

test("several kernels open on the summary, whose rows lead to their launches", () =>
  visit(page, "", async (report) => {
    const { headline, kernels } = jsonReport(slowEpilogue).summary;
    assert.equal(await report.text("h1"), headline.replace(" us", " µs"));
    assert.deepEqual(
      await report.page.locator(".kernels td.share").allTextContents(),
      kernels.map(({ share_pct }) => `${share_pct.toFixed(1)}%`),
    );
    await report.click(".kernels td.name");
    assert.deepEqual(await report.state(), { view: "launch", launch: `${kernels[0].launch}` });
  }));

test("a launch opens on the verdict, with the bubble in the map", () =>
  visit(page, "view=launch", async (report) => {
    const id = await report.page.getByLabel("Launch", { exact: true }).inputValue();
    const [launch] = jsonReport(slowEpilogue, "--launch", id).launches;
    assert.equal(launch.verdict, "exposed_epilogue");
    assert.match(await report.text("h1"), /epilogue/);
    assert.match(
      await report.text("#summary .shares"),
      RegExp(`^${launch.untraced_busy_pct.toFixed(1)}%`),
    );
    const card = await report.text(".finding:has-text('Exposed epilogue')");
    const finding = launch.findings.find(({ cause }) => cause === "exposed_epilogue");
    for (const part of [finding.source, `${finding.predicted_speedup.toFixed(2)}×`]) {
      assert.ok(card.includes(part), `${part} in ${card}`);
    }
    const { width } = await report.plot(0);
    const used = await report.rowColors(0, "SM 0", 0);
    const bubblePct = (100 * used[await report.color("exposed_epilogue")]) / width;
    assertNear(bubblePct, (finding.lost_pct * 8) / 6, 2);
    const unused = await report.rowColors(0, "SM 7", 0);
    assertNear(unused[await report.color("idle_sms")], width, 2);
  }));

test("a finding flies to its worst instance and shows its line", () =>
  visit(page, "view=step", async (report) => {
    await report.click(".finding:has-text('Exposed epilogue')");
    assert.equal((await report.state()).view, "launch");
    assert.equal(await report.text("#details h3"), "Exposed epilogue");
    assert.equal(await report.text("#details .current"), "22store(result);");
    assert.match(await report.text("#details .sass"), /UTMASTG/);
    assert.match(await report.fact("Timing"), /inferred/);
    const [from, to] = await report.span();
    const start = Number((await report.fact("Start")).replace(/\D/g, ""));
    assert.ok(from < start && start + 39000 < to && to - from < 90000);
  }));

test("the map opens an SM with its peer, and a role unfolds to its warps", () =>
  visit(page, "view=launch", async (report) => {
    await report.clickAt(600, await report.rowY(0, "SM 3"));
    assert.equal((await report.state()).sm, "3");
    await report.click("nav >> text=SM");
    for (const row of ["Tensor cores", "Producer", "Consumer 1", "Stage 3", "SM 2"]) {
      assert.ok(await report.rowY(0, row), row);
    }
    assert.equal(await report.rowY(0, "Warp 5"), null);
    await report.clickAt(60, await report.rowY(0, "Consumer 0"));
    assert.ok(await report.rowY(0, "Warp 5"));
  }));

test("the table of launches sorts, and opens one", () =>
  visit(page, "view=program", async (report) => {
    const ids = () => report.page.locator("td.id").allTextContents();
    assert.deepEqual(await ids(), ["1", "2", "3", "4"]);
    await report.click("th >> text=Traced");
    assert.equal((await ids()).at(-1), "4");
    await report.click("th >> text=Traced");
    assert.equal((await ids())[0], "4");
    await report.click(".launches td.name");
    assert.equal(await report.text("#summary .kernel"), "b");
    await report.page.goBack();
    await report.settle();
    assert.equal((await ids())[0], "4");
  }));

test("a traced kernel in the program's timeline leads to its launch", () =>
  visit(page, "view=program", async (report) => {
    const { x } = await report.plot(0);
    await report.press("0");
    await report.clickAt(x + 30, await report.rowY(0, "Stream 0"));
    await report.click("text=Open launch 1");
    assert.deepEqual(await report.state(), { view: "launch", launch: "1" });
  }));

test("the typical step and the statistics give the planted latency", () =>
  visit(
    render("report", "html", simulate({ stages: 2, latency: 3000 })),
    "view=step",
    async (report) => {
      await report.page.getByRole("searchbox").fill("loading 3,");
      await report.press("Enter", "Escape");
      assertNear(
        Number.parseInt((await report.text("#details h3")).replace(/\D/g, ""), 10),
        3050,
        100,
      );
      assert.match(await report.fact("80% take"), /cycles to .* cycles/);
      await report.click("nav >> text=Statistics");
      const median = await report.text(".histogram:has(span:text-is('Load latency')) b");
      assertNear(Number(median.replace(/\D/g, "")), 3050, 100);
      assert.match(
        await report.text(".labelled:has-text('Consumer 0')"),
        /waiting for data [789]\d\.\d%/,
      );
    },
  ));

test("lost records are hatched, and never drawn as a bubble", () =>
  visit(
    render("report", "html", simulate({ kept_events: 200, recorded_sms: 6 })),
    "",
    async (report) => {
      assert.match(await report.text(".badge"), /records lost/);
      assert.match(await report.text(".pane.map .heading"), /^Tensor cores of 6 of the \d+ SMs/);
      const hatching = [await report.color("missing"), await report.color("muted")].sort();
      for (const [pane, row, from, to] of [
        [0, "SM 0", 0.05, 0.2],
        [1, "Tensor cores", 0.05, 0.2],
        [1, "Consumer 0", 0.05, 0.2],
        [1, "Stage 0", 0.05, 0.2],
      ]) {
        const colors = await report.rowColors(pane, row, 0, from, to);
        assert.deepEqual(Object.keys(colors).sort(), hatching, row);
      }
    },
  ));

test("zoomed out, many short bubbles keep their share of a row's pixels", async () => {
  const trace = simulate({ sms: 2, ctas: 2, tiles: 1, steps: 6000, stages: 2, latency: 600 });
  const [{ findings, verdict }] = jsonReport(trace).launches;
  await visit(render("report", "html", trace), "view=sm", async (report) => {
    const colors = await report.rowColors(0, "Tensor cores", 24);
    const [bubble, busy] = [
      colors[await report.color(verdict)],
      colors[await report.color("busy")],
    ];
    assertNear((100 * bubble) / (bubble + busy), findings[0].lost_pct, 3);
  });
});

test("zoomed out, a stall far narrower than a pixel still shows", () => {
  const trace = simulate({ sms: 1, ctas: 1, tiles: 2, steps: 4000, epilogue: 600 });
  return visit(render("report", "html", trace), "view=sm", async (report) => {
    const colors = await report.rowColors(0, "Tensor cores", 24, 0.45, 0.55);
    assert.ok(colors[await report.color("exposed_epilogue")] >= 1);
  });
});

test("a diff puts both launches on one axis, and names the cause that changed", () => {
  const traces = [20000, 900].map((epilogue) => simulate({ epilogue, launches: 3 }));
  const [before, now] = traces.map((trace) => jsonReport(trace).launches[0].untraced_duration_ns);
  return visit(render("diff", "html", ...traces), "", async (report) => {
    assertNear(Number.parseFloat(await report.text("h1")), before / now, 0.011);
    assert.match(await report.text("h1"), /faster/);
    assert.equal(await report.text("#findings td"), "exposed epilogue");
    const { width } = await report.plot(1);
    const blank = (await report.rowColors(1, "SM 0", 0))[await report.color("background")];
    assertNear(blank / width, 1 - now / before, 0.02);
    await report.click(".finding:has-text('Exposed epilogue')");
    assert.equal(await report.page.locator(".pane canvas").count(), 2);
    assert.equal(await report.text("#details h3"), "Exposed epilogue");
    await report.press("3", "4");
    assert.equal(await report.page.locator(".statistics").count(), 2);
  });
});

test("two launches of one page can be compared too", () =>
  visit(page, "launch=4", async (report) => {
    const [before, now] = [1, 4].map((id) => jsonReport(slowEpilogue, "--launch", id).launches[0]);
    await report.page.getByLabel("Compare with").selectOption("1");
    await report.settle();
    assert.equal(await report.text("#summary .kernel"), "synthetic_gemm → b");
    const ratio = before.untraced_duration_ns / now.untraced_duration_ns;
    assertNear(Number.parseFloat(await report.text("h1")), ratio, 0.011);
    assert.ok((await report.rowY(0, "SM 0")) < (await report.rowY(1, "SM 0")));
    await report.page.getByLabel("Compare with").selectOption("");
    await report.settle();
    assert.equal(await report.text("#summary .kernel"), "b");
  }));

test("a real hang opens on its stuck warps, with the explanation", () => {
  const trace = join(root, "tests/recordings/faults/gemm_named_count.htrace");
  const [fault] = jsonReport(trace).faults;
  return visit(render("report", "html", trace), "", async (report) => {
    await report.page.waitForURL(/view=sm&span=/);
    await report.settle();
    assert.match(await report.text("h1"), /^Hung .* named barrier/);
    assert.ok((await report.text(".faults")).includes(fault.source));
    assert.match(await report.text("#details .current"), /named_barrier_sync/);
    const last = await report.rowColors(0, "Consumer 0", 0, 0.97, 0.99);
    assert.deepEqual(Object.keys(last), [await report.color("stuck")]);
  });
});
