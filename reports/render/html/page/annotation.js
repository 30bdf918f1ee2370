// A finding's lines as annotated source. Each opens to its SASS.

/** @import { AnnotatedRow, AnnotatedShare, Annotation } from "./types.js" */
import { el, section, titled } from "./dom.js";

/** @param {AnnotatedShare} share */
function shareBarOf({ fraction, measured }) {
  const bar = el(measured ? "i" : "i.estimated");
  bar.style.width = `${100 * Math.min(fraction, 1)}%`;
  return bar;
}

/** @param {AnnotatedRow} row */
function codeCells({ number, text }) {
  return [el("span.ordinal", `${number}`), titled(el("span.code", text), text.trim())];
}

/** @param {AnnotatedRow["inlined"][number]} row */
function inlinedRow({ share, depth, source, text }) {
  const code = titled(el("span.code", el("b", source), " ", text), `${source} ${text ?? ""}`);
  code.style.paddingLeft = `${depth * 2}ch`;
  return el("span.row.inlined", el("span.part", share.text), el("span.ordinal", "↳"), code);
}

/** @param {AnnotatedRow} row */
function sassOf({ sass, sass_note }) {
  const rows = sass.map(([offset, text]) =>
    el("div", el("span", offset.toString(16).padStart(4, "0")), el("div", text)),
  );
  return el("pre.sass", rows, sass_note && el("div", el("span"), el("div.muted", sass_note)));
}

/** @param {AnnotatedRow} row */
function annotatedRow(row) {
  if (!row.share) return el("div.row.neighbour", el("span"), codeCells(row));
  const opens = row.sass.length > 0;
  const summary = el(
    opens ? "summary.hot" : "div.hot",
    shareBarOf(row.share),
    el("span.row", el("span.part", row.share.text), codeCells(row)),
    row.inlined.map(inlinedRow),
    row.note && el("span.row", el("span"), el("span"), el("span.note", row.note)),
  );
  return opens ? el("details", titled(summary, "Show its SASS"), sassOf(row)) : summary;
}

/** @param {Annotation} annotation */
export function annotatedSource({ title, note, files }) {
  const listings = files.flatMap((file) => [
    titled(el("div.where", file.name), file.path),
    file.note && el("p.muted", file.note),
    el(
      "div.listing",
      file.rows.flatMap((row) => [row.follows_gap && el("hr"), annotatedRow(row)]),
    ),
  ]);
  return section(title, el("div.annotation.site", listings, el("p.muted", note)));
}
