// node tests/page/pictures.js [MODEL_TRACE]
// Takes the pictures of docs/page.md from the demo's recording, and that of the summary from a
// recording of tests/gpu/programs/llama.py, which is too large to keep here.

import { join } from "node:path";
import { launchBrowser, Report } from "./browser.js";
import { jsonReport, render, root } from "./harness.js";

const trace = join(root, "tests/recordings/demo.htrace");
const { launches } = jsonReport(trace);
const idOf = (name) => launches.findLast(({ kernel }) => kernel.startsWith(name)).id;
const browser = await launchBrowser();

function take(name, page, fragment, height, prepare = async () => {}) {
  const options = { viewport: { width: 1400, height }, deviceScaleFactor: 1.5 };
  const shoot = async (report) => {
    await prepare(report);
    await report.page.screenshot({ path: join(root, `docs/images/page-${name}.png`) });
  };
  return Report.visit(browser, page, fragment, shoot, options);
}

const whole = render("report", "html", trace);
const persistent = idOf("persistent");
await take("launch", render("report", "html", trace, "--launch", persistent), "", 910);
await take(
  "sm",
  whole,
  `view=sm&launch=${persistent}&span=8000_14000&theme=dark`,
  720,
  async (report) => {
    await report.page.getByRole("searchbox").fill("wgmma_issue");
    await report.press("Enter", "Enter", "Enter", "Enter", "Enter", "Enter", "Enter");
    await report.page.getByRole("searchbox").fill("");
    await report.press("Escape");
  },
);
await take("diff", whole, `launch=${idOf("async_epilogue")}&baseline=${persistent}`, 920);
if (process.argv[2])
  await take("summary", render("report", "html", process.argv[2]), "", 800, ({ page }) =>
    // Its last section has the paths of the machine that made the recording.
    page
      .locator("#details section")
      .last()
      .evaluate((section) => section.remove()),
  );
await browser.close();
