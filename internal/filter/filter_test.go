package filter

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tinylib/msgp/msgp"

	"klogstitch.example/klogstitch/internal/event"
	"klogstitch.example/klogstitch/internal/event/eventtest"
	"klogstitch.example/klogstitch/internal/pipeline"
)

const (
	start, end = eventtest.TraceStart, eventtest.TraceEnd
	plain      = "I0420 14:09:35.524359       1 a.go:1] plain"
)

type rig struct {
	*Filter
	t   testing.TB
	log eventtest.Log
	now time.Time
}

func newRig(t testing.TB, properties map[string]string) *rig {
	r := &rig{t: t, now: time.Now()}
	var err error
	if r.Filter, err = New("test", properties, &r.log); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *rig) raw(tag string, chunk []byte) []byte {
	out, _ := r.Filter.Filter(nil, Call{Chunk: pipeline.Chunk{Tag: []byte(tag), Events: chunk, Input: 7}, Now: r.now})
	return out
}

func (r *rig) filter(tag string, events ...[]byte) []eventtest.Decoded {
	return eventtest.Decode(r.t, r.raw(tag, slices.Concat(events...)))
}

// input plays the host's side of wake-ups.
type input func(Wakeup) bool

func (input) CanAppend(handle uintptr) bool { return handle == 7 }

func (input) Any() uintptr { return 7 }

func (in input) Append(w Wakeup) AppendResult {
	if in(w) {
		return Filtered
	}
	return Refused
}

// tick lets time pass, with an input that takes the wake-ups or refuses them.
func (r *rig) tick(d time.Duration, paused bool) map[string][]eventtest.Decoded {
	r.now = r.now.Add(d)
	late := map[string][]eventtest.Decoded{}
	r.Wake(r.now, false, input(func(w Wakeup) bool {
		if !paused {
			late[w.Tag] = append(late[w.Tag], r.filter(w.Tag, w.Event)...)
		}
		return !paused
	}))
	return late
}

// check compares the keys that each JSON object names; null means absent.
func check(t *testing.T, got []eventtest.Decoded, want ...string) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d events, want %d: %v", len(got), len(want), got)
	}
	for i := range want {
		var fields map[string]any
		if err := json.Unmarshal([]byte(want[i]), &fields); err != nil {
			t.Fatal(err)
		}
		for key, value := range fields {
			if !reflect.DeepEqual(got[i].Body[key], value) {
				t.Errorf("event %d: want %s=%v in %v", i, key, value, got[i].Body)
			}
		}
	}
}

func TestTheRestOfTheRecordIsTheUsers(t *testing.T) {
	r := newRig(t, nil)
	header := eventtest.Header(5, "otlp", "kept")
	got := r.filter("a",
		header, eventtest.Map("pod", map[string]any{"n": 1}, "log", start, "verb", "mine", "original_verb", "older", "namespace", "mine"),
		eventtest.Event("log", end, "pod", "of the last line"))
	check(t, got, `{"log":null,"pod":{"n":1},"verb":"GET","original_verb":"older","original_original_verb":"mine","namespace":"mine","line_count":2,"@timestamp":null}`)
	if !bytes.Equal(got[0].Header, header) {
		t.Errorf("the header is %x", got[0].Header)
	}

	oldHeader := msgp.AppendUint([]byte{0x92}, 5)
	if got = r.filter("a", oldHeader, eventtest.Map("MESSAGE", start+end)); !bytes.Equal(got[0].Header, oldHeader) {
		t.Errorf("the old header became %x", got[0].Header)
	}
	check(t, got, `{"line_count":2,"MESSAGE":null}`)
	check(t, r.filter("a", eventtest.Event("message", "mine", "log", plain)), `{"message":"plain","original_message":"mine"}`)
}

func TestWhatHoldsNoLineIsUntouched(t *testing.T) {
	r := newRig(t, nil)
	enriched := r.raw("a", eventtest.Lines(start+end+"text"))
	for _, chunk := range [][]byte{eventtest.Event("cpu", 0.5), eventtest.Event("log", 7), eventtest.Event("msg", "an app's"), enriched, []byte("\xc1junk")} {
		if got := r.raw("a", chunk); !bytes.Equal(got, chunk) {
			t.Errorf("%q became %q", chunk, got)
		}
	}
	if !strings.Contains(r.log.String(), "are not log events") {
		t.Error("the junk was not reported")
	}
}

func TestStreamsNeverMix(t *testing.T) {
	r := newRig(t, map[string]string{"stream_keys": "pod", "log_key": "line"})
	check(t, r.filter("a", eventtest.Event("line", start, "pod", "x")))
	check(t, r.filter("b", eventtest.Event("line", end, "pod", "x")), `{"incomplete":true}`)
	check(t, r.filter("a", eventtest.Event("line", end, "pod", "y")), `{"incomplete":true}`)
	check(t, r.filter("a", eventtest.Event("line", end, "pod", "x")), `{"incomplete":null,"line_count":2}`)
}

func TestLateRecordReturnsToItsGroup(t *testing.T) {
	r := newRig(t, map[string]string{"max_pending_bytes": "1500"})
	open := func(name string) []byte {
		return append(eventtest.Header(math.MaxUint32), eventtest.Map("message", name)...)
	}
	closed := []byte(event.GroupEndMarker)
	check(t, r.filter("a", open("one"), eventtest.Lines(start), closed))
	got := r.filter("a", open("two"), eventtest.Lines(start+end), closed)
	check(t, got, `{"message":"two"}`, `{}`, `{"message":"one"}`, `{"incomplete":true}`, `{}`, `{"message":"two"}`, `{"line_count":2}`, `{}`)
	if got[1].Kind != event.GroupEnd || got[4].Kind != event.GroupEnd {
		t.Errorf("groups are not closed: %v", got)
	}
}

func TestTimeoutWaitsForAPausedInput(t *testing.T) {
	r := newRig(t, nil)
	r.filter("a", eventtest.Lines(start))
	check(t, r.tick(time.Second, false)["a"])
	check(t, r.tick(time.Hour, true)["a"])
	check(t, r.filter("a", eventtest.Lines(end)), `{"line_count":2,"incomplete":null}`)

	r.filter("a", eventtest.Lines(start))
	r.filter("b", eventtest.Lines(start))
	r.tick(time.Hour, true)
	late := r.tick(time.Millisecond, false)
	check(t, late["a"], `{"incomplete":true}`)
	check(t, late["b"], `{"incomplete":true}`)
	if r.pending(false) {
		t.Error("something still waits")
	}
}

func TestLostWakeupsAreRetriedWithBackoff(t *testing.T) {
	r := newRig(t, nil)
	r.filter("a", eventtest.Lines(start))
	sent := 0
	for range 3000 { // ten minutes
		r.now = r.now.Add(200 * time.Millisecond)
		r.Wake(r.now, false, input(func(Wakeup) bool { sent++; return true }))
	}
	if sent < 10 || sent > 20 {
		t.Errorf("%d wake-ups", sent)
	}
	check(t, r.filter("a", eventtest.Lines(plain)), `{"message":"plain"}`, `{"incomplete":true}`)
}

func TestWakeupOfOneTagLeavesAPausedOneWaiting(t *testing.T) {
	r := newRig(t, nil)
	r.filter("paused", eventtest.Lines(start))
	r.filter("b", eventtest.Lines(start))
	r.now = r.now.Add(time.Minute)
	r.Wake(r.now, false, input(func(w Wakeup) bool {
		if w.Tag == "b" {
			check(t, r.filter("b", w.Event), `{"incomplete":true}`)
		}
		return true // a threaded input queues it
	}))
	check(t, r.filter("paused", eventtest.Lines(end)), `{"line_count":2,"incomplete":null}`)
}

// A processor runs before its input looks whether it is paused.
func TestRecordsThatTheInputDropsComeAgain(t *testing.T) {
	r := newRig(t, nil)
	r.filter("a", eventtest.Lines(start))
	r.now = r.now.Add(time.Minute)
	for range 3 {
		r.Wake(r.now, false, input(func(w Wakeup) bool { return len(r.raw(w.Tag, w.Event)) == 0 }))
	}
	check(t, r.tick(0, false)["a"], `{"incomplete":true}`)
}

func TestWakeupIsKnownByAnyOfItsMarks(t *testing.T) {
	r, other := newRig(t, nil), newRig(t, nil)
	for _, rewrite := range []func(e *event.Event) []byte{
		func(e *event.Event) []byte { return slices.Concat(e.Header, eventtest.Map("log", start)) },
		func(e *event.Event) []byte { return slices.Concat(eventtest.Header(5), e.Bytes[len(e.Header):]) },
		func(e *event.Event) []byte {
			return slices.Concat(event.AppendHeaderStart(nil, event.Time(e.Header)), eventtest.Map(), eventtest.Map("log", strings.TrimSpace(start)))
		},
	} {
		r.filter("a", eventtest.Lines(start))
		r.now = r.now.Add(time.Minute)
		var got []eventtest.Decoded
		r.Wake(r.now, false, input(func(w Wakeup) bool {
			var e event.Event
			_, err := e.Read(other.raw("a", w.Event))
			got = r.filter("a", rewrite(&e))
			return err == nil
		}))
		if check(t, got, `{"incomplete":true}`); r.pending(false) || other.pending(false) {
			t.Error("the wake-up was read as a line")
		}
	}
}

func TestRecordOfAnotherTagKeepsItsTag(t *testing.T) {
	r := newRig(t, map[string]string{"max_pending_bytes": "1500"})
	r.filter("a", eventtest.Lines(start))
	check(t, r.filter("b", eventtest.Lines(start)))
	check(t, r.tick(0, false)["a"], `{"incomplete":true}`)
	if r.Close(); !strings.Contains(r.log.String(), "(tag b, ") {
		t.Errorf("the log has %q", r.log.String())
	}
}

func TestSelectionIsCounted(t *testing.T) {
	r := newRig(t, map[string]string{"record_types": "trace", "min_latency": "700ms"})
	check(t, r.filter("a", eventtest.Lines(start+end+plain+"\n"+start+"Trace[1]: [1s] [1s] END")), `{"latency_ms":1000}`)
	if h := &r.recorder.Health; h.LinesIn.Load() != 5 || h.LeftOut.Load() != 2 || h.RecordsOut.Load() != 1 {
		t.Errorf("in %d, left out %d, out %d", h.LinesIn.Load(), h.LeftOut.Load(), h.RecordsOut.Load())
	}
}

func TestPiecesFromTheCRIParserAreJoined(t *testing.T) {
	got := newRig(t, nil).filter("a", eventtest.Event("logtag", "P", "message", plain[:9]), eventtest.Event("logtag", "F", "message", plain[9:]))
	check(t, got, `{"record_type":"log","message":"plain"}`)
}

func readLog(t testing.TB, name string) string {
	text, err := os.ReadFile("../../testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestParsedJSONEqualsItsText(t *testing.T) {
	log := readLog(t, "dialects/v1.33-json.log") + readLog(t, "dialects/v1.21-json.log") +
		`{"ts":1.5,"caller":"httplog/httplog.go:1","msg":"HTTP","v":3,"verb":"GET","URI":"/api/v1/pods","latency":"1ms","resp":200}` + "\n"
	text, parsed := newRig(t, nil), newRig(t, nil)
	for line := range strings.Lines(log) {
		if line[0] != '{' { // written before the server has read its flags
			continue
		}
		var members map[string]any
		decoder := json.NewDecoder(strings.NewReader(line))
		decoder.UseNumber() // as Fluent Bit does, it keeps a whole number whole
		if err := decoder.Decode(&members); err != nil {
			t.Fatal(err)
		}
		members["kubernetes"] = map[string]any{"pod_name": "a"}
		body, _ := msgp.AppendMapStrIntf(eventtest.Header(5), members)
		got, want := parsed.filter("a", body), text.filter("a", eventtest.Event("log", line, "kubernetes", members["kubernetes"]))
		if !reflect.DeepEqual(got[0].Body, want[0].Body) {
			t.Errorf("\n got %v\nwant %v", got[0].Body, want[0].Body)
		}
	}
	check(t, parsed.filter("a", eventtest.Event("ts", 1.5, "msg", "New", "v", 0, "cluster", "prod")), `{"message":"New","cluster":"prod","fields":{"cluster":"prod"},"msg":null}`)
}

func TestRecordsDoNotDependOnChunks(t *testing.T) {
	lines := slices.Collect(strings.Lines(readLog(t, "dialects/v1.17.log") + readLog(t, "dialects/v1.25.log") + readLog(t, "samples/v1.28-plain-a.log")))
	want := newRig(t, nil).raw("a", eventtest.Lines(strings.Join(lines, "")))
	for seed := range uint64(20) {
		random, r := rand.New(rand.NewPCG(seed, 0)), newRig(t, nil)
		var got []byte
		for rest := lines; len(rest) > 0; {
			n := min(len(rest), 1+random.IntN(5))
			got, rest = append(got, r.raw("a", eventtest.Lines(strings.Join(rest[:n], "")))...), rest[n:]
		}
		if !bytes.Equal(got, want) {
			t.Errorf("seed %d gives other records", seed)
		}
	}
}

func TestManyTagsLoseNothing(t *testing.T) {
	const tags = 100_000
	r, out := newRig(t, nil), 0
	chunk := eventtest.Lines(start)
	for n := range tags {
		out += bytes.Count(r.raw(fmt.Sprint(n), chunk), []byte("incomplete"))
	}
	r.now = r.now.Add(time.Minute)
	r.Wake(r.now, false, input(func(w Wakeup) bool {
		out += bytes.Count(r.raw(w.Tag, w.Event), []byte("incomplete"))
		return true
	}))
	if out != tags || r.pending(false) {
		t.Errorf("%d of %d traces came out", out, tags)
	}
}

func benchmarkCall(t testing.TB) Call {
	chunk := eventtest.Lines(readLog(t, "samples/v1.28-plain-a.log"))
	return Call{Chunk: pipeline.Chunk{Tag: []byte("a"), Events: chunk}, Now: time.Now()}
}

func TestChunkDoesNotAllocate(t *testing.T) {
	r, call, out := newRig(t, nil), benchmarkCall(t), make([]byte, 0, 1<<20)
	for range 600 { // until the parser's memory of calls has gone round
		r.Filter.Filter(out, call)
	}
	if count := testing.AllocsPerRun(20, func() { r.Filter.Filter(out, call) }); count != 0 {
		t.Errorf("%v allocations for each chunk", count)
	}
}

func BenchmarkFilter(b *testing.B) {
	r, call, out := newRig(b, nil), benchmarkCall(b), make([]byte, 0, 1<<20)
	b.SetBytes(int64(len(call.Events)))
	for b.Loop() {
		r.Filter.Filter(out, call)
	}
}
