// The waterfall that opens under a slow request.

const factNames = {
  request_uri: "URI", status: "status", error: "error", username: "user", client_user_agent: "user agent", client_ip: "client address",
  audit_id: "audit id", etcd_key: "etcd key", webhook_name: "webhook", klog_trace_id: "trace", server: "server", sources: "logs",
};

/** @type {(request: Item) => [name: string, value: string][]} */
const factsOf = (request) => Object.entries(factNames).filter(([key]) => request[key])
  .map(([key, name]) => [name, key === "klog_trace_id" ? `Trace[${request[key]}]` : [request[key]].flat().join(", ")]);

/** @type {(request: Item) => Item[]} */
const stepsOf = (request) =>
  [{ name: request.trace_name ?? request.verb ?? "request", depth: -1, span: true, start_ms: 0, elapsed_ms: request.latency_ms }, ...request.steps];

/** What a waterfall shows, for the filter. @type {(request: Item) => string[]} */
const wordsOf = (request) => [...factsOf(request), ...stepsOf(request).map((step) => [step.name, step.detail, duration(step.elapsed_ms)])].flat();

/** Only the bars that hold most of the time get the colour of the cause. @type {(request: Item, step: Item) => HTMLElement} */
function stepRow(request, step) {
  const share = (ms) => clamp((100 * ms) / (request.latency_ms || 1), 0, 100);
  const label = html("div", {}, step.name, ...(step.detail ? [html("small", {}, step.detail)] : []));
  label.style.paddingLeft = `${Math.min(step.depth + 1, 8) * 14}px`;
  const bar = html("div", { "data-cause": share(step.elapsed_ms) >= 30 ? request.cause : "other" });
  bar.style.left = `${share(step.start_ms)}%`;
  bar.style.width = `${Math.min(share(step.elapsed_ms), 100 - share(step.start_ms))}%`;
  return html("div", { class: step.span ? "step span" : "step" },
    label, html("div", { class: "track" }, bar), html("div", { class: "n" }, duration(step.elapsed_ms)));
}

/** @type {(request: Item) => HTMLElement} */
function waterfall(request) {
  const parts = stepsOf(request).map((step) => stepRow(request, step));
  const note = (words) => parts.push(html("p", { class: "muted" }, words));
  if (!request.steps.length) note(request.trace_name ? "The trace has no steps." : "The request has no trace, so its steps are not known.");
  if (request.steps_left_out) note(`${request.steps_left_out} more steps are in the log.`);
  if (request.cause_inferred) note("Its cause is inferred from what other records show at that time.");
  const facts = factsOf(request).flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]);
  return html("div", { class: "waterfall" }, ...parts, html("dl", { class: "facts" }, ...facts));
}

