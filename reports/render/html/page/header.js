// The bar across the top: the views, the choice of launch, and the switches.

import {
  showBaseline,
  showLaunch,
  showPair,
  showView,
  switchTheme,
  switchUnit,
} from "./actions.js";
import { prefersCycles } from "./axis.js";
import { report } from "./data.js";
import { pairLabel } from "./diff.js";
import { button, byId, control, el, fill, titled } from "./dom.js";
import { toggleHelp } from "./keys.js";
import { savePicture } from "./picture.js";
import { scene, views } from "./scene.js";
import { searchBox } from "./search.js";
import { theme } from "./theme.js";

/**
 * @param {string} name
 * @param {[string, string][]} choices values and their labels
 * @param {string} current
 * @param {(value: string) => unknown} choose
 */
export function chooser(name, choices, current, choose) {
  const select = document.createElement("select");
  select.ariaLabel = name;
  select.append(...choices.map(([value, label]) => new Option(label, value)));
  select.value = current;
  select.addEventListener("change", () => choose(select.value));
  return control(select, name);
}

function subjectChooser() {
  const { subjects, pair } = scene;
  const [launch, baseline] = subjects.map(({ launch }) => launch).reverse();
  if (report.diff && pair) {
    const { pairs } = report.diff;
    /** @type {[string, string][]} */
    const choices = pairs.map((each, index) => [`${index}`, pairLabel(each)]);
    const current = `${pairs.indexOf(pair)}`;
    return pairs.length > 1 && chooser("Kernel", choices, current, (index) => showPair(+index));
  }
  const alone = report.launches.every(({ name }) => name === launch?.name);
  /** @type {[string, string][]} */
  const choices = report.launches
    .toSorted((a, b) => a.id - b.id)
    .filter((each) => each.block !== null || each === launch || each === baseline)
    .map(({ key, id, name, brief }) => [key, `Launch ${id}: ${alone ? name : brief}`]);
  if (!launch || choices.length < 2) return null;
  /** @type {[string, string][]} */
  const baselines = choices
    .filter(([key]) => key !== launch.key)
    .map(([key, label]) => [key, label.replace("Launch", "vs.")]);
  baselines.unshift(["", baseline ? "Stop comparing" : "Compare with…"]);
  return [
    chooser("Launch", choices, launch.key, showLaunch),
    chooser("Compare with", baselines, baseline?.key ?? "", showBaseline),
  ];
}

/** @type {(action: () => unknown, label: string, help: string) => HTMLElement} */
const tool = (action, label, help) => control(titled(button(".tool", action, label), help), help);

export function showHeader() {
  const tabs = views.map(([view, title]) => {
    const tab = button("", () => showView(view), title);
    if (view === scene.view) tab.ariaCurrent = "page";
    return control(tab, view);
  });
  fill(
    byId("top"),
    el("b.brand", report.diff ? "hopper-trace diff" : "hopper-trace"),
    el("nav", tabs),
    scene.view !== "program" && subjectChooser(),
    searchBox,
    tool(switchUnit, prefersCycles() ? "cycles" : "ns", "Cycles or nanoseconds (U)"),
    tool(switchTheme, theme.name, "Light or dark (T)"),
    tool(savePicture, "PNG", "Save the picture (P)"),
    tool(toggleHelp, "?", "Keys (?)"),
  );
}
