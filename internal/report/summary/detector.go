// Driving the engine from files. They come one after another, so the first signal
// of the last file may be the oldest: what outgrows memory is sorted on disk.

package summary

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"os"

	"klogstitch.example/klogstitch/internal/disksort"
	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/parser"
)

// maxWatched is how many logs of all requests are followed at a time.
const maxWatched = 1024

type detector struct {
	// resolve is asked as late as possible: only the rest of the input may tell
	// whose audit log this is, or that it is no API server's log at all.
	resolve func(origin) origin
	window  *Window
	engine  incident.Engine

	logs       map[origin]*incident.Log
	signals    []*signal.Signal
	sorter     *disksort.Sorter[[]byte]
	queued     int
	disordered bool
	err        error
}

// add takes in a record of any source, in any order, and keeps no reference to it.
func (d *detector) add(r *parser.Record, from origin) {
	d.signals = signal.Append(d.signals[:0], r, from.source)
	d.watch(r, from, d.signals)
	for _, s := range d.signals {
		d.enqueue(s, from)
	}
}

// watch is enough for a record that only shows how steady the traffic was around those that count.
func (d *detector) watch(r *parser.Record, from origin, signals []*signal.Signal) {
	if !incident.IsWatched(r) {
		return
	}
	if d.logs[from] == nil {
		if len(d.logs) == maxWatched {
			d.finishLogs()
		}
		d.logs[from] = &incident.Log{Rules: d.engine.Rules, Emit: func(s *signal.Signal) {
			if d.window.overlaps(s.Period) {
				d.enqueue(s, from)
			}
		}}
	}
	d.logs[from].See(r, signals)
}

func (d *detector) finishLogs() {
	for _, log := range d.logs {
		log.Scan(signal.EndOfTime)
	}
	clear(d.logs)
}

// keyBytes start a queued signal. They sort by its end, then by its arrival.
const keyBytes = 16

func (d *detector) enqueue(s *signal.Signal, from origin) {
	if d.sorter == nil {
		asIs := func(b []byte) ([]byte, error) { return b, nil }
		d.sorter = disksort.New(func(a, b []byte) int { return bytes.Compare(a[:keyBytes], b[:keyBytes]) }, asIs, asIs)
	}
	s.Server, s.Source = from.server, from.source
	key := binary.BigEndian.AppendUint64(make([]byte, 0, keyBytes+s.Msgsize()), uint64(max(s.End.UnixMicro(), 0)))
	packed, _ := s.MarshalMsg(binary.BigEndian.AppendUint64(key, uint64(d.queued))) // a signal has no member that can fail
	_ = d.sorter.Add(packed)                                                        // drain has the error
	d.queued++
	if d.queued == disksort.InMemory && !canWriteTemporaryFile() {
		d.disordered = true
		d.drain()
	}
}

func canWriteTemporaryFile() bool {
	file, err := os.CreateTemp("", "klogstitch")
	return err == nil && cmp.Or(file.Close(), os.Remove(file.Name())) == nil
}

// drain hands the queued signals to the engine, by their end.
func (d *detector) drain() {
	if d.sorter != nil {
		d.err = cmp.Or(d.err, d.sorter.Drain(d.dequeue))
	}
	d.sorter, d.queued = nil, 0
	d.engine.Close()
}

func (d *detector) dequeue(packed []byte) error {
	s := new(signal.Signal)
	if _, err := s.UnmarshalMsg(packed[keyBytes:]); err != nil {
		return err
	}
	from := d.resolve(origin{server: s.Server, source: s.Source})
	if s.Is(signal.HasAuditEvent|signal.HasRequestLine) || s.Role == signal.Standstill {
		s.Log = cmp.Or(from.copyOf, s.Server)
	}
	s.Server, s.Source = from.server, from.source
	if s.Source != report.SourceOther || s.Condition == kube.LeaderElectionLost {
		d.engine.Add(s)
	}
	return nil
}

// close hands over all that is left. inOrder is false if there were too many
// signals to sort in memory, and no folder for temporary files.
func (d *detector) close() (inOrder bool, err error) {
	d.finishLogs()
	d.drain()
	return !d.disordered, d.err
}
