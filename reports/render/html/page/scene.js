// Works out what the state asks for, and loads it.

/** @import { Analysis, Launch, Pair, Timeline } from "./types.js" */
import { launchesByKey, loadAnalysis, loadPair, loadTimeline, report } from "./data.js";
import { state } from "./state.js";

/**
 * A launch in view: the only one, or one of two.
 * @typedef {object} Subject
 * @property {string} side "Before" or "After" if there are two, else ""
 * @property {Launch} launch
 * @property {Analysis | null} analysis none if the page left it out
 * @property {number | null} sm
 * @property {"sm" | "baseline_sm"} smField where the state keeps its SM
 * @property {"finding" | "baseline_finding"} findingField
 *
 * One timeline of a view, or with none, the SM that the page left out.
 * @typedef {object} Part
 * @property {Subject | null} subject none for the program
 * @property {Timeline | null} timeline
 * @property {boolean} isSm
 *
 * @typedef {object} Scene
 * @property {string} view
 * @property {Subject[]} subjects
 * @property {Pair | undefined} pair of two subjects that are both in the page
 * @property {Part[]} parts
 * @property {string[]} notices on what the URL asks for and the page does not have
 */

/** @type {Scene} */
export const scene = { view: "", subjects: [], pair: undefined, parts: [], notices: [] };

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
  const { view, launch, baseline, pair, sm, baseline_sm } = state;
  return JSON.stringify([view, launch, baseline, pair, sm, baseline_sm]);
}

/**
 * @param {string[]} notices
 * @returns {Launch[]} one, or those before and after
 */
function chooseLaunches(notices) {
  /** @type {(string | null | undefined)[]} */
  let keys = [state.baseline, state.launch];
  if (report.diff) {
    const { pairs } = report.diff;
    if (!pairs[state.pair ?? 0])
      notices.push("This page has no such kernel, so it shows the first.");
    const { before, after } = pairs[state.pair ?? 0] ?? pairs[0];
    keys = [before, after];
  }
  const [before, asked] = keys.map((key) => launchesByKey.get(key ?? ""));
  const after = asked ?? report.launches[0];
  if (!after) return [];
  if (keys[1] && !asked)
    notices.push(`This page has no launch ${keys[1]}, so it shows launch ${after.id}.`);
  if (keys[0] && !before) notices.push(`This page has no launch ${keys[0]} to compare with.`);
  return before && before !== after ? [before, after] : [after];
}

/**
 * @param {Launch} launch
 * @param {string} side
 * @param {string[]} notices
 * @returns {Promise<Subject>}
 */
async function loadSubject(launch, side, notices) {
  const analysis = await loadAnalysis(launch);
  const smField = side === "Before" ? "baseline_sm" : "sm";
  const findingField = side === "Before" ? "baseline_finding" : "finding";
  const asked = state[smField];
  const known = analysis?.sms.some(({ sm }) => sm === asked);
  const sm = known ? asked : (analysis?.first_sm ?? null);
  if (analysis && asked !== null && !known)
    notices.push(`Launch ${launch.id} has no SM ${asked}, so SM ${sm} is shown.`);
  return { side, launch, analysis, sm, smField, findingField };
}

/**
 * @param {string} view
 * @param {Subject} subject
 * @returns {Promise<Part>[]}
 */
function loadParts(view, subject) {
  const { analysis, side } = subject;
  if (!analysis) return [];
  const sm = analysis.sms.find(({ sm }) => sm === subject.sm);
  /** @type {(block: number | null, isSm: boolean) => Promise<Part>} */
  const part = async (block, isSm) => {
    return { subject, timeline: block === null ? null : await loadTimeline(block), isSm };
  };
  const parts = [];
  if (view === "step") parts.push(part(analysis.step, false));
  if (view === "launch") parts.push(part(analysis.map, false));
  if (sm && (view === "sm" || (view === "launch" && !side))) parts.push(part(sm.block, true));
  return parts;
}

/** @returns {Promise<Scene>} */
export async function loadScene() {
  const known = views.some(([view]) => view === state.view);
  const onLaunch = report.launches.length > 0 && (state.launch || !report.summary?.comes_first);
  const view = (known && state.view) || (onLaunch ? "launch" : "program");
  /** @type {string[]} */
  const notices = [];
  if (view === "program") {
    const timeline = await loadTimeline(report.program ?? 0);
    const parts = [{ subject: null, timeline, isSm: false }];
    return { view, subjects: [], pair: undefined, parts, notices };
  }
  const launches = chooseLaunches(notices);
  const [before, after] = launches;
  const sides = after ? ["Before", "After"] : [""];
  const subjects = await Promise.all(
    launches.map((each, i) => loadSubject(each, sides[i], notices)),
  );
  const pair =
    after &&
    (report.diff?.pairs.find((pair) => pair.after === after.key) ??
      (await loadPair(before, after)));
  const parts = await Promise.all(subjects.flatMap((subject) => loadParts(view, subject)));
  return { view, subjects, pair, parts, notices };
}
