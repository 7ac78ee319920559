package output

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"klogstitch.example/klogstitch/internal/event/eventtest"
	"klogstitch.example/klogstitch/internal/metrics"
	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/pipeline"
	"klogstitch.example/klogstitch/internal/sink"
)

const testTimeout = 10 * time.Second

// backEnd keeps every document that it takes, so that a duplicate shows.
type backEnd struct {
	mu         sync.Mutex
	fails      func() bool                   // asked for each item
	poison     string                        // fails every request that holds it
	latency    func(items int) time.Duration // from testTimeout on, there is no answer
	retryAfter time.Duration
	stored     []string
	ids        map[string]bool
}

func (*backEnd) Encode(dst []byte, doc *sink.Document) []byte {
	return append(append(dst, doc.ID[:]...), doc.JSON...)
}

func (b *backEnd) Send(ctx context.Context, items [][]byte) sink.Result {
	var latency time.Duration
	b.change(func() {
		if b.latency != nil {
			latency = b.latency(len(items))
		}
	})
	if latency > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(min(latency, testTimeout)):
		}
	}
	if ctx.Err() != nil || latency >= testTimeout {
		return sink.RetryAll(len(items), errors.New("no answer"))
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.poison != "" && bytes.Contains(bytes.Join(items, nil), []byte(b.poison)) {
		return sink.RetryAll(len(items), errors.New("status 500"))
	}
	var result sink.Result
	for i, item := range items {
		if b.fails != nil && b.fails() {
			result.Retry = append(result.Retry, i)
			result.Err, result.RetryAfter = errors.New("down"), b.retryAfter
		} else {
			b.stored, b.ids[string(item[:16])] = append(b.stored, string(item[16:])), true
		}
	}
	return result
}

func (*backEnd) Close() error { return nil }

func (b *backEnd) change(f func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	f()
}

func (b *backEnd) setDown(down bool) { b.change(func() { b.fails = func() bool { return down } }) }

func (b *backEnd) setLatency(latency time.Duration) {
	b.change(func() { b.latency = func(int) time.Duration { return latency } })
}

func (b *backEnd) sorted() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Sorted(slices.Values(b.stored))
}

type fixture struct {
	*Output
	back *backEnd
	log  eventtest.Log
}

func newFixture(t *testing.T) *fixture {
	var config options.Pipeline
	if err := options.Load(config.PluginOptions(), func(string) string { return "" }); err != nil {
		t.Fatal(err)
	}
	r := &fixture{back: &backEnd{ids: map[string]bool{}}}
	r.Output = start("test", &config, r.back, testTimeout, new(metrics.Recorder), &r.log)
	return r
}

func (r *fixture) flush(text string, worker uintptr) bool {
	return r.Flush(pipeline.Chunk{Tag: []byte("a"), Events: eventtest.Lines(text)}, worker)
}

func (r *fixture) require(t *testing.T, parts ...string) {
	t.Helper()
	got := r.back.sorted()
	for i := range min(len(got), len(parts)) {
		if !strings.Contains(got[i], parts[i]) {
			t.Errorf("document %d lacks %s: %s", i, parts[i], got[i])
		}
	}
	if len(got) != len(parts) || len(r.back.ids) != len(parts) {
		t.Errorf("%d documents with %d ids, want %d: %v", len(got), len(r.back.ids), len(parts), got)
	}
}

// cutLog returns chunks of at least six lines, so that a trace is in two at most.
func cutLog(t *testing.T, random *rand.Rand, names ...string) (whole string, chunks []string) {
	for _, name := range names {
		text, err := os.ReadFile("../../testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		whole += string(text)
	}
	for lines := slices.Collect(strings.Lines(whole)); len(lines) > 0; {
		n := min(len(lines), 6+random.IntN(10))
		chunks, lines = append(chunks, strings.Join(lines[:n], "")), lines[n:]
	}
	return whole, chunks
}

func undisturbed(t *testing.T, log string) []string {
	r := newFixture(t)
	r.flush(log, 1)
	r.Close()
	return r.back.sorted()
}

func TestRetriesInAnyOrderChangeNothing(t *testing.T) {
	f := func(t *testing.T, seed uint64) {
		random, faults := rand.New(rand.NewPCG(seed, 0)), rand.New(rand.NewPCG(seed, 1))
		whole, chunks := cutLog(t, random, "dialects/v1.17.log", "dialects/v1.25.log", "samples/v1.28-plain-a.log")
		r := newFixture(t)
		r.back.fails = func() bool { return faults.IntN(3) == 0 }
		r.config.Parser.MaxPendingBytes = 100_000 // so that only some records fit in the backlog
		var failed []string
		for len(chunks)+len(failed) > 0 {
			var chunk string
			if i := random.IntN(len(failed) + 2); i < len(failed) {
				chunk = failed[i]
				failed = slices.Delete(failed, i, i+1)
			} else if len(chunks) > 0 {
				chunk, chunks = chunks[0], chunks[1:]
			} else {
				continue
			}
			if !r.flush(chunk, 1) {
				failed = append(failed, chunk)
				time.Sleep(tickInterval)
			}
		}
		beforeClose := r.back.sorted()
		if r.Close(); !slices.Equal(beforeClose, undisturbed(t, whole)) || len(r.retries.byChunk) != 0 {
			t.Fatalf("seed %d: %d documents, want %d, or they differ", seed, len(beforeClose), len(undisturbed(t, whole)))
		}
	}
	for seed := range uint64(40) {
		synctest.Test(t, func(t *testing.T) { f(t, seed) })
	}
}

func TestWorkersInAnyOrderSplitNoTrace(t *testing.T) {
	messages := func(documents []string) (list []string) {
		for _, document := range documents {
			var fields struct{ Message, Incomplete any }
			if err := json.Unmarshal([]byte(document), &fields); err != nil {
				t.Fatal(err)
			}
			list = append(list, fmt.Sprint(fields))
		}
		return slices.Sorted(slices.Values(list))
	}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		whole, chunks := cutLog(t, random, "dialects/v1.17.log", "dialects/v1.34.log")
		r := newFixture(t)
		for worker, i := range random.Perm(len(chunks)) {
			r.flush(chunks[i], uintptr(worker))
		}
		if r.Close(); !slices.Equal(messages(r.back.sorted()), messages(undisturbed(t, whole))) {
			t.Fatalf("seed %d gives other records", seed)
		}
	}
}

func TestEqualLinesAndChunksAreDifferentDocuments(t *testing.T) {
	r := newFixture(t)
	r.flush("same\nsame", 1)
	r.flush("same\nsame", 1)
	r.Close()
	r.require(t, "same", "same", "same", "same")
}

func TestUsersKeysAndOtherEventsArrive(t *testing.T) {
	r := newFixture(t)
	r.Flush(pipeline.Chunk{Events: slices.Concat(
		eventtest.Event("log", "a line", "message", "mine", "@timestamp", "mine"), eventtest.Event("cpu", 1.0), []byte("\xc1"),
	)}, 1)
	r.Close()
	r.require(t,
		`{"@timestamp":"2026-04-20T14:09:08Z","record_type":"text","message":"a line","original_message":"mine","original_@timestamp":"mine"}`,
		`"message":"wQ=="`, `{"cpu":1.0,"@timestamp":"2026-04-20T14:09:08Z"}`)
}

func TestPendingTraceIsSentOnTimeoutDespiteAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newFixture(t)
		defer r.Close()
		r.back.setDown(true)
		if !r.flush(eventtest.TraceStart, 1) {
			t.Error("a chunk with nothing finished was not taken")
		}
		time.Sleep(time.Minute)
		r.back.setDown(false)
		time.Sleep(maxBackoff)
		r.require(t, `"incomplete":true`)
	})
}

func TestTraceWaitsThroughAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newFixture(t)
		defer r.Close()
		r.back.setDown(true)
		r.flush("text\n"+eventtest.TraceStart, 1)
		time.Sleep(30 * time.Second)
		r.back.setDown(false)
		r.flush("text\n"+eventtest.TraceStart, 1)
		time.Sleep(time.Second)
		r.flush(eventtest.TraceEnd, 1)
		r.require(t, `"text"`, `"line_count":2`)
	})
}

// The trace's start was acknowledged, so it must outlive the chunk of its end.
func TestChunkThatFluentBitDropsKeepsEarlierLines(t *testing.T) {
	r := newFixture(t)
	r.flush(eventtest.TraceStart, 1)
	r.back.setDown(true)
	for range 2 {
		if r.flush(eventtest.TraceEnd, 1) {
			t.Error("a chunk was acknowledged while its trace had not arrived")
		}
	}
	r.back.setDown(false)
	r.Close()
	r.require(t, `"line_count":2`)
}

func TestTimeoutResumesOnceTheBackEndAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newFixture(t)
		defer r.Close()
		r.back.setDown(true)
		r.flush("never retried", 1)
		r.back.setDown(false)
		r.flush("text\n"+eventtest.TraceStart, 1)
		time.Sleep(3 * time.Second)
		r.require(t, `"text"`, `"incomplete":true`)
	})
}

func TestRetryAfterIsKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newFixture(t)
		defer r.Close()
		r.back.setDown(true)
		r.back.retryAfter = 5 * time.Second
		r.flush("one", 1)
		r.back.change(func() { r.back.fails, r.back.retryAfter = nil, 0 })
		time.Sleep(4900 * time.Millisecond)
		if r.flush("two", 1) || r.flush("one", 1) || len(r.back.sorted()) > 0 {
			t.Error("a chunk was sent during the wait")
		}
		time.Sleep(300 * time.Millisecond)
		r.require(t, "one", "two")
	})
}

func TestFullBacklogDefersChunks(t *testing.T) {
	r := newFixture(t)
	r.config.Parser.MaxPendingBytes = 10
	r.flush(eventtest.TraceStart, 1)
	r.back.setDown(true)
	r.flush(eventtest.TraceEnd, 1)
	if held := r.backlog.bytes; r.flush("later", 1) || r.backlog.bytes != held || len(r.retries.byChunk) != 2 {
		t.Error("a chunk was parsed although the backlog is full")
	}
	r.back.setDown(false)
	r.flush(eventtest.TraceEnd, 1)
	r.flush("later", 1)
	r.Close()
	r.require(t, "later", `"line_count":2`)
}

func TestWhatCannotBeSentAtTheEndIsInTheLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newFixture(t)
		r.back.setDown(true)
		r.flush(eventtest.TraceStart, 1)
		if r.Close(); !strings.Contains(r.log.String(), "url:/api/v1/nodes/a") {
			t.Errorf("the log has %q", r.log.String())
		}
	})
}

func TestWrongOptionIsNamed(t *testing.T) {
	for option, want := range map[string]string{"url": "no option url", "sink": "option sink", "min_latency": "option min_latency"} {
		_, err := Start("test", map[string]string{option: "nonsense"}, new(eventtest.Log))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", option, err)
		}
	}
}
