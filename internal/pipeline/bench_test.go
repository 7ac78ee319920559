package pipeline

import (
	"cmp"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tinylib/msgp/msgp"

	"klogstitch.example/klogstitch/internal/event"
	"klogstitch.example/klogstitch/internal/event/eventtest"
	"klogstitch.example/klogstitch/internal/live"
	"klogstitch.example/klogstitch/internal/metrics"
	"klogstitch.example/klogstitch/parser"
)

// writer writes as the filter does, or with json as the output does.
type writer struct {
	out  []byte
	json bool
}

func (w *writer) Record(_ *parser.Record, o *Origin) {
	if w.json {
		w.out = o.Document.AppendJSON(w.out, event.Time(o.Header))
	} else {
		w.out = o.Document.AppendMsgpack(append(w.out, o.Header...))
	}
}

func (w *writer) Pass(e *event.Event)   { w.out = append(w.out, e.Bytes...) }
func (*writer) Claim(*event.Event) bool { return false }

// tailed encodes lines as the tail input does.
func tailed(text string) Chunk {
	chunk := Chunk{Tag: []byte("kube-apiserver")}
	for line := range strings.Lines(text) {
		chunk.Events = append(event.AppendHeaderStart(chunk.Events, time.Unix(eventtest.Seconds, 0)), "\xdf\x00\x00\x00\x00\xdf\x00\x00\x00\x01\xa3log"...)
		chunk.Events = msgp.AppendString(chunk.Events, strings.TrimSuffix(line, "\n"))
	}
	return chunk
}

// withMetrics is the option, with a port that was free a moment ago.
func withMetrics(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return "metrics_listen " + listener.Addr().String()
}

// started returns a Pipeline as a plugin starts it, in a hub of its own.
func started(t testing.TB, w *writer, settings ...string) *Pipeline {
	config := configOf(t, settings...)
	recorder, err := metrics.Start(config.MetricsListen, "filter", t.Name())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(recorder.Close)
	p := New(config, w, recorder, new(eventtest.Log))
	p.JoinHub(new(live.Hub), t.Name())
	return p
}

// benchmarksOn returns a function that times some options on a file, or on $BENCH_LOG.
func benchmarksOn(b *testing.B, path string) func(name string, settings ...string) {
	text, err := os.ReadFile(cmp.Or(os.Getenv("BENCH_LOG"), path))
	if err != nil {
		b.Fatal(err)
	}
	chunk := tailed(string(text))
	return func(name string, settings ...string) {
		b.Run(name, func(b *testing.B) {
			w := writer{json: name == "json"}
			p := started(b, &w, settings...)
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				w.out = w.out[:0]
				p.Process(chunk, time.Unix(eventtest.Seconds, 0))
				p.Tick(time.Now(), true)
			}
		})
	}
}

// BenchmarkAudit shows what each option costs where nearly every event is left out.
func BenchmarkAudit(b *testing.B) {
	f := benchmarksOn(b, "../../testdata/audit/v1.34.log")
	f("slow", "min_latency 500ms")
	f("live", "min_latency 500ms", "incidents on", "usage_interval 1m")
	f("metrics", "min_latency 500ms", "incidents on", "usage_interval 1m", withMetrics(b))
	f("redact", "min_latency 500ms", "incidents on", "usage_interval 1m", withMetrics(b), "redact client_ip,secret_names,url_query,usernames")
}

// BenchmarkOptions shows what each option costs on a container's log.
func BenchmarkOptions(b *testing.B) {
	samples, _ := filepath.Glob("../../testdata/containers/kube-apiserver*")
	f := benchmarksOn(b, samples[0])
	f("default")
	f("shipped", "event_time log", "add_fields node=cp-1")
	f("incidents", "event_time log", "add_fields node=cp-1", "incidents on")
	f("json", "event_time log", "add_fields node=cp-1")
	f("compact", "record_fields compact")
	f("fields", "record_fields level,caller,latency_ms,etcd_key,webhook_name,message")
	f("types", "record_types webhook")
	f("shared", "unknown_lines pass", "nest_under klogstitch", "preserve_key on")
	f("redact", "redact client_ip,secret_names,url_query,usernames")
}
