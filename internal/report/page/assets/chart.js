// Drawing the timeline: latency by cause above, and the lanes and the load below.

/** @typedef {[from: number, to: number]} Range In Unix milliseconds. */
/** @typedef {{mark?: Mark, stall?: Item, bar?: LoadBar}} Target What a pointer is over. */

const shapes = {
  storage: "M-1,0a1,1 0 1,0 2,0a1,1 0 1,0 -2,0",
  webhook: "M0,-1.3L1.3,0L0,1.3L-1.3,0Z",
  conversion: "M0,-1.25L1.2,0.9L-1.2,0.9Z",
  response: "M-0.9,-0.9H0.9V0.9H-0.9Z",
  queue: "M-0.4,-1.2H0.4V-0.4H1.2V0.4H0.4V1.2H-0.4V0.4H-1.2V-0.4H-0.4Z",
  authentication: "M-1.25,0L0.9,-1.2V1.2Z",
  authorization: "M1.25,0L-0.9,-1.2V1.2Z",
  server: "M-1.1,-1.1H1.1L0.3,0L1.1,1.1H-1.1L-0.3,0Z",
  client: "M0,-1.3L0.4,-0.4L1.3,0L0.4,0.4L0,1.3L-0.4,0.4L-1.3,0L-0.4,-0.4Z",
  other: "M0,1.25L1.2,-0.9L-1.2,-0.9Z",
  event: "M-0.45,-1.2H0.45V1.2H-0.45Z",
  start: "M-0.7,1.4V-1.4L1.3,-0.6L-0.2,0.1V1.4Z",
};
const tickSeconds = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400];
const latencyTicks = [1, 10, 100, 200, 500, 1e3, 2e3, 5e3, 10e3, 30e3, 60e3, 300e3, 3600e3];
const frame = { left: 90, right: 10, top: 18, plot: 150, lane: 22, server: 24, axis: 36, letter: 6.5 };

/** @type {(shape: string, cause: string, x: number, y: number, size: number) => SVGElement} */
const glyph = (shape, cause, x, y, size) => svg("path", {
  class: "mark", "data-cause": cause, d: shapes[shape] ?? shapes.other, "vector-effect": "non-scaling-stroke",
  transform: `translate(${x} ${y}) scale(${size})`,
});

/** Breaks a lane's line. @type {(box: Attributes) => SVGElement} */
const gap = (box) => svg("rect", { class: "gap", "data-cause": "server", ...box });

/** Cuts the middle out of a name that is wider than its room. @type {(name: string, room: number) => string} */
function shorten(name, room) {
  const fits = Math.floor(room / frame.letter);
  return name.length > fits ? `${name.slice(0, fits / 2)}…${name.slice(1 - fits / 2)}` : name;
}

class Chart {
  /** @param {Marks} marks */
  constructor({ all, lanes }) {
    this.marks = all;
    const latencies = all.filter((m) => m.ms).map((m) => m.ms);
    this.low = latencies.reduce((a, b) => Math.min(a, b), 500) * 0.8;
    this.high = latencies.reduce((a, b) => Math.max(a, b), 1000) * 1.25;
    this.plot = latencies.length ? frame.plot : 0;
    /** The middle of each lane. @type {Map<Lane, number>} */
    this.lanes = new Map();
    this.bottom = frame.top + this.plot;
    lanes.forEach((lane, i) => {
      this.bottom += frame.lane + (lane.server === lanes[i - 1]?.server ? 0 : frame.server);
      this.lanes.set(lane, this.bottom - frame.lane / 2);
    });
    this.load = new LoadRows(this, this.bottom);
    this.bottom = this.load.bottom;
    this.node = svg("svg", { class: "chart" });
    this.ring = svg("g");
    this.brush = svg("rect", { class: "brush", height: this.bottom });
  }

  /** @param {number} t */
  x(t) {
    const [from, to] = this.range;
    return frame.left + clamp((t - from) / (to - from), 0, 1) * (this.width - frame.left - frame.right);
  }

  /** @param {number} x */
  time(x) {
    const [from, to] = this.range;
    return from + ((x - frame.left) / (this.width - frame.left - frame.right)) * (to - from);
  }

  /** @param {number} ms */
  y(ms) {
    return frame.top + this.plot * (1 - Math.log(ms / this.low) / Math.log(this.high / this.low));
  }

  /** Where a finding or a stall is drawn: wide enough to be seen. @param {Item} item */
  extent({ start, end }) {
    const x = this.x(Date.parse(start));
    return { x, width: Math.max(this.x(Date.parse(end)) - x, 3) };
  }

  /** A slow request stands in the plot, and in its lane above the events. @param {Mark} m @returns {number[]} */
  heights(m) {
    const y = this.lanes.get(m.lane);
    if (m.shape === "bar") return [y + (this.spansOthers.has(m) ? 9 : 4)];
    return m.ms ? [this.y(m.ms), y - 4] : [m.finding ? y : y + 3];
  }

  /** @param {Mark} m */
  sees(m) {
    const [from, to] = this.range;
    if (m.t < from || (m.finding ? m.from : m.t) > to) return false;
    return !m.closeUp || to - from < 30 * report.timeline.bucket_ms || Boolean(selection.group?.has(m.request));
  }

  /** A label means what it says, however many others lie at that pixel. @param {number} x @param {number} y @returns {Target} */
  at(x, y) {
    const label = this.labels.find((l) => Math.abs(x - l.x) <= l.room / 2 && y >= l.y - 11 && y <= l.y + 2);
    if (label) return label.target;
    if (y >= this.load.top) return { bar: this.load.at(x, y) };
    const beside = (box) => Math.round(Math.max(box.x - x, x - box.x - box.width, 0));
    // Whole pixels, so that of findings which look the same the worst wins, as it does the label.
    const distance = (m) => (m.finding
      ? Math.hypot(beside(this.extent(m.period ?? m.finding)), y - this.heights(m)[0]) + m.finding.id / 1e3
      : Math.min(...this.heights(m).map((height) => Math.hypot(x - this.x(m.t), y - height))));
    const [mark] = this.seen.filter((m) => distance(m) < 10).sort((a, b) => distance(a) - distance(b));
    if (mark) return { mark };
    const near = this.stalls.map((stall) => ({ stall, ...this.extent(stall) })).filter((band) => beside(band) < 4);
    return near.sort((a, b) => beside(a) - beside(b) || Math.round(a.width - b.width))[0] ?? {};
  }

  /** @param {Range} range @param {number} width */
  draw(range, width) {
    Object.assign(this, { range, width, labels: [] });
    this.seen = this.marks.filter((m) => this.sees(m));
    this.stalls = report.stalls.filter((s) => Date.parse(s.end) >= range[0] && Date.parse(s.start) <= range[1]);
    const gaps = this.seen.filter((m) => m.shape === "gap").map((m) => gap({ ...this.extent(m.period), y: this.lanes.get(m.lane) - 9, height: 18 }));
    const marks = svg("g");
    for (const m of this.seen) if (!m.finding) marks.append(this.drawMark(m));
    fill(this.node, { viewBox: `0 0 ${width} ${this.bottom + frame.axis}` })
      .replaceChildren(...this.drawStalls(), ...this.drawRows(), ...gaps, ...this.load.draw(), ...this.drawTimes(), ...this.drawFindings(), marks, this.ring, this.brush);
  }

  /** Writes above the middle of an extent, unless an earlier label has taken the room. The worst come first. */
  label(words, extent, y, room, target) {
    const x = Math.min(extent.x + extent.width / 2, this.width - room / 2);
    if (this.labels.some((l) => l.y === y && Math.abs(l.x - x) <= room)) return "";
    this.labels.push({ x, y, room, target });
    return svg("text", { class: "label", x, y }, words);
  }

  drawRows() {
    const row = (y, name, kind) => svg("g", { class: kind },
      svg("line", { class: "grid", x1: frame.left, x2: this.width - frame.right, y1: y, y2: y }),
      svg("text", { x: frame.left - 8, y: y + 4, "text-anchor": "end" }, name));
    const ticks = this.plot ? latencyTicks.filter((ms) => ms >= this.low && ms <= this.high) : [];
    const nodes = ticks.map((ms) => row(this.y(ms), duration(ms).replace(/\.0+/, ""), "tick"));
    [...this.lanes].forEach(([{ server, name }, y], i, lanes) => {
      if (server !== lanes[i - 1]?.[0].server) nodes.push(svg("text", { class: "server", y: y - 14 }, shorten(shortName(server), this.width)));
      nodes.push(row(y, name, "lane"));
    });
    return nodes;
  }

  drawTimes() {
    const [from, to] = this.range;
    const least = (to - from) / Math.max(2, (this.width - frame.left) / 80);
    const step = tickSeconds.map((s) => s * 1e3).find((ms) => ms >= least) ?? Math.ceil(least / 864e5) * 864e5;
    const nodes = [];
    for (let t = Math.ceil(from / step) * step; t <= to; t += step) {
      const x = this.x(t);
      const lines = step < 864e5 ? [clock(t, step < 1e3 ? 10 : step < 60e3 ? 8 : 5)] : [];
      if (!nodes.length || day(t) !== day(t - step)) lines.push(day(t));
      nodes.push(svg("line", { class: "grid", x1: x, x2: x, y1: this.bottom, y2: this.bottom + 5 }));
      if (x < this.width - 32) nodes.push(...lines.map((line, i) => svg("text", { class: "time", x, y: this.bottom + 18 + 13 * i }, line)));
    }
    return nodes;
  }

  // A stall shades the plot, and the lanes of its own servers.
  drawStalls() {
    return this.stalls.map((stall) => {
      const extent = this.extent(stall);
      const band = (kind, y, height) => svg("rect", { class: kind, ...extent, y, height });
      const own = [...this.lanes].filter(([lane]) => stall.servers.some((s) => s.name === lane.server));
      return svg("g", { "data-cause": stall.cause, "data-stall": stall.id }, band("band", frame.top, this.plot),
        ...own.map(([, y]) => band("shade", y - frame.lane / 2, frame.lane)), this.label(`stall ${stall.id}`, extent, frame.top - 5, 52, { stall }));
    });
  }

  // A finding that spans others is a thin line below them, with its number below that, so that it hides none.
  drawFindings() {
    const bars = this.seen.filter((m) => m.shape === "bar").sort((a, b) => a.finding.id - b.finding.id);
    const spans = (m, other) => other.from >= m.from && other.t <= m.t && this.extent(m.finding).width > this.extent(other.finding).width + 1;
    this.spansOthers = new Set(bars.filter((m) => bars.some((other) => spans(m, other))));
    return bars.map((mark) => {
      const [extent, [y]] = [this.extent(mark.finding), this.heights(mark)];
      const [height, baseline] = this.spansOthers.has(mark) ? [2, y + 13] : [6, y - 6];
      return svg("g", { class: "finding", "data-cause": mark.cause, "data-finding": mark.finding.id },
        svg("rect", { ...extent, y: y - height / 2, height, rx: 1.5 }), this.label(mark.finding.id, extent, baseline, 20, { mark }));
    }).reverse(); // the worst on top
  }

  /** @param {Mark} m */
  drawMark(m) {
    const [x, [y, inLane]] = [this.x(m.t), this.heights(m)];
    const node = svg("g", { class: m.request && selection.group?.has(m.request) === false ? "faint" : "" });
    if (m.request) node.append(svg("line", { class: "tail", "data-cause": m.cause, x1: this.x(m.from), x2: x, y1: y, y2: y }));
    node.append(glyph(m.shape, m.cause, x, y, Math.min(4 + 0.6 * Math.log10(m.count ?? 1), 6)));
    if (inLane) node.append(glyph(m.shape, m.cause, x, inLane, 3.2));
    return node;
  }

  /** @param {Mark} [m] */
  circle(m) {
    const cx = m && (m.finding ? (this.x(m.from) + this.x(m.t)) / 2 : this.x(m.t));
    this.ring.replaceChildren(...(m ? this.heights(m) : []).map((cy) => svg("circle", { class: "ring", cx, cy, r: m.finding ? 11 : 7 })));
  }

  legend() {
    const entry = (picture, name) => html("span", {}, svg("svg", { viewBox: "0 0 14 14", "aria-hidden": true }, picture), name);
    const nameOf = (m) => (m.shape === "start" ? (m.cause === "failure" ? "restart" : "start") : m.cause);
    const order = Object.keys(shapes);
    const kinds = [...new Map(this.marks.filter((m) => !m.finding).map((m) => [nameOf(m), m]))]
      .sort(([, a], [, b]) => order.indexOf(a.shape) - order.indexOf(b.shape));
    const legend = html("div", { class: "legend" }, ...kinds.map(([name, m]) => entry(glyph(m.shape, m.cause, 7, 7, 4.5), name)));
    if (report.stalls.length) legend.append(entry(svg("rect", { class: "band", "data-cause": report.stalls[0].cause, width: 14, height: 14 }), "stall"));
    if (this.marks.some((m) => m.shape === "gap")) legend.append(entry(gap({ x: 1, y: 1, width: 12, height: 12 }), "server stood still"));
    if (report.findings.some((f) => f.cause === "client")) legend.append(entry(svg("rect", { class: "mark", "data-cause": "client", x: 3, width: 8, height: 14 }), "a client's load"));
    return legend;
  }
}

