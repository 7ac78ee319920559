// Standstills: a server that gets no CPU looks like a slow etcd in its traces.
// A log of all its requests tells them apart. While the server stands still
// nothing arrives and nothing completes; while etcd does, requests still arrive.
//
// A silence alone proves nothing, since the clients may have had nothing to ask,
// or may all have been waiting for an answer. See standsStill.

package rules

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/parser"
)

const (
	// tickLength is a fifth of the shortest silence that is looked for.
	tickLength = 100 * time.Millisecond
	// The time before a silence in which traffic must have been steady: two and a half times
	// the silence, but at least two renewals of a leader's lease, and at most three of a kubelet's.
	minBaseline, maxBaseline = 5 * time.Second, 30 * time.Second
	// catchUp is how long a server takes to work off what came while it stood still.
	catchUp = 2 * time.Second
	// missedProbes is a silence in which the kubelet, which asks for readiness each second, has missed two turns.
	missedProbes = 3 * time.Second
	// backlogShare of a silence's usual requests must arrive at its end. The others had clients that wait for an answer, or gave up.
	backlogShare = 0.4
)

// tick sums up the arrivals and completions of one tickLength. Times are since the Unix epoch.
type tick struct {
	first, last time.Duration
	clients     uint64        // that got a quick answer: a bit for each, by a hash
	waiting     uint64        // those whose slow request arrived in it
	waitedUntil time.Duration // the end of the last such request
	readers     uint64        // those of which it shows a read
	objectRead  bool          // one of the reads was of a resource, or a probe, which asks for nothing else
	quick       int           // arrivals that got a quick answer
	light       int           // arrivals that need nothing of etcd
	starting    bool          // the server filled its own caches
	resumed     bool          // it ends a standstill
}

// activity is the latest ticks of one log, in order.
type activity struct {
	ticks   []tick
	scanned time.Duration // no silence that ends before it is looked at again
}

func sinceEpoch(t time.Time) time.Duration { return scan.Between(time.Unix(0, 0), t) }

// See implements incident.Watcher.
func (a *activity) See(r *parser.Record, period report.Period, signals []*signal.Signal) {
	a.add(r, sinceEpoch(period.Start), sinceEpoch(period.End))
	for _, s := range signals {
		s.FlagIf(signal.ServerRan, s.Role == signal.Answer && a.ranDuring(period))
	}
}

func (a *activity) add(r *parser.Record, start, end time.Duration) {
	q := &r.Request
	client := uint64(1) << ((xxh3.Hash(q.Username) ^ xxh3.Hash(q.ClientIP) ^ xxh3.Hash(q.ClientName)>>1) % 64)
	last := a.at(end)
	if string(q.Verb) == "GET" || string(q.Verb) == "LIST" {
		last.readers |= client
		last.objectRead = last.objectRead || len(q.Resource) > 0 || kube.IsHealthCheck(q.URI)
	}
	if !r.Latency.Valid || end-start > incident.LoggingLag || end == start && signal.IsLongRunning(r) { // a stream's period is its end
		return
	}
	// A log that keeps only slow and failed requests shows no steady traffic.
	usual := !signal.IsSlowOrFailed(r)
	if usual {
		last.clients |= client
	}
	arrival := a.at(start)
	if end-start >= kube.TraceThreshold {
		arrival.waiting |= client
		arrival.waitedUntil = max(arrival.waitedUntil, end)
	}
	if usual {
		arrival.quick++
	}
	if usual && !signal.NeedsEtcd(r) {
		arrival.light++
	}
	if string(q.ClientName) == kube.LoopbackClient && string(q.Verb) == "LIST" {
		arrival.starting = true
	}
}

func (a *activity) at(t time.Duration) *tick {
	i, start := len(a.ticks), t.Truncate(tickLength)
	for i > 0 && a.ticks[i-1].first >= start { // nearly always it is one of the last
		i--
	}
	if i == len(a.ticks) || a.ticks[i].first/tickLength != t/tickLength {
		a.ticks = slices.Insert(a.ticks, i, tick{first: t, last: t})
	}
	k := &a.ticks[i]
	k.first, k.last = min(k.first, t), max(k.last, t)
	return k
}

// ranDuring reports whether a request arrived or completed in the middle half of a period.
func (a *activity) ranDuring(p report.Period) bool {
	quarter := p.Length() / 4
	i, _ := slices.BinarySearchFunc(a.ticks, sinceEpoch(p.Start)+quarter, func(k tick, t time.Duration) int { return cmp.Compare(k.last, t) })
	return i < len(a.ticks) && a.ticks[i].first < sinceEpoch(p.End)-quarter
}

// Scan implements incident.Watcher.
func (a *activity) Scan(until time.Time, emit func(*signal.Signal)) {
	for i := 1; i < len(a.ticks) && a.ticks[i].first < sinceEpoch(until); i++ {
		start, end := a.ticks[i-1].last, a.ticks[i].first
		if end <= a.scanned {
			continue
		}
		a.scanned = end
		if still, confirmed := a.standsStill(i); still {
			a.ticks[i].resumed = confirmed
			s := signal.StandstillOf(report.Period{Start: time.Unix(0, int64(start)).UTC(), End: time.Unix(0, int64(end)).UTC()})
			s.FlagIf(signal.Unconfirmed, !confirmed)
			emit(s)
		}
	}
	a.ticks = slices.DeleteFunc(a.ticks, func(k tick) bool { return k.last < a.scanned-2*maxBaseline })
}

// standsStill reports whether the silence before tick i was the server's. One of these shows it:
//
//   - A request waited through it, and clients that were not waiting had been steady and then went on.
//   - Requests that need no etcd had been steady, and those of the silence all arrived at its end.
//   - None waited, since a server reads its clock only when it runs; steady clients fell silent, and then
//     rushed in. Without the rush it is not confirmed: lines that were lost leave the same gap.
func (a *activity) standsStill(i int) (still, confirmed bool) {
	before, after := a.ticks[:i], a.ticks[i:]
	start, end := before[i-1].last, after[0].first
	silence := end - start
	if silence < kube.TraceThreshold {
		return false, false
	}
	var waiting uint64
	var caught bool // a request spent most of its time in the silence
	for _, k := range slices.Backward(before) {
		if k.last < start-catchUp {
			break
		}
		if k.waitedUntil >= end {
			waiting, caught = waiting|k.waiting, caught || k.waitedUntil-k.last <= 2*silence
		}
	}
	pause, baseline := min(silence/2, minBaseline), min(max(silence*5/2, minBaseline), maxBaseline)
	readers := a.readers()
	free := func(k tick) bool { return k.clients&readers&^waiting != 0 }
	paused := steadyBefore(before, free, min(silence/Several, minBaseline), baseline) && slices.ContainsFunc(within(after, pause), free)
	restarted := slices.ContainsFunc(within(after, catchUp), func(k tick) bool { return k.starting })
	switch {
	case caught && paused:
		return true, true
	case !caught && (silence < longWait || restarted):
		return false, false
	case steadyBefore(before, func(k tick) bool { return k.light > 0 }, pause, baseline) && hasBacklog(before, after, baseline):
		return true, true
	}
	if !paused || waiting != 0 || silence > incident.LongestRequest {
		return false, false
	}
	// One client may have finished, and another begun.
	var resumed uint64
	for _, k := range within(after, pause) {
		resumed |= k.clients & readers
	}
	confirmed = rushedIn(before, after, baseline)
	return (confirmed || silence >= missedProbes) && steadyBefore(before, func(k tick) bool { return k.clients&resumed != 0 }, silence/Several, baseline), confirmed
}

// rushedIn reports whether the requests in the first moment after a silence are more
// than chance gives: twice the usual number, and three standard deviations above it.
func rushedIn(before, after []tick, baseline time.Duration) bool {
	const moment = 2 * tickLength
	var usual, arrived float64
	for _, k := range before {
		if before[len(before)-1].last-k.last < baseline {
			usual += float64(k.quick) * moment.Seconds() / baseline.Seconds()
		}
	}
	for _, k := range within(after, moment-tickLength) {
		arrived += float64(k.quick)
	}
	return arrived > max(Several, 2*usual, usual+3*math.Sqrt(usual))
}

// readers returns the clients whose reads are known to be logged. An audit policy
// may omit reads, and a client that waits in such a read looks idle.
func (a *activity) readers() (clients uint64) {
	if !slices.ContainsFunc(a.ticks, func(k tick) bool { return k.objectRead }) {
		return 0
	}
	for _, k := range a.ticks {
		clients |= k.readers
	}
	return clients
}

// steadyBefore reports whether ticks of some kind came through the whole
// baseline, with no longer pause than this. Earlier standstills do not count.
func steadyBefore(ticks []tick, counts func(tick) bool, pause, baseline time.Duration) bool {
	var quiet, covered time.Duration
	for i := len(ticks) - 1; i > 0 && quiet <= pause && covered < baseline; i-- {
		if counts(ticks[i]) {
			quiet = 0
		}
		if step := ticks[i].last - ticks[i-1].last; !ticks[i].resumed {
			quiet, covered = quiet+step, covered+step
		}
	}
	return quiet <= pause && covered >= baseline
}

// hasBacklog reports whether the light requests just after a silence are the
// usual ones and a good part of those that the silence would have had.
func hasBacklog(before, after []tick, baseline time.Duration) bool {
	start := before[len(before)-1].last
	silence := after[0].first - start
	var usual, arrived int
	for _, k := range slices.Backward(before) {
		if k.last <= start-baseline {
			break
		}
		usual += k.light
	}
	const shortestRush = 3 * tickLength
	rate := float64(usual) / baseline.Seconds()
	for _, k := range within(after, min(max(silence/2, shortestRush), catchUp)) {
		arrived += k.light
		if rush := max(k.last-after[0].first, shortestRush); float64(arrived)-rate*rush.Seconds() >= max(Several, backlogShare*rate*silence.Seconds()) {
			return true
		}
	}
	return false
}

// within returns the ticks of the first stretch of time.
func within(ticks []tick, length time.Duration) []tick {
	if end := slices.IndexFunc(ticks, func(k tick) bool { return k.first > ticks[0].first+length }); end >= 0 {
		return ticks[:end]
	}
	return ticks
}
