// The Program view's summary: every kernel at each shape, by its share of the GPU's time.

/** @import { KernelLine, Summary } from "./types.js" */
import { showLaunch } from "./actions.js";
import { keyEntry } from "./charts.js";
import { button, el, factList, nameCell, section, titled } from "./dom.js";

/** @param {KernelLine} line */
function shareCell({ share, share_pct }) {
  const bar = el("i");
  bar.style.width = `${share_pct}%`;
  return el("td.number.share", el("span.meter", bar), el("span", share));
}

/** @param {KernelLine} line */
function kernelVerdict({ verdict, paint, has_verdict }) {
  return el(has_verdict ? "td" : "td.muted", paint === null ? verdict : keyEntry(paint, verdict));
}

/**
 * @param {Summary} summary
 * @returns {{ title: string, number?: boolean, shown?: boolean, key?: string,
 *   cell: (line: KernelLine) => HTMLElement }[]}
 */
function kernelColumns({ kernels, worth_title }) {
  /**
   * @param {"calls" | "time" | "shape" | "from" | "best" | "worth"} key
   * @param {string} title
   * @param {boolean} number
   */
  const plain = (key, title, number) => ({
    title,
    number,
    shown: kernels.some((line) => line[key]),
    key,
    cell: (/** @type {KernelLine} */ line) => el(`td.${key}${number ? ".number" : ""}`, line[key]),
  });
  return [
    { title: "Share", number: true, shown: true, cell: shareCell },
    { title: "Kernel", shown: true, cell: (line) => nameCell("td.name", line) },
    plain("shape", "Shape", false),
    plain("from", "From", false),
    plain("calls", "Calls", true),
    plain("time", "Each", true),
    { title: "Verdict", shown: true, cell: kernelVerdict },
    plain("best", "At best", true),
    plain("worth", worth_title, true),
  ];
}

/** @param {Summary} summary */
export function kernelTable(summary) {
  if (summary.kernels.length === 0) return null;
  const columns = kernelColumns(summary).filter(({ shown }) => shown);
  const rows = summary.kernels.map((line) => {
    const { launch } = line;
    const cells = columns.map(({ cell }) => cell(line));
    const row = titled(el(launch ? "tr" : "tr.inert", cells), line.story);
    if (!launch) return row;
    row.tabIndex = 0;
    row.addEventListener("click", () => showLaunch(launch));
    row.addEventListener("keydown", ({ key }) => key === "Enter" && showLaunch(launch));
    return row;
  });
  const headings = columns.map(({ title, number, key }) =>
    el(`th${number ? ".number" : ""}${key ? `.${key}` : ""}`, title),
  );
  return el(
    "div.kernels",
    el("table", el("thead", el("tr", headings)), el("tbody", rows)),
    summary.remainder && el("p.empty", summary.remainder),
  );
}

/** @param {Summary} summary */
export function summaryFacts({ kernels, told, notes }) {
  const stories = told.flatMap((index) => {
    const { name, story, launch } = kernels[index];
    const title = launch ? button(".link", () => showLaunch(launch), name) : name;
    return el("p.story", el("b", title), el("span", story));
  });
  return [
    stories.length > 0 && section("What matters most", stories),
    notes.length > 0 && section("The whole run", factList(notes)),
  ];
}
