// What is being looked at. All of it lives in the URL fragment, so a link restores the view.

/**
 * @typedef {[number, number]} Span
 * @typedef {{ pane: number, row: number, mark: number, bar: number }} Pick `mark` is 1 for an instant
 *
 * @typedef {object} State
 * @property {string | null} view null stands for the default, here and below
 * @property {string | null} launch
 * @property {string | null} baseline another launch, to show above it
 * @property {number | null} pair which kernel of a diff
 * @property {number | null} sm
 * @property {string | null} finding its cause
 * @property {number | null} baseline_sm the upper of two launches has its own of these two
 * @property {string | null} baseline_finding
 * @property {Span | null} span the visible time
 * @property {Span | null} range the dragged time
 * @property {Pick | null} pick the selected bar
 * @property {string | null} flipped rows folded or unfolded by hand: "PANE.ROW_PANE.ROW"
 * @property {string | null} sort a column of the launch table, after "-" if descending
 * @property {string | null} unit
 * @property {string | null} theme
 */

const FRAGMENT_DELAY_MS = 150; // browsers limit how often the URL may change

/** @type {State} */
export const state = readFragment();

/** @type {() => Promise<void>} */
let stateListener = async () => {};
let fragmentTimer = 0;

/** @returns {State} */
function readFragment() {
  const fields = new URLSearchParams(location.hash.slice(1));
  /** @type {(name: string, count: number) => number[] | null} */
  const numbers = (name, count) => {
    const values = fields.get(name)?.split("_").map(Number.parseFloat) ?? [];
    return values.length === count && values.every(Number.isFinite) ? values : null;
  };
  /** @type {(name: string) => Span | null} */
  const span = (name) => {
    const ends = numbers(name, 2);
    return ends && ends[0] < ends[1] ? [ends[0], ends[1]] : null;
  };
  const pick = numbers("pick", 4);
  return {
    view: fields.get("view"),
    launch: fields.get("launch"),
    baseline: fields.get("baseline"),
    pair: numbers("pair", 1)?.[0] ?? null,
    sm: numbers("sm", 1)?.[0] ?? null,
    finding: fields.get("finding"),
    baseline_sm: numbers("baseline_sm", 1)?.[0] ?? null,
    baseline_finding: fields.get("baseline_finding"),
    span: span("span"),
    range: span("range"),
    pick: pick && { pane: pick[0], row: pick[1], mark: pick[2], bar: pick[3] },
    flipped: fields.get("flipped"),
    sort: fields.get("sort"),
    unit: fields.get("unit"),
    theme: fields.get("theme"),
  };
}

function fragmentOfState() {
  const fields = new URLSearchParams();
  for (const [name, value] of Object.entries(state)) {
    if (value === null) continue;
    const numbers = typeof value === "object" ? Object.values(value) : null;
    fields.set(name, numbers ? numbers.map((n) => Number(n.toFixed(2))).join("_") : `${value}`);
  }
  return `#${fields}`;
}

/** @param {"replaceState" | "pushState"} [method] */
function writeFragment(method = "replaceState") {
  clearTimeout(fragmentTimer);
  fragmentTimer = 0;
  try {
    history[method](null, "", fragmentOfState());
  } catch {
    // A frame in a notebook has no URL of its own. The page works without one.
  }
}

/**
 * Changes the state in place of the current history entry.
 * @param {Partial<State>} changes
 * @returns {Promise<void>} settles when the page shows it
 */
export function update(changes) {
  Object.assign(state, changes);
  clearTimeout(fragmentTimer);
  fragmentTimer = setTimeout(() => writeFragment(), FRAGMENT_DELAY_MS);
  return stateListener();
}

/**
 * Goes to other rows, in a way that the browser's Back button undoes.
 * @param {Partial<State>} changes
 */
export function navigate(changes) {
  if (fragmentTimer) writeFragment();
  Object.assign(state, { pick: null, flipped: null }, changes);
  writeFragment("pushState");
  return stateListener();
}

/**
 * @param {() => Promise<void>} listener called now, and after every change
 * @param {() => unknown} arrive called next if the state came from the URL: a link, a reload or Back
 */
export function watchState(listener, arrive) {
  stateListener = listener;
  addEventListener("hashchange", () => {
    clearTimeout(fragmentTimer);
    Object.assign(state, readFragment());
    listener().then(arrive);
  });
  listener().then(arrive);
}
