package metrics

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"klogstitch.example/klogstitch/internal/shape"
	"klogstitch.example/klogstitch/parser"
)

func parsed(t *testing.T, text string) string {
	t.Helper()
	var records []*parser.Record
	p := parser.New(parser.Options{}, func(r *parser.Record) { records = append(records, r.Clone()) })
	for line := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		p.Feed(parser.Line{Text: []byte(line)}, time.Date(2026, 12, 26, 0, 0, 0, 0, time.UTC))
	}
	p.Flush()
	return strings.NewReplacer(`{name="a",plugin="filter"}`, "").Replace(observed(t, records...))
}

func parsedFile(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("../../testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return parsed(t, string(text))
}

func TestAuditEvents(t *testing.T) {
	page := parsedFile(t, "audit/v1.33.log")
	wantLines(t, page,
		`klogstitch_slow_response_duration_seconds_count{bottleneck="webhook",record_type="audit",resource="configmaps",verb="POST"} 2`,
		`klogstitch_slow_response_duration_seconds_count{bottleneck="other",record_type="audit",resource="configmaps",verb="POST"} 2`,
		`klogstitch_failed_responses_total{record_type="audit",status="429"} 1`,
		`klogstitch_failed_responses_total{record_type="audit",status="500"} 0`, // only /healthz
		`klogstitch_rejected_responses_total{record_type="audit"} 1`)
	if strings.Contains(page, "klogstitch_slow_request_duration_seconds") || strings.Contains(page, `resource="leases"`) {
		t.Errorf("an audit event counts as a trace, or a fast one as slow:\n%s", page)
	}
}

func TestResponses(t *testing.T) {
	line := func(verb, uri, latency string, status int) string {
		return fmt.Sprintf(`I0420 14:09:08.939553 1 httplog.go:132] "HTTP" verb=%q URI=%q latency=%q userAgent="a" audit-ID="b" srcIP="192.0.2.1:1" resp=%d`+"\n",
			verb, uri, latency, status)
	}
	event := func(stage string) string {
		return `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"b","stage":"` + stage + `","requestURI":"/api/v1/pods","verb":"list","responseStatus":{"code":503},` +
			`"requestReceivedTimestamp":"2026-04-20T14:09:08.000000Z","stageTimestamp":"2026-04-20T14:09:08.100000Z"}` + "\n"
	}
	page := parsed(t, line("LIST", "/api/v1/pods", "2s", 503)+event("ResponseStarted")+event("ResponseComplete")+
		line("WATCH", "/api/v1/pods?watch=true", "9m", 200)+line("GET", "/api/v1/nodes/a", "1ms", 502)+
		line("GET", "/api/v1/namespaces/a/pods/b/proxy/", "1ms", 500)+line("GET", "/api/v1/namespaces/a/pods/b/log", "1ms", 500)+
		line("POST", "/api/v1/namespaces/a/pods/b/eviction", "1ms", 429)+line("GET", "/api/v1/nodes/a", "1ms", 429))
	wantLines(t, page,
		`klogstitch_slow_response_duration_seconds_sum{bottleneck="other",record_type="request",resource="pods",verb="LIST"} 2`,
		`klogstitch_failed_responses_total{record_type="request",status="503"} 1`,
		`klogstitch_failed_responses_total{record_type="audit",status="503"} 1`,
		`klogstitch_failed_responses_total{record_type="request",status="other"} 1`,
		`klogstitch_failed_responses_total{record_type="request",status="500"} 0`,
		`klogstitch_failed_responses_total{record_type="request",status="429"} 2`,
		`klogstitch_rejected_responses_total{record_type="request"} 1`)
	if strings.Contains(page, "WATCH") {
		t.Errorf("a watch counts as slow:\n%s", page)
	}
}

func TestAWebhookWithoutANameGoesByItsType(t *testing.T) {
	wantLines(t, parsed(t, "E0420 14:09:08.939553 1 metrics.go:110] Error in audit plugin 'webhook' affecting 1 audit events: connect: connection refused\n"),
		`klogstitch_webhook_failures_total{fail_open="unknown",failure="connection_refused",webhook="audit"} 1`)
}

func TestSlowEtcdRequestCountsOnce(t *testing.T) {
	page, requests := parsedFile(t, "etcd/v3.6.log"), 0
	for line := range strings.Lines(page) {
		var count int
		if strings.HasPrefix(line, "klogstitch_slow_etcd_request_duration_seconds_count") {
			_, _ = fmt.Sscan(line[strings.LastIndex(line, " "):], &count) // a failure leaves the total short
		}
		requests += count
	}
	if requests != 11 {
		t.Errorf("%d requests, want 11:\n%s", requests, page)
	}
}

func TestConditionsStartAtZero(t *testing.T) {
	wantLines(t, parsed(t, `E0420 14:09:08.939553 1 controller.go:195] "Failed to update lease" err="etcdserver: mvcc: database space exceeded"`),
		`klogstitch_conditions_total{condition="etcd_full"} 1`, `klogstitch_conditions_total{condition="etcd_no_leader"} 0`)
}

func TestStalls(t *testing.T) {
	f := func(text string, seconds, timeouts int) {
		t.Helper()
		wantLines(t, parsed(t, text), fmt.Sprint("klogstitch_stall_seconds_total ", seconds), fmt.Sprint("klogstitch_request_timeouts_total ", timeouts))
	}
	// every repeats lines, in which @ stands for the time, from one second of an hour to another.
	every := func(step, from, to int, lines string) (text string) {
		for at := from; at <= to; at += step {
			text += strings.ReplaceAll(lines, "@", fmt.Sprintf("14:%02d:%02d.000000", at/60, at%60)) + "\n"
		}
		return text
	}
	timeout := func(path string) string {
		return `E0420 @ 1 writers.go:123] "Unhandled Error" err="apiserver was unable to write a JSON response: http: Handler timeout"` + "\n" +
			`E0420 @ 1 timeout.go:140] "Post-timeout activity" timeElapsed="1ms" method="GET" path="` + path + `" result=null`
	}
	trace := func(name, url, step string) string {
		return `I0420 @ 1 trace.go:236] Trace[1]: "` + name + `" url:` + url + ` (20-Apr-2026 14:00:00.000) (total time: 30000ms):` + "\n" +
			`Trace[1]: ---"` + step + `" 30000ms (14:00:30.000)` + "\nTrace[1]: [30s] [30s] END"
	}
	const (
		deadline = `{"level":"warn","ts":"2026-04-20T@Z","logger":"etcd-client","caller":"v3/retry_interceptor.go:65","msg":"retrying of unary invoker failed",` +
			`"method":"/etcdserverpb.KV/Range","error":"rpc error: code = DeadlineExceeded desc = context deadline exceeded"}`
		dial = `W0420 @ 1 logging.go:55] [core] grpc: addrConn.createTransport failed to connect to {Addr: "192.0.2.1:2379", }. Err: connection refused`
	)
	lease := timeout("/apis/coordination.k8s.io/v1/namespaces/a/leases/b")
	f(every(3, 5, 38, lease), 33, 12)
	f(every(2, 2, 40, deadline), 38, 0)
	f(every(3, 5, 38, lease)+every(3, 5, 38, lease), 33, 24) // two logs of one stall
	f(every(3, 5, 38, lease)+every(1, 600, 610, lease), 43, 23)
	f(every(3, 605, 638, lease)+every(1, 0, 10, lease), 43, 23) // an older file
	early, late := every(2, 0, 20, deadline), every(2, 40, 60, deadline)
	f(late+early+every(2, 22, 38, deadline), 60, 0) // the chunks of two files, in any order
	f(early+every(3, 600, 606, lease)+every(2, 0, 60, deadline), 60, 3)
	f(strings.Repeat(every(1, 30, 30, trace("Get", "/api/v1/nodes/a", "About to write a response")), 10), 30, 0)

	f(every(5, 5, 45, lease), 0, 9)
	f(every(20, 0, 600, lease), 0, 31)
	f(strings.Repeat(every(1, 0, 0, lease), 50), 0, 50) // a client that was killed
	f(every(1, 0, 40, timeout("/apis/metrics.k8s.io/v1beta1/nodes")), 0, 41)
	f(every(1, 0, 40, timeout("/api/v1/namespaces/a/pods/b/log")), 0, 0)
	f(every(1, 0, 40, dial), 0, 0)
	f(every(1, 30, 45, trace("List", "/api/v1/pods", "Listing from storage done")), 0, 0)
}

func TestCompactionIsNoEtcdClientError(t *testing.T) {
	text := `{"level":"debug","ts":"2026-04-20T14:00:00Z","logger":"etcd-client","caller":"v3/retry_interceptor.go:55","msg":"retrying of unary invoker"}` + "\n"
	for _, err := range []string{
		"OutOfRange desc = etcdserver: mvcc: required revision has been compacted",
		"OutOfRange desc = etcdserver: mvcc: required revision is a future revision",
		"PermissionDenied desc = etcdserver: permission denied",
		"DeadlineExceeded desc = context deadline exceeded",
		"Canceled desc = context canceled",
	} {
		text += `{"level":"warn","ts":"2026-04-20T14:00:00Z","logger":"etcd-client","caller":"v3/retry_interceptor.go:65",` +
			`"msg":"retrying of unary invoker failed","error":"rpc error: code = ` + err + `"}` + "\n"
	}
	wantLines(t, parsed(t, text), "klogstitch_etcd_client_errors_total 3", `klogstitch_entries_total{record_type="etcd_client"} 6`)
}

func TestNodeIsALabel(t *testing.T) {
	address := freeAddress(t)
	r, err := Start(address, "filter", "b", shape.Pair{Name: "zone", Value: "z"}, shape.Pair{Name: "node", Value: "cp-1"})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	for range 2 { // beside an instance that has none
		wantLines(t, scrape(t, address), `klogstitch_lines_in_total{name="b",node="cp-1",plugin="filter"} 0`)
		start(t, address, "a")
	}
}
