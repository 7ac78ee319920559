// Building elements, and words for values. Strings only ever become text nodes.

/** @typedef {Record<string, any>} Item An object of the report's JSON (docs/report.md). */
/** @typedef {Record<string, string | number | boolean | EventListener>} Attributes A function listens for the event of its name. */

/** @type {(id: string) => Item} */
const embedded = (id) => JSON.parse(document.getElementById(id).textContent);
const report = embedded("report");
const shortNames = new Map(Object.entries(embedded("short-names")));
const byTouch = matchMedia("(pointer: coarse)").matches;

/** @type {<T extends Element>(node: T, attributes: Attributes, children?: (Node | string)[]) => T} */
function fill(node, attributes, children = []) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

/** @type {(tag: string, attributes?: Attributes, ...children: (Node | string)[]) => HTMLElement} */
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
/** @type {(tag: string, attributes?: Attributes, ...children: (Node | string)[]) => SVGElement} */
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
/** @type {(label: string, click: EventListener) => HTMLElement} */
const button = (label, click) => html("button", { type: "button", click }, label);
/** @type {(value: number, low: number, high: number) => number} */
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Scrolls to a node, and moves the focus there or into it. @type {(node: Element, focused?: Element, block?: string) => void} */
function jumpTo(node, focused = node, block = "start") {
  focused.focus({ preventScroll: true });
  node.scrollIntoView({ block, inline: "start" });
}

/** Rounds as display.Duration does, so that the page agrees with its tables. @type {(ms: number) => string} */
function duration(ms) {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 120e3) return `${(ms / 1e3).toFixed(ms < 9995 ? 2 : 1)} s`;
  return ms < 7200e3 ? `${(ms / 60e3).toFixed(1)} min` : `${(ms / 3600e3).toFixed(1)} h`;
}

/** @type {(n: number) => string} */
const number = (n) => n.toLocaleString("en-US");
/** @type {(n: number, noun: string) => string} */
const plural = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
/** @type {(t: number) => string} */
const day = (t) => new Date(t).toISOString().slice(0, 10);
/** @type {(t: number, digits?: number) => string} */
const clock = (t, digits = 8) => new Date(t).toISOString().slice(11, 11 + digits);
/** @type {(server: string) => string} */
const shortName = (server) => shortNames.get(server) || server;

