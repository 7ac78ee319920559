// The series from audit events and request lines, which need no traces. Both
// report every request, so record_type keeps their counts apart.

package metrics

import (
	"cmp"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/parser"
)

// namedStatuses are those that the API server gives itself. The rest are "other".
var namedStatuses = []int{kube.StatusTooManyRequests, kube.StatusInternalError, kube.StatusUnavailable, kube.StatusTimeout}

type responses struct {
	slow          *capped[prometheus.Observer]
	audit, served sourceCounters
}

type sourceCounters struct {
	failed   map[int]prometheus.Counter // 0 for the other statuses
	rejected prometheus.Counter
}

func newResponses(f *family) *responses {
	failed := f.counter("klogstitch_failed_responses_total", "Requests that got a 429 or a 5xx.", "record_type", "status")
	rejected := f.counter("klogstitch_rejected_responses_total", "Requests that got a 429 from flow control.", "record_type")
	countersOf := func(source parser.Type) sourceCounters {
		c := sourceCounters{rejected: rejected.WithLabelValues(string(source))}
		c.failed = map[int]prometheus.Counter{0: failed.WithLabelValues(string(source), "other")}
		for _, status := range namedStatuses {
			c.failed[status] = failed.WithLabelValues(string(source), strconv.Itoa(status))
		}
		return c
	}
	return &responses{
		audit: countersOf(parser.TypeAudit), served: countersOf(parser.TypeRequest),
		slow: f.histogram("klogstitch_slow_response_duration_seconds",
			"Latency of the audit events and request lines of 500 ms or more.", requestBuckets, "verb", "resource", "bottleneck", "record_type"),
	}
}

func (s *responses) observe(r *parser.Record) {
	q := &r.Request
	if signal.IsSlowAnswer(r) && !kube.IsHealthCheck(q.URI) {
		bottleneck := cmp.Or(r.Trace.Bottleneck, parser.BottleneckOther)
		s.slow.get([][]byte{q.Verb, q.Resource}, bottleneck, string(r.Type)).Observe(r.Latency.Value.Seconds())
	}
	if !signal.HasErrorStatus(r) {
		return
	}
	counters := &s.audit
	if r.Type == parser.TypeRequest {
		counters = &s.served
	}
	cmp.Or(counters.failed[q.Status], counters.failed[0]).Inc()
	if signal.IsRejected(r) {
		counters.rejected.Inc()
	}
}
