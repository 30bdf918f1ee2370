// What is said of two launches: the change in time, and which causes made it.

/** @import { Subject } from "./scene.js" */
/** @import { Pair, Shares } from "./types.js" */
import { showPair } from "./actions.js";
import { inUnit, prefersCycles } from "./axis.js";
import { keyEntry, shareBar, sumOfShares } from "./charts.js";
import { launchesByKey, report } from "./data.js";
import { bullets, button, control, el, nameCell, section, titled } from "./dom.js";

/** @param {{ before: string, after: string }} keys */
export function pairName({ before, after }) {
  return [...new Set([before, after].map((key) => launchesByKey.get(key)?.name))].join(" → ");
}

/**
 * In a list of pairs, where one kernel can have several shapes.
 * @param {Pair} pair
 */
export function pairLabel(pair) {
  const sides = [pair.before, pair.after].map((key) => launchesByKey.get(key));
  const twins = report.diff?.pairs.filter((other) => pairName(other) === pairName(pair)) ?? [];
  const name = [...new Set(sides.map((launch) => launch?.brief))].join(" → ");
  return twins.length > 1 ? `${pair.problem} ${name}` : name;
}

/**
 * @param {Subject} subject
 * @param {Shares | undefined} shares
 */
function comparedSide({ side, launch, analysis }, shares) {
  const { command } =
    report.processes.find(({ pid, side }) => pid === launch.pid && side === launch.side) ?? {};
  const bar = shares?.parts.length ? shareBar(shares.parts) : null;
  if (bar && shares) bar.style.width = `${100 * sumOfShares(shares.parts)}%`;
  return el(
    "div.compared",
    el("b", side),
    el("div.identity", el("span", `launch ${launch.id}`), el("span.muted.shape", analysis?.shape)),
    el(
      "div.identity.muted",
      el("span", analysis?.grid ?? `${launch.grid.text} CTAs`),
      command && titled(el("code.shape", command), command),
    ),
    bar && el("div.bar", bar),
  );
}

/**
 * @param {Subject[]} subjects
 * @param {Pair | undefined} pair
 */
export function diffSummary(subjects, pair) {
  const changes = pair && inUnit(pair);
  const [before, after] = subjects.map(({ launch }) => launch.key);
  const absent = subjects.flatMap(({ launch }) => (launch.block === null ? launch.id : []));
  const excuse = `Nothing to compare: this page left out launch ${absent.join(" and launch ")}.`;
  const step = report.diff?.step?.headline;
  const headline = changes?.headline ?? excuse;
  return [
    step && el("h1", step),
    el(
      "div.identity",
      el("span.kernel", pairName({ before, after })),
      step && el("span", headline),
      el("span.muted.shape", changes?.basis),
    ),
    !step && el("h1", headline),
    comparedSide(subjects[0], changes?.before),
    comparedSide(subjects[1], changes?.after),
  ];
}

/** @param {Pair} pair */
export function causeChanges(pair) {
  const { rows, note } = inUnit(pair);
  if (note) return section("What changed", el("p.muted", note));
  const lines = rows.map(({ paint, before, after, change }) =>
    el(
      "tr",
      el("td", keyEntry(paint, report.paints[paint].label)),
      [before, after].map((text) => el("td.number.muted", text)),
      el("td.number", el("b", change)),
    ),
  );
  const headings = ["before", "after", "change"].map((title) => el("th.number", title));
  return section(
    prefersCycles() ? "What changed, in cycles per SM" : "What changed, per SM",
    el("table.range", el("tbody", el("tr.muted", el("th"), headings), lines)),
  );
}

/** @param {Subject[]} subjects */
export function diffCaveats(subjects) {
  const items = subjects.flatMap(({ analysis, side }) =>
    (analysis?.caveats ?? []).map((text) => el("li", el("b", `${side}: `), text)),
  );
  return items.length > 0 && section("Keep in mind", el("ul", items));
}

export function otherKernels() {
  if (!report.diff) return [];
  const { pairs, only_before, only_after, step } = report.diff;
  const entries = pairs.map((pair, index) => {
    const name = el("span.where", el("span", pairLabel(pair)));
    const title = el("span.title", name, el("span.number", pair.ns.brief));
    return control(
      button(".finding", () => showPair(index), title),
      `pair ${index}`,
    );
  });
  const parts = step?.parts.map(([name, brief, change]) =>
    el("tr", nameCell("td.name", { name, brief }), el("td.number", change)),
  );
  return [
    step && section("The whole step", el("table.range", el("tbody", parts))),
    pairs.length > 1 && section("All kernels", entries),
    only_before.length > 0 && section("Only before", bullets(only_before)),
    only_after.length > 0 && section("Only after", bullets(only_after)),
  ];
}
