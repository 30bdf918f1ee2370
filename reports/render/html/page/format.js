// Numbers as people read them.

const NOT_MEASURED = "n/a";

/** @type {Intl.NumberFormat[]} by decimals */
const numberFormats = [];

/**
 * @param {number | null} value
 * @param {number} [decimals] at most
 */
export function formatNumber(value, decimals = 0) {
  if (value === null) return NOT_MEASURED;
  numberFormats[decimals] ??= new Intl.NumberFormat("en-US", { maximumFractionDigits: decimals });
  return numberFormats[decimals].format(value);
}

/**
 * Three significant digits, or more for the whole part.
 * @param {number | null} value
 */
export function formatFigure(value) {
  const size = Math.abs(value ?? 0);
  return formatNumber(value, size >= 100 ? 0 : size >= 10 ? 1 : 2);
}

/** @param {number | null} value */
export function formatPercent(value) {
  return value === null ? NOT_MEASURED : `${value.toFixed(1)}%`;
}

/** @param {number | null} value in percent */
export function formatChange(value) {
  if (value === null) return NOT_MEASURED;
  return `${value < 0 ? "−" : "+"}${formatPercent(Math.abs(value))}`;
}

/**
 * @param {number} ns
 * @returns {[number, string]} the unit that suits it, in ns, and its name
 */
export function timeUnitFor(ns) {
  const size = Math.abs(ns);
  if (size >= 1e9) return [1e9, "s"];
  if (size >= 1e6) return [1e6, "ms"];
  return size >= 1e3 ? [1e3, "µs"] : [1, "ns"];
}

/** @param {number | null} ns */
export function formatNs(ns) {
  if (ns === null) return NOT_MEASURED;
  const [unit, name] = timeUnitFor(ns);
  return `${formatNumber(ns / unit, unit === 1 ? 0 : ns / unit >= 100 ? 1 : 2)} ${name}`;
}

/**
 * @param {number} count
 * @param {string} noun
 * @param {string} [plural]
 */
export function formatCount(count, noun, plural = `${noun}s`) {
  return `${formatNumber(count)} ${count === 1 ? noun : plural}`;
}

/** @param {number[]} sizes of a grid, block or cluster; trailing ones are dropped */
export function formatDimensions(sizes) {
  const last = sizes.findLastIndex((size) => size > 1);
  return sizes.slice(0, Math.max(last, 0) + 1).join("×");
}

/** @param {string} text */
export function capitalize(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
