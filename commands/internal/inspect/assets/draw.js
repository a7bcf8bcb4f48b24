// Turns the server's tree into elements. A text only ever becomes a text node.

/** @import { Tree } from "../tree.js" */

const tags = new Set(
  "a b button code dd del details div dl dt form h1 h2 input ins label li mark nav ol option p pre progress section select span strong summary table tbody td th thead time tr ul".split(" "),
);
const shapes = new Set(["svg", "rect"]);
const attributes = /^(class|title|role|scope|open|selected|checked|name|type|value|max|placeholder|x|width|height|rx|aria-\w+|data-\w+)$/;

/** @type {WeakMap<Node, Record<string, string>>} */
const lastGiven = new WeakMap();

/**
 * Makes an element's children those of the trees. Elements that stay are kept,
 * and with them the focus, the selection and what the person has opened or typed.
 * @param {Element} parent
 * @param {Tree[]} trees
 */
export function draw(parent, trees) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const child of [...parent.childNodes].reverse()) {
    const name = child instanceof Element ? identity(child.localName, lastGiven.get(child) ?? {}) : "";
    spare.set(name, spare.get(name) ?? []).get(name)?.push(child);
  }
  const wanted = trees.map((tree) => update(spare.get(typeof tree === "string" ? "" : identity(tree[0], tree[1]))?.pop(), tree));
  for (const child of [...spare.values()].flat()) {
    child.remove();
  }
  let next = parent.firstChild;
  for (const child of wanted) {
    if (child === next) {
      next = child.nextSibling;
    } else {
      parent.insertBefore(child, next);
    }
  }
}

/**
 * @param {string} tag
 * @param {Record<string, string>} given
 */
function identity(tag, given) {
  return `${tag} ${given["data-key"] ?? ""}`;
}

/**
 * @param {ChildNode | undefined} kept
 * @param {Tree} tree
 * @returns {ChildNode}
 */
function update(kept, tree) {
  if (typeof tree === "string") {
    const text = kept ?? document.createTextNode("");
    if (text.textContent !== tree) {
      text.textContent = tree;
    }
    return text;
  }
  const [tag, given, ...children] = tree;
  const element = kept instanceof Element ? kept : create(tag);
  const before = lastGiven.get(element) ?? {};
  for (const name of Object.keys(before).filter((name) => !(name in given))) {
    element.removeAttribute(name);
  }
  for (const [name, value] of Object.entries(given)) {
    if (before[name] !== value && (attributes.test(name) || (name === "href" && value.startsWith("#/")))) {
      element.setAttribute(name, value);
    }
  }
  lastGiven.set(element, given);
  draw(element, children);
  return element;
}

/** @param {string} tag */
function create(tag) {
  return shapes.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tags.has(tag) ? tag : "span");
}

/** Brings the clocks of work under way up to date. */
export function tick() {
  for (const clock of document.querySelectorAll("[data-since]")) {
    const seconds = Math.max(0, Math.floor((Date.now() - Number(clock.getAttribute("data-since"))) / 1000));
    clock.textContent = seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  }
}

/** @param {string} id */
export function part(id) {
  const element = document.getElementById(id);
  if (element === null) {
    throw new Error(`The page has no ${id}.`);
  }
  return element;
}
