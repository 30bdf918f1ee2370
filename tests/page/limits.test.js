// A page stays small however large the trace, and says what it left out.

import assert from "node:assert/strict";
import { copyFileSync, readFileSync, statSync, truncateSync } from "node:fs";
import { after, test } from "node:test";
import { launchBrowser, Report } from "./browser.js";
import { render, scratchFile, simulate } from "./harness.js";

const browser = await launchBrowser();
after(() => browser.close());
const visit = (...args) => Report.visit(browser, ...args);

test("of hundreds of launches all are listed, and one left out says how to get it", async () => {
  const trace = simulate({ sms: 2, ctas: 2, tiles: 1, steps: 8, launches: 300 });
  const id = await visit(render("report", "html", trace), "view=program", async (report) => {
    assert.equal(await report.page.locator("td.id").count(), 300);
    assert.match(await report.text("#details"), /288 of the 300 launches/);
    await report.click("tr:has-text('not in this page')");
    const [, id] = (await report.text("#stage code")).match(/--launch (\d+)/);
    await report.click("#stage .link");
    assert.ok(await report.rowY(0, "SM 1"));
    return id;
  });
  await visit(render("report", "html", trace, "--launch", id), `launch=${id}`, async (report) => {
    assert.ok(await report.rowY(1, "Tensor cores"));
  });
});

test("a whole GPU keeps every SM's summary, and the telling ones in full", () => {
  const page = render(
    "report",
    "html",
    simulate({ sms: 132, ctas: 132, cluster: 2, epilogue: 9000 }),
  );
  assert.ok(statSync(page).size < 10e6);
  return visit(page, "", async (report) => {
    const choices = await report.page
      .getByLabel("SM", { exact: true })
      .locator("option")
      .allTextContents();
    assert.match(choices[0], /worst exposed epilogue/);
    assert.match(await report.text(".caption"), RegExp(`has ${choices.length} SMs in full`));
    const absent = [...Array(132).keys()].find(
      (sm) => !choices.some((text) => text.match(/\d+/)[0] === `${sm}`),
    );
    await report.page.evaluate((sm) => location.assign(`#sm=${sm}`), absent);
    assert.match(
      await report.text("#stage .empty"),
      /Only this SM's summary.*exposed epilogue \d+\.\d%/,
    );
  });
});

test("a very long SM is merged away from its finding, and says so", () =>
  visit(
    render("report", "html", simulate({ sms: 1, ctas: 1, tiles: 100, stages: 2 })),
    "view=sm",
    async (report) => {
      assert.match(await report.text(".caption"), /Short bars are merged/);
      // Close up, merged time is drawn as shares, never as one long wait.
      await report.page.evaluate(() => location.assign("#view=sm&span=3000000_3000200"));
      await report.settle();
      const colors = await report.rowColors(0, "Consumer 0", 16, 0.5, 0.502);
      for (const paint of ["wgmma_issue", "full_wait"])
        assert.ok(colors[await report.color(paint)], paint);
      await report.press("n", ",");
      assert.match(await report.fact("Timing"), /inferred/);
    },
  ));

test("the same trace gives the same page", () => {
  const trace = simulate({ launches: 2 });
  const [first, second] = [1, 2].map(() => readFileSync(render("report", "html", trace)));
  assert.ok(first.equals(second));
});

test("a trace that was cut short gives what it has, and says so", () => {
  const cut = scratchFile("htrace");
  copyFileSync(simulate({ launches: 4 }), cut);
  truncateSync(cut, Math.floor(statSync(cut).size * 0.6));
  return visit(render("report", "html", cut), "", async (report) => {
    assert.match(await report.text("#details section:has-text('Not recorded')"), /cut/);
    assert.ok(await report.rowY(1, "Tensor cores"));
  });
});

test("a trace with no launch opens on the program", () =>
  visit(render("report", "html", simulate({ launches: 0 })), "view=sm", async (report) => {
    assert.equal(await report.text("h1"), "No kernel was timed.");
    await report.press("w", "n", "e", "PageDown", "2");
    assert.deepEqual(await report.page.locator("nav button").allTextContents(), ["Program"]);
  }));
