// Hangs and barrier mistakes, which come before anything about speed.

/** @import { Analysis, Launch } from "./types.js" */
import { followFault } from "./actions.js";
import { launchesByKey, report } from "./data.js";
import { button, control, el, section } from "./dom.js";
import { capitalize } from "./format.js";
import { siteDetails } from "./source.js";

/** @param {Launch} launch */
export function faultOf(launch) {
  return report.faults.find((fault) => fault.launch === launch.key);
}

/**
 * The faults of the launches in view in full, and a line for each of the others.
 * @param {Launch[]} launches
 */
export function faultList(launches) {
  const cards = report.faults.map((fault, index) => {
    const open = launches.some(({ key }) => key === fault.launch);
    const { side, id } = /** @type {Launch} */ (launchesByKey.get(fault.launch));
    const stuck = fault.stuck.map(({ text, is_root }) =>
      el(is_root ? "span.evidence.stuck.root" : "span.evidence.stuck", text),
    );
    const card = button(
      ".finding",
      () => followFault(fault),
      el(
        "span.title",
        el("b.alarm", capitalize(fault.label)),
        el("span.where", el("span", fault.kernel)),
        el("span.muted", `${side || `launch ${id}`}, SM ${fault.sm}`),
      ),
      open && [
        el("span.evidence", fault.explanation),
        ...stuck,
        fault.advice && el("span.evidence", el("b", "Next: "), fault.advice),
        fault.extent && el("span.fix", fault.extent),
      ],
    );
    return control(card, `fault ${index}`);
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
