// Hangs and barrier mistakes, which come before anything about speed.

/** @import { Analysis, Fault, Launch } from "./types.js" */
import { followFault } from "./actions.js";
import { report } from "./data.js";
import { button, el, section } from "./dom.js";
import { capitalize } from "./format.js";
import { siteDetails } from "./source.js";

/** @param {Launch | undefined} launch */
export function faultOf(launch) {
  return report.faults.find((fault) => fault.launch === launch?.id);
}

/** @param {Fault} fault */
export function faultHeadline({ hung, label, occasion }) {
  return `${hung ? "Hung" : "Finished with a mistake"} in ${occasion}: ${label}.`;
}

/**
 * The current launch's faults in full, and a line for each of the others.
 * @param {Launch | undefined} launch
 */
export function faultList(launch) {
  const cards = report.faults.map((fault) => {
    const open = fault.launch === launch?.id;
    const stuck = fault.stuck.map(({ text, is_root }) =>
      el(is_root ? "span.evidence.stuck.root" : "span.evidence.stuck", text),
    );
    return button(
      ".finding",
      () => followFault(fault),
      el(
        "span.title",
        el("b.alarm", capitalize(fault.label)),
        el("span.where", el("span", fault.kernel)),
        el("span.muted", `launch ${fault.launch}, SM ${fault.sm}`),
      ),
      open && [
        el("span.evidence", fault.explanation),
        ...stuck,
        fault.advice && el("span.evidence", el("b", "Next: "), fault.advice),
        fault.extent && el("span.fix", fault.extent),
      ],
    );
  });
  return cards.length > 0 && el("section.faults", el("h2", "Hangs and barrier mistakes"), cards);
}

/**
 * @param {Launch} launch
 * @param {Analysis} analysis
 */
export function faultSources(launch, analysis) {
  const fault = faultOf(launch);
  if (!fault) return [];
  const cause = siteDetails(analysis, fault.cause_site);
  const site = siteDetails(analysis, fault.site);
  return [cause && section("The cause", cause), site && section("Where it shows", site)];
}
