// The selection, which the address holds: #finding=3, #stall=2, #finding=3&request=17&request=4.

/** @typedef {{finding?: Item, stall?: Item, requests?: Item[]}} Selected The requests are those whose waterfalls are open, the latest last. */
/**
 * @typedef {object} Group A finding or a stall, which narrows the page to its own requests.
 * @property {Item} item
 * @property {string} name
 * @property {string} title
 * @property {(request: Item) => boolean} has
 * @property {number} total How many slow requests it has, listed or not.
 */

/** @type {(hash: string) => Selected} */
function parseAddress(hash) {
  const ids = new URLSearchParams(hash.slice(1));
  const named = (kind, items) => ids.getAll(kind).flatMap((id) => items.filter((item) => item.id === Number(id)));
  return { finding: named("finding", report.findings)[0], stall: named("stall", report.stalls)[0], requests: named("request", report.slow_requests) };
}

/** @type {(selected: Selected) => string} */
const addressOf = ({ finding, stall, requests = [] }) =>
  `#${[finding && `finding=${finding.id}`, stall && `stall=${stall.id}`, ...requests.map((q) => `request=${q.id}`)].filter(Boolean).join("&")}`;

/** @type {(selected: Selected) => Group | undefined} */
function groupOf({ finding, stall }) {
  if (finding) {
    const own = new Set(finding.request_ids);
    return { item: finding, name: `finding ${finding.id}`, title: finding.title, has: (q) => own.has(q.id), total: own.size + (finding.requests_left_out ?? 0) };
  }
  if (!stall) return undefined;
  const start = Date.parse(stall.start);
  return {
    item: stall, name: `stall ${stall.id}`, title: `${day(start)} ${clock(start)} ${stall.cause}, for ${duration(stall.length_ms)}.`,
    has: (q) => q.stall === stall.id, total: stall.requests + stall.likely_victims,
  };
}

const selection = {
  /** @type {Selected} */
  now: { requests: [] },
  /** @type {Group | undefined} */
  group: undefined,
  /** @type {(() => void)[]} */
  listeners: [],

  /** A new selection is a step in the browser's history, and so is a jump. @param {Selected} next @param {() => void} [jump] */
  set(next, jump) {
    if (jump || addressOf(next) !== addressOf(this.now)) places.travel(() => history.pushState(null, "", addressOf(next)));
    this.apply(next);
    jump?.();
  },

  /** Keeps the finding or stall only if the request is its own. @param {Item} request @param {() => void} [jump] */
  open(request, jump) {
    const requests = [...this.now.requests.filter((q) => q !== request), request];
    this.set(this.group?.has(request) ? { ...this.now, requests } : { requests }, jump);
  },

  /** @param {Selected} next */
  apply(next) {
    this.now = { requests: [], ...next };
    this.group = groupOf(next);
    for (const listener of this.listeners) listener();
  },
};

/** Says what narrows a section, and offers to clear it. @type {(note?: (group: Group) => string) => HTMLElement} */
function narrowingBar(note = () => "") {
  const bar = html("div", { class: "narrowing", role: "status", hidden: "" });
  selection.listeners.push(() => {
    const { group } = selection;
    bar.hidden = !group;
    if (!group) return;
    const finding = selection.now.finding?.id ?? group.item.finding;
    bar.replaceChildren(
      html("p", {}, html("strong", {}, group.name), ` ${group.title} `, html("span", { class: "muted" }, note(group)), " ",
        finding ? html("a", { href: `#finding=${finding}` }, `Read finding ${finding}`) : ""),
      button(byTouch ? "Clear" : "Clear (Esc)", () => {
        selection.set({});
        bar.closest("section").querySelector("input:not([hidden]), .chart")?.focus({ preventScroll: true });
      }));
  });
  return bar;
}

