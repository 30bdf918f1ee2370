// Finds bars by label, state, source line, source text or instruction.

/** @import { Pick } from "./state.js" */
import { goToBar } from "./actions.js";
import { visibleSpan } from "./axis.js";
import { report } from "./data.js";
import { el } from "./dom.js";
import { formatNumber } from "./format.js";
import { panes } from "./pane.js";
import { sourceText } from "./source.js";
import { state } from "./state.js";

export const searchInput = Object.assign(document.createElement("input"), {
  type: "search",
  placeholder: "Search  /",
  ariaLabel: "Search by state, name, source or instruction",
});
const searchStatus = el("output");
export const searchBox = el("label.search", searchInput, searchStatus);

/** @type {{ pick: Pick, time: number }[]} */
let matches = [];
let currentMatch = -1;

/** @param {string} query in lower case */
function findMatches(query) {
  /** @param {(string | null)[]} texts */
  const matching = (...texts) => texts.some((text) => text?.toLowerCase().includes(query));
  const paints = report.paints.map(({ key, label }) => matching(key, label));
  /** @type {typeof matches} */
  const found = [];
  for (const pane of panes.filter(({ isMap }) => !isMap)) {
    const labels = pane.timeline.labels.map((label) => matching(label));
    const { analysis } = pane;
    const sites =
      analysis?.sites.map((site) => matching(site.source, site.sass, sourceText(analysis, site))) ??
      [];
    for (const row of pane.places.keys()) {
      const layers = [pane.timeline.rows[row].bars, pane.timeline.rows[row].marks];
      layers.forEach((bars, mark) => {
        for (let bar = 0; bar < bars.count; bar++) {
          if (!paints[bars.paint[bar]] && !labels[bars.label[bar]] && !sites[bars.site[bar]])
            continue;
          found.push({
            pick: { pane: pane.index, row, mark, bar },
            time: bars.begin[bar] * pane.scale,
          });
        }
      });
    }
  }
  return found.sort((a, b) => a.time - b.time);
}

/** Call when the rows change, or are folded or unfolded. */
export function refreshSearch() {
  const query = searchInput.value.trim().toLowerCase();
  matches = query ? findMatches(query) : [];
  const selected = `${Object.values(state.pick ?? {})}`;
  currentMatch = matches.findIndex(({ pick }) => `${Object.values(pick)}` === selected);
  showMatchCount();
}

function showMatchCount() {
  const count = formatNumber(matches.length);
  const text =
    currentMatch < 0 ? `${count} found` : `${formatNumber(currentMatch + 1)} of ${count}`;
  searchStatus.textContent = searchInput.value.trim() && text;
}

/** @param {number} direction */
function stepThroughMatches(direction) {
  if (matches.length === 0) return;
  const [from] = visibleSpan();
  const next =
    currentMatch < 0
      ? Math.max(
          matches.findIndex(({ time }) => time >= from),
          0,
        )
      : currentMatch + direction;
  currentMatch = (next + matches.length) % matches.length;
  showMatchCount();
  goToBar(matches[currentMatch].pick, true);
}

searchInput.addEventListener("input", refreshSearch);
searchInput.addEventListener("keydown", ({ key, shiftKey }) => {
  if (key === "Enter") stepThroughMatches(shiftKey ? -1 : 1);
  if (key === "Escape") searchInput.blur();
});
