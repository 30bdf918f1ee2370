// What the page says about a launch in words: the verdict, the findings and the figures.

/** @import { Analysis, Finding, Launch } from "./types.js" */
import { followFinding } from "./actions.js";
import { shareBar } from "./charts.js";
import { report } from "./data.js";
import { button, el, factList, section, titled } from "./dom.js";
import { faultHeadline, faultOf, faultSources } from "./faults.js";
import {
  capitalize,
  formatChange,
  formatDimensions,
  formatFigure,
  formatNs,
  formatNumber,
  formatPercent,
} from "./format.js";
import { siteDetails, sourceLabel } from "./source.js";
import { state } from "./state.js";
import { swatch } from "./theme.js";

const SMALLEST_FINDING_PCT = 0.05; // anything less would print as 0.0%

/**
 * The time accounting, as one bar.
 * @param {Launch} launch
 * @param {Analysis} analysis
 */
function accountingBar({ accounting }, analysis) {
  if (accounting.length === 0) return null;
  return shareBar(accounting, ({ paint }) => {
    const finding = analysis.findings.find((finding) => finding.paint === paint);
    if (finding) followFinding(analysis, finding);
  });
}

/**
 * @param {Launch} launch
 * @param {Analysis | null} analysis
 */
export function launchSummary(launch, analysis) {
  const fault = faultOf(launch);
  const overhead = launch.overhead_pct;
  const lost = launch.lost_records > 0 && `${formatNumber(launch.lost_records)} records lost`;
  return [
    el(
      "div.identity",
      titled(el("span.kernel", launch.name), launch.name),
      el("span.muted.shape", analysis?.shape),
      lost && el("span.badge", lost),
      !launch.complete && el("span.badge", "incomplete"),
      launch.hung
        ? el("span.badge", "hung")
        : [
            el("b", formatNs(launch.duration_ns)),
            el(
              "span.muted",
              overhead === null ? "overhead not measured" : `tracing ${formatChange(overhead)}`,
            ),
          ],
    ),
    analysis && el("h1", fault ? faultHeadline(fault) : analysis.headline),
    analysis && accountingBar(launch, analysis),
  ];
}

/** @param {Finding} finding */
function gainOf({ speedup, alarm, within_noise }) {
  if (speedup === null) return el("span.gain");
  const doubt = within_noise ? ", which is within the launch-to-launch noise" : "";
  return titled(
    el(
      alarm ? "span.gain.alarm" : "span.gain",
      `${within_noise && speedup >= 1.005 ? "~" : ""}${speedup.toFixed(2)}×`,
    ),
    `The predicted speed-up with this cause removed${doubt}`,
  );
}

/**
 * @param {Analysis} analysis
 * @param {Finding} finding
 */
function findingCard(analysis, finding) {
  const { key, label } = report.paints[finding.paint];
  const chosen = state.finding === key;
  const open = chosen || (state.finding === null && finding.alarm);
  const advised = chosen || finding === analysis.findings.find(({ alarm }) => alarm);
  return button(
    chosen ? ".finding.chosen" : ".finding",
    () => followFinding(analysis, finding),
    el(
      "span.title",
      swatch(finding.paint),
      el("b", capitalize(label)),
      sourceLabel(finding.source),
      el("span.number", formatPercent(finding.lost_pct)),
      gainOf(finding),
    ),
    open && finding.evidence && el("span.evidence", capitalize(finding.evidence)),
    open && advised && finding.fix && el("span.fix", finding.fix),
  );
}

/**
 * @param {Analysis} analysis
 * @param {string} title
 */
export function findingList(analysis, title) {
  const shown = analysis.findings.filter(({ lost_pct }) => lost_pct >= SMALLEST_FINDING_PCT);
  if (shown.length === 0) return null;
  return el(
    "section.findings",
    el("h2", el("span", title), el("span", "lost"), el("span", "if fixed")),
    shown.map((finding) => findingCard(analysis, finding)),
  );
}

/** @param {Analysis} analysis */
function leadingSource(analysis) {
  const chosen = analysis.findings.find(({ paint }) => report.paints[paint].key === state.finding);
  const finding = chosen ?? analysis.findings.find(({ alarm }) => alarm);
  const site = finding?.source && siteDetails(analysis, finding.site);
  return finding && site && section(`${report.paints[finding.paint].label}: where`, site);
}

/**
 * @param {Launch} launch
 * @param {Analysis} analysis
 */
export function launchFacts(launch, analysis) {
  const { caveats, facts, counters, counters_note } = analysis;
  const cluster = formatDimensions(launch.cluster);
  const threads = `${formatDimensions(launch.grid)} CTAs of ${formatDimensions(launch.threads)} threads`;
  return [
    caveats.length > 0 &&
      section(
        "Keep in mind",
        el(
          "ul",
          caveats.map((text) => el("li", text)),
        ),
      ),
    ...faultSources(launch, analysis),
    leadingSource(analysis),
    section(
      "Launch",
      factList([
        ["Device", launch.device],
        ["Grid", Number(cluster) <= 1 ? threads : `${threads}, clusters of ${cluster}`],
        ["Untraced", launch.untraced_ns !== null && formatNs(launch.untraced_ns)],
        ...facts.map(
          ({ label, value, unit, note }) =>
            /** @type {[string, any]} */ ([
              label,
              value !== null && [
                `${formatFigure(value)} ${unit}`,
                note && el("span.muted", ` (${note})`),
              ],
            ]),
        ),
      ]),
    ),
    section(
      "SM metrics",
      factList(counters),
      counters_note && el("p.muted", capitalize(counters_note)),
    ),
  ];
}
