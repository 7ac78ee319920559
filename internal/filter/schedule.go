// When wake-ups are sent and retried.
//
// An input that is paused refuses or queues a wake-up, and rightly: the trace's
// next line is then still in the file.

package filter

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"klogstitch.example/klogstitch/internal/pipeline"
)

const (
	// A wake-up that was accepted but never arrived is retried with backoff.
	minBackoff       = time.Second
	minBackoffAtStop = 100 * time.Millisecond // every kind must get its turn within a second
	maxBackoff       = time.Minute

	// A threaded input's queue has 1024 places, and loses lines when it is full.
	// Nothing tells a wake-up that waits there from one that was dropped. So
	// retries get a small share, and cannot keep other tags from their first try.
	maxQueued        = 768
	maxQueuedRetries = 256

	// manyTags is where one pass over the overdue entries for each tag gets slow.
	manyTags = 256
)

// Inputs is the host's side of wake-ups.
type Inputs interface {
	// CanAppend reports whether this thread may append to an input. If not, it
	// schedules a Wake on the thread that may. It is called with the Filter locked.
	CanAppend(input uintptr) bool
	// Any returns one of the host's inputs, or 0.
	Any() uintptr
	// Append may call Filter.Filter, and may block.
	Append(Wakeup) AppendResult
}

// AppendResult says what an input did with an event.
type AppendResult int

// The results of an append.
const (
	Refused  AppendResult = iota // the input is paused, or its queue is full
	Filtered                     // the filters have run
	Queued                       // they run later, on another thread
)

type schedule struct {
	sent map[string]*request // by tag, until a chunk with that tag comes
	// appending has the requests whose Append has not returned. As a processor,
	// the filter runs before the input decides whether to take the result.
	appending map[string]*request
	// queued counts an input's wake-ups since its queue was last seen to move.
	queued   map[uintptr]int
	arrived  bool     // a wake-up is in the current call
	expected *request // for the current call's tag
	// manyTagsDue says that a wake-up should expire the entries of all tags.
	manyTagsDue bool
}

type request struct {
	wakeup   Wakeup
	tries    int
	retryAt  time.Time
	backoff  time.Duration
	stopping bool
	emitted  []byte // what the filter returned for the wake-up
}

func newSchedule() schedule {
	return schedule{sent: map[string]*request{}, appending: map[string]*request{}, queued: map[uintptr]int{}}
}

func (s *schedule) beginCall(tag []byte) { s.expected = s.sent[string(tag)] }

// acknowledge reports whether a call with this tag was requested. Any chunk will do,
// should an earlier filter have dropped the wake-up.
func (s *schedule) acknowledge(chunk *pipeline.Chunk) bool {
	delete(s.sent, string(chunk.Tag))
	delete(s.queued, chunk.Input)
	return s.expected != nil || s.arrived
}

// endCall keeps a copy of a wake-up's result, in case the input then refuses it.
func (s *schedule) endCall(tag, events []byte) {
	if r := s.appending[string(tag)]; r != nil && s.arrived {
		r.emitted = append(r.emitted, events...)
	}
	s.arrived, s.expected = false, nil
}

func (s *schedule) tries(tag string) int {
	if r := s.sent[tag]; r != nil {
		return r.tries
	}
	return 0
}

// mayAppend reports whether a wake-up for tag is due, and has a place in the input's queue.
func (s *schedule) mayAppend(tag string, input uintptr, now time.Time, stopping bool) bool {
	r := s.sent[tag]
	switch {
	case s.appending[tag] != nil:
		return false
	case r == nil:
		return s.queued[input] < maxQueued
	}
	return s.queued[input] < maxQueuedRetries && (!now.Before(r.retryAt) || stopping && !r.stopping)
}

// Wake appends a wake-up for each tag that has records to emit, and reports
// whether anything is pending.
func (f *Filter) Wake(now time.Time, stopping bool, inputs Inputs) (pending bool) {
	refusing := map[uintptr]bool{}
	for _, wakeup := range f.dueWakeups(now, stopping, inputs) {
		if refusing[wakeup.Input] {
			continue
		}
		if next, ok := f.beginAppend(wakeup, now, stopping); ok {
			result := inputs.Append(next)
			f.endAppend(wakeup, result)
			refusing[wakeup.Input] = result == Refused
		}
	}
	f.appendOrphans(inputs)
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.pending(stopping)
}

// dueWakeups puts the tags that were tried least first.
func (f *Filter) dueWakeups(now time.Time, stopping bool, inputs Inputs) (due []Wakeup) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !stopping || !f.pipeline.Waiting() { // what is still pending belongs to the incidents
		f.tick(now, stopping)
	}
	s := &f.schedule
	needed, appendable := map[string]bool{}, map[uintptr]bool{}
	isDue := func(tag string, input uintptr) bool {
		first := !needed[tag]
		needed[tag] = true
		if !first || !s.mayAppend(tag, input, now, stopping) {
			return false
		}
		if _, known := appendable[input]; !known {
			appendable[input] = inputs.CanAppend(input)
		}
		return appendable[input]
	}
	deadline := now
	if stopping {
		deadline = pipeline.Forever
	}
	for origin := range f.pipeline.Overdue(deadline) {
		if isDue(string(origin.Tag), origin.Input) {
			due = append(due, f.token.wakeup(origin))
		}
	}
	s.manyTagsDue = len(needed) > manyTags
	for tag, d := range f.deferred {
		if isDue(tag, d.wakeup.Input) {
			due = append(due, d.wakeup)
		}
	}
	for tag := range s.sent {
		if !needed[tag] {
			delete(s.sent, tag)
		}
	}
	slices.SortStableFunc(due, func(a, b Wakeup) int { return cmp.Compare(s.tries(a.Tag), s.tries(b.Tag)) })
	return due
}

// beginAppend returns what to append: the kind of wake-up whose turn it is.
func (f *Filter) beginAppend(wakeup Wakeup, now time.Time, stopping bool) (next Wakeup, ok bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	s := &f.schedule
	if !s.mayAppend(wakeup.Tag, wakeup.Input, now, stopping) {
		return next, false
	}
	r := cmp.Or(s.sent[wakeup.Tag], new(request))
	switch {
	case stopping && !r.stopping:
		r.backoff = minBackoffAtStop
	case r.tries == 0:
		r.backoff = minBackoff
	default:
		r.backoff = min(2*r.backoff, maxBackoff)
	}
	r.wakeup = wakeup
	wakeup.Event = f.token.eventOf(&wakeup, r.tries)
	r.tries++
	r.retryAt, r.stopping = now.Add(r.backoff), stopping
	s.sent[wakeup.Tag], s.appending[wakeup.Tag] = r, r
	return wakeup, true
}

func (f *Filter) endAppend(wakeup Wakeup, result AppendResult) {
	f.mu.Lock()
	defer f.mu.Unlock()
	s := &f.schedule
	r := s.appending[wakeup.Tag]
	delete(s.appending, wakeup.Tag)
	unanswered := s.sent[wakeup.Tag] == r
	switch {
	case result == Refused:
		delete(s.sent, wakeup.Tag)
		if len(r.emitted) > 0 { // the input has dropped them
			d := f.deferredFor(wakeup)
			d.events = append(r.emitted, d.events...)
			f.deferredBytes += len(r.emitted)
		}
	case result == Queued && unanswered:
		s.queued[wakeup.Input]++
	case unanswered && r.tries >= wakeupKinds:
		f.warnOnce(&f.warnedOfDrops, fmt.Sprintf("an earlier filter drops the wake-ups of tag %s, so an unfinished entry "+
			"waits for that tag's next chunk, and at a stop goes to this log: put klogstitch before that filter", wakeup.Tag))
	}
	r.emitted = nil
}
