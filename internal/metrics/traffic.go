// The series about the API server: what its log says was slow, or failed.

package metrics

import (
	"slices"
	"strconv"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/parser"
)

// The API server traces requests from 500 ms on, and ends most at 60 s. etcd logs them from 100 ms on.
var (
	requestBuckets = []float64{0.5, 0.75, 1, 2, 3, 5, 10, 30, 60}
	etcdBuckets    = append([]float64{0.25}, requestBuckets...)
)

// entryTypes are the types of the records that lines give.
var entryTypes = options.RecordTypes[:slices.Index(options.RecordTypes, options.TypeIncident)]

type traffic struct {
	family

	entries    []prometheus.Counter // in the order of entryTypes
	conditions []prometheus.Counter // in the order of kube.Conditions
	timeouts   prometheus.Counter
	etcdErrors prometheus.Counter
	requests   *capped[prometheus.Observer]
	calls      *capped[prometheus.Observer]
	webhooks   *capped[prometheus.Observer]
	etcd       *capped[prometheus.Observer]
	failures   *capped[prometheus.Counter]
	responses  *responses

	stalled  prometheus.Counter
	stallsMu sync.Mutex // two live instances may have one name
	stalls   incident.Stalls
}

func newTraffic(constant prometheus.Labels) *traffic {
	t := &traffic{family: family{constant: constant}}
	// Series with known labels start at 0, so that increase() sees their first event.
	entries := t.counter("klogstitch_entries_total", "Records that the log gave, by type.", "record_type")
	for _, recordType := range entryTypes {
		t.entries = append(t.entries, entries.WithLabelValues(string(recordType)))
	}
	conditions := t.counter("klogstitch_conditions_total", "Lines that state a trouble, by its class.", "condition")
	for _, condition := range kube.Conditions {
		t.conditions = append(t.conditions, conditions.WithLabelValues(condition))
	}
	t.timeouts = t.counter("klogstitch_request_timeouts_total",
		"Requests that ran out of time, or whose client gave up, each counted once.").WithLabelValues()
	t.etcdErrors = t.counter("klogstitch_etcd_client_errors_total",
		"Failed calls that the etcd client logged, without those for a revision that etcd does not keep or an object that is too large.").WithLabelValues()
	t.requests = t.histogram("klogstitch_slow_request_duration_seconds",
		"Latency of the requests that were slow enough to be traced.", requestBuckets, "verb", "resource", "bottleneck")
	t.calls = t.histogram("klogstitch_slow_call_duration_seconds",
		"Latency of the traces that are not a whole request.", requestBuckets, "call", "bottleneck")
	t.webhooks = t.histogram("klogstitch_slow_webhook_duration_seconds",
		"Latency of the slowest webhook call of each trace.", requestBuckets, "webhook")
	t.etcd = t.histogram("klogstitch_slow_etcd_request_duration_seconds",
		"Latency of the requests that etcd or kine logged as slow, each counted once.", etcdBuckets, "op")
	t.failures = newCapped(t.counter("klogstitch_webhook_failures_total",
		"Webhook calls that failed or were denied, each counted once.", "webhook", "failure", "fail_open").WithLabelValues)
	t.stalled = t.counter("klogstitch_stall_seconds_total",
		"Time during which requests kept timing out, or waited for storage.").WithLabelValues()
	t.responses = newResponses(&t.family)
	return t
}

func (t *traffic) observe(r *parser.Record) {
	if i := slices.Index(entryTypes, r.Type); i >= 0 {
		t.entries[i].Inc()
	}
	if r.Webhook.Duplicate {
		return
	}
	if r.Condition != "" {
		t.observeCondition(r)
	}
	switch {
	case r.Type == parser.TypeTrace:
		t.observeTrace(r)
	case r.Type == parser.TypeWebhook:
		t.observeFailure(&r.Webhook)
	case r.Type == parser.TypeRequest, r.Type == parser.TypeAudit && kube.EndsRequest(r.Request.AuditStage, r.Request.Status, r.Request.Username):
		t.responses.observe(r)
	case r.Type == parser.TypeEtcdClient && len(r.Err) > 0 && !kube.IsRoutineEtcdError(r.Err):
		t.etcdErrors.Inc()
	case signal.IsTimedOutRequest(r):
		t.timeouts.Inc()
	}
	if wait, isSign := signal.SignOfStall(r); isSign && !r.Time.IsZero() {
		t.stallsMu.Lock()
		defer t.stallsMu.Unlock()
		t.stalled.Add(t.stalls.Add(report.Period{Start: r.Time.Add(-wait), End: r.Time}).Seconds())
	}
}

func (t *traffic) observeCondition(r *parser.Record) {
	if i := slices.Index(kube.Conditions, r.Condition); i >= 0 {
		t.conditions[i].Inc()
	}
	if r.Latency.Valid && (r.Component == kube.ComponentEtcd || r.Component == kube.ComponentKine) {
		t.etcd.get([][]byte{r.Etcd.Op}).Observe(r.Latency.Value.Seconds())
	}
}

func (t *traffic) observeTrace(r *parser.Record) {
	if signal.IsTracePiece(r) || signal.IsLongRunning(r) {
		return
	}
	seconds := r.Latency.Value.Seconds()
	if kube.IsRequest(r.Trace.Name, r.Request.URI) {
		t.requests.get([][]byte{r.Request.Verb, r.Request.Resource}, r.Trace.Bottleneck).Observe(seconds)
	} else {
		t.calls.get([][]byte{r.Trace.Name}, r.Trace.Bottleneck).Observe(seconds)
	}
	if r.Webhook.Latency.Valid && holdsWebhookCall(&r.Trace) {
		t.webhooks.get([][]byte{r.Webhook.Name}).Observe(r.Webhook.Latency.Value.Seconds())
	}
}

func (t *traffic) observeFailure(w *parser.Webhook) {
	failOpen := "unknown"
	if w.FailOpen.Valid {
		failOpen = strconv.FormatBool(w.FailOpen.Value)
	}
	name := w.Name
	if len(name) == 0 && kube.IsServerWebhook(w.Type) { // a server has one of each, without a name
		name = []byte(w.Type)
	}
	t.failures.get([][]byte{name}, w.Failure, failOpen).Inc()
}

// holdsWebhookCall is false for a trace that knows of a webhook only from the
// call's own trace, which has been counted.
func holdsWebhookCall(trace *parser.Trace) bool {
	isCall := func(step parser.Step) bool { return step.Span && kube.KindOfSpan(step.Name).IsWebhook() }
	return kube.KindOfSpan(trace.Name).IsWebhook() || slices.ContainsFunc(trace.Steps, isCall)
}
