// Details of real recordings that are easy to get wrong, as a reader meets them.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { assertNear, launchBrowser, Report } from "./browser.js";
import { assertFigures, busyOf, listedFindings, numbersOf, shareOf } from "./expected.js";
import { csvExport, jsonOf, jsonReport, recording, render } from "./harness.js";

const browser = await launchBrowser();
after(() => browser.close());
const LAPTOP = { viewport: { width: 1280, height: 720 } };
const visit = (page, fragment, use) => Report.visit(browser, page, fragment, use, LAPTOP);

const attention = recording("triton_attention");
const attentionPage = render("report", "html", attention);
const pingPong = recording("cutlass_pingpong");
const pingPongPage = render("report", "html", pingPong);

test("a bar of the typical step gives the median on its label, however it is cut", () =>
  visit(attentionPage, "view=step", async (report) => {
    await report.find("empty");
    const [count] = numbersOf((await report.text("output")).split(" of ")[1]);
    assert.ok(count >= 3);
    await report.page.getByRole("searchbox").focus();
    for (let i = 0; i < count; i++) {
      const [labelled] = numbersOf(await report.text("#details h3"));
      assert.equal(numbersOf(await report.fact("Median"))[0], labelled);
      await report.press("Enter");
    }
  }));

test("the statistics give the spread of the steps in the export, and only real rings", () => {
  const starts = new Map();
  for (const bar of csvExport(attention, "--launch", 2)) {
    if (bar.kind !== "warpgroup" || bar.state !== "full_wait" || !bar.source.endsWith(":65"))
      continue;
    const key = `${bar.sm} ${bar.track}`;
    starts.set(key, [...(starts.get(key) ?? []), Number(bar.end_cycle)]);
  }
  // Each SM has two tiles of eight steps. A step begins once it has K, and later waits for V.
  const steps = [...starts.values()].flatMap((times) =>
    times.flatMap((time, i) => (i % 2 === 0 && i % 16 ? time - times[i - 2] : [])),
  );
  steps.sort((a, b) => a - b);
  return visit(attentionPage, "view=statistics&launch=2", async (report) => {
    const [, , p10, p90] = numbersOf(
      await report.text(".histogram:has(span:text-is('Step')) > .muted"),
    );
    assertNear(p10, steps[Math.floor(steps.length * 0.1)], p10 / 100);
    assertNear(p90, steps[Math.floor(steps.length * 0.9)], p90 / 100);
    assert.ok(p90 - p10 > 50);
    assert.deepEqual(
      await report.page.locator(".labelled > b:has-text('Ring')").allTextContents(),
      ["Ring 0", "Ring 1"],
    );
  });
});

test("the arrows lead to a release where no arrival makes one, and search reads the source", () =>
  visit(attentionPage, "view=sm&span=20000_30000", async (report) => {
    await report.find("tl.dot(queries");
    assert.match(await report.text("#details .current"), /tl\.dot\(queries/);
    await report.find("wait full");
    const seen = [];
    for (let i = 0; i < 2; i++) {
      await report.press("]");
      seen.push(await report.text("#details h3"));
    }
    assert.match(seen.join(), /^MMA.*,Release$/);
    assert.match(await report.fact("Timing"), /^inferred/);
  }));

test("the program opens where its kernels are, and names them", () =>
  visit(attentionPage, "view=program", async (report) => {
    assert.match(await report.text(".caption"), /^Opens on .* step.* all 16\.6 s/);
    const { x, width } = await report.plot(0);
    const y = await report.rowY(0, "Stream 7");
    await report.page.mouse.move(x + width * 0.9, y);
    assert.equal(await report.text("#tooltip .key"), "attention");
    await report.press("0");
    assertNear((await report.span())[1], 16.6e9, 0.1e9);
    await report.page.mouse.move(x + 1, y);
    assert.match(await report.text("#tooltip .key"), /elementwise/);
  }));

test("warps that exit at once are left out of the statistics", () =>
  visit(pingPongPage, "view=statistics", async (report) => {
    const roles = report.page.locator("section:has-text('each role')");
    assert.deepEqual(await roles.locator(".labelled > b").allTextContents(), [
      "Producer",
      "Consumer 0",
      "Consumer 1",
    ]);
    assert.match(await roles.textContent(), /Left out: 3 warps/);
  }));

test("every finding of a repeated launch lands on a visible bar, at its card's line", () =>
  visit(pingPongPage, "launch=1", async (report) => {
    const findings = listedFindings(jsonReport(pingPong, "--launch", 1).launches[0]);
    assert.ok(findings.length >= 5);
    for (const [i, finding] of findings.entries()) {
      await report.page
        .locator(".scroller")
        .last()
        .evaluate((rows) => rows.scrollTo(0, 1e4));
      await report.click(`.finding >> nth=${i}`);
      assert.equal(await report.text("#details h3"), await report.text(".chosen b"));
      assert.equal(await report.fact("SM"), `${finding.worst.sm}`);
      assert.ok((await report.visibleOutline(1)) > 20, finding.cause);
      if (finding.source) assert.equal(await report.text("#details .site .where"), finding.source);
    }
  }));

test("over the whole ruler each row adds up, and the average SM is the bar above", () => {
  const trace = recording("demo");
  const [launch] = jsonReport(trace, "--launch", 1).launches;
  return visit(render("report", "html", trace), "launch=1", async (report) => {
    const { x, width } = await report.plot(0);
    const { y } = await report.page.locator(".rulers canvas").last().boundingBox();
    const groups = () =>
      report.page
        .locator("#details tbody")
        .evaluateAll((all) =>
          all.map((group) =>
            [...group.querySelectorAll("td.number:last-child")]
              .map((cell) => cell.textContent)
              .filter(Boolean),
          ),
        );
    for (const reach of [0.4, 1]) {
      await report.drag(x + 1, x + width * reach - 1, y + 10);
      assert.ok((await groups()).length > 3);
      for (const shares of await groups()) {
        const total = numbersOf(shares.join(" ")).reduce((a, b) => a + b);
        assertNear(total, 100, 0.1 * shares.length);
      }
      assert.doesNotMatch(await report.text("#details tbody"), /\d×/);
    }
    const wanted = [busyOf(launch), ...listedFindings(launch).map(shareOf)];
    assertFigures((await groups())[0].join(" "), wanted);
  });
});

test("a launch whose waits gave up opens on them, in red, with no gain", () =>
  visit(render("report", "html", recording("faults/gemm_skip_release")), "", async (report) => {
    assert.equal((await report.state()).view, "sm");
    assert.match(await report.text("h1"), /^Hung/);
    assert.doesNotMatch(
      await report.page.locator("#summary, #side").allInnerTexts().then(String),
      /\d\.\d\d[x×]/,
    );
    const last = await report.rowColors(0, "Consumer 0", 0, 0.97, 0.99);
    assert.deepEqual(Object.keys(last), [await report.color("stuck")]);
  }));

test("two hangs of one kind are both listed, and both are hangs", () => {
  const traces = ["count_high", "skip_release"].map((name) => recording(`faults/gemm_${name}`));
  return visit(render("report", "html", ...traces), "view=program", async (report) => {
    assert.equal(await report.page.locator(".faults .finding").count(), 2);
    assert.deepEqual(await report.page.locator("td.duration").allTextContents(), ["hung", "hung"]);
    await report.click(".faults .finding >> nth=1");
    assert.match(await report.text("h1"), /^Hung/);
  });
});

test("a diff says that a side hung, and why", () => {
  const traces = ["healthy", "expect_more"].map((name) => recording(`faults/gemm_${name}`));
  return visit(render("diff", "html", ...traces), "", async (report) => {
    assert.equal(await report.text("h1"), "After hung");
    assert.match(await report.text(".faults"), /Missing bytes/);
    assert.equal(await report.page.locator("#findings td").count(), 0);
  });
});

test("a diff has the JSON's figures, fits a laptop, and keeps its two sides apart", () => {
  const traces = [pingPong, recording("cutlass_cooperative")];
  const [pair] = jsonOf("diff", ...traces).kernels;
  return visit(render("diff", "html", ...traces), "", async (report) => {
    const [before, now] = [pair.before.median_ns, pair.after.median_ns];
    assertFigures(await report.text("h1"), [before / now, before, now, pair.change_pct]);
    const rows = await report.page.locator("#findings tr:has(.key)").allInnerTexts();
    assert.ok(rows.length >= 5);
    for (const row of rows) {
      const matches = ({ before_ns, after_ns }) => {
        try {
          assertFigures(row, [before_ns || null, after_ns || null, after_ns - before_ns], 1, 1.5);
          return true;
        } catch {
          return false;
        }
      };
      assert.ok(pair.causes.some(matches), row);
    }
    const sides = await report.page.locator(".compared").allTextContents();
    assert.match(sides[0], /2×66 CTAs.*gpu-cutlass pingpong/);
    assert.match(sides[1], /2×66 CTAs.*gpu-cutlass cooperative/);

    for (const [width, height] of [
      [1280, 720],
      [1280, 800],
      [1440, 790],
    ]) {
      await report.page.setViewportSize({ width, height });
      await report.settle();
      const legend = await report.page.locator(".legend").boundingBox();
      assert.ok(legend.y + legend.height <= height, `the legend at ${width}x${height}`);
      const hidden = await report.page
        .locator(".scroller")
        .evaluateAll((all) => all.map((rows) => rows.scrollHeight - rows.clientHeight));
      assert.ok(hidden.length === 2 && Math.max(...hidden) <= 1, `the maps at ${width}x${height}`);
    }

    await report.click(".findings >> nth=0 >> .finding:has-text('Prologue')");
    const first = await report.state();
    await report.click(".findings >> nth=1 >> .finding:has-text('Exposed epilogue')");
    const second = await report.state();
    assert.equal(second.baseline_sm, first.baseline_sm);
    assert.equal(await report.page.getByLabel("Before SM").inputValue(), first.baseline_sm);
    assert.equal(await report.fact("SM"), second.sm);
    assert.deepEqual(await report.page.locator(".chosen b").allTextContents(), [
      "Prologue",
      "Exposed epilogue",
    ]);
    assert.ok((await report.visibleOutline(1)) > 20);
  });
});
