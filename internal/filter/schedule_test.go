package filter

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"klogstitch.example/klogstitch/internal/event"
	"klogstitch.example/klogstitch/internal/event/eventtest"
)

const fatal = "F0420 14:09:37.000000       1 main.go:9] again"

// threadedInput queues wake-ups.
type threadedInput struct{ queue []Wakeup }

func (*threadedInput) CanAppend(uintptr) bool { return true }

func (*threadedInput) Any() uintptr { return 0 }

func (in *threadedInput) Append(w Wakeup) AppendResult {
	in.queue = append(in.queue, w)
	return Queued
}

func (r *rig) openTraces(tags int) {
	for n := range tags {
		r.filter(fmt.Sprint("dropped.", n), eventtest.Lines(start))
	}
}

func (r *rig) wakeEachMinute(minutes int, inputs Inputs) {
	for range minutes {
		r.now = r.now.Add(time.Minute)
		r.Wake(r.now, false, inputs)
	}
}

func TestDroppedWakeupsDoNotDelayAnotherTag(t *testing.T) {
	r := newRig(t, nil)
	r.openTraces(2000)
	r.filter("a", eventtest.Lines(start))
	var got []eventtest.Decoded
	r.wakeEachMinute(1, input(func(w Wakeup) bool {
		if w.Tag == "a" {
			got = r.filter(w.Tag, w.Event)
		}
		return true
	}))
	check(t, got, `{"incomplete":true}`)
}

func TestDroppedWakeupsOfAThreadedInputDoNotDelayAnotherTag(t *testing.T) {
	for _, stopping := range []bool{false, true} {
		r, in := newRig(t, nil), new(threadedInput)
		r.openTraces(600)
		r.wakeEachMinute(5, in)
		r.filter("a", eventtest.Lines(start))
		in.queue = nil
		r.Wake(r.now.Add(time.Minute), stopping, in)
		if len(in.queue) == 0 || in.queue[0].Tag != "a" {
			t.Errorf("tag a is not the first of %d wake-ups", len(in.queue))
		}
	}
}

func TestWakeupsDoNotFillAPausedInputsQueue(t *testing.T) {
	for tags, want := range map[int]int{1: maxQueuedRetries, 200: maxQueuedRetries, 1000: maxQueued} {
		r, in := newRig(t, nil), new(threadedInput)
		r.openTraces(tags)
		r.wakeEachMinute(300, in)
		if len(in.queue) != want {
			t.Errorf("%d tags have queued %d wake-ups, want %d", tags, len(in.queue), want)
		}
		emitted := 0
		for len(in.queue) > 0 { // the input resumes
			for _, w := range in.queue {
				emitted += len(r.filter(w.Tag, w.Event))
			}
			in.queue = nil
			r.Wake(r.now, false, in)
		}
		if emitted != tags {
			t.Errorf("%d of %d traces were emitted", emitted, tags)
		}
	}
}

func TestEmptyGroupFollowsADroppedWakeup(t *testing.T) {
	r, earlier := newRig(t, nil), newRig(t, nil)
	r.filter("a", eventtest.Lines(start))
	var got []eventtest.Decoded
	grep := input(func(w Wakeup) bool {
		if eventtest.Decode(t, w.Event)[0].Kind == event.GroupStart {
			got = r.filter("a", earlier.raw("a", w.Event))
		}
		return true
	})
	r.now = r.now.Add(time.Minute)
	r.Wake(r.now, true, grep)
	r.Wake(r.now.Add(minBackoffAtStop), true, grep)
	r.Wake(r.now.Add(3*minBackoffAtStop), true, grep)
	check(t, got, `{"incomplete":true}`)
	if r.log.Len() > 0 {
		t.Errorf("the log has %q", r.log.String())
	}
}

func TestSecondWakeupHasTheLineUnderEveryKey(t *testing.T) {
	r := newRig(t, map[string]string{"log_key": "line"})
	r.filter("a", eventtest.Event("line", fatal, "message", "mine"))
	var sent []eventtest.Decoded
	r.wakeEachMinute(2, input(func(w Wakeup) bool {
		sent = append(sent, eventtest.Decode(t, w.Event)...)
		return true
	}))
	check(t, sent, `{"line":"`+fatal+`","log":null}`, `{"line":"`+fatal+`","log":"`+fatal+`","MESSAGE":"`+fatal+`","message":"mine"}`)
}

func TestEveryKindOfWakeupIsTriedEarlyInAStop(t *testing.T) {
	for earlierTries := range wakeupKinds {
		r, in := newRig(t, nil), new(threadedInput)
		r.filter("a", eventtest.Lines(start))
		r.wakeEachMinute(earlierTries, new(threadedInput))
		for d := time.Duration(0); d < 500*time.Millisecond; d += time.Millisecond {
			r.Wake(r.now.Add(d), true, in)
		}
		kinds := map[string]bool{}
		for _, w := range in.queue {
			kinds[string(w.Event)] = true
		}
		if len(kinds) != wakeupKinds {
			t.Errorf("after %d tries, the stop tried %d kinds", earlierTries, len(kinds))
		}
	}
}

func TestDroppedWakeupsAreReportedOnce(t *testing.T) {
	r := newRig(t, nil)
	r.openTraces(3)
	r.wakeEachMinute(5, input(func(Wakeup) bool { return true }))
	if strings.Count(r.log.String(), "an earlier filter drops the wake-ups of tag dropped.") != 1 {
		t.Errorf("the log has %q", r.log.String())
	}
}

// Another thread that saw nothing pending would stop the timer for good.
func TestRecordsArePendingUntilTheirAppendReturns(t *testing.T) {
	r := newRig(t, nil)
	r.filter("a", eventtest.Lines(start))
	pending := false
	r.wakeEachMinute(1, input(func(w Wakeup) bool {
		r.raw(w.Tag, w.Event)
		pending = r.Wake(r.now, false, new(threadedInput))
		return false
	}))
	if !pending {
		t.Error("nothing was pending during an append that was then refused")
	}
}

func TestDeferredRecordsAreBoundedAndNotLost(t *testing.T) {
	const tags, limit = 20_000, 64 << 10
	r, emitted := newRig(t, map[string]string{"max_pending_bytes": "64K"}), 0
	for n := range tags {
		emitted += bytes.Count(r.raw(fmt.Sprint(n), eventtest.Lines(start)), []byte("klog_trace_id"))
	}
	held := 0
	for _, d := range r.deferred {
		held += d.size()
	}
	if gauge := r.recorder.PendingBytes.Load(); held > 3*limit || gauge != int64(held) {
		t.Errorf("%d bytes are deferred, and the gauge says %d", held, gauge)
	}
	for _, late := range r.tick(0, false) {
		emitted += len(late)
	}
	if emitted != tags || r.deferredBytes != 0 || strings.Count(r.log.String(), "exceed max_pending_bytes") != 1 {
		t.Errorf("%d of %d traces were emitted, %d bytes are left, and the log has %q", emitted, tags, r.deferredBytes, r.log.String())
	}
	check(t, r.filter("a", eventtest.Lines(start)))
	check(t, r.filter("a", eventtest.Lines(end)), `{"line_count":2}`)
}

func TestRecordThatCannotBeEmittedIsLoggedWhole(t *testing.T) {
	r := newRig(t, nil)
	r.filter("a", eventtest.Header(5), eventtest.Map("log", fatal, "pod", "cp-1"))
	r.Close()
	for _, want := range []string{"(tag a, time 1970-01-01T00:00:05", `"level":"fatal"`, `"message":"again"`, `"pod":"cp-1"`} {
		if !strings.Contains(r.log.String(), want) {
			t.Errorf("no %s in %q", want, r.log.String())
		}
	}
}

func TestRepeatedLineIsNotTakenForADroppedWakeup(t *testing.T) {
	r := newRig(t, nil)
	r.filter("a", eventtest.Lines(fatal))
	r.wakeEachMinute(1, new(threadedInput))
	got := append(r.filter("a", eventtest.Lines(fatal)), r.tick(time.Minute, false)["a"]...)
	check(t, got, `{"message":"again"}`, `{"message":"again"}`)
}
