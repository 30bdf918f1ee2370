// node tests/page/bench.js TRACE...
// Measures each trace's page: the time to write it, its size, the time until it first shows the
// launch, and the script's time for a frame while zooming in and out.

import { statSync } from "node:fs";
import { basename } from "node:path";
import { launchBrowser, Report } from "./browser.js";
import { render } from "./harness.js";

const RUNS = 5;
const quantile = (values, q) =>
  values.toSorted((a, b) => a - b)[Math.round(q * (values.length - 1))];

/** A wheel event schedules the page's frame, so callbacks on either side of it enclose that. */
async function frameTimes(canvas) {
  const { right, top } = canvas.getBoundingClientRect();
  const times = [];
  for (let i = 0; i < 120; i++) {
    let start;
    requestAnimationFrame(() => {
      start = performance.now();
    });
    const deltaY = i < 60 ? -50 : 50;
    canvas.dispatchEvent(
      new WheelEvent("wheel", { deltaY, clientX: right * 0.6, clientY: top + 20 }),
    );
    await new Promise(requestAnimationFrame);
    times.push(performance.now() - start);
  }
  return times;
}

const browser = await launchBrowser();
const results = {};
for (const trace of process.argv.slice(2)) {
  const [writes, opens, frames] = [[], [], []];
  let page;
  for (let run = 0; run < RUNS; run++) {
    const start = performance.now();
    page = render("report", "html", trace);
    writes.push(performance.now() - start);
    const measure = async (report) => {
      opens.push(await report.page.evaluate(() => performance.now()));
      frames.push(...(await report.canvas(0).evaluate(frameTimes)));
    };
    await Report.visit(browser, page, "", measure, { viewport: { width: 1920, height: 1080 } });
  }
  results[basename(trace)] = {
    MB: Number((statSync(page).size / 1e6).toFixed(1)),
    "write ms": Math.round(quantile(writes, 0.5)),
    "open ms": Math.round(quantile(opens, 0.5)),
    "frame ms": Math.round(quantile(frames, 0.5)),
    "frame p99": Math.round(quantile(frames, 0.99)),
  };
}
await browser.close();
console.table(results);
