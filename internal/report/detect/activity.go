// Standstills: a server that gets no CPU looks like a slow etcd in its traces.
// A log of all its requests tells them apart. While the server stands still
// nothing arrives and nothing completes; while etcd does, requests still arrive.
//
// A silence alone proves nothing, since the clients may have had nothing to ask,
// or may all have been waiting for an answer. See standsStill.

package detect

import (
	"cmp"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/parser"
)

const (
	tickLength = 100 * time.Millisecond
	// activityLag is how long after its arrival a request may still be logged.
	activityLag   = longestRequest + 10*time.Second
	maxActivities = 256
	// The time before a silence in which traffic must have been steady.
	minBaseline, maxBaseline = 5 * time.Second, 30 * time.Second
	// catchUp is how long a server takes to work off what came while it stood still.
	catchUp = 2 * time.Second
)

// tick sums up the arrivals and completions of one tickLength. Times are since the Unix epoch.
type tick struct {
	first, last time.Duration
	clients     uint64        // that got a quick answer: a bit for each, by a hash
	waiting     uint64        // those whose slow request arrived in it
	waitedUntil time.Duration // the end of the last such request
	readers     uint64        // those of which it shows a read
	objectRead  bool          // one of the reads was of a resource
	light       int           // arrivals that need nothing of etcd
	starting    bool          // the server filled its own caches
	resumed     bool          // it ends a standstill
}

// activity is the latest ticks of one log, in order.
type activity struct {
	ticks   []tick
	scanned time.Duration // no silence that ends before it is looked at again
}

func sinceEpoch(t time.Time) time.Duration { return t.Sub(time.Unix(0, 0)) }

// Observe is Add for a record that only shows how steady the traffic was around those that count.
func (d *Detector) Observe(r *parser.Record, period report.Period, from Origin) {
	if period.End.IsZero() || !isAnswer(r) && r.Type != parser.TypeAudit {
		return
	}
	a, end := d.activities[from], sinceEpoch(period.End)
	if a == nil {
		if len(d.activities) >= maxActivities {
			for other, full := range d.activities {
				d.enqueueStandstills(full, other, endOfTime)
			}
		}
		if len(d.activities)%maxActivities == 0 {
			d.activities = map[Origin]*activity{}
		}
		a = &activity{}
		d.activities[from] = a
	}
	if n := len(a.ticks); n > 0 && end < a.ticks[n-1].last-activityLag { // another stretch of time begins
		d.enqueueStandstills(a, from, endOfTime)
		*a = activity{ticks: a.ticks[:0]}
	} else if n > 0 && end > max(a.scanned, a.ticks[0].first)+2*activityLag {
		d.enqueueStandstills(a, from, period.End)
	}
	a.add(r, sinceEpoch(period.Start), end)
}

func (a *activity) add(r *parser.Record, start, end time.Duration) {
	q := &r.Request
	client := uint64(1) << ((xxh3.Hash(q.Username) ^ xxh3.Hash(q.ClientIP)) % 64)
	last := a.at(end)
	if string(q.Verb) == "GET" || string(q.Verb) == "LIST" {
		last.readers |= client
		last.objectRead = last.objectRead || len(q.Resource) > 0
	}
	if !r.Latency.Valid || IsLongRunning(r) || end-start > activityLag {
		return
	}
	// A log that keeps only slow and failed requests shows no steady traffic.
	usual := !isSlowOrFailed(r)
	if usual {
		last.clients |= client
	}
	arrival := a.at(start)
	if end-start >= kube.TraceThreshold {
		arrival.waiting |= client
		arrival.waitedUntil = max(arrival.waitedUntil, end)
	}
	if usual && !kube.NeedsEtcd(q.URI, q.APIGroup, q.Resource) {
		arrival.light++
	}
	if string(q.ClientName) == kube.LoopbackClient && string(q.Verb) == "LIST" {
		arrival.starting = true
	}
}

func (a *activity) at(t time.Duration) *tick {
	i := len(a.ticks)
	if i > 0 && a.ticks[i-1].first/tickLength >= t/tickLength {
		i, _ = slices.BinarySearchFunc(a.ticks, t/tickLength, func(k tick, n time.Duration) int { return cmp.Compare(k.first/tickLength, n) })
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
	if a == nil || p.End.IsZero() {
		return false
	}
	quarter := p.End.Sub(p.Start) / 4
	i, _ := slices.BinarySearchFunc(a.ticks, sinceEpoch(p.Start)+quarter, func(k tick, t time.Duration) int { return cmp.Compare(k.last, t) })
	return i < len(a.ticks) && a.ticks[i].first < sinceEpoch(p.End)-quarter
}

// enqueueStandstills looks at the silences that no request after the watermark can fill.
func (d *Detector) enqueueStandstills(a *activity, from Origin, watermark time.Time) {
	until, keepFrom := sinceEpoch(watermark)-activityLag, 0
	for i := 1; i < len(a.ticks) && a.ticks[i].first < until; i++ {
		if a.ticks[i].first >= a.scanned && a.standsStill(i) {
			a.ticks[i].resumed = true
			start, end := a.ticks[i-1].last, a.ticks[i].first
			e := &Event{Role: Standstill, flags: inRequestLog}
			e.Cause, e.Latency = report.ServerItself, report.ToMillis(end-start)
			e.Start, e.End = time.Unix(0, int64(start)).UTC(), time.Unix(0, int64(end)).UTC()
			if d.Wanted == nil || d.Wanted(e.Period) {
				d.enqueue(e, from)
			}
		}
		for a.ticks[keepFrom].last < a.ticks[i].first-2*maxBaseline {
			keepFrom++
		}
	}
	a.ticks, a.scanned = slices.Delete(a.ticks, 0, keepFrom), until
}

// standsStill reports whether the silence before tick i was the server's. Either
// a request waited through it, and clients that were not waiting had been steady
// and then went on; or requests that need no etcd had been steady, and those of
// the silence all arrived at its end.
func (a *activity) standsStill(i int) bool {
	before, after := a.ticks[:i], a.ticks[i:]
	start, end := before[i-1].last, after[0].first
	silence := end - start
	if silence < kube.TraceThreshold {
		return false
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
	if caught && steadyBefore(before, free, min(silence/Several, minBaseline), baseline) && slices.ContainsFunc(within(after, pause), free) {
		return true
	}
	restarted := slices.ContainsFunc(within(after, catchUp), func(k tick) bool { return k.starting })
	if !caught && (silence < 2*kube.TraceThreshold || restarted) {
		return false
	}
	return steadyBefore(before, func(k tick) bool { return k.light > 0 }, pause, baseline) && hasBacklog(before, after, baseline)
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
		if rush := max(k.last-after[0].first, shortestRush); float64(arrived)-rate*rush.Seconds() >= max(Several, 0.4*rate*silence.Seconds()) {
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
