// Numbers that depend on the pointer, written as reports/timeline/units.c writes the rest.

/** @type {Intl.NumberFormat[]} by decimals */
const numberFormats = [];

/**
 * @param {number} value
 * @param {number} [decimals] at most
 */
export function formatNumber(value, decimals = 0) {
  numberFormats[decimals] ??= new Intl.NumberFormat("en-US", { maximumFractionDigits: decimals });
  return numberFormats[decimals].format(value);
}

/** @param {number} value */
export function formatPercent(value) {
  return value > 0 && value < 0.05 ? "<0.1%" : `${value.toFixed(1)}%`;
}

/**
 * @param {number} ns
 * @returns {[number, string]} the unit that suits it, in ns, and its name
 */
export function timeUnitFor(ns) {
  const size = Math.abs(ns);
  if (size >= 999.95e6) return [1e9, "s"];
  if (size >= 999.95e3) return [1e6, "ms"];
  return size >= 999.5 ? [1e3, "µs"] : [1, "ns"];
}

/** @param {number} ns */
export function formatNs(ns) {
  const [unit, name] = timeUnitFor(ns);
  return `${(ns / unit).toFixed(unit === 1 ? 0 : ns / unit < 9.995 ? 2 : 1)} ${name}`;
}

/** @param {number} bytes of one SM, so under a MiB */
export function formatBytes(bytes) {
  const size = bytes / 1024;
  return size < 1 ? `${bytes} B` : `${size.toFixed(size < 9.995 ? 2 : size < 99.95 ? 1 : 0)} KiB`;
}

/**
 * @param {number} count
 * @param {string} noun
 * @param {string} [plural]
 */
export function formatCount(count, noun, plural = `${noun}s`) {
  return `${formatNumber(count)} ${count === 1 ? noun : plural}`;
}

/** @param {string} text */
export function capitalize(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
