// The load by client, as rows of bars below the timeline's lanes.
//
// Each row has a scale of its own: a storm of ten LISTs a second would vanish beside the kubelets' heartbeats.

/**
 * @typedef {object} LoadRow All requests of a cluster, or those of one client.
 * @property {string} name
 * @property {LoadBar[]} bars
 * @property {number} peak The requests of its tallest bar.
 * @property {number} width Of a bar, in milliseconds.
 */
/** @typedef {{from: number, t: number, count: number, words: string, finding?: Item}} LoadBar The finding blames the client at that time. */

const blamedRows = 8; // the worst findings' clients
const busiestRows = 3; // of the others, unless there are several clusters
const loadRow = { height: 36, bars: 16 };

/** @type {(count: number, ms: number) => string} */
const perSecond = (count, ms) => `${number(Number(((1e3 * count) / ms).toPrecision(2)))}/s`;

/** A bucket names a client by its user, or by its program where the user is every node or none. @type {(finding: Item, name: string) => boolean} */
function blames({ subject, load }, name) {
  const goesByProgram = !load?.username || load.username.startsWith("system:node:");
  return name === (goesByProgram ? load?.client_name ?? subject : load.username);
}

/** @type {(load: Item) => LoadRow[]} */
function loadRowsOf({ cluster, partial, bucket_ms: width, buckets }) {
  const findings = report.findings.filter((f) => f.cause === "client" && f.cluster === cluster);
  const totals = new Map();
  for (const { name, count } of buckets.flatMap((b) => b.clients)) totals.set(name, (totals.get(name) ?? 0) + count);
  const busiest = [...totals.keys()].sort((a, b) => totals.get(b) - totals.get(a));
  const blamed = [...new Set(findings.flatMap((f) => busiest.filter((name) => blames(f, name))))].slice(0, blamedRows);
  const others = busiest.filter((name) => !blamed.includes(name)).slice(0, report.load.length > 1 ? 0 : busiestRows);

  const row = (label, countIn, own) => {
    const name = report.load.length > 1 ? `${cluster ?? "(no cluster)"}: ${label}` : label;
    const bars = buckets.filter(countIn).map((bucket) => {
      const [from, count] = [Date.parse(bucket.time), countIn(bucket)];
      const finding = own.find((f) => Date.parse(f.start) < from + width && Date.parse(f.end) >= from);
      const words = `${day(from)} ${clock(from)} · ${name} · ${plural(count, "request")} within ${duration(width)}, ${perSecond(count, width)}`;
      return { from, t: from + width, count, finding, words: finding ? `${words} · finding ${finding.id}` : words };
    });
    return { name, bars, width, peak: Math.max(...bars.map((bar) => bar.count)) };
  };
  const ofClient = (name) => row(name, (b) => b.clients.find((c) => c.name === name)?.count, findings.filter((f) => blames(f, name)));
  return [row(partial ? "logged requests (the log omits some)" : "all requests", (b) => b.requests, []), ...blamed.map(ofClient), ...others.map(ofClient)];
}

class LoadRows {
  /** @param {Chart} chart @param {number} top */
  constructor(chart, top) {
    const clusters = report.load.filter((load) => load.buckets.length).map(loadRowsOf);
    this.rows = clusters.filter((rows) => rows.length > 1 || clusters.length <= maxQuietServers).flat();
    this.chart = chart;
    this.top = top + (this.rows.length ? frame.server : 0);
    this.bottom = this.top + this.rows.length * loadRow.height;
  }

  /** @param {number} x @param {number} y @returns {LoadBar | undefined} */
  at(x, y) {
    const beside = (bar) => Math.max(this.chart.x(bar.from) - x, x - this.chart.x(bar.t));
    const bars = this.seen(this.rows[Math.floor((y - this.top) / loadRow.height)]?.bars ?? []);
    return bars.filter((bar) => beside(bar) < 4).sort((a, b) => beside(a) - beside(b))[0];
  }

  /** @param {LoadBar[]} bars */
  seen(bars) {
    return bars.filter((bar) => bar.t > this.chart.range[0] && bar.from < this.chart.range[1]);
  }

  draw() {
    if (!this.rows.length) return [];
    const heading = svg("text", { class: "heading", y: this.top - 4 }, "Load by client, and each row's peak");
    return [heading, ...this.rows.map((row, i) => this.drawRow(row, this.top + (i + 1) * loadRow.height))];
  }

  /** @param {LoadRow} row @param {number} base */
  drawRow({ name, bars, peak, width }, base) {
    const { chart } = this;
    const rects = this.seen(bars).map(({ from, t, count, finding }) => {
      const height = Math.max((loadRow.bars * count) / peak, 1);
      const box = { x: chart.x(from), y: base - height, width: Math.max(chart.x(t) - chart.x(from) - 0.5, 1), height };
      return svg("rect", { "data-cause": finding ? "client" : "other", ...box });
    });
    return svg("g", { class: "load" },
      svg("line", { class: "grid", x1: frame.left, x2: chart.width - frame.right, y1: base, y2: base }), ...rects,
      svg("text", { class: "client", x: frame.left, y: base - loadRow.bars - 4 }, shorten(name, chart.width - frame.left)),
      svg("text", { class: "peak", x: frame.left - 8, y: base - 4, "text-anchor": "end" }, perSecond(peak, width)));
  }
}

