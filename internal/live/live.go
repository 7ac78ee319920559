// Package live runs the engine inside Fluent Bit, and makes the records that no line gives.
//
// The instances of one plugin share one Hub, which outlives a hot reload. It has an engine
// for each node. An instance shows it each record once, and asks it for what is due.
package live

import (
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"klogstitch.example/klogstitch/internal/derived"
	"klogstitch.example/klogstitch/internal/event"
	"klogstitch.example/klogstitch/internal/metrics"
	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/redact"
	"klogstitch.example/klogstitch/parser"
)

// Hub is the state of a process. The zero value is ready.
type Hub struct {
	mu        sync.Mutex
	instances []*Instance // in the order of their start
	redactor  *redact.Redactor
	nodes     map[place]*node
	meters    map[meterKey]*meter
	outbox    []Record
}

// Record is one that an instance is to emit.
type Record struct {
	derived.Record
	Route Route
}

// Logger writes to the host's log.
type Logger interface {
	Warn(message string)
	Error(message string)
}

// Shared is the Hub of a plugin.
var Shared = new(Hub)

// Instance is one plugin instance's part in a Hub. A nil Instance does nothing.
type Instance struct {
	hub      *Hub
	name     string
	config   *options.Pipeline
	recorder *metrics.Recorder
	log      Logger
	redactor *redact.Redactor

	streams  map[uint64]*stream
	identity []byte
}

// Join returns nil unless config asks for incidents or usage.
func (h *Hub) Join(name string, config *options.Pipeline, recorder *metrics.Recorder, log Logger) *Instance {
	if !config.Incidents && config.UsageInterval == 0 {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	in := &Instance{hub: h, name: name, config: config, recorder: recorder, log: log, redactor: redact.New(config.Redact)}
	if h.nodes == nil {
		h.nodes, h.meters = map[place]*node{}, map[meterKey]*meter{}
	}
	h.instances = append(h.instances, in)
	// One instance may emit what another has seen, so the engines hide what any of them must.
	var hidden redact.Config
	for _, other := range h.instances {
		if other.config.Incidents {
			hidden = hidden.Or(other.config.Redact)
		}
	}
	h.redactor = redact.New(hidden)
	return in
}

// Observe takes a record before it is redacted, with the tag and the other keys of its event.
func (in *Instance) Observe(r *parser.Record, tag []byte, keys []event.Member, now time.Time) {
	in.hub.mu.Lock()
	defer in.unlock()
	s := in.streamOf(r, tag, keys)
	if in.config.Incidents {
		s.detect(r, now)
	}
	if in.config.UsageInterval > 0 && r.Type == parser.TypeAudit {
		s.count(r, now)
	}
}

// unlock turns a bug into lost incidents, and lets the line go on.
func (in *Instance) unlock() {
	defer in.hub.mu.Unlock()
	if cause := recover(); cause != nil {
		in.log.Error(fmt.Sprintf("a bug in klogstitch, please report it; the open incidents are forgotten: %v\n%s", cause, debug.Stack()))
		clear(in.hub.nodes)
		for _, other := range in.hub.instances {
			other.streams = nil
		}
	}
}

// Due moves the clocks on, and returns the records that this instance is to emit.
// With final, it closes every incident and ends every period.
func (in *Instance) Due(now time.Time, final bool) (due []Record) {
	if in == nil {
		return nil
	}
	h := in.hub
	h.mu.Lock()
	defer in.unlock()
	for at, n := range h.nodes {
		if n.tick(now, final) {
			delete(h.nodes, at)
		}
	}
	for key, m := range h.meters {
		if m.tick(now, final) {
			delete(h.meters, key)
		}
	}
	in.recorder.SetGauges(in.gauges(now))
	h.outbox = slices.DeleteFunc(h.outbox, func(r Record) bool {
		emitter := h.emitterOf(&r)
		if emitter == in {
			r.Route.Stale = r.Route.instance != in
			due = append(due, r)
		}
		return emitter == in
	})
	return due
}

// Full reports whether Due should be called at once. An old log gives hours of records
// between two ticks of the timer, which a busy host also delays.
func (in *Instance) Full() bool {
	const many = 1024
	if in == nil {
		return false
	}
	in.hub.mu.Lock()
	defer in.unlock()
	return len(in.hub.outbox) >= many
}

func (h *Hub) post(r Record) { h.outbox = append(h.outbox, r) }

// emitterOf prefers the instance that saw r's log, or that took its name in a reload.
func (h *Hub) emitterOf(r *Record) *Instance {
	for _, in := range h.instances {
		if in.name == r.Route.instance.name && in.emits(r.Type) {
			return in
		}
	}
	return h.fallbackFor(r.Type)
}

func (h *Hub) fallbackFor(t parser.Type) *Instance {
	if i := slices.IndexFunc(h.instances, func(in *Instance) bool { return in.emits(t) }); i >= 0 {
		return h.instances[i]
	}
	return nil
}

func (in *Instance) emits(t parser.Type) bool {
	asked := t == options.TypeIncident && in.config.Incidents || t == options.TypeUsage && in.config.UsageInterval > 0
	return asked && in.config.KeepsType(t)
}

// gauges has the open incidents if this is the first instance that serves metrics, and its own heaviest clients.
func (in *Instance) gauges(now time.Time) (gauges []metrics.Gauge) {
	h := in.hub
	first := slices.IndexFunc(h.instances, func(other *Instance) bool { return other.config.Incidents && other.config.MetricsListen != "" })
	if first >= 0 && h.instances[first] == in {
		for _, n := range h.nodes {
			gauges = n.appendGauges(gauges, now)
		}
	}
	for key, m := range h.meters {
		if key.instance == in.name {
			gauges = append(gauges, m.gauges...)
		}
	}
	return gauges
}

// Leave ends the instance. What it has seen stays in the Hub.
func (in *Instance) Leave() {
	if in == nil {
		return
	}
	in.hub.mu.Lock()
	defer in.unlock()
	in.hub.instances = slices.DeleteFunc(in.hub.instances, func(other *Instance) bool { return other == in })
}
