// One node's engine.

package live

import (
	"cmp"
	"slices"
	"time"

	"klogstitch.example/klogstitch/internal/derived"
	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/incident/rules"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/metrics"
	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/parser"
)

const (
	// engineBytes is shared by the nodes, of which each gets at least minEngineBytes.
	engineBytes, minEngineBytes = 3 << 20, 256 << 10
	maxNodes                    = 1024
	maxLogs                     = 8 // of all requests, on one node: a few rotations of two kinds
	// forgetAfter is how long a node, or one of its logs, may be silent before its memory is freed.
	forgetAfter = 24 * time.Hour
	// current is how recent an incident's last sign must be for the gauge: a request that
	// hangs is logged after a minute, and its chunk may wait for a retry.
	current = 2 * time.Minute
)

// node has one server, whose name in the signals stays the same when the node's becomes known.
type node struct {
	hub       *Hub
	writer    derived.Writer
	engine    incident.Engine
	logs      map[string]*incident.Log
	route     Route
	clock     clock
	life      signal.Life
	auditLag  time.Duration // of its latest event, behind the wall clock
	nextStep  time.Time
	paged     map[uint64]bool // the open incidents that have been current
	forgotten bool
}

// nodeAt returns nil past maxNodes. Often only some of a node's logs name it, as when the kubernetes
// filter adds the host to those of pods. So a log without a name is the node's, while there is only one.
func (h *Hub) nodeAt(at place) *node {
	var others []place
	for other := range h.nodes {
		if other.cluster == at.cluster {
			others = append(others, other)
		}
	}
	switch {
	case h.nodes[at] != nil:
	case len(others) == 1 && at.node == "":
		at = others[0]
	case len(others) == 1 && others[0].node == "":
		h.nodes[at] = h.nodes[others[0]]
		h.nodes[at].writer.Server.Node = at.node
		delete(h.nodes, others[0])
	case len(h.nodes) < maxNodes:
		n := &node{hub: h, logs: map[string]*incident.Log{}}
		n.writer = derived.Writer{Server: report.Server{Name: kube.ComponentAPIServer, Cluster: at.cluster, Node: at.node}}
		n.engine = incident.Engine{Rules: rules.All, OnUpdate: n.announce}
		h.nodes[at] = n
		for _, n := range h.nodes {
			n.engine.MaxBytes = max(engineBytes/len(h.nodes), minEngineBytes)
		}
	}
	return h.nodes[at]
}

// see notes what the node's logs can show and how far they have got, and shows r to the watchers.
func (n *node) see(r *parser.Record, s *stream, source report.Source, now time.Time) {
	if n.route.instance != s.in && !n.routeServes() {
		n.route = s.route
	}
	server := &n.writer.Server
	if !slices.Contains(server.Sources, source) {
		server.Sources = append(server.Sources, source)
	}
	signal.NoteWitness(server, r)
	if source == report.SourceAPIServer && !r.Time.IsZero() {
		for _, found := range s.signals {
			found.FlagIf(signal.Restart, found.Role == signal.Start && n.life.RanBefore(found.End))
		}
		n.life.See(r)
	}
	var period report.Period
	if incident.IsWatched(r) {
		period = n.logOf(s.id, source).See(r, s.signals)
	} else if len(s.signals) > 0 {
		period = signal.PeriodOf(r)
	}
	if !period.End.IsZero() {
		n.clock.see(period.End, now)
	}
}

func (n *node) announce(u incident.Update) {
	if n.route.instance.config.KeepsType(options.TypeIncident) || n.hub.fallbackFor(options.TypeIncident) != nil {
		n.hub.post(Record{n.writer.Record(u), n.route})
	}
}

// routeServes keeps an incident's records under one tag, for as long as that can emit them.
func (n *node) routeServes() bool {
	return slices.Contains(n.hub.instances, n.route.instance) && n.route.instance.config.KeepsType(options.TypeIncident)
}

func (n *node) logOf(id string, source report.Source) *incident.Log {
	if log := n.logs[id]; log != nil {
		return log
	}
	if len(n.logs) == maxLogs {
		clear(n.logs)
	}
	n.logs[id] = &incident.Log{Rules: rules.All, Emit: func(s *signal.Signal) {
		s.Source = source
		if !s.Is(signal.Unconfirmed) { // only the logs of its peers could confirm it
			n.add(s.Redacted(n.hub.redactor), id)
		}
	}}
	return n.logs[id]
}

func (n *node) add(s *signal.Signal, log string) {
	if s.Source == report.SourceEtcd { // a node has one member, whatever its files
		log = n.writer.Server.Name
	}
	s.From(n.writer.Server.Name, log)
	n.engine.Add(s)
}

// tick reports whether the node can be forgotten.
func (n *node) tick(now time.Time, final bool) bool {
	if now.Before(n.nextStep) && !final {
		return false
	}
	until := n.clock.read(now)
	if final {
		until = signal.EndOfTime
	}
	for _, log := range n.logs {
		log.Scan(until)
	}
	if !n.engine.Idle() && !until.IsZero() {
		n.engine.Advance(until)
	}
	n.nextStep = now.Add(n.engine.Pause())
	n.forgotten = len(n.clock.recent) == 0 && now.Sub(n.clock.last.at) > forgetAfter && !n.clock.last.at.IsZero()
	return n.forgotten
}

// appendGauges leaves out the incidents of an old log, which must page nobody.
func (n *node) appendGauges(gauges []metrics.Gauge, now time.Time) []metrics.Gauge {
	paged := map[uint64]bool{}
	for u, lastSign := range n.engine.Open() {
		paged[u.ID] = n.paged[u.ID] || now.Sub(lastSign).Abs() < current
		if paged[u.ID] {
			v := &u.Incident.Verdict
			gauges = append(gauges, metrics.Gauge{Kind: metrics.Incident, Value: 1, Labels: []string{
				n.writer.Server.Cluster, n.writer.Server.Node, string(v.Kind), string(v.Cause), n.writer.Setting().SubjectOf(v), string(v.Severity), cmp.Or(v.Trouble, v.Pattern),
			}})
		}
	}
	n.paged = paged
	return gauges
}
