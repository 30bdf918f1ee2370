// The Program view's tables, and its notes on the run.

/** @import { Launch } from "./types.js" */
import { showLaunch } from "./actions.js";
import { keyEntry, shareBar } from "./charts.js";
import { report } from "./data.js";
import { button, control, el, factList, nameCell, section, titled } from "./dom.js";
import { faultOf } from "./faults.js";
import { formatCount, formatNumber } from "./format.js";
import { kernelTable, summaryFacts } from "./kernels.js";
import { state, update } from "./state.js";

const MOST_TABLE_ROWS = 2000;

/**
 * @typedef {object} Column
 * @property {"id" | "name" | "pid" | "stream" | "grid" | "duration" | "untraced" | "overhead"
 *   | "lost" | "busy" | "verdict"} key
 * @property {string} title
 * @property {(launch: Launch) => HTMLElement} [cell]
 * @property {boolean} [text] aligned left, and first sorted upwards
 */

/** @type {Column[]} */
const LAUNCH_COLUMNS = [
  { key: "id", title: "Id", text: true },
  { key: "name", title: "Kernel", text: true, cell: (launch) => nameCell("td.name", launch) },
  { key: "pid", title: "Process" },
  { key: "stream", title: "Stream" },
  { key: "grid", title: "Grid" },
  { key: "duration", title: "Traced" },
  { key: "untraced", title: "Untraced" },
  { key: "overhead", title: "Overhead" },
  { key: "lost", title: "Lost" },
  { key: "busy", title: "Tensor busy", cell: busyCell },
  {
    key: "verdict",
    title: "Verdict",
    text: true,
    cell: (launch) => el("td.verdict", verdictOf(launch)),
  },
];

/**
 * @param {Launch} launch
 * @param {Column} column
 * @returns {{ text: string, value: string | number | null }}
 */
function readingOf(launch, { key }) {
  const field = launch[key];
  return typeof field === "object" && field ? field : { text: `${field}`, value: field };
}

/** @param {Launch} launch */
function busyCell({ accounting: { parts }, busy }) {
  return el("td.number.busy", parts.length > 0 && shareBar(parts), el("span", busy.text));
}

/** @param {Launch} launch */
function verdictOf(launch) {
  const { verdict, paint, hung } = launch;
  const fault = faultOf(launch)?.label ?? (hung && verdict);
  if (fault) return el("span.badge", fault);
  return verdict && paint !== null
    ? keyEntry(paint, verdict)
    : el("span.muted", verdict ?? "not in this page");
}

/**
 * @param {Column} column
 * @param {number} direction
 */
function sortedLaunches(column, direction) {
  return report.launches.toSorted((first, second) => {
    const [a, b] = [first, second].map((launch) => readingOf(launch, column).value);
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return a === b ? 0 : a < b ? -direction : direction;
  });
}

function launchTable() {
  if (report.launches.length === 0) return el("p.empty", "No launch was traced.");
  const descending = state.sort?.startsWith("-") ?? false;
  const sortKey = state.sort?.replace("-", "");
  const sorted = LAUNCH_COLUMNS.find(({ key }) => key === sortKey) ?? LAUNCH_COLUMNS[0];
  const several = report.processes.length > 1;
  const columns = LAUNCH_COLUMNS.filter(({ key }) => key !== "pid" || several);
  const headings = columns.map((column) => {
    const down = column === sorted ? !descending : !column.text;
    const sort = () => update({ sort: `${down ? "-" : ""}${column.key}` });
    const heading = el(
      column.text ? "th" : "th.number",
      control(button("", sort, column.title), column.key),
    );
    if (state.sort && column === sorted) heading.ariaSort = descending ? "descending" : "ascending";
    return heading;
  });
  const launches = sortedLaunches(sorted, descending ? -1 : 1);
  // Until it is sorted by hand, those that can be opened come first.
  if (!state.sort) launches.sort((a, b) => Number(a.block === null) - Number(b.block === null));
  const rows = launches.slice(0, MOST_TABLE_ROWS).map((launch) => {
    const cells = columns.map(
      (column) =>
        column.cell?.(launch) ??
        el(`td.${column.key}${column.text ? "" : ".number"}`, readingOf(launch, column).text),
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
    el("h2", "Traced launches"),
    el("table", el("thead", el("tr", headings)), el("tbody", rows)),
    hidden > 0 && el("p.empty", `${formatNumber(hidden)} more: sort the table to reach them.`),
  );
}

export function programTables() {
  return el("div.tables", report.summary && kernelTable(report.summary), launchTable());
}

export function programSummary() {
  const { summary, launches, processes } = report;
  const command = processes[0]?.command ?? "";
  return [
    el(
      "div.identity",
      titled(el("span.kernel", command.replace(/(?<=^| )\/\S*\/(?=\S)/g, "")), command),
      el("span.muted", formatCount(launches.length, "traced launch", "traced launches")),
    ),
    el("h1", summary?.headline),
    summary?.advice && el("p.advice", summary.advice),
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

export function programFacts() {
  const leftOut = report.launches.filter(({ block }) => block === null).length;
  const processes = report.processes.map(
    ({ pid, host, command, complete }) =>
      /** @type {[string, any]} */ ([
        `${pid}`,
        [!complete && el("span.badge", "partial"), ` ${command} `, el("span.muted", `on ${host}`)],
      ]),
  );
  return [
    ...(report.summary ? summaryFacts(report.summary) : []),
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
    section("Processes", factList(processes)),
  ];
}
