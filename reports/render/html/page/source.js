// A site's instruction, and its source line in context.

/** @import { Analysis, Site } from "./types.js" */
import { el, titled } from "./dom.js";

const CONTEXT_LINES = 4;
const NO_BREAK_SPACE = "\u00a0"; // so that a wrapped line does not break after its indent

/** @param {string} path */
function fileName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/**
 * Short of room, it gives up the end of the file's name and keeps the line.
 * @param {string | null} source "gemm.cu:88"
 */
export function sourceLabel(source) {
  const colon = source?.lastIndexOf(":");
  const parts = source ? [source.slice(0, colon), source.slice(colon)] : [];
  return titled(
    el(
      "span.where",
      parts.map((part) => el("span", part)),
    ),
    source ?? "",
  );
}

/**
 * @param {Analysis} analysis
 * @param {[number, number]} frame
 */
function sourceListing({ files }, [file, line]) {
  const lines = files[file].lines.filter(([number]) => Math.abs(number - line) <= CONTEXT_LINES);
  const code = lines.map(([, text]) => text).filter((text) => /^\s*[^\s#]/.test(text));
  const shared = Math.min(...code.map((text) => text.search(/\S/)));
  /** @param {string} text */
  const reindent = (text) =>
    text.replace(/^ +/, ({ length }) => NO_BREAK_SPACE.repeat(Math.max(length - shared, 0)));
  const rows = lines.map(([number, text]) =>
    el(
      number === line ? "div.current" : "div",
      el("span", `${number}`),
      titled(el("div", reindent(text)), text.trim()),
    ),
  );
  return [
    titled(el("div.where", `${fileName(files[file].path)}:${line}`), files[file].path),
    rows.length > 0
      ? el("pre", rows)
      : el("p.muted", "The file was not there when the trace was recorded."),
  ];
}

/**
 * The site's line of source, or "".
 * @param {Analysis} analysis
 * @param {Site} site
 */
export function sourceText({ files }, { frames, user_frame }) {
  const [file, line] = frames[user_frame ?? -1] ?? [];
  return files[file]?.lines.find(([number]) => number === line)?.[1].trim() ?? "";
}

/**
 * @param {Analysis | null} analysis
 * @param {number | null} index
 */
export function siteDetails(analysis, index) {
  const site = analysis?.sites[index ?? -1];
  if (!analysis || !site) return null;
  const chain = site.frames.map(([file, line]) => `${fileName(analysis.files[file].path)}:${line}`);
  return el(
    "div.site",
    site.user_frame === null
      ? el("p.muted", "No source lines: the kernel was built without -lineinfo.")
      : sourceListing(analysis, site.frames[site.user_frame]),
    el(
      "pre.sass",
      el("div", el("span", site.offset.toString(16).padStart(4, "0")), el("div", site.sass)),
    ),
    chain.length > 1 &&
      el(
        "details.muted",
        el("summary", "Inline chain, innermost first"),
        chain.map((frame) => el("div.where", frame)),
      ),
  );
}
