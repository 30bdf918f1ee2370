// Drives a report as a user would: through the pointer, the keys and the URL. HT_BROWSER=firefox
// does so in Firefox, and otherwise it is Chromium.

import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { need, onPath } from "./harness.js";

const playwright = need(await import("playwright-core").catch(() => null), "playwright-core");
export const inFirefox = process.env.HT_BROWSER === "firefox";
// Chromium's shell comes first: the whole browser spends a third of the time on its own windows.
const executablePath = inFirefox
  ? need(onPath("firefox-esr", "firefox"), "Firefox")
  : need(
      onPath("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"),
      "Chromium",
    );

export const GUTTER = 176;

/** A stock Firefox, over WebDriver BiDi. It looks up no name, so it can reach nothing. */
function launchFirefox(morePrefs) {
  const firefoxUserPrefs = {
    "network.dns.disabled": true,
    "network.proxy.type": 0,
    "ui.prefersReducedMotion": 1,
    ...morePrefs,
  };
  return playwright.firefox.launch({ channel: "moz-firefox", executablePath, firefoxUserPrefs });
}

/** The browser can reach nothing but `localhost:port`, and with no port nothing at all. */
export function launchBrowser(port) {
  if (inFirefox) return launchFirefox();
  const allowed = port ? `MAP localhost:${port} 127.0.0.1:${port}, ` : "";
  const args = [
    "--disable-background-networking",
    "--no-proxy-server",
    `--host-resolver-rules=${allowed}MAP * ~NOTFOUND`,
  ];
  return playwright.chromium.launch({ executablePath, args });
}

/** Firefox takes the system's theme from a preference, and not from a page's `colorScheme`. */
export function launchDarkBrowser() {
  return inFirefox ? launchFirefox({ "ui.systemUsesDarkTheme": 1 }) : launchBrowser();
}

export class Report {
  /** Opens the file for the length of `use`, and fails on any console error or request. */
  static async visit(browser, file, fragment, use, options = {}) {
    const viewport = { width: 1400, height: 900 };
    const page = await browser.newPage({ viewport, reducedMotion: "reduce", ...options });
    const address = pathToFileURL(file).href;
    const problems = [];
    page.setDefaultTimeout(60000);
    page.on("console", (message) => problems.push(message.text()));
    page.on("pageerror", (error) => problems.push(error.stack));
    page.on("request", (request) => request.url() === address || problems.push(request.url()));
    try {
      await page.goto(`${address}#${fragment}`);
      const report = new Report(page);
      await report.settle();
      return await use(report);
    } finally {
      await page.close();
      assert.deepEqual(problems, []);
    }
  }

  constructor(page) {
    this.page = page;
  }

  async settle() {
    await this.page.waitForSelector("body[aria-busy=false]");
    await this.page.evaluate(
      () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
    );
  }

  /** The URL fragment's fields. It is written a moment after each change. */
  async state() {
    await this.settle();
    const hash = await this.page.evaluate(
      () => new Promise((done) => setTimeout(() => done(location.hash), 200)),
    );
    return Object.fromEntries(new URLSearchParams(hash.slice(1)));
  }

  async span(field = "span") {
    return (await this.state())[field]?.split("_").map(Number);
  }

  async press(...keys) {
    for (const key of keys) {
      await this.page.keyboard.press(key);
      await this.settle();
    }
  }

  async click(selector) {
    await this.page.locator(selector).first().click();
    await this.settle();
  }

  async clickAt(x, y) {
    await this.page.mouse.click(x, y);
    await this.settle();
  }

  async drag(fromX, toX, y) {
    await this.page.mouse.move(fromX, y);
    await this.page.mouse.down();
    await this.page.mouse.move(toX, y, { steps: 3 });
    await this.page.mouse.up();
    await this.settle();
  }

  text(selector) {
    return this.page.locator(selector).first().textContent();
  }

  /** Selects the first bar that the search finds, and leaves the keys to the page again. */
  async find(query) {
    await this.page.getByRole("searchbox").fill(query);
    await this.press("Enter");
    await this.page.getByRole("searchbox").blur();
  }

  /** How many pixels of the selection's outline can be seen in the window. */
  async visibleOutline(pane) {
    const { x, y, width, height } = await this.plot(pane);
    const stage = await this.page.locator("#stage").boundingBox();
    const top = Math.max(y, stage.y);
    const box = { x, y: top, width, height: Math.min(y + height, stage.y + stage.height) - top };
    return box.height < 1 ? 0 : ((await this.colors(pane, box))[await this.color("text")] ?? 0);
  }

  /** Presses P. Yields the PNG's size, and the text that was drawn into it. */
  savePicture() {
    return this.page.evaluate(
      () =>
        new Promise((done) => {
          let text = "";
          const watcher = new MutationObserver(([{ addedNodes }]) => {
            text = addedNodes[0].textContent;
            watcher.disconnect();
          });
          watcher.observe(document.body, { childList: true });
          HTMLAnchorElement.prototype.click = async function () {
            const image = Object.assign(new Image(), { src: this.href });
            await image.decode();
            const { width, height } = image;
            const context = new OffscreenCanvas(width, height).getContext("2d", {
              willReadFrequently: true,
            });
            context.drawImage(image, 0, 0);
            const inked = (y) =>
              new Set(new Uint32Array(context.getImageData(0, y, width, 30).data.buffer)).size > 8;
            done({ name: this.download, height, text, inked: [10, height - 32].every(inked) });
          };
          dispatchEvent(new KeyboardEvent("keydown", { key: "p" }));
        }),
    );
  }

  /** A value in the side panel's list. */
  fact(name) {
    return this.text(`#details dt:text-is("${name}") + dd`);
  }

  canvas(pane) {
    return this.page.locator(".pane canvas").nth(pane);
  }

  /** The part of a pane that holds bars. */
  async plot(pane) {
    const box = await this.canvas(pane).boundingBox();
    return { ...box, x: box.x + GUTTER, width: box.width - GUTTER };
  }

  /** The middle of the first row whose tooltip names it, on the screen; or null. */
  rowY(pane, label) {
    return this.canvas(pane).evaluate((canvas, label) => {
      const { left, top, bottom } = canvas.getBoundingClientRect();
      const tooltip = document.getElementById("tooltip");
      const hits = [];
      for (let y = top; y < bottom; y++) {
        canvas.dispatchEvent(new PointerEvent("pointermove", { clientX: left + 60, clientY: y }));
        if (!tooltip.hidden && tooltip.querySelector("b").textContent === label) hits.push(y);
        else if (hits.length > 0) break;
      }
      return hits[hits.length >> 1] ?? null;
    }, label);
  }

  /** The colour of a paint or an ink in the current theme. */
  color(key) {
    return this.page.evaluate((key) => {
      const { paints } = JSON.parse(document.getElementById("report").textContent);
      const paint = paints.findIndex((paint) => paint.key === key);
      return document.documentElement.style.getPropertyValue(
        paint < 0 ? `--${key}` : `--fill-${paint}`,
      );
    }, key);
  }

  /** How many pixels of each colour a part of the screen has, within one pane. */
  colors(pane, box) {
    return this.canvas(pane).evaluate((canvas, { x, y, width, height }) => {
      const { left, top } = canvas.getBoundingClientRect();
      const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
      copy.drawImage(canvas, 0, 0);
      const { data } = copy.getImageData(x - left, y - top, width, height);
      const counts = {};
      for (let i = 0; i < data.length; i += 4) {
        const rgb = (data[i] << 16) | (data[i + 1] << 8) | data[i + 2];
        const color = `#${rgb.toString(16).padStart(6, "0")}`;
        counts[color] = (counts[color] ?? 0) + 1;
      }
      return counts;
    }, box);
  }

  /** The colours of a row, from one fraction of its width to another. */
  async rowColors(pane, label, reach, from = 0, to = 1) {
    const { x, width } = await this.plot(pane);
    const y = await this.rowY(pane, label);
    const box = {
      x: x + width * from,
      y: y - reach,
      width: width * (to - from),
      height: 2 * reach + 1,
    };
    return this.colors(pane, box);
  }
}

export function assertNear(actual, expected, tolerance) {
  assert.ok(
    Math.abs(actual - expected) <= tolerance,
    `${actual} is not ${expected} ± ${tolerance}`,
  );
}
