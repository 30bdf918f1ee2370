// The Program view's table of launches, and its notes on the run.

/** @import { Child } from "./dom.js" */
/** @import { Launch, Timeline } from "./types.js" */
import { showLaunch } from "./actions.js";
import { keyEntry, shareBar } from "./charts.js";
import { report } from "./data.js";
import { button, el, factList, section, titled } from "./dom.js";
import { faultOf } from "./faults.js";
import {
  formatChange,
  formatCount,
  formatDimensions,
  formatNs,
  formatNumber,
  formatPercent,
} from "./format.js";
import { state, update } from "./state.js";

const MOST_TABLE_ROWS = 2000;
const MOST_ACTIVITIES = 12;

/**
 * @typedef {object} Column
 * @property {"id" | "name" | "pid" | "stream" | "grid" | "duration_ns" | "untraced_ns"
 *   | "overhead_pct" | "lost_records" | "busy_pct" | "verdict"} key
 * @property {string} title
 * @property {(launch: Launch) => Child | Child[]} cell
 * @property {boolean} [text] aligned left, and first sorted upwards
 */

/** @type {Column[]} */
const LAUNCH_COLUMNS = [
  { key: "id", title: "Id", text: true, cell: ({ id }) => `${id}` },
  { key: "name", title: "Kernel", text: true, cell: ({ name }) => titled(el("a", name), name) },
  { key: "pid", title: "Process", cell: ({ pid }) => `${pid}` },
  { key: "stream", title: "Stream", cell: ({ stream }) => `${stream}` },
  { key: "grid", title: "Grid", cell: ({ grid }) => formatDimensions(grid) },
  {
    key: "duration_ns",
    title: "Traced",
    cell: ({ duration_ns, hung }) => formatNs(hung ? null : duration_ns),
  },
  { key: "untraced_ns", title: "Untraced", cell: ({ untraced_ns }) => formatNs(untraced_ns) },
  {
    key: "overhead_pct",
    title: "Overhead",
    cell: ({ overhead_pct }) => formatChange(overhead_pct),
  },
  { key: "lost_records", title: "Lost", cell: ({ lost_records }) => formatNumber(lost_records) },
  { key: "busy_pct", title: "Tensor busy", cell: busyCell },
  { key: "verdict", title: "Verdict", text: true, cell: verdictCell },
];

/** @param {Launch} launch */
function busyCell({ accounting, busy_pct }) {
  return [accounting.length > 0 && shareBar(accounting), formatPercent(busy_pct)];
}

/** @param {Launch} launch */
function verdictCell(launch) {
  const { verdict, block, hung } = launch;
  const fault = faultOf(launch)?.label ?? (hung && "hung");
  if (fault) return el("span.badge", fault);
  if (verdict === null) return el("span.muted", block === null ? "not in this page" : "no WGMMA");
  const paint = report.paints.findIndex((paint) => paint.key === verdict);
  if (paint >= 0) return keyEntry(paint, report.paints[paint].label);
  // The other verdicts say that the kernel is at one of the card's limits.
  const busy = report.paints.findIndex((paint) => paint.key === "busy");
  return keyEntry(busy, verdict.replace("_", " "));
}

/**
 * @param {Column} column
 * @param {number} direction
 */
function sortedLaunches({ key }, direction) {
  /** @param {Launch} launch */
  const value = (launch) => (key === "grid" ? launch.grid.reduce((a, b) => a * b) : launch[key]);
  return report.launches.toSorted((first, second) => {
    const [a, b] = [value(first), value(second)];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return a === b ? 0 : a < b ? -direction : direction;
  });
}

export function launchTable() {
  if (report.launches.length === 0) return el("p.empty", "No launch was traced.");
  const descending = state.sort?.startsWith("-") ?? false;
  const sortKey = state.sort?.replace("-", "");
  const sorted = LAUNCH_COLUMNS.find(({ key }) => key === sortKey) ?? LAUNCH_COLUMNS[0];
  const several = report.processes.length > 1;
  const columns = LAUNCH_COLUMNS.filter(({ key }) => key !== "pid" || several);
  const headings = columns.map((column) => {
    const down = column === sorted ? !descending : !column.text;
    const sort = () => update({ sort: `${down ? "-" : ""}${column.key}` });
    const heading = el(column.text ? "th" : "th.number", button("", sort, column.title));
    if (state.sort && column === sorted) heading.ariaSort = descending ? "descending" : "ascending";
    return heading;
  });
  const launches = sortedLaunches(sorted, descending ? -1 : 1);
  // Until it is sorted by hand, those that can be opened come first.
  if (!state.sort) launches.sort((a, b) => Number(a.block === null) - Number(b.block === null));
  const rows = launches.slice(0, MOST_TABLE_ROWS).map((launch) => {
    const cells = columns.map(({ key, text, cell }) =>
      el(text ? `td.${key}` : "td.number", cell(launch)),
    );
    const row = el("tr", cells);
    row.tabIndex = 0;
    row.addEventListener("click", () => showLaunch(launch.key));
    row.addEventListener("keydown", ({ key }) => key === "Enter" && showLaunch(launch.key));
    return row;
  });
  const hidden = launches.length - rows.length;
  return el(
    "div.launches",
    el("table", el("thead", el("tr", headings)), el("tbody", rows)),
    hidden > 0 && el("p.empty", `${formatNumber(hidden)} more: sort the table to reach them.`),
  );
}

export function programSummary() {
  const kernels = new Set(report.launches.map(({ name }) => name)).size;
  const launches = formatCount(report.launches.length, "traced launch", "traced launches");
  return [
    el("div.identity", el("span.kernel", report.processes[0]?.command)),
    el(
      "h1",
      kernels > 0 ? `${launches} of ${formatCount(kernels, "kernel")}` : "No launch was traced",
    ),
  ];
}

/** @param {boolean} problemsOnly */
export function noteList(problemsOnly) {
  const notes = report.notes.filter(({ problem }) => problem || !problemsOnly);
  const items = notes.map(({ subject, text }) =>
    el("li", subject && el("b", `${subject}: `), text),
  );
  return items.length > 0 && section("Not recorded", el("ul", items));
}

/**
 * Where the GPU's time went. Merged bars have no names, so a thinned timeline cannot say.
 * @param {Timeline} program
 */
function longestActivities({ rows, labels, thinned }) {
  const totals = labels.map((label) => ({ label, count: 0, ns: 0 }));
  for (const { bars } of rows.filter(({ kind }) => kind === "stream")) {
    bars.label.forEach((label, i) => {
      totals[label].count++;
      totals[label].ns += bars.end[i] - bars.begin[i];
    });
  }
  const longest = totals.filter(({ count }) => count > 0).sort((a, b) => b.ns - a.ns);
  const lines = longest
    .slice(0, MOST_ACTIVITIES)
    .map(({ label, count, ns }) =>
      el(
        "tr",
        titled(el("td.cut", label), label),
        el("td.number.muted", `${formatNumber(count)}×`),
        el("td.number", formatNs(ns)),
      ),
    );
  return (
    !thinned && lines.length > 0 && section("Most GPU time", el("table.range", el("tbody", lines)))
  );
}

/** @param {Timeline | null | undefined} program */
export function programFacts(program) {
  const leftOut = report.launches.filter(({ block }) => block === null).length;
  const processes = report.processes.map(
    ({ pid, host, command, complete }) =>
      /** @type {[string, any]} */ ([
        `${pid}`,
        [!complete && el("span.badge", "partial"), ` ${command} `, el("span.muted", `on ${host}`)],
      ]),
  );
  return [
    noteList(false),
    leftOut > 0 &&
      section(
        "Left out of this page",
        el(
          "p",
          `${formatNumber(leftOut)} of the ${formatNumber(report.launches.length)} launches are ` +
            "listed but not analysed here. The trace has them all.",
        ),
      ),
    program && longestActivities(program),
    section("Processes", factList(processes)),
  ];
}
