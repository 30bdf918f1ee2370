// Names, labels and source text stay text in the page, whatever they hold.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { launchBrowser, Report } from "./browser.js";
import { HOSTILE, HOSTILE_SHOWN, recording, render, scratch, simulate } from "./harness.js";

const browser = await launchBrowser();
after(() => browser.close());

const NAME = '</title></script><img src=x onerror=window.attacked=1>\x1b"é';
const NAME_SHOWN = NAME.replace("\x1b", "\\x1b");
const trace = simulate({ name: NAME, text: HOSTILE, epilogue: 20000, launches: 2 });
const page = render("report", "html", trace);

async function assertUnharmed({ page }) {
  assert.equal(await page.evaluate(() => window.attacked), undefined);
  assert.equal(await page.locator("img, script:not([type])").count(), 0);
}

test("the file itself holds no raw control code and no foreign markup", () => {
  const text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(page));
  assert.ok(!text.includes("\x1b") && !text.includes("<img"));
});

test("a kernel's name, its source and a region are shown as they are", () =>
  Report.visit(browser, page, "", async (report) => {
    assert.equal(await report.text("#summary .kernel"), NAME_SHOWN);
    assert.ok((await report.text("#top option")).endsWith(NAME_SHOWN));
    await report.click(".finding");
    assert.equal(await report.text("#details .current"), `22${HOSTILE_SHOWN}`);
    await report.press("3");
    await report.page.getByRole("searchbox").fill("named range");
    await report.press("Enter", "Escape");
    assert.equal(await report.text("#details h3"), HOSTILE_SHOWN);
    await report.press("4", "5");
    await assertUnharmed(report);
  }));

test("so is an NVTX label, in the tooltip and the details", () =>
  Report.visit(browser, page, "view=program", async (report) => {
    assert.equal(await report.text("td.name"), NAME_SHOWN);
    const y = await report.rowY(0, "NVTX");
    await report.clickAt(400, y);
    await report.page.mouse.move(402, y);
    assert.equal(await report.text("#tooltip .key"), HOSTILE_SHOWN);
    assert.equal(await report.text("#details h3"), HOSTILE_SHOWN);
    await assertUnharmed(report);
  }));

test("and in a diff, matched or not", () => {
  const other = simulate({ name: NAME }, { name: `${NAME}2` });
  return Report.visit(browser, render("diff", "html", trace, other), "", async (report) => {
    assert.equal(await report.text("#summary .kernel"), NAME_SHOWN);
    assert.equal(await report.text("section:has-text('Only after') li"), `${NAME_SHOWN}2`);
    await assertUnharmed(report);
  });
});

test("so is annotated source, whose lines open to their SASS", () => {
  writeFileSync(join(scratch, "attention.cu"), `${HOSTILE.split("\n")[0]}\n`.repeat(200));
  const annotated = render("report", "html", recording("lines/turns"), "--source-dir", scratch);
  return Report.visit(browser, annotated, "view=launch", async (report) => {
    const line = report.page.locator(".annotation details", { hasText: "special functions" });
    assert.equal(
      await line.locator(".code").first().textContent(),
      HOSTILE_SHOWN.split("\\x0a")[0],
    );
    assert.match(await line.locator(".part").first().textContent(), /^~\d+%$/);
    assert.equal(await line.locator(".sass").isVisible(), false);
    await line.locator("summary").click();
    assert.match(await line.locator(".sass").innerText(), /MUFU\.EX2/);
    await assertUnharmed(report);
  });
});
