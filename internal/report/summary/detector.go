// Driving the engines from files. They come one after another, so the first signal
// of the last file may be the oldest: what outgrows memory is sorted on disk.

package summary

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"maps"
	"os"
	"path"
	"slices"
	"time"

	"klogstitch.example/klogstitch/internal/derived"
	"klogstitch.example/klogstitch/internal/disksort"
	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/incident/rules"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/internal/usage"
	"klogstitch.example/klogstitch/parser"
)

// maxWatched is how many logs of all requests are followed at a time.
const maxWatched = 1024

type detector struct {
	logs       map[origin]*watched
	signals    []*signal.Signal
	sorter     *disksort.Sorter[[]byte]
	queued     int
	engines    map[string]*clocked // by cluster, or for incident records by server
	disordered bool
	err        error
}

// watched is a log of all requests.
type watched struct {
	incident.Log
	usage.Meter
}

// detect takes in a record of any source, in any order. The watchers need it as it was before redaction.
func (b *Builder) detect(r, unredacted *parser.Record, log *logRow) {
	b.signals = signal.Append(b.signals[:0], r, log.source, log.seen.End)
	counts := r.Type == parser.TypeAudit && !b.repeats.isInCopy(r, log) // r is not valid once a watcher has redacted
	b.watch(unredacted, log, b.signals)
	for _, s := range b.signals {
		b.skews.see(s, log)
		b.enqueue(s, log)
	}
	if counts {
		b.logs[log.origin()].Add(unredacted)
	}
}

// watch is enough for a record that only shows how steady the traffic was around those that count.
func (b *Builder) watch(r *parser.Record, log *logRow, signals []*signal.Signal) {
	if !incident.IsWatched(r) {
		return
	}
	w := b.logs[log.origin()]
	if w == nil {
		if len(b.logs) == maxWatched {
			b.finishLogs()
		}
		w = &watched{incident.Log{Rules: rules.All, Emit: func(s *signal.Signal) { b.enqueueShown(s.Redacted(b.Redactor), log) }}, b.meterOf(log)}
		b.logs[log.origin()] = w
	}
	w.See(r, signals)
}

// enqueueShown takes what a whole log has shown, which a copy of it or a stored incident shows again.
func (b *Builder) enqueueShown(s *signal.Signal, log *logRow) {
	if b.window.overlaps(s.Period) && !b.repeats.isShownAgain(s, log) {
		b.enqueue(s, log)
	}
}

func (b *Builder) finishLogs() {
	for _, from := range slices.SortedFunc(maps.Keys(b.logs), func(x, y origin) int { return cmp.Compare(x.server, y.server) }) {
		b.logs[from].Scan(signal.EndOfTime)
		b.logs[from].Flush()
	}
	clear(b.logs)
}

// keyBytes start a queued signal. They sort by its end, then by its arrival.
const keyBytes = 16

func (b *Builder) enqueue(s *signal.Signal, log *logRow) {
	if b.sorter == nil {
		asIs := func(packed []byte) ([]byte, error) { return packed, nil }
		b.sorter = disksort.New(func(x, y []byte) int { return bytes.Compare(x[:keyBytes], y[:keyBytes]) }, asIs, asIs)
	}
	s.Server, s.Source = log.Name, log.source
	key := binary.BigEndian.AppendUint64(make([]byte, 0, keyBytes+s.Msgsize()), uint64(max(s.End.UnixMicro(), 0)))
	packed, _ := s.MarshalMsg(binary.BigEndian.AppendUint64(key, uint64(b.queued))) // a signal has no member that can fail
	_ = b.sorter.Add(packed)                                                        // drain has the error
	b.queued++
	if b.queued == disksort.InMemory && !canWriteTemporaryFile() {
		b.disordered = true
		b.drain()
	}
}

func canWriteTemporaryFile() bool {
	file, err := os.CreateTemp("", "klogstitch")
	return err == nil && cmp.Or(file.Close(), os.Remove(file.Name())) == nil
}

// drain hands the queued signals to the engines, by their end.
func (b *Builder) drain() {
	b.skews.estimate()
	if b.sorter != nil {
		b.err = cmp.Or(b.err, b.sorter.Drain(b.dequeue))
	}
	b.sorter, b.queued = nil, 0
	for _, name := range slices.Sorted(maps.Keys(b.engines)) {
		b.engines[name].advanceTo(signal.EndOfTime)
		b.engines[name].Close()
	}
}

// dequeue asks whose a signal is as late as possible: only the rest of the input may tell
// whose audit log this is, or that it is no API server's log at all.
func (b *Builder) dequeue(packed []byte) error {
	s := new(signal.Signal)
	if _, err := s.UnmarshalMsg(packed[keyBytes:]); err != nil {
		return err
	}
	from := origin{server: s.Server, source: s.Source}
	log, to := cmp.Or(b.servers.Rows[logKey(s.Server, s.Source)], new(logRow)), b.servers.resolve(from)
	switch {
	case to.source == report.SourceOther && s.Condition != kube.LeaderElectionLost:
		return nil
	case s.Is(signal.Unconfirmed) && !b.servers.peerLoggedThrough(log, s.Period), b.stored.repeatsLoad(s, log):
		return nil
	}
	s.FlagIf(signal.Restart, s.Role == signal.Start && log.isRestart(s.End))
	s.Period = b.skews.corrected(s.Period, log)
	s.Source = to.source
	s.From(to.server, cmp.Or(to.copyOf, from.server))
	g := b.engineFor(log.Cluster, to.server)
	g.advanceTo(s.End)
	g.Add(s)
	return nil
}

func (b *Builder) engineFor(cluster, server string) *clocked {
	key := cluster
	if b.Derive != nil { // as on a node, which sees only its own logs
		key = server
	}
	if b.engines[key] != nil {
		return b.engines[key]
	}
	g := &clocked{Engine: incident.Engine{Rules: rules.All, OnEvent: b.addEvent}}
	if b.Derive == nil {
		g.OnClosed = func(p *incident.Incident) { b.incidents.add(p, cluster) }
	} else if b.Derive.Incidents {
		writer := derived.Writer{Server: b.servers.describe(server)}
		writer.Server.Cluster, writer.Server.Node = cmp.Or(cluster, b.Derive.Cluster), cmp.Or(writer.Server.Node, b.Derive.Node)
		writer.Etcds = b.servers.etcdsBeside(server, writer.Server.Node)
		if own := b.servers.ownLog(server); own != nil && own.hosted { // as a plugin names it
			writer.Server.Cluster = path.Join(b.Derive.Cluster, cluster)
		}
		g.OnUpdate = func(u incident.Update) { b.Derive.Emit(writer.Record(u)) }
	}
	b.engines[key] = g
	for _, g := range b.engines {
		g.MaxBytes = max(engineBytes/len(b.engines), minEngineBytes)
	}
	return g
}

// clocked is an engine that takes its steps by the time in the log, if anyone is told of them.
type clocked struct {
	incident.Engine
	next, lastSignal time.Time
}

// advanceTo takes the steps that a plugin would have taken when a signal arrives at t.
func (g *clocked) advanceTo(t time.Time) {
	for g.OnUpdate != nil && t.Sub(g.next) > incident.Lateness {
		g.Advance(g.next)
		if g.next.After(g.lastSignal) { // nothing changes until the next one
			g.next = t
		}
		g.next = g.next.Add(g.Pause())
	}
	g.lastSignal = t
}
