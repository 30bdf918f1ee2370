// Runs the built programs, and finds what the tests need. HT_BUILD names the build directory.
// The traces are synthetic unless they come from tests/recordings.

import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const build = resolve(process.env.HT_BUILD ?? join(root, "build"));
export const scratch = mkdtempSync(join(tmpdir(), "hopper-trace-page-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));
let fileCount = 0;

/** Skips the whole file, except in CI, where that would hide a failure. */
export function need(found, what) {
  if (found) return found;
  console.error(`${what} is missing; \`make test\` installs it.`);
  process.exit(process.env.CI ? 1 : 77);
}

export function onPath(...names) {
  const directories = process.env.PATH.split(":");
  return names.flatMap((name) => directories.map((dir) => join(dir, name))).find(existsSync);
}

export function scratchFile(extension) {
  return join(scratch, `${++fileCount}.${extension}`);
}

export function runReport(...args) {
  const options = { encoding: "utf8", maxBuffer: 1 << 28 };
  return spawnSync(join(build, "bin/hopper-trace-report"), args.map(String), options);
}

function succeeded(result) {
  if (result.status !== 0) throw new Error(`failed: ${result.error ?? result.stderr}`);
  return result;
}

/** Each argument is a kernel: the fields of sim_kernel that differ from a healthy one. */
export function simulate(...kernels) {
  const path = scratchFile("htrace");
  const settings = kernels.flatMap((kernel, index) => [
    ...(index > 0 ? ["and"] : []),
    ...Object.entries(kernel).map(([key, value]) => `${key}=${value}`),
  ]);
  succeeded(spawnSync(join(build, "tests/ht-simulate"), [path, ...settings]));
  return path;
}

/** Runs `hopper-trace COMMAND ARGS --format FORMAT -o FILE` and yields the file. */
export function render(command, format, ...args) {
  const path = scratchFile(format);
  succeeded(runReport(command, ...args, "--format", format, "-o", path));
  return path;
}

export function recording(name) {
  return join(root, `tests/recordings/${name}.htrace`);
}

export function jsonOf(command, ...args) {
  return JSON.parse(readFileSync(render(command, "json", ...args), "utf8"));
}

export function jsonReport(...args) {
  return jsonOf("report", ...args);
}

/** The CSV export as objects, read strictly by RFC 4180. */
export function csvExport(...args) {
  const text = readFileSync(render("export", "csv", ...args), "utf8");
  const cell = /(?:"((?:[^"]|"")*)"|([^",\r\n]*))(,|\r\n)/y;
  const lines = [[]];
  while (cell.lastIndex < text.length) {
    const [, quoted, plain, separator] = cell.exec(text);
    lines.at(-1).push(plain ?? quoted.replaceAll('""', '"'));
    if (separator !== ",") lines.push([]);
  }
  const [names, ...rows] = lines.slice(0, -1);
  return rows.map((row) => {
    if (row.length !== names.length) throw new Error(`ragged line: ${row}`);
    return Object.fromEntries(names.map((name, i) => [name, row[i]]));
  });
}

export const HOSTILE =
  "=1+1</script><script>window.attacked=1</script><img src=x onerror=window.attacked=1>" +
  "<!--\"',&amp;\x1b[31m\né漢😀";
/** As every output shows it: whole, with its control characters spelled out. */
export const HOSTILE_SHOWN = HOSTILE.replace("\x1b", "\\x1b").replace("\n", "\\x0a");
