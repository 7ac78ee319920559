package filter

import (
	"bytes"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"klogstitch.example/klogstitch/internal/event/eventtest"
	"klogstitch.example/klogstitch/internal/pipeline"
)

// Fluent Bit calls Filter and Wake from the engine's thread and from those of
// its inputs. The race detector checks the locking, and the count checks the logic.
func TestConcurrentCallsEmitEachTraceOnce(t *testing.T) {
	const writers, wakers, traces = 3, 3, 200
	r := newRig(t, map[string]string{"max_pending_bytes": "8K"})
	var emitted, appends, minutes atomic.Int64
	now := func() time.Time { return r.now.Add(time.Duration(minutes.Add(1)) * time.Minute) }
	filter := func(tag string, chunk []byte) int64 {
		out, _ := r.Filter.Filter(nil, Call{Chunk: pipeline.Chunk{Tag: []byte(tag), Events: chunk, Input: 7}, Now: now()})
		return int64(bytes.Count(out, []byte("klog_trace_id")))
	}
	inputs := input(func(w Wakeup) bool {
		count := filter(w.Tag, w.Event)
		if appends.Add(1)%5 == 0 { // a paused input drops what its processor returned
			return false
		}
		emitted.Add(count)
		return true
	})

	var writing, waking sync.WaitGroup
	var written atomic.Bool
	for writer := range writers {
		writing.Go(func() {
			for n := range traces {
				emitted.Add(filter(fmt.Sprint(writer, ".", n), eventtest.Lines(start)))
			}
		})
	}
	for range wakers {
		waking.Go(func() {
			for !written.Load() {
				r.Wake(now(), false, inputs)
				runtime.Gosched()
			}
		})
	}
	writing.Wait()
	written.Store(true)
	waking.Wait()
	for range traces { // a refusal ends a round
		r.Wake(now(), false, inputs)
	}
	if emitted.Load() != writers*traces || r.pending(false) {
		t.Errorf("%d of %d traces were emitted", emitted.Load(), writers*traces)
	}
}
