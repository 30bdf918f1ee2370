// Links, commands, focus and pictures: what takes a reader somewhere must get there.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { launchBrowser, Report } from "./browser.js";
import { build, render, scratch, simulate } from "./harness.js";

const browser = await launchBrowser();
after(() => browser.close());
const LAPTOP = { viewport: { width: 1280, height: 720 } };
const visit = (page, fragment, use) => Report.visit(browser, page, fragment, use, LAPTOP);

const kernel = { sms: 4, ctas: 4, cluster: 2, stages: 8, tiles: 2, steps: 24, epilogue: 9000 };
const page = render("report", "html", simulate({ ...kernel, launches: 2 }));

test("a link, a reload and Back bring the selection into view", () =>
  visit(page, "view=sm", async (report) => {
    await report.press("e");
    await report.page.locator(".scroller").evaluate((rows) => rows.scrollTo(0, 1e4));
    await report.settle();
    const { x, y, width, height } = await report.plot(0);
    await report.clickAt(x + width * 0.2, y + height - 12);
    assert.match(await report.fact("Row"), /Stage 7/);
    const state = await report.state();
    assert.notEqual(
      await report.fact("SM"),
      await report.page.getByLabel("SM", { exact: true }).inputValue(),
    );
    const leaveAndReturn = async () => {
      await report.press("1");
      await report.page.evaluate(
        () =>
          new Promise((done) => {
            addEventListener("hashchange", done, { once: true });
            history.back();
          }),
      );
    };
    const link = `#${new URLSearchParams({ ...state, span: "0_100" })}`;
    for (const arrive of [
      () => report.page.reload(),
      leaveAndReturn,
      () => report.page.evaluate((link) => location.assign(link), link),
    ]) {
      await arrive();
      assert.equal((await report.state()).pick, state.pick);
      assert.ok((await report.visibleOutline(0)) > 20);
    }
  }));

test("a link to a finding goes to it, and a stale link says what it missed", () =>
  visit(page, "finding=exposed_epilogue", async (report) => {
    assert.equal(await report.text("#details h3"), "Exposed epilogue");
    for (const [fragment, notice] of [
      ["launch=99&pick=1_0_0_1", /no launch 99, so it shows launch \d/],
      ["launch=2&sm=77", /Launch 2 has no SM 77, so SM \d is shown/],
      ["launch=2&baseline=98", /no launch 98 to compare with/],
    ]) {
      await report.page.evaluate((fragment) => location.assign(`#${fragment}`), fragment);
      assert.equal((await report.state()).pick, undefined);
      assert.match(await report.page.getByRole("alert").textContent(), notice);
    }
  }));

test("the command for a launch that was left out works when pasted, and comparing says so", async () => {
  const folder = join(scratch, "it's a $folder");
  mkdirSync(folder);
  const traces = [1, 2].map((pid) => {
    const path = join(folder, `${pid} run.htrace`);
    renameSync(simulate({ pid, sms: 2, ctas: 2, tiles: 1, steps: 8, launches: 8 }), path);
    return path;
  });
  const command = await visit(render("report", "html", ...traces), "launch=16", async (report) => {
    const offered = await report.text("#stage code");
    await report.page.evaluate(() => location.assign("#launch=1&baseline=16"));
    await report.state();
    assert.match(await report.text("h1"), /left out launch 16/);
    assert.equal(await report.page.locator("#findings td").count(), 0);
    return offered;
  });
  execSync(command, { cwd: scratch, env: { PATH: `${join(build, "bin")}:${process.env.PATH}` } });
  await visit(join(scratch, "launch-16.html"), "", async (report) => {
    assert.match(await report.text("#summary .identity"), /launch 16/);
    assert.ok(await report.rowY(1, "Tensor cores"));
  });
});

test("search follows the rows as they unfold", () =>
  visit(page, "view=sm", async (report) => {
    const count = async () =>
      Number((await report.text("output")).match(/[\d,]+(?=$| found)/)[0].replace(",", ""));
    await report.find("wgmma_issue");
    const [folded, start] = [await count(), await report.fact("Start")];
    await report.press("e");
    assert.equal(await count(), 5 * folded); // each consumer's four warps join it
    assert.match(await report.text("output"), /^\d+ of /);
    assert.equal(await report.fact("Start"), start);
    await report.press("e");
    assert.equal(await count(), folded);
  }));

test("the keyboard's focus survives choosing, following a finding and sorting", () =>
  visit(page, "", async (report) => {
    const focused = () =>
      report.page.evaluate(
        () => document.activeElement.ariaLabel ?? document.activeElement.textContent,
      );
    for (const [name, value] of [
      ["SM", "3"],
      ["Launch", "2"],
    ]) {
      const chooser = report.page.getByLabel(name, { exact: true });
      await chooser.focus();
      await chooser.selectOption(value);
      await report.settle();
      assert.equal(await focused(), name);
    }
    await report.page.locator(".finding").first().focus();
    await report.press("Enter");
    assert.match(await focused(), /^Exposed epilogue/);
    await report.press("1");
    await report.page.locator("th >> text=Traced").first().focus();
    await report.press("Enter", "Enter");
    assert.equal(await focused(), "Traced");
    assert.equal((await report.state()).sort, "duration");
  }));

test("a picture of any view is whole, and has the launch, its time and the line", () =>
  visit(page, "view=sm&launch=2", async (report) => {
    const duration = await report.text("#summary .duration");
    await report.press("e");
    const rows = await report.page.locator(".scroller").evaluate((rows) => rows.scrollHeight);
    assert.ok(rows > 720);
    for (const key of ["", "2", "4", "5"]) {
      if (key) await report.press(key);
      const { height, text, inked } = await report.savePicture();
      assert.ok(inked && height > (key ? 400 : rows + 150), `view ${key}`);
      for (const part of ["launch 2", duration, "store(result);"])
        assert.ok(text.includes(part), part);
    }
    await report.press("1");
    const { text, inked } = await report.savePicture();
    assert.ok(inked && text.includes(duration));
  }));

test("long names keep the part that tells them apart", () => {
  const names = ["TNT", "NNT"].map(
    (end) => `nvjet_sm90_tst_256x128_64x4_2x1_v_bz_coopA_splitK_bias_${end}`,
  );
  const trace = simulate(...names.map((name) => ({ name, sms: 2, ctas: 2, tiles: 1, steps: 8 })));
  return visit(render("report", "html", trace), "view=program", async (report) => {
    const briefs = ["nvjet…256x128…NNT", "nvjet…256x128…TNT"];
    await report.page.setViewportSize({ width: 1100, height: 720 });
    await report.settle();
    for (const cells of [".launches td.name", ".kernels td.name"])
      assert.deepEqual((await report.page.locator(cells).allTextContents()).sort(), briefs);
    await report.press("2");
    assert.match(await report.text("#top option"), /nvjet…256x128…TNT$/);
  });
});
