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
import { pairName } from "./diff.js";
import { button, byId, el, fill, titled } from "./dom.js";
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
  return select;
}

function subjectChooser() {
  const { launch, pair } = scene;
  if (report.diff && pair) {
    const { pairs } = report.diff;
    /** @type {[string, string][]} */
    const choices = pairs.map((each, index) => [`${index}`, pairName(each)]);
    const current = `${pairs.indexOf(pair)}`;
    return pairs.length > 1 && chooser("Kernel", choices, current, (index) => showPair(+index));
  }
  /** @type {[string, string][]} */
  const choices = report.launches
    .toSorted((a, b) => a.id - b.id)
    .filter((each) => each.block !== null || each === launch)
    .map(({ key, id, name }) => [key, `Launch ${id}: ${name}`]);
  if (!launch || choices.length < 2) return null;
  /** @type {[string, string][]} */
  const baselines = choices.map(([key, label]) => [key, label.replace("Launch", "vs.")]);
  baselines.unshift(["", pair ? "Stop comparing" : "Compare with…"]);
  return [
    chooser("Launch", choices, launch.key, showLaunch),
    chooser("Compare with", baselines, pair?.before.launch ?? "", showBaseline),
  ];
}

export function showHeader() {
  const tabs = views.map(([view, title]) => {
    const tab = button("", () => showView(view), title);
    if (view === scene.view) tab.ariaCurrent = "page";
    return tab;
  });
  fill(
    byId("top"),
    el("b.brand", report.diff ? "hopper-trace diff" : "hopper-trace"),
    el("nav", tabs),
    scene.view !== "program" && subjectChooser(),
    searchBox,
    titled(
      button(".tool", switchUnit, prefersCycles() ? "cycles" : "ns"),
      "Cycles or nanoseconds (U)",
    ),
    titled(button(".tool", switchTheme, theme.name), "Light or dark (T)"),
    titled(button(".tool", savePicture, "PNG"), "Save the picture (P)"),
    titled(button(".tool", toggleHelp, "?"), "Keys (?)"),
  );
}
