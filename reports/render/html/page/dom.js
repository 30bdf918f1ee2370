// Builds elements. Strings only ever become text nodes, so nothing in a trace can become markup.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @param {string} spec a tag with classes, such as "span.chip.warning"
 * @param {...(Child | Child[])} children
 * @returns {HTMLElement}
 */
export function el(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return fill(element, ...children);
}

/**
 * Replaces the element's children.
 * @param {HTMLElement} element
 * @param {...(Child | Child[])} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * @param {string} spec
 * @param {() => unknown} action
 * @param {...(Child | Child[])} children
 */
export function button(spec, action, ...children) {
  const element = el(`button${spec}`, ...children);
  element.addEventListener("click", action);
  return element;
}

/**
 * @param {HTMLElement} element
 * @param {string} title
 */
export function titled(element, title) {
  element.title = title;
  return element;
}

/**
 * Names a control, so that the one that replaces it can take over the keyboard's focus.
 * @template {HTMLElement} T
 * @param {T} element
 * @param {string} name
 */
export function control(element, name) {
  element.dataset.control = name;
  return element;
}

/** @param {() => void} change replaces parts of the page */
export function keepingFocus(change) {
  const active = /** @type {HTMLElement} */ (document.activeElement);
  change();
  if (!active || active === document.activeElement) return;
  const name = CSS.escape(active.dataset.control ?? "");
  const heir = active.isConnected
    ? active
    : (document.querySelector(`[data-control="${name}"]`) ??
      document.querySelector("nav [aria-current]"));
  /** @type {HTMLElement | null} */ (heir)?.focus({ preventScroll: true });
}

/**
 * A cell with a kernel's name, which `abridgeNames` may shorten.
 * @param {string} spec
 * @param {{ name: string, brief: string }} kernel
 */
export function nameCell(spec, { name, brief }) {
  const cell = titled(el(spec, name), name);
  if (brief !== name) cell.dataset.brief = brief;
  return cell;
}

/** Where a name would be cut off, shows the parts of it that tell it from the others. */
export function abridgeNames() {
  const cells = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-brief]")]);
  for (const cell of cells) cell.textContent = cell.title;
  const crowded = cells.filter((cell) => cell.scrollWidth > cell.clientWidth);
  for (const cell of crowded) cell.textContent = cell.dataset.brief ?? "";
}

/** @param {string[]} texts */
export function bullets(texts) {
  return el(
    "ul",
    texts.map((text) => el("li", text)),
  );
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no "${id}"; the file may be cut short`);
  return element;
}

/** @param {[string, Child | Child[]][]} pairs those with no value are dropped */
export function factList(pairs) {
  const shown = pairs.filter(([, value]) => value);
  return el(
    "dl.facts",
    shown.flatMap(([name, value]) => [el("dt", name), el("dd", value)]),
  );
}

/**
 * @param {string} title
 * @param {...(Child | Child[])} children
 */
export function section(title, ...children) {
  return el("section", el("h2", title), ...children);
}
