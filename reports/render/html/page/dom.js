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
