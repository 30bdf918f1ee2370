// The pointer, the keys and the URL fragment.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { assertNear, inFirefox, launchBrowser, launchDarkBrowser, Report } from "./browser.js";
import { csvExport, render, simulate } from "./harness.js";

const browser = await launchBrowser();
after(() => browser.close());

const trace = simulate({ sms: 4, ctas: 4, stages: 2, latency: 1400 });
const page = render("report", "html", trace);
const [FROM, TO] = [50000, 60000];
const visit = (...args) => Report.visit(browser, page, ...args);
const visitZoomed = (use) => visit(`view=sm&sm=1&span=${FROM}_${TO}`, use);

// The export lists the same bars, which tells the tests where to click and what to expect.
const bars = csvExport(trace, "--sms", "1").filter(({ track }) => track.startsWith("Consumer 0 ("));
const wait = bars.find(
  ({ state, begin_cycle }) => state === "full_wait" && begin_cycle > FROM + 2000,
);
const waitCycles = wait.end_cycle - wait.begin_cycle;

async function selectWait(report) {
  const { x, width } = await report.plot(0);
  const middle = Number(wait.begin_cycle) + waitCycles / 2;
  await report.clickAt(
    x + (width * (middle - FROM)) / (TO - FROM),
    await report.rowY(0, "Consumer 0"),
  );
}

test("the wheel zooms at the pointer, and a drag pans", () =>
  visitZoomed(async (report) => {
    const { x, y, width } = await report.plot(0);
    const at = Math.round(x + width / 4);
    await report.page.mouse.move(at, y + 20);
    await report.page.mouse.wheel(0, -300);
    const [from, to] = await report.span();
    assert.ok(to - from < 6000);
    assertNear(from + (to - from) / 4, FROM + 2500, 15);
    await report.drag(at + 200, at, y + 20);
    assertNear((await report.span())[0], from + ((to - from) * 200) / width, 1);
  }));

test("W, A, S and D zoom and pan, and stop at the ends", () =>
  visitZoomed(async (report) => {
    const moves = [];
    let [from, to] = [FROM, TO];
    for (const key of "wdas") {
      await report.press(key);
      const next = await report.span();
      moves.push([Math.sign(next[0] - from), Math.sign(next[1] - to)].join());
      [from, to] = next;
    }
    assert.deepEqual(moves, ["1,-1", "1,1", "-1,-1", "-1,1"]);
    await report.press("0", "a", "s");
    assert.equal(await report.span(), undefined);
  }));

test("the minimap moves the view", () =>
  visitZoomed(async (report) => {
    const { x, y, width } = await report.page.locator(".rulers canvas").first().boundingBox();
    await report.clickAt(x + width - 2, y + 5);
    const [from, to] = await report.span();
    assertNear(to - from, TO - FROM, 1);
    assertNear(to, Number(bars.findLast(({ name }) => name === "epilogue").end_cycle), 3000);
  }));

test("a selected bar gives its details and draws its arrows", () =>
  visitZoomed(async (report) => {
    const ink = async () =>
      (await report.rowColors(0, "Producer", 12))[await report.color("text")] ?? 0;
    const before = await ink();
    await selectWait(report);
    assert.ok(
      (await report.fact("Duration")).startsWith(`${waitCycles.toLocaleString("en-US")} cycles`),
    );
    assert.equal(await report.fact("Barrier"), `shared 0x${Number(wait.barrier).toString(16)}`);
    assert.match(await report.fact("Stage"), /Stage [01]/);
    assert.equal(await report.text("#details .where"), wait.source);
    assert.match(await report.text("#details .histogram"), /median/);
    assert.ok((await ink()) > before + 5, "an arrow leaves the producer's row");
    await report.page.mouse.move(600, await report.rowY(0, "Stage 0"));
    assert.match(await report.text("#tooltip"), /^Stage 0.*cycles/);
  }));

test("the keys step along the row and the arrows, frame, mark and clear", () =>
  visitZoomed(async (report) => {
    await selectWait(report);
    const { pick } = await report.state();
    await report.press(".");
    assert.equal(
      await report.fact("Start"),
      `${Number(wait.end_cycle).toLocaleString("en-US")} cycles`,
    );
    await report.press(",");
    assert.equal((await report.state()).pick, pick);
    await report.press("f", "m");
    assert.deepEqual(await report.span("range"), [+wait.begin_cycle, +wait.end_cycle]);
    const [from, to] = await report.span();
    assertNear(to - from, 4 * waitCycles, 1);
    await report.press("[");
    assert.match(await report.fact("Row"), /^Producer/);
    await report.press("]");
    assert.match(await report.fact("Row"), /^Consumer/);
    await report.press("]");
    assert.match(await report.text("#details h3"), /MMA/);
    await report.press("]");
    assert.match(await report.text("#details h3"), /arriv|release/i);
    await report.press("Escape");
    assert.deepEqual(Object.keys(await report.state()), ["view", "sm", "span"]);
  }));

test("a dragged range gives each row's shares", () =>
  visitZoomed(async (report) => {
    const { x, y } = await report.plot(0);
    await report.page.keyboard.down("Shift");
    await report.drag(x + 100, x + 700, y + 20);
    await report.page.keyboard.up("Shift");
    const [from, to] = await report.span("range");
    const waiting = bars
      .filter(({ state }) => state === "full_wait")
      .map((bar) => Math.max(Math.min(bar.end_cycle, to) - Math.max(bar.begin_cycle, from), 0))
      .reduce((a, b) => a + b);
    const share = await report.text(".range tr:has-text('waiting for data') td:last-child");
    assertNear(Number.parseFloat(share), (100 * waiting) / (to - from), 0.06);
  }));

test("search counts its matches and steps through them", () =>
  visit("view=sm&sm=1", async (report) => {
    await report.press("/");
    await report.page.keyboard.type("exposed epi");
    const bubbles = csvExport(trace, "--sms", "1").filter(
      ({ kind, state }) => kind === "tensor" && state === "exposed_epilogue",
    );
    assert.equal(await report.text("output"), `${bubbles.length} found`);
    await report.press("Enter", "Enter");
    assert.equal(await report.text("output"), `2 of ${bubbles.length}`);
    assert.equal((await report.fact("Start")).replace(/\D/g, ""), bubbles[1].begin_cycle);
  }));

test("the URL restores the view, pixel for pixel", async () => {
  const look = async (report) => [
    await report.canvas(0).evaluate((canvas) => canvas.toDataURL()),
    await report.text("#details"),
  ];
  const [fragment, first] = await visitZoomed(async (report) => {
    await selectWait(report);
    await report.press("m", "e", "t", "u");
    const state = await report.state();
    assert.deepEqual([state.theme, state.unit], ["dark", "ns"]);
    assert.match(await report.fact("Start"), /µs$/);
    return [`${new URLSearchParams(state)}`, await look(report)];
  });
  assert.ok((await visit(fragment, look)).every((part, i) => part === first[i]));
});

test("a mangled URL falls back to the defaults", () =>
  visit(
    "view=x&launch=__proto__&sm=999&span=9_1&pick=5_5_0_1e9&range=a_b&sort=-z&flipped=9.9",
    async (report) => {
      assert.equal(await report.text("nav [aria-current]"), "Launch");
      assert.ok(await report.rowY(1, "Tensor cores"));
      await report.press("f", ",", "]", "m");
    },
  ));

test("it works in a frame with no URL, as in a notebook", async () => {
  const host = await browser.newPage();
  const errors = [];
  host.on("pageerror", (error) => errors.push(error.message));
  await host.setContent('<iframe sandbox="allow-scripts" width="1200" height="700"></iframe>');
  await host
    .locator("iframe")
    .evaluate((frame, text) => frame.setAttribute("srcdoc", text), readFileSync(page, "utf8"));
  const frame = host.frameLocator("iframe");
  await frame.locator(".finding").first().click();
  assert.equal(await frame.locator("#details h3").textContent(), "Shallow ring");
  await host.close();
  assert.deepEqual(errors, []);
});

test("it follows the system's theme, the window's size and the screen's density", async (context) => {
  const darkBrowser = await launchDarkBrowser();
  context.after(() => darkBrowser.close());
  await Report.visit(
    darkBrowser,
    page,
    "",
    async (report) => {
      const background = await report.page.evaluate(
        () => getComputedStyle(document.body).backgroundColor,
      );
      assert.ok(Number(background.match(/\d+/)[0]) < 64);
      const { width } = await report.plot(0);
      await report.page.setViewportSize({ width: 1000, height: 700 });
      await report.settle();
      assert.ok((await report.plot(0)).width < width - 250);
      assert.equal(
        await report.canvas(0).evaluate((canvas) => canvas.width / canvas.clientWidth),
        2,
      );
    },
    { colorScheme: "dark", deviceScaleFactor: 2 },
  );
});

test("? lists the keys, and P saves a picture", () =>
  visit("", async (report) => {
    await report.press("?");
    assert.match(await report.page.getByRole("dialog").innerText(), /Zoom in/);
    await report.press("Escape");
    const plots = (await report.plot(0)).height + (await report.plot(1)).height;
    // Firefox's driver does not hand over a downloaded file, so it is read inside the page.
    if (inFirefox) return assert.ok((await report.savePicture()).height > plots);
    const [download] = await Promise.all([report.page.waitForEvent("download"), report.press("p")]);
    const png = readFileSync(await download.path());
    assert.equal(png.toString("latin1", 1, 4), "PNG");
    assert.ok(png.readUInt32BE(20) > plots);
  }));
