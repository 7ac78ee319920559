// What the timeline shows: its lanes, and the marks in them.

/** @typedef {{server?: string, name: string}} Lane One log of one server, or the findings. */
/**
 * @typedef {object} Mark
 * @property {number} t When it ended, in Unix milliseconds.
 * @property {number} [from] When it began.
 * @property {Lane} lane
 * @property {string} shape
 * @property {string} cause Gives the colour.
 * @property {string} words
 * @property {number} [ms] A latency, which also puts it into the plot.
 * @property {number} [count]
 * @property {boolean} [closeUp] It shows only if zoomed in or selected.
 * @property {Item} [request]
 * @property {Item} [finding]
 * @property {Item} [period] Of a gap.
 */

const failureNouns = { failed_requests: "failed request", timeout_lines: "timeout line", etcd_errors: "etcd error", webhook_failures: "webhook failure" };
const sourceOrder = ["kube-apiserver", "audit", "etcd", "other"];
const maxQuietServers = 10; // of more, only those with a mark get lanes

class Marks {
  constructor() {
    /** @type {Map<string, Lane>} */
    this.byKey = new Map();
    const findings = { name: "findings" };
    // Where the report does not list every request, the buckets stand for them.
    this.listsAll = report.slow_requests.length === report.input.slow_requests;
    this.addQuietLanes();
    /** @type {Mark[]} */
    this.all = [
      ...report.findings.filter((f) => f.start).map((f) => this.ofFinding(f, findings)),
      ...report.findings.filter((f) => f.kind === "server_stall").flatMap((f) => this.gapsOf(f)),
      ...report.slow_requests.filter((q) => q.end).map((q) => this.ofRequest(q)),
      ...report.timeline.lanes.flatMap((l) => l.buckets.flatMap((b) => this.ofBucket(b, this.lane(l.server, l.source)))),
      ...report.starts.map((s) => this.ofStart(s)),
    ].sort((a, b) => a.t - b.t);
    const inOrder = (a, b) => a.server.localeCompare(b.server, "en", { numeric: true }) || sourceOrder.indexOf(a.name) - sourceOrder.indexOf(b.name);
    /** @type {Lane[]} */
    this.lanes = [findings, ...[...this.byKey.values()].sort(inOrder)];
  }

  // A log with nothing to mark has a lane too. Every server lists etcd's log if one has it.
  addQuietLanes() {
    if (report.servers.length > maxQuietServers) return;
    const etcdHasLane = report.timeline.lanes.some((l) => l.source === "etcd");
    for (const { name, sources } of report.servers) {
      for (const source of sources) if (source !== "etcd" || !etcdHasLane) this.lane(name, source);
    }
  }

  /** @param {string} server @param {string} name @returns {Lane} */
  lane(server, name) {
    const key = `${name} ${server}`;
    if (!this.byKey.has(key)) this.byKey.set(key, { server, name });
    return this.byKey.get(key);
  }

  /** @param {Item} finding @param {Lane} lane @returns {Mark} */
  ofFinding(finding, lane) {
    const [from, t] = [Date.parse(finding.start), Date.parse(finding.end)];
    return { from, t, lane, finding, shape: "bar", cause: finding.cause ?? "condition", words: `finding ${finding.id}: ${finding.title}` };
  }

  /** A server that stood still left a gap in those of its own logs that the finding rests on. @param {Item} finding @returns {Mark[]} */
  gapsOf(finding) {
    const showsGap = (log) => ["kube-apiserver", "audit"].includes(log) && finding.sources.some(({ source }) => source === log);
    const lanes = report.servers.filter(({ name }) => finding.servers.includes(name))
      .flatMap(({ name, sources }) => sources.filter(showsGap).map((log) => this.lane(name, log)));
    const gap = (lane, period) => ({ ...this.ofFinding(finding, lane), from: Date.parse(period.start), t: Date.parse(period.end), period, shape: "gap" });
    return lanes.flatMap((lane) => (finding.standstills ?? [finding]).map((period) => gap(lane, period)));
  }

  /** @param {Item} q @returns {Mark} */
  ofRequest(q) {
    const t = Date.parse(q.end);
    return {
      from: t - q.latency_ms, t, lane: this.lane(q.server, q.source), request: q, ms: q.latency_ms, shape: q.cause, cause: q.cause, closeUp: !this.listsAll,
      words: `${duration(q.latency_ms)}, ${q.cause}: ${q.verb ?? q.trace_name} ${q.request_uri ?? q.etcd_key ?? ""}`,
    };
  }

  /** @param {Item} bucket @param {Lane} lane @returns {Mark[]} */
  ofBucket(bucket, lane) {
    const width = report.timeline.bucket_ms;
    const [t, within] = [Date.parse(bucket.time) + width / 2, `within ${duration(width)}`];
    const marks = Object.entries(this.listsAll ? {} : bucket.slow ?? {}).map(([cause, { count, max_ms: ms }]) =>
      ({ t, lane, ms, count, shape: cause, cause, words: `${cause}: ${number(count)} slow ${within}, the slowest ${duration(ms)}` }));
    const failures = Object.entries(failureNouns).filter(([key]) => bucket[key]).map(([key, noun]) => plural(bucket[key], noun));
    const troubles = [...failures, ...Object.entries(bucket.conditions ?? {}).map(([name, n]) => `${name} (${number(n)})`)];
    if (troubles.length) marks.push({ t, lane, shape: "event", cause: failures.length ? "failure" : "condition", words: `${troubles.join(", ")} ${within}` });
    return marks;
  }

  /** @param {Item} start @returns {Mark} */
  ofStart({ time, server, version, restart }) {
    const words = `${restart ? "restart" : "start"} of ${version}`;
    const t = Date.parse(time);
    const isOrderly = (f) => f.kind === "restart" && f.severity === "info" && f.servers.includes(server) && Date.parse(f.start) <= t && t <= Date.parse(f.end);
    const cause = restart && !report.findings.some(isOrderly) ? "failure" : "other";
    return { t, lane: this.lane(server, sourceOrder[0]), shape: "start", cause, words };
  }
}

