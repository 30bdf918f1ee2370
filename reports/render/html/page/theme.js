// The shared palette, for the style sheet and for the canvases.

import { report } from "./data.js";
import { el } from "./dom.js";
import { state } from "./state.js";

export const prefersDark = matchMedia("(prefers-color-scheme: dark)");

export const theme = {
  name: "",
  /** @type {Record<string, string>} */
  ink: {},
  /** @type {string[]} by paint */
  fill: [],
  /** @type {string[]} by paint */
  text: [],
};

const FONT_FAMILY = 'Inter, system-ui, -apple-system, "Segoe UI", sans-serif';

/**
 * @param {number} size
 * @param {number} [weight]
 */
export function canvasFont(size, weight = 400) {
  return `${weight} ${size}px ${FONT_FAMILY}`;
}

export function applyTheme() {
  const dark = state.theme === null ? prefersDark.matches : state.theme === "dark";
  const name = dark ? "dark" : "light";
  if (name === theme.name) return;
  const side = dark ? 1 : 0;
  const { style } = document.documentElement;
  theme.name = name;
  style.colorScheme = name;
  style.fontFamily = FONT_FAMILY;
  for (const [key, colors] of Object.entries(report.inks)) {
    theme.ink[key] = colors[side];
    style.setProperty(`--${key}`, colors[side]);
  }
  report.paints.forEach((paint, index) => {
    theme.fill[index] = paint.colors[side];
    theme.text[index] = paint.text[side];
    style.setProperty(`--fill-${index}`, paint.colors[side]);
    style.setProperty(`--text-${index}`, paint.text[side]);
  });
}

/**
 * Gives an element a paint's colour, and its dashes or hatching.
 * @param {HTMLElement} element
 * @param {number} paint
 */
export function painted(element, paint) {
  element.classList.add("painted", report.paints[paint].certainty);
  element.style.setProperty("--fill", `var(--fill-${paint})`);
  element.style.setProperty("--on-fill", `var(--text-${paint})`);
  return element;
}

/** @param {number} paint */
export function swatch(paint) {
  return painted(el("i.swatch"), paint);
}
