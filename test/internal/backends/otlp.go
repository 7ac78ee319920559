// The OpenTelemetry Collector and Jaeger, which is built on it. The URL of each is its OTLP port.

package backends

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"testing"
)

// startOTLP runs a program with an OTLP receiver and the rest of its config.
func startOTLP(t testing.TB, name, config string, settings ...string) *server {
	t.Helper()
	path := program(t, name)
	s := newServer(t, t.TempDir(), probe{http.MethodPost, "/v1/traces", "{}"})
	var args []string
	for _, yaml := range append([]string{
		config,
		"receivers::otlp::protocols::http::endpoint: 127.0.0.1:" + s.Port,
		"service::telemetry::metrics::level: none", // or it listens on 8888
	}, settings...) {
		args = append(args, "--config=yaml:"+yaml)
	}
	s.command = func() *exec.Cmd { return exec.Command(path, args...) }
	t.Cleanup(s.Close)
	s.Start(t)
	return &s
}

// StartCollector starts a Collector that passes logs and spans on to two OTLP
// endpoints, and returns its port. Each of the settings is "KEY::KEY: VALUE".
func StartCollector(t testing.TB, logsURL, tracesURL string, settings ...string) string {
	t.Helper()
	return startOTLP(t, "otelcol", fmt.Sprintf(`
exporters:
  otlp_http/logs: {endpoint: %q}
  otlp_http/traces: {endpoint: %q}
service:
  pipelines:
    logs: {receivers: [otlp], exporters: [otlp_http/logs]}
    traces: {receivers: [otlp], exporters: [otlp_http/traces]}
`, logsURL, tracesURL), settings...).Port
}

// Jaeger is a running server.
type Jaeger struct {
	*server
	query server
}

// StartJaeger starts a server that keeps its traces in memory.
func StartJaeger(t testing.TB) *Jaeger {
	t.Helper()
	query := newServer(t, "", probe{})
	return &Jaeger{startOTLP(t, "jaeger", fmt.Sprintf(`
extensions:
  jaeger_storage: {backends: {memory: {memory: {max_traces: 10000}}}}
  jaeger_query:
    storage: {traces: memory}
    http: {endpoint: "127.0.0.1:%s"}
    grpc: {endpoint: "127.0.0.1:0"}
exporters:
  jaeger_storage_exporter: {trace_storage: memory}
service:
  extensions: [jaeger_storage, jaeger_query]
  pipelines:
    traces: {receivers: [otlp], exporters: [jaeger_storage_exporter]}
`, query.Port)), query}
}

// JaegerSpan is a span as Jaeger's own page gets it. Times are in microseconds.
type JaegerSpan struct {
	TraceID, SpanID, OperationName string
	StartTime, Duration            int64
	References                     []struct{ SpanID string }
	Warnings                       []string
	Tags                           []struct {
		Key   string
		Value any
	}
}

// Tag returns the value of a tag, or nil.
func (s JaegerSpan) Tag(key string) any {
	for _, tag := range s.Tags {
		if tag.Key == key {
			return tag.Value
		}
	}
	return nil
}

// Spans returns the spans of all traces under a path of the API that Jaeger's page uses.
func (j *Jaeger) Spans(t testing.TB, path string) (spans []JaegerSpan) {
	t.Helper()
	var answer struct {
		Data []struct{ Spans []JaegerSpan }
	}
	if err := json.Unmarshal(j.query.Do(t, http.MethodGet, path, ""), &answer); err != nil {
		t.Fatal(err)
	}
	for _, trace := range answer.Data {
		spans = append(spans, trace.Spans...)
	}
	return spans
}
