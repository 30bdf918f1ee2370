// Works out what the state asks for, and loads it.

/** @import { Analysis, Launch, Pair, Timeline } from "./types.js" */
import { launchesByKey, loadAnalysis, loadTimeline, pairOfLaunches, report } from "./data.js";
import { state } from "./state.js";

/**
 * One timeline of a view, or with none, the SM that the page left out.
 * @typedef {object} Part
 * @property {string} side "Before" or "After" in a diff, else ""
 * @property {Timeline | null} timeline
 * @property {Analysis | null} analysis
 * @property {number | null} sm
 *
 * @typedef {object} Scene
 * @property {string} view
 * @property {Launch | undefined} launch
 * @property {Pair | undefined} pair
 * @property {(Analysis | null)[]} analyses the launch's, or those before and after
 * @property {number | null} sm
 * @property {Part[]} parts
 */

/** @type {Scene} */
export const scene = {
  view: "",
  launch: undefined,
  pair: undefined,
  analyses: [],
  sm: null,
  parts: [],
};

/** @type {[string, string][]} */
const VIEW_NAMES = [
  ["program", "Program"],
  ["launch", "Launch"],
  ["sm", "SM"],
  ["step", "Typical step"],
  ["statistics", "Statistics"],
];

export const views = VIEW_NAMES.filter(([view]) =>
  view === "program" ? report.program !== null : report.launches.length > 0,
);

/** Changes when other rows are needed. */
export function sceneKey() {
  return JSON.stringify([state.view, state.launch, state.baseline, state.pair, state.sm]);
}

/**
 * @param {string} view
 * @param {Analysis} analysis
 * @param {string} side
 * @returns {Promise<Part[]>}
 */
async function loadParts(view, analysis, side) {
  // Of two launches, only one may have the SM in full. The other then shows its own first choice.
  const sm =
    analysis.sms.find(({ sm, block }) => sm === state.sm && (block !== null || !side)) ??
    analysis.sms.find(({ sm }) => sm === analysis.first_sm);
  /** @type {(block: number | null, sm?: number) => Promise<Part>} */
  const part = async (block, id) => {
    const timeline = block === null ? null : await loadTimeline(block);
    return { side, timeline, analysis, sm: id ?? null };
  };
  const parts = [];
  if (view === "step") parts.push(part(analysis.step));
  if (view === "launch") parts.push(part(analysis.map));
  if (sm && (view === "sm" || (view === "launch" && !side))) parts.push(part(sm.block, sm.sm));
  return Promise.all(parts);
}

/** @returns {Promise<Scene>} */
export async function loadScene() {
  const known = views.some(([view]) => view === state.view);
  const view = (known && state.view) || (report.launches.length > 0 ? "launch" : "program");
  const launch = launchesByKey.get(state.launch ?? "") ?? report.launches[0];
  const baseline = view === "program" ? undefined : launchesByKey.get(state.baseline ?? "");
  let pair = report.diff?.pairs[state.pair ?? 0] ?? report.diff?.pairs[0];
  const sides = pair ? [pair.before.launch, pair.after.launch] : [baseline?.key, launch?.key];
  const launches = sides.flatMap((key) => launchesByKey.get(key ?? "") ?? []);
  const analyses = await Promise.all(launches.map(loadAnalysis));
  if (!pair && launches.length === 2) pair = pairOfLaunches(launches, analyses);
  /** @type {Part[]} */
  const parts = [];
  if (view === "program" && report.program !== null) {
    parts.push({
      side: "",
      timeline: await loadTimeline(report.program),
      analysis: null,
      sm: null,
    });
  }
  for (const [index, analysis] of analyses.entries()) {
    const side = pair ? ["Before", "After"][index] : "";
    if (analysis) parts.push(...(await loadParts(view, analysis, side)));
  }
  const sm = parts.find((part) => part.sm !== null)?.sm ?? null;
  return { view, launch, pair, analyses, sm, parts };
}
