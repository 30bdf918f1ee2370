// What the page says about a launch in words: the verdict, the findings and the figures.

/** @import { Subject } from "./scene.js" */
/** @import { Analysis, Finding } from "./types.js" */
import { chosenFinding, followFinding } from "./actions.js";
import { annotatedSource } from "./annotation.js";
import { inUnit } from "./axis.js";
import { shareBar } from "./charts.js";
import { report } from "./data.js";
import { bullets, button, control, el, factList, section, titled } from "./dom.js";
import { faultOf, faultSources } from "./faults.js";
import { capitalize } from "./format.js";
import { siteDetails, sourceLabel } from "./source.js";
import { swatch } from "./theme.js";

/**
 * The time accounting, as one bar.
 * @param {Subject} subject
 */
function accountingBar(subject) {
  const { parts } = subject.launch.accounting;
  if (parts.length === 0) return null;
  return shareBar(parts, ({ paint }) => {
    const finding = subject.analysis?.findings.find((finding) => finding.paint === paint);
    if (finding) followFinding(subject, finding);
  });
}

/** @param {Subject} subject */
export function launchSummary(subject) {
  const { launch, analysis } = subject;
  const { overhead, lost } = launch;
  return [
    el(
      "div.identity",
      titled(el("span.kernel", launch.name), launch.name),
      el("span.muted", `launch ${launch.id}`),
      el("span.muted.shape", analysis?.shape),
      lost.value !== 0 && el("span.badge", `${lost.text} records lost`),
      !launch.complete && el("span.badge", "incomplete"),
      el(launch.hung ? "span.badge.duration" : "b.duration", launch.duration.text),
      !launch.hung &&
        el(
          "span.muted.overhead",
          overhead.value === null ? "overhead not measured" : `tracing ${overhead.text}`,
        ),
    ),
    analysis && el("h1", faultOf(launch)?.headline ?? analysis.headline),
    (analysis?.advice || analysis?.floor) &&
      el("p.advice", analysis.advice && `${analysis.advice} `, el("span.muted", analysis.floor)),
    analysis && accountingBar(subject),
  ];
}

/** @param {Finding} finding */
function gainOf({ gain, alarm, within_noise }) {
  if (gain === null) return el("span.gain");
  const doubt = within_noise ? ", which is within the launch-to-launch noise" : "";
  return titled(
    el(alarm ? "span.gain.alarm" : "span.gain", gain),
    `The predicted speed-up with this cause removed${doubt}`,
  );
}

/**
 * The finding that the reader chose, or else the verdict, or the first alarm.
 * @param {Subject} subject
 */
export function leadingFinding(subject) {
  const findings = subject.analysis?.findings ?? [];
  return (
    chosenFinding(subject) ??
    findings.find(({ leads }) => leads) ??
    findings.find(({ alarm }) => alarm)
  );
}

/**
 * @param {Subject} subject
 * @param {Finding} finding
 */
function findingCard(subject, finding) {
  const { key, label } = report.paints[finding.paint];
  const chosen = chosenFinding(subject);
  const open = chosen ? chosen === finding : (finding.alarm || finding.leads) && !subject.side;
  const card = button(
    chosen === finding ? ".finding.chosen" : ".finding",
    () => followFinding(subject, finding),
    el(
      "span.title",
      swatch(finding.paint),
      el("b", capitalize(label)),
      el("span.number", finding.lost),
      gainOf(finding),
    ),
    finding.source && sourceLabel(finding.source),
    open && finding.evidence && el("span.evidence", capitalize(finding.evidence)),
    open && finding === leadingFinding(subject) && finding.fix && el("span.fix", finding.fix),
    chosen === finding && !finding.worst && el("span.fix", "It has no single instance to show."),
  );
  return control(card, `${subject.side} ${key}`);
}

/** @param {Subject} subject */
export function findingList(subject) {
  const findings = subject.analysis?.findings ?? [];
  if (findings.length === 0) return null;
  const title = subject.side || "Why the tensor cores idled";
  return el(
    "section.findings",
    el("h2", el("span", title), el("span", "lost"), el("span", "if fixed")),
    findings.map((finding) => findingCard(subject, finding)),
  );
}

/** @param {Subject} subject */
function leadingSource(subject) {
  const finding = leadingFinding(subject);
  if (finding?.annotation) return annotatedSource(finding.annotation);
  const site = finding?.source && siteDetails(subject.analysis, finding.site);
  return finding && site && section(`${report.paints[finding.paint].label}: where`, site);
}

/**
 * @param {Subject} subject
 * @param {Analysis} analysis
 */
export function launchFacts(subject, analysis) {
  const { caveats, counters, counters_note } = analysis;
  const facts = inUnit(analysis).facts.map(({ label, value, note, certainty }) => {
    const text = [el(`span.${certainty}`, value), note && el("span.muted", ` (${note})`)];
    return /** @type {[string, typeof text]} */ ([label, text]);
  });
  return [
    ...faultSources(subject.launch, analysis),
    caveats.length > 0 && section("Keep in mind", bullets(caveats)),
    leadingSource(subject),
    section("Launch", factList(facts)),
    section(
      "SM metrics",
      factList(counters),
      counters_note && el("p.muted", capitalize(counters_note)),
    ),
  ];
}
