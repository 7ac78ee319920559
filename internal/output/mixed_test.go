package output

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"klogstitch.example/klogstitch/internal/event"
	"klogstitch.example/klogstitch/internal/event/eventtest"
	"klogstitch.example/klogstitch/internal/filter"
	"klogstitch.example/klogstitch/internal/metrics"
	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/pipeline"
)

// plugins run chunks through the filter or the output, and return all that it wrote, as JSON.
var plugins = map[string]func(t *testing.T, properties map[string]string, chunks ...[]byte) string{
	"filter": func(t *testing.T, properties map[string]string, chunks ...[]byte) string {
		f, err := filter.New("test", properties, new(eventtest.Log))
		if err != nil {
			t.Fatal(err)
		}
		defer f.Close()
		var events, out []byte
		for i, chunk := range chunks {
			call := filter.Call{Chunk: pipeline.Chunk{Tag: []byte("a"), Events: chunk}, Now: time.Now(), Stopping: i == len(chunks)-1}
			events, _ = f.Filter(events, call)
		}
		for len(events) > 0 {
			var e event.Event
			if events, err = e.Read(events); err != nil {
				t.Fatal(err)
			}
			out = append(event.AppendJSON(out, e.Bytes[len(e.Header):]), '\n')
		}
		return string(out)
	},
	"output": func(t *testing.T, properties map[string]string, chunks ...[]byte) string {
		var config options.Pipeline
		if err := options.LoadProperties(config.PluginOptions(), properties); err != nil {
			t.Fatal(err)
		}
		back := &backEnd{ids: map[string]bool{}}
		o := start("test", &config, back, testTimeout, new(metrics.Recorder), new(eventtest.Log))
		for _, chunk := range chunks {
			o.Flush(pipeline.Chunk{Tag: []byte("a"), Events: chunk}, 1)
		}
		o.Close()
		return strings.Join(back.stored, "\n") + "\n"
	},
}

// A sample is an event's keys and values, in which § stands for the event's own mark.
type sample []string

func lines(text string) (samples []sample) {
	for line := range strings.SplitSeq(text, "\n") {
		samples = append(samples, sample{"log", line})
	}
	return samples
}

const (
	header      = "E0420 14:09:35.524359       1 a.go:1] "
	cri         = "2026-04-20T14:09:35.6Z stderr "
	traceHeader = header + `Trace[1]: "Get" url:/§`
	traceTail   = " (20-Apr-2026 14:09:34.913) (total time: 611ms):"
)

// entries have one of each kind that waits. Every start of one is a pending state.
var entries = [][]sample{
	lines(traceHeader + traceTail + "\nTrace[1]: ---\"§\" 611ms (14:09:35.524)\n" + strings.TrimSpace(eventtest.TraceEnd)),
	lines(traceHeader + "\n§" + traceTail),
	lines("panic: §\nGET /§ 200\ngoroutine 1 [running]:\nmain.§()\n\t/src/§.go:1"),
	lines(cri + "F panic: §\n" + cri + "F GET /§ 200"),
	lines("F" + header[1:] + "§\ngoroutine 1 [running]:\nmain.§()"),
	lines("WARNING: DATA RACE\nRead at §"),
	lines(header + "\"§\" value=<\n\t§\n >"),
	lines(header + "§ check failed: readyz\n[-]§ failed"),
	lines(header + "Error in audit plugin '§' affecting 1 audit events\nImpacted events:"),
	lines(header + "§ {\n  \"§\": 1\n}"),
	lines(header + "§ ResponseCode: 503, Body: x\n§\n, Header: map[]"),
	lines(header + "GET /§: (1ms) 500\nlogging error output: §"),
	lines(cri + "P " + header + "§\n" + cri + "F §"),
	{{"log", header + "§", "logtag", "P"}, {"log", "§", "logtag", "F"}},
}

// strangers are other applications' events. One that is blank has its mark in another key.
var strangers = []sample{
	{"message", "", "order", "§"}, {"message", " ", "order", "§"}, {"log", "\r\n", "order", "§"}, {"log", "\n\n", "order", "§"},
	{"MESSAGE", "\x1b[0m", "order", "§"}, {"log", "\ufeff", "order", "§"}, {"log", "\u00a0", "order", "§"}, {"order", "§"},
	{"message", `{"log":"","attrs":"§"}`, "order", "§"}, {"message", `level=info msg="" component=§ stream=stdout`, "order", "§"},
	{"log", "GET /§ 200"}, {"log", "\tat §(App.java:10)"}, {"message", "failed:\n§\n\nat once"}, {"log", `{"level":"info","msg":"§"}`},
	{"log", `{"level":"info","ts":1798197569.5,"caller":"app/main.go:42","msg":"§"}`}, {"caller", "app/main.go:42", "ts", "1", "msg", "§"},
}

// requireEachOnce gives a plugin the samples in chunks, and looks for their marks.
func requireEachOnce(t *testing.T, samples []sample, endsChunk func() bool) {
	t.Helper()
	chunks := [][]byte{nil}
	var marks []string
	for i, s := range samples {
		mark := fmt.Sprintf("mark%dx", i)
		if strings.Contains(strings.Join(s, ""), "§") {
			marks = append(marks, mark)
		}
		var pairs []any
		for _, text := range s {
			pairs = append(pairs, strings.ReplaceAll(text, "§", mark))
		}
		if endsChunk() {
			chunks = append(chunks, nil)
		}
		chunks[len(chunks)-1] = append(chunks[len(chunks)-1], eventtest.Event(pairs...)...)
	}
	for name, run := range plugins {
		for _, properties := range []map[string]string{{}, {"unknown_lines": "pass", "nest_under": "k"}, {"max_pending_bytes": "2K"}} {
			records := strings.Split(run(t, properties, chunks...), "\n")
			for _, mark := range marks {
				with := slices.DeleteFunc(slices.Clone(records), func(r string) bool { return !strings.Contains(r, mark) })
				if len(with) != 1 {
					t.Fatalf("the %s with %v has %s in %d records, of %q:\n%s", name, properties, mark, len(with), samples, strings.Join(records, "\n"))
				}
			}
		}
	}
}

func TestNoEventVanishesInAnyPendingState(t *testing.T) {
	for _, entry := range entries {
		for cut := range len(entry) + 1 {
			for _, stranger := range strangers {
				requireEachOnce(t, slices.Concat(entry[:cut], []sample{stranger}, entry[cut:]), func() bool { return false })
			}
		}
	}
}

func TestEachEventOfAMixedStreamIsInOneRecord(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var samples []sample
		for range 8 {
			entry := entries[random.IntN(len(entries))]
			for _, s := range entry[:1+random.IntN(len(entry))] {
				samples = append(samples, s)
				for random.IntN(2) == 0 {
					samples = append(samples, strangers[random.IntN(len(strangers))])
				}
			}
		}
		requireEachOnce(t, samples, func() bool { return random.IntN(4) == 0 })
	}
}
