// Saves what is on the stage as one PNG, with its title and legend, for a pull request.

import { axis, GUTTER } from "./axis.js";
import { fitText } from "./bars.js";
import { report } from "./data.js";
import { byId } from "./dom.js";
import { legendLines } from "./legend.js";
import { panes } from "./pane.js";
import { prepareCanvas } from "./pixels.js";
import { rulerCanvas } from "./ruler.js";
import { scene } from "./scene.js";
import { canvasFont, theme } from "./theme.js";

const PICTURE_MARGIN = 16;
const PICTURE_LINE = 22;

/**
 * @param {CanvasRenderingContext2D} context
 * @returns {number} the height that it took
 */
function composePicture(context) {
  const right = GUTTER + axis.width;
  let y = PICTURE_MARGIN;
  /** @type {(text: string | null | undefined, font: string) => void} */
  const line = (text, font) => {
    context.font = font;
    context.fillStyle = theme.ink.text;
    fitText(context, text ?? "", PICTURE_MARGIN, y + PICTURE_LINE / 2, right - PICTURE_MARGIN);
    y += PICTURE_LINE;
  };
  /** @param {HTMLCanvasElement} canvas */
  const paste = (canvas) => {
    const [width, height] = [canvas.width, canvas.height].map((size) => size / devicePixelRatio);
    context.drawImage(canvas, 0, y, width, height);
    y += Math.ceil(height);
  };
  line(byId("summary").querySelector(".kernel")?.textContent, canvasFont(12));
  line(byId("summary").querySelector("h1")?.textContent, canvasFont(15, 600));
  paste(rulerCanvas);
  for (const pane of panes) {
    line(pane.canvas.ariaLabel, canvasFont(12, 600));
    paste(pane.canvas);
  }
  context.font = canvasFont(11);
  for (const { title, paints } of legendLines()) {
    let x = GUTTER;
    y += 18;
    context.fillStyle = theme.ink.muted;
    context.fillText(title, PICTURE_MARGIN, y);
    for (const paint of paints) {
      const { label } = report.paints[paint];
      const width = 15 + context.measureText(label).width;
      if (x + width > right) [x, y] = [GUTTER, y + 18];
      context.fillText(label, x + 15, y);
      context.fillStyle = theme.fill[paint];
      context.fillRect(x, y - 5, 10, 10);
      context.fillStyle = theme.ink.muted;
      x += width + 14;
    }
  }
  return y + PICTURE_MARGIN;
}

export function savePicture() {
  if (panes.length === 0) return;
  const canvas = document.createElement("canvas");
  const width = GUTTER + axis.width + PICTURE_MARGIN;
  const height = composePicture(prepareCanvas(canvas, width, 1));
  composePicture(prepareCanvas(canvas, width, height));
  const link = document.createElement("a");
  link.download = `hopper-trace-${scene.view}.png`;
  link.href = canvas.toDataURL("image/png");
  link.click();
}
