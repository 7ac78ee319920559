package output

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tinylib/msgp/msgp"

	"klogstitch.example/klogstitch/internal/event"
	"klogstitch.example/klogstitch/internal/event/eventtest"
	"klogstitch.example/klogstitch/internal/metrics"
	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/pipeline"
	"klogstitch.example/klogstitch/internal/sink"
)

func startWith(t testing.TB, to sink.Sink, settings map[string]string) *Output {
	var config options.Pipeline
	if err := options.LoadProperties(config.PluginOptions(), settings); err != nil {
		t.Fatal(err)
	}
	return start("test", &config, to, testTimeout, new(metrics.Recorder), new(eventtest.Log))
}

// watcher is a sink that only shows its documents.
type watcher func(*sink.Document)

func (see watcher) Encode(dst []byte, doc *sink.Document) []byte {
	see(doc)
	return dst
}

func (watcher) Send(context.Context, [][]byte) sink.Result { return sink.Result{} }
func (watcher) Close() error                               { return nil }

func eachDocument(t *testing.T, events []byte, settings map[string]string, see watcher) {
	t.Helper()
	count := 0
	o := startWith(t, watcher(func(doc *sink.Document) { count++; see(doc) }), settings)
	o.Flush(pipeline.Chunk{Tag: []byte("a"), Events: events}, 0)
	if o.Close(); count == 0 {
		t.Error("no documents")
	}
}

func TestMsgpackSaysWhatJSONSays(t *testing.T) {
	paths, _ := filepath.Glob("../../testdata/*/*.log")
	pod := msgp.Raw(eventtest.Map("pod_name", "api-1", "list", []any{-1, uint64(math.MaxUint64), 2.0, true, nil}))
	var events []byte
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(text)) {
			events = append(events, eventtest.Event("log", strings.TrimSuffix(line, "\n"), "level", "mine", "kubernetes", pod)...)
		}
	}
	for _, settings := range []map[string]string{
		{"keep_raw": "on", "preserve_key": "on"},
		{"nest_under": "klog", "add_fields": "node=a", "event_time": "log"},
		{"record_fields": "compact", "redact": "client_ip,secret_names,url_query,usernames"},
	} {
		eachDocument(t, events, settings, func(doc *sink.Document) {
			fromJSON := *doc
			fromJSON.Shaped, doc.JSON = nil, nil // the record must not need its JSON
			got, want := event.AppendJSON(nil, doc.AppendMsgpack(nil)), event.AppendJSON(nil, fromJSON.AppendMsgpack(nil))
			if string(got) != string(want) && !t.Failed() {
				t.Errorf("with %v:\n got %s\nwant %s", settings, got, want)
			}
		})
	}
}

func TestMsgpackHasOnlyTheTypesOfJSON(t *testing.T) {
	f := func(nest string, key, value, wantKey, want any) {
		t.Helper()
		wantEnd := eventtest.Map(wantKey, want)[1:]
		if wantKey == nil {
			wantEnd = eventtest.Map("message", "text")[1:]
		}
		eachDocument(t, eventtest.Event("log", "text", key, value), map[string]string{"nest_under": nest}, func(doc *sink.Document) {
			if got := doc.AppendMsgpack(nil); !strings.HasSuffix(string(got), string(wantEnd)) {
				t.Errorf("%v: %q does not end in %q", key, got, wantEnd)
			}
		})
	}
	inMap := func(pairs ...any) msgp.Raw { return eventtest.Map(pairs...) }
	f("", "k", []byte("binary"), "k", "binary")
	f("", []byte("k"), 1, "k", 1)
	f("", "k\xff", "a\xfe", `k\xff`, `a\xfe`)
	f("", 7, true, "7", true)
	f("", "k", []any{"a", inMap("b", 1, 2, 3)}, "k", []any{"a", inMap("b", 1, "2", 3)})
	f("", "k", inMap("a", []any{[]byte("\xff")}), "k", inMap("a", []any{`\xff`}))
	f("", "k", float32(2), "k", 2.0)
	f("", "k", math.NaN(), "k", "NaN")
	f("", "k", math.Inf(-1), "k", "-Inf")
	f("", "k", msgp.Raw("\xd4\x09\x01"), "k", "d40901")
	f("", "@timestamp", "mine", "original_@timestamp", "mine")
	f("klog", "@timestamp", "mine", "@timestamp", "mine")
	f("klog", "@timestamp", time.Unix(eventtest.Seconds, 0).Format(time.RFC3339), nil, nil)
}
