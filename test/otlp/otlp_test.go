// Package otlp reads what the otlp sink sends with the OpenTelemetry
// Collector's own decoder.
package otlp

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"klogstitch.example/klogstitch/internal/sink"
	"klogstitch.example/klogstitch/internal/sink/sinktest"
	"klogstitch.example/klogstitch/parser"
	"klogstitch.example/klogstitch/test/internal/project"
)

const update = `I0420 14:09:08.939553       1 trace.go:236] Trace[1649419609]: "Update" accept:application/json, */*,audit-id:0b6a2c1e-7f3d-4c55-9a10-5d2e8f4b7c01,client:10.0.0.1,resource:leases,url:/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/instance,user-agent:kubelet/v1.28.0,verb:PUT (20-Apr-2026 14:09:08.247) (total time: 691ms):
Trace[1649419609]: ["GuaranteedUpdate etcd3" key:/leases/kube-node-lease/instance,type:*coordination.Lease 691ms (14:09:08.248)
Trace[1649419609]:  ---"Txn call failed" err:context canceled 690ms (14:09:08.938)]
Trace[1649419609]: [691.503907ms] [691.503907ms] END
`

type collected struct {
	resources []map[string]any
	logs      []plog.LogRecord
	spans     []ptrace.Span
}

func decode(t *testing.T, requests []sinktest.Request) (c collected) {
	t.Helper()
	for _, r := range requests {
		var err error
		switch r.URL.Path + " " + r.Header.Get("Content-Type") {
		case "/v1/logs application/x-protobuf":
			var logs plog.Logs
			if logs, err = new(plog.ProtoUnmarshaler).UnmarshalLogs(r.Content); err == nil {
				c.addLogs(logs)
			}
		case "/v1/traces application/x-protobuf":
			var traces ptrace.Traces
			if traces, err = new(ptrace.ProtoUnmarshaler).UnmarshalTraces(r.Content); err == nil {
				c.addSpans(traces)
			}
		default:
			err = fmt.Errorf("a request to %s", r.URL)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return c
}

func (c *collected) addLogs(logs plog.Logs) {
	for _, resource := range logs.ResourceLogs().All() {
		c.resources = append(c.resources, resource.Resource().Attributes().AsRaw())
		for _, record := range resource.ScopeLogs().At(0).LogRecords().All() {
			c.logs = append(c.logs, record)
		}
	}
}

func (c *collected) addSpans(traces ptrace.Traces) {
	for _, resource := range traces.ResourceSpans().All() {
		for _, span := range resource.ScopeSpans().At(0).Spans().All() {
			c.spans = append(c.spans, span)
		}
	}
}

// sendLog makes one attempt at the records of text.
func sendLog(t *testing.T, s sink.Sink, text string, see func(*parser.Record)) sink.Result {
	return s.Send(t.Context(), encodeLog(s, text, see))
}

// encodeLog parses text, and calls see for each record.
func encodeLog(s sink.Sink, text string, see func(*parser.Record)) (items [][]byte) {
	p := parser.New(parser.Options{}, func(r *parser.Record) {
		if item := s.Encode(nil, sinktest.Document(len(items), r)); len(item) > 0 {
			items = append(items, item)
		}
		if see != nil {
			see(r)
		}
	})
	p.Feed(parser.Line{Text: []byte(text)}, sinktest.Time)
	p.Flush()
	return items
}

func export(t *testing.T, text string, see func(*parser.Record), settings ...string) collected {
	t.Helper()
	server := sinktest.Serve(t, sinktest.Answer(200, ""))
	if result := sendLog(t, sinktest.Open(t, append(settings, "sink=otlp", "endpoint="+server.URL)...), text, see); result.Err != nil {
		t.Fatal(result.Err)
	}
	return decode(t, server.Requests())
}

func expectAttributes(t *testing.T, got pcommon.Map, want map[string]any) {
	t.Helper()
	for key, value := range want {
		if have := got.AsRaw()[key]; !reflect.DeepEqual(have, value) {
			t.Errorf("%s is %#v, want %#v", key, have, value)
		}
	}
}

func TestATraceIsATreeOfSpansAndALogRecord(t *testing.T) {
	c := export(t, update, nil)
	if len(c.spans) != 3 || len(c.logs) != 1 {
		t.Fatalf("%d spans and %d log records", len(c.spans), len(c.logs))
	}
	root, storage, step, log := c.spans[0], c.spans[1], c.spans[2], c.logs[0]
	describe := func(s ptrace.Span) string {
		return fmt.Sprintln(s.TraceID(), s.Name(), s.Kind(), s.Status().Code(), s.Status().Message())
	}
	const want = `0b6a2c1e7f3d4c559a105d2e8f4b7c01 Update Server Error context canceled
0b6a2c1e7f3d4c559a105d2e8f4b7c01 GuaranteedUpdate etcd3 Client Unset 
0b6a2c1e7f3d4c559a105d2e8f4b7c01 Txn call failed Internal Error context canceled
`
	if got := describe(root) + describe(storage) + describe(step); got != want {
		t.Errorf("the spans are\n%s", got)
	}
	if !root.ParentSpanID().IsEmpty() || storage.ParentSpanID() != root.SpanID() || step.ParentSpanID() != storage.SpanID() {
		t.Error("the spans do not form the trace's tree")
	}
	if start := root.StartTimestamp().AsTime().Format(time.RFC3339Nano); start != "2026-04-20T14:09:08.247Z" || length(root) != 691503907 || length(step) != 690*time.Millisecond {
		t.Errorf("the root starts at %s and lasts %v, the step %v", start, length(root), length(step))
	}
	shared := map[string]any{
		"http.request.method": "PUT", "client.address": "10.0.0.1", "user_agent.original": "kubelet/v1.28.0",
		"url.path":   "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/instance",
		"latency_ms": 691.503907, "etcd_key": "/leases/kube-node-lease/instance", "message": nil, "@timestamp": nil,
	}
	expectAttributes(t, root.Attributes(), shared)
	expectAttributes(t, log.Attributes(), shared)
	expectAttributes(t, storage.Attributes(), map[string]any{
		"db.system.name": "etcd", "db.operation.name": "GuaranteedUpdate", "fields.type": "*coordination.Lease",
	})
	expectAttributes(t, log.Attributes(), map[string]any{
		"code.file.path": "trace.go", "code.line.number": int64(236), "pid": int64(1), "log.record.uid": strings.Repeat("0", 32),
	})
	if log.TraceID() != root.TraceID() || log.SpanID() != root.SpanID() || log.SeverityNumber() != plog.SeverityNumberInfo ||
		!log.Timestamp().AsTime().Equal(sinktest.Time) || !strings.HasSuffix(log.Body().Str(), "END") {
		t.Errorf("the log record is %v %v %v %v %q", log.TraceID(), log.SpanID(), log.SeverityNumber(), log.Timestamp(), log.Body().Str())
	}
	if again := export(t, update, nil); again.spans[2].SpanID() != step.SpanID() {
		t.Error("a span that is sent again has another id")
	}
}

func length(s ptrace.Span) time.Duration { return time.Duration(s.EndTimestamp() - s.StartTimestamp()) }

func TestTraceIDs(t *testing.T) {
	for auditID, wantShared := range map[string]bool{"chosen-by-a-client": true, "00000000-0000-0000-0000-000000000000": true, "": false} {
		text := strings.Replace(update, "0b6a2c1e-7f3d-4c55-9a10-5d2e8f4b7c01", auditID, 1)
		spans := export(t, text+text, nil, "signals=traces").spans
		if first, second := spans[0], spans[3]; first.TraceID().IsEmpty() || first.SpanID() == second.SpanID() ||
			(first.TraceID() == second.TraceID()) != wantShared {
			t.Errorf("audit id %q gives %v and %v", auditID, first.TraceID(), second.TraceID())
		}
	}
}

func TestEverySampleTraceIsAWaterfall(t *testing.T) {
	paths, _ := filepath.Glob(project.Path("testdata", "samples", "*.log"))
	roots := 0
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		wantLogs, wantSpans := 0, 0
		c := export(t, string(text), func(r *parser.Record) {
			if wantLogs++; r.Type == parser.TypeTrace {
				wantSpans += 1 + len(r.Trace.Steps)
			}
		}, "max_batch_bytes=8K")
		byID := map[pcommon.SpanID]ptrace.Span{}
		for _, span := range c.spans {
			byID[span.SpanID()] = span
			if span.ParentSpanID().IsEmpty() {
				roots++
				continue
			}
			parent, ok := byID[span.ParentSpanID()]
			if !ok || parent.TraceID() != span.TraceID() ||
				span.StartTimestamp() < parent.StartTimestamp() || span.EndTimestamp() > parent.EndTimestamp() {
				t.Errorf("%s: %s of %v lies outside its parent", path, span.Name(), span.TraceID())
			}
		}
		if len(c.logs) != wantLogs || len(byID) != wantSpans {
			t.Errorf("%s: %d log records and %d spans, want %d and %d", path, len(c.logs), len(byID), wantLogs, wantSpans)
		}
	}
	if roots != 81 {
		t.Errorf("%d traces, want 81", roots)
	}
}

func TestAnAuditEventIsALogRecordInItsRequestsTrace(t *testing.T) {
	const event = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"0b6a2c1e-7f3d-4c55-9a10-5d2e8f4b7c01",` +
		`"stage":"ResponseComplete","requestURI":"/api/v1/nodes/a?timeout=10s","verb":"update","user":{"username":"admin"},"sourceIPs":["10.0.0.1"],` +
		`"responseStatus":{"code":504},"requestReceivedTimestamp":"2026-04-20T14:09:08.247000Z","stageTimestamp":"2026-04-20T14:09:08.939000Z"}`
	c := export(t, update+event+"\n", nil)
	if len(c.spans) != 3 || len(c.logs) != 2 {
		t.Fatalf("%d spans and %d log records", len(c.spans), len(c.logs))
	}
	log := c.logs[1]
	if log.TraceID() != c.spans[0].TraceID() || !log.SpanID().IsEmpty() || log.SeverityNumber() != plog.SeverityNumberUnspecified || log.Body().Str() != event {
		t.Errorf("the log record is %v %v %v %q", log.TraceID(), log.SpanID(), log.SeverityNumber(), log.Body().Str())
	}
	expectAttributes(t, log.Attributes(), map[string]any{
		"record_type": "audit", "username": "admin", "latency_ms": 692.0, "http.request.method": "PUT", "url.path": "/api/v1/nodes/a",
		"url.query": "timeout=10s", "http.response.status_code": int64(504), "client.address": "10.0.0.1", "code.file.path": nil,
	})
}

func TestSeverities(t *testing.T) {
	for level, want := range map[string]string{"debug": "Debug debug", "info": "Info info", "warn": "Warn warning", "error": "Error error", "fatal": "Fatal fatal"} {
		log := export(t, `{"level":"`+level+`","ts":"2026-04-20T14:09:08.939553Z","caller":"etcdserver/server.go:1","msg":"hello"}`, nil).logs[0]
		if got := fmt.Sprint(log.SeverityNumber(), " ", log.SeverityText()); got != want {
			t.Errorf("level %s is %s, want %s", level, got, want)
		}
	}
}

func TestSignals(t *testing.T) {
	for signals, want := range map[string]string{"logs": "2 0", "traces": "0 3", "traces,logs": "2 3"} {
		c := export(t, update+"plain text\n", nil, "signals="+signals)
		if got := fmt.Sprint(len(c.logs), len(c.spans)); got != want {
			t.Errorf("%s: log records and spans are %s, want %s", signals, got, want)
		}
	}
}

func TestOtherKeysAndTheResource(t *testing.T) {
	server := sinktest.Serve(t, sinktest.Answer(200, ""))
	s := sinktest.Open(t, "sink=otlp", "endpoint="+server.URL+"/v1/logs", "resource_attributes=k8s.cluster.name=prod")
	long := strings.Repeat("x", 20000)
	sinktest.Deliver(t, s,
		sinktest.JSON(1, `{"kubernetes":{"pod_name":"api-1"},"list":[-1,2.0,18446744073709551615,true,null,{"a":"`+long+`"}]}`),
		sinktest.JSON(2, `{"@timestamp":"its own"}`))
	c := decode(t, server.Requests())
	expectAttributes(t, c.logs[0].Attributes(), map[string]any{"list": []any{int64(-1), 2.0, float64(1 << 64), true, nil, map[string]any{"a": long}}})
	expectAttributes(t, c.logs[1].Attributes(), map[string]any{"@timestamp": "its own"})
	const want = "[map[k8s.cluster.name:prod k8s.pod.name:api-1 service.name:kube-apiserver] map[k8s.cluster.name:prod service.name:kube-apiserver]]"
	if got := fmt.Sprint(c.resources); got != want {
		t.Errorf("the resources are %s", got)
	}
}

func TestTheServiceIsTheComponent(t *testing.T) {
	const etcd = `{"level":"info","ts":"2026-04-20T14:09:08.939553Z","caller":"etcdserver/server.go:1","msg":"hello"}` + "\n"
	for attributes, want := range map[string]string{
		"":                  "[map[service.name:etcd] map[service.name:kube-apiserver]]",
		"service.name=mine": "[map[service.name:mine]]",
	} {
		if got := fmt.Sprint(export(t, etcd+update, nil, "signals=logs", "resource_attributes="+attributes).resources); got != want {
			t.Errorf("with %q the resources are %s", attributes, got)
		}
	}
}

func TestAnswers(t *testing.T) {
	type handler = func(http.ResponseWriter, sinktest.Request)
	f := func(toTraces, toLogs handler, wantRequests, wantRetries, wantRefused int, wantText string) {
		t.Helper()
		server := sinktest.Serve(t, func(w http.ResponseWriter, r sinktest.Request) {
			map[string]handler{"/v1/traces": toTraces, "/v1/logs": toLogs}[r.URL.Path](w, r)
		})
		result := sendLog(t, sinktest.Open(t, "sink=otlp", "endpoint="+server.URL), update+"one\ntwo\n", nil)
		if len(server.Requests()) != wantRequests || len(result.Retry) != wantRetries || result.Refused != wantRefused ||
			!strings.Contains(fmt.Sprint(result.Err, result.Reasons), wantText) {
			t.Errorf("%+v after %d requests, want %q", result, len(server.Requests()), wantText)
		}
	}
	// ExportLogsServiceResponse{partial_success: {rejected_log_records: 2, error_message: "old"}}
	ok, partial := sinktest.Answer(200, ""), sinktest.Answer(200, "\x0a\x07\x08\x02\x12\x03old")
	f(ok, partial, 2, 0, 2, "logs were rejected in part: old")
	f(partial, ok, 2, 0, 1, "traces were rejected in part")
	f(ok, sinktest.Answer(200, "\x0a\x05\x12\x03hmm"), 2, 0, 0, "")
	f(sinktest.Answer(400, "bad"), sinktest.Answer(400, "bad"), 2, 0, 3, "bad")
	// Loki's google.rpc.Status{message: ...}
	const tooLong = "max entry size '262144' bytes exceeded for stream '{}'"
	f(ok, sinktest.Answer(400, "\x12"+string(rune(len(tooLong)))+tooLong), 2, 0, 1, "max entry size")
	f(sinktest.Answer(400, "bad"), sinktest.Answer(503, ""), 2, 3, 0, "503")
	f(sinktest.Answer(404, ""), ok, 1, 3, 0, "set option signals")

	const unknown, exhausted, precondition, internal, unavailable, unauthenticated = 2, 8, 9, 13, 14, 16
	for _, final := range []handler{
		failure(500, internal, "no"), failure(500, precondition, "no"),
		failure(500, unknown, "not retryable error: Permanent error: no"),
	} {
		f(ok, final, 2, 0, 3, "/v1/logs answered 500 Internal Server Error: no")
		f(final, ok, 2, 0, 1, "/v1/traces answered 500 Internal Server Error: no")
		f(final, final, 2, 0, 3, "500")
	}
	for _, passing := range []handler{
		sinktest.Answer(500, ""), sinktest.Answer(500, "Permanent error: a proxy's text"), sinktest.Answer(500, `{"code":13}`),
		failure(500, unknown, "sending_queue is full"), failure(500, unavailable, "data refused due to high memory usage"), // before 0.98
		failure(503, unavailable, "sending queue is full"), failure(429, exhausted, "Permanent error: over the rate limit"),
		failure(401, unauthenticated, "Permanent error: the token has expired"),
	} {
		f(ok, passing, 2, 3, 0, "/v1/logs answered")
		f(passing, ok, 1, 3, 0, "/v1/traces answered")
	}
}

// failure answers with a google.rpc.Status.
func failure(status int, code byte, message string) func(http.ResponseWriter, sinktest.Request) {
	body := binary.AppendUvarint([]byte{0x08, code, 0x12}, uint64(len(message)))
	return sinktest.Answer(status, string(body)+message, "Content-Type", "application/x-protobuf")
}

// Whichever requests fail, and whichever items are retried together, the back
// end takes no span or log record twice, and each that it lacks is counted.
func TestRetriesRepeatNeitherSignal(t *testing.T) {
	const traces = 20
	for seed := range uint64(40) {
		refusedPath := []string{"", "/v1/traces", "/v1/logs"}[seed%3]
		faults, order := rand.New(rand.NewPCG(seed, 0)), rand.New(rand.NewPCG(seed, 1))
		answered := make(chan sinktest.Request, 1000)
		server := sinktest.Serve(t, func(w http.ResponseWriter, r sinktest.Request) {
			if fault := faults.IntN(6); fault < 3 {
				w.WriteHeader([]int{500, 503, 429}[fault])
				return
			}
			answered <- r
			if r.URL.Path == refusedPath {
				failure(500, 13, "for good")(w, r)
			}
		})
		s := sinktest.Open(t, "sink=otlp", "endpoint="+server.URL, "max_batch_bytes=16K")
		items, refused := encodeLog(s, strings.Repeat(update+"text\n", traces), nil), 0
		for len(items) > 0 {
			order.Shuffle(len(items), reflect.Swapper(items))
			count := 1 + order.IntN(len(items))
			result := s.Send(t.Context(), items[:count])
			if result.Refused > 0 && !strings.HasSuffix(result.Reasons[0], "for good") {
				t.Errorf("seed %d: refused for %q", seed, result.Reasons)
			}
			refused += result.Refused
			for _, i := range result.Retry {
				items = append(items, items[i])
			}
			items = items[count:]
		}
		wantRefused := map[string]int{"/v1/traces": traces, "/v1/logs": 2 * traces}[refusedPath]
		if c := decode(t, drain(answered)); len(c.spans) != 3*traces || len(c.logs) != 2*traces || refused != wantRefused {
			t.Errorf("seed %d: %d spans, %d log records and %d refused", seed, len(c.spans), len(c.logs), refused)
		}
	}
}

func drain(queue chan sinktest.Request) (requests []sinktest.Request) {
	for len(queue) > 0 {
		requests = append(requests, <-queue)
	}
	return requests
}

func TestLogsThatAreTooLargeDoNotRepeatSpans(t *testing.T) {
	for _, tooLarge := range []func(http.ResponseWriter, sinktest.Request){
		sinktest.Answer(413, ""),
		failure(400, 3, "http: request body too large"),
		failure(500, 2, "Permanent error: error exporting items, request to http://b/v1/logs responded with HTTP Status Code 413"),
		failure(429, 8, "Permanent error: grpc: received message after decompression larger than max 4194304"),
	} {
		taken := make(chan sinktest.Request, 100)
		server := sinktest.Serve(t, func(w http.ResponseWriter, r sinktest.Request) {
			if r.URL.Path == "/v1/logs" && len(r.Content) > 5000 {
				tooLarge(w, r)
			} else {
				taken <- r
			}
		})
		result := sendLog(t, sinktest.Open(t, "sink=otlp", "endpoint="+server.URL), strings.Repeat(update, 8), nil)
		requests := drain(taken)
		if c := decode(t, requests); len(c.spans) != 24 || len(c.logs) != 8 || result.Err != nil || len(requests) < 3 {
			t.Errorf("%d spans and %d log records in %d requests: %+v", len(c.spans), len(c.logs), len(requests), result)
		}
	}
}

func TestEachSignalHasTheWholeTimeout(t *testing.T) {
	server := sinktest.Serve(t, func(http.ResponseWriter, sinktest.Request) { time.Sleep(1100 * time.Millisecond) })
	if result := sendLog(t, sinktest.Open(t, "sink=otlp", "endpoint="+server.URL, "timeout=2s"), update, nil); result.Err != nil {
		t.Error(result.Err)
	}
}
