// Package filter is the filter plugin without its C: chunks in, chunks out.
package filter

import (
	"crypto/rand"
	"sync"
	"time"

	"klogstitch.example/klogstitch/internal/event"
	"klogstitch.example/klogstitch/internal/live"
	"klogstitch.example/klogstitch/internal/metrics"
	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/pipeline"
	"klogstitch.example/klogstitch/parser"
)

// Filter is one instance. It is safe for concurrent use.
type Filter struct {
	// Reloading tells a reload, which incidents outlive, from a stop. It may be nil.
	Reloading func() bool

	mu       sync.Mutex
	config   options.Pipeline
	pipeline *pipeline.Pipeline
	recorder *metrics.Recorder
	log      pipeline.Logger

	tag     []byte // of the chunk being filtered
	out     chunkWriter
	scratch event.Event

	deferred      map[string]*deferred // by tag
	deferredBytes int
	orphans       []Wakeup
	token         token
	schedule      schedule

	warnedOfOutput, warnedOfDrops, warnedOfDeferred bool
}

// Call is one call of the filter.
type Call struct {
	pipeline.Chunk
	Now time.Time
	// Stopping says that Fluent Bit is shutting down or reloading, so everything is flushed.
	Stopping bool
	// InOutput says that the filter is an output's processor, and so has no input.
	InOutput bool
}

// OptionNames lists the options that a Filter takes.
func OptionNames() []string { return options.Names(new(options.Pipeline).PluginOptions()) }

// New checks the properties, whose names must be in lower case, and starts an instance.
func New(name string, properties map[string]string, log pipeline.Logger) (*Filter, error) {
	f := &Filter{log: log, deferred: map[string]*deferred{}, token: token(rand.Text()), schedule: newSchedule()}
	err := options.LoadProperties(f.config.PluginOptions(), properties)
	if err != nil {
		return nil, err
	}
	if f.recorder, err = metrics.Start(f.config.MetricsListen, "filter", name, f.config.Shape.Added...); err != nil {
		return nil, err
	}
	f.pipeline = pipeline.New(&f.config, consumer{f}, f.recorder, log)
	f.pipeline.JoinHub(live.Shared, name)
	return f, nil
}

// FindsIncidents reports whether that option is on.
func (f *Filter) FindsIncidents() bool { return f.config.Incidents }

// Filter appends the events that take the chunk's place to dst, and reports
// whether anything is still pending.
func (f *Filter) Filter(dst []byte, call Call) (events []byte, pending bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.tag, f.out.events, f.out.group = call.Tag, dst, nil
	f.out.events = append(f.out.events, f.takeDeferred(call.Tag)...)

	f.schedule.beginCall(call.Tag)
	unread := f.pipeline.Process(call.Chunk, call.Now)
	// Only now: the chunk may have held the lines that an overdue trace waited for.
	woken := f.schedule.acknowledge(&call.Chunk)
	switch {
	case call.InOutput:
		f.flushInOutput()
		f.tick(call.Now, false)
	case call.Stopping:
		f.pipeline.Flush()
		f.tick(call.Now, true)
	case woken && f.schedule.manyTagsDue:
		f.pipeline.Expire(call.Now)
	case woken: // another tag's input may be paused, and its trace must wait
		f.pipeline.ExpireTag(call.Now, call.Tag)
	}
	if f.deferredBytes > f.config.Parser.MaxPendingBytes {
		f.flushOverLimit()
	}
	f.recorder.PendingBytes.Add(int64(f.deferredBytes)) // the pipeline has just set its part

	events = append(f.out.events, unread...)
	if f.onlyEmptyGroups(events[len(dst):]) {
		events = dst
	}
	f.schedule.endCall(call.Tag, events[len(dst):])
	f.tag, f.out.events, f.out.group = nil, nil, nil // these are the host's memory
	return events, f.pending(call.Stopping)
}

func (f *Filter) pending(stopping bool) bool {
	return f.pipeline.Waiting() || len(f.deferred)+len(f.orphans)+len(f.schedule.appending) > 0 || f.pipeline.NeedsTicks() && !stopping
}

// tick leaves all to the next instance in a reload.
func (f *Filter) tick(now time.Time, stopping bool) {
	if reloading := stopping && f.Reloading != nil && f.Reloading(); f.pipeline.NeedsTicks() && !reloading {
		f.pipeline.Tick(now, stopping)
	}
}

// onlyEmptyGroups recognises what is left of groups whose lines are all pending.
// Such a chunk crashes the stdout output of Fluent Bit 4.2.
func (f *Filter) onlyEmptyGroups(events []byte) bool {
	for e := &f.scratch; len(events) > 0; {
		var err error
		if events, err = e.Read(events); err != nil || e.Kind == event.Log {
			return false
		}
		if isWakeup, _ := f.token.recognise(e); isWakeup {
			return false
		}
	}
	return true
}

func (f *Filter) flushInOutput() {
	if f.pipeline.Waiting() {
		f.warnOnce(&f.warnedOfOutput, "as an output's processor it cannot keep a trace from one chunk to the next: use it on the input, or as a filter")
	}
	f.pipeline.Flush()
}

// flushOverLimit bounds the deferred records without dropping any: only an entry
// that outlasts its own tag's call can become one.
func (f *Filter) flushOverLimit() {
	f.warnOnce(&f.warnedOfDeferred, "the finished records that wait for a chunk with their tag exceed max_pending_bytes: "+
		"until they are emitted, an entry that spans two chunks is split")
	f.pipeline.Flush()
}

func (f *Filter) warnOnce(warned *bool, message string) {
	if !*warned {
		*warned = true
		f.log.Warn(message)
	}
}

// Close ends the instance. Fluent Bit routes nothing any more by then, so what
// is still pending is written to its log.
func (f *Filter) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pipeline.Flush()
	f.tick(time.Now(), true)
	f.pipeline.LeaveHub()
	for tag := range f.deferred {
		f.logLost(tag, f.takeDeferred([]byte(tag)))
	}
	for _, o := range f.orphans {
		f.logLost(o.Tag, o.Event)
	}
	f.recorder.Close()
}

// consumer keeps the pipeline's callbacks out of Filter's API.
type consumer struct{ *Filter }

func (c consumer) Record(_ *parser.Record, origin *pipeline.Origin) {
	if c.tag != nil && string(origin.Tag) == string(c.tag) {
		c.out.writeRecord(origin)
		return
	}
	if origin.Input == 0 && c.pipeline.NeedsTicks() {
		var w chunkWriter
		w.writeRecord(origin)
		c.orphans = append(c.orphans, Wakeup{Tag: string(origin.Tag), Event: w.events})
		return
	}
	d := c.deferred[string(origin.Tag)]
	if d == nil {
		d = c.deferredFor(c.token.wakeup(origin))
	}
	before := len(d.events)
	d.writeRecord(origin)
	c.deferredBytes += len(d.events) - before
}

func (c consumer) Pass(e *event.Event) { c.out.writeEvent(e) }

func (c consumer) Claim(e *event.Event) bool {
	isWakeup, ours := c.token.recognise(e)
	if r := c.schedule.expected; !isWakeup && r != nil && r.wakeup.matches(e) {
		isWakeup, ours = true, true
	}
	c.schedule.arrived = c.schedule.arrived || ours
	if isWakeup && !ours {
		c.out.writeEvent(e)
	}
	return isWakeup
}
