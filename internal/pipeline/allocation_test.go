package pipeline

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"klogstitch.example/klogstitch/internal/event/eventtest"
)

// quickRequests is one second of a calm cluster's audit log: reads, writes, a watch and a denial.
func quickRequests(second int) string {
	var log strings.Builder
	for i, request := range []struct {
		stage, verb, uri, name string
		status                 int
	}{
		{"ResponseComplete", "get", "/api/v1/namespaces/shop/secrets/key?timeout=5s", "key", 200},
		{"ResponseComplete", "list", `/api/v1/namespaces/shop/secrets?limit=500\u0026resourceVersion=0`, "", 200},
		{"ResponseComplete", "update", "/api/v1/namespaces/shop/secrets/key", "key", 200},
		{"ResponseComplete", "create", "/api/v1/namespaces/shop/secrets", "new", 201},
		{"ResponseComplete", "delete", "/api/v1/namespaces/shop/secrets/new", "new", 403},
		{"ResponseStarted", "watch", "/api/v1/namespaces/shop/secrets?watch=true", "", 200},
	} {
		const layout = "2006-01-02T15:04:05.000000Z"
		start := time.Date(2025, 4, 20, 0, 0, second, i*150e6, time.UTC)
		fmt.Fprintf(&log, `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"%d-%d","stage":%q,"requestURI":"%s","verb":%q,`+
			`"user":{"username":"alice"},"sourceIPs":["10.0.0.1"],"userAgent":"app/1","objectRef":{"resource":"secrets","namespace":"shop","name":%q},`+
			`"responseStatus":{"metadata":{},"code":%d},"requestReceivedTimestamp":%q,"stageTimestamp":%q,`+
			`"annotations":{"authorization.k8s.io/reason":"RBAC: allowed to User \"alice\""}}`+"\n",
			second, i, request.stage, request.uri, request.verb, request.name, request.status, start.Format(layout), start.Add(3*time.Millisecond).Format(layout))
	}
	return log.String()
}

func TestAQuickRequestMakesNoAllocation(t *testing.T) {
	f := func(settings ...string) {
		t.Helper()
		var w writer
		p := started(t, &w, append(settings, "incidents on", "usage_interval 1h")...)
		// AllocsPerRun rounds down, so one run is all the requests. The first, which it does not count, lets the buffers grow.
		const seconds = 600
		var chunks []Chunk
		for second := range 2 * seconds {
			chunks = append(chunks, tailed(quickRequests(second)))
		}
		allocations := testing.AllocsPerRun(1, func() {
			for _, chunk := range chunks[:seconds] {
				w.out = w.out[:0]
				p.Process(chunk, time.Now())
			}
			chunks = chunks[seconds:]
		})
		const clockTicks = 5 // the live clock notes arrivals by the wall clock, in a slice that grows
		if allocations > clockTicks {
			t.Errorf("%v: %v allocations in %d seconds of requests", settings, allocations, seconds)
		}
		p.Tick(time.Now(), true)
		if counted := fmt.Sprint(eventtest.Decode(t, w.out)); !strings.Contains(counted, fmt.Sprint("requests:", 2*seconds)) {
			t.Errorf("%v: the requests were not counted: %s", settings, counted)
		}
	}
	f()
	f("min_latency 500ms")
	f("min_latency 500ms", withMetrics(t))
	f("min_latency 500ms", withMetrics(t), "redact client_ip,secret_names,url_query,usernames,audit_objects")
}
