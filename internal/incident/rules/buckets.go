// Leaky buckets over an audit log. Each request pours its cost into its client's or its
// object's bucket, which drains at the rate that any client may keep up. One that overflows is a Load.

package rules

import (
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/parser"
)

// pattern is one way to load a server. Its limits are for one server's share of a client's requests.
type pattern struct {
	name, why    string
	cost         func(*parser.Record) float64 // 0 for a request that is not of the pattern
	of           scope
	rate, burst  float64       // the cost that drains in a second, and that the bucket holds
	length       time.Duration // how long it must have been filling
	mustDominate bool          // or else the client may be slow only because everyone is
	explains     []consequence
}

// scope is what shares a bucket.
type scope int

const (
	program scope = iota // under whatever users
	client               // one user's program; the nodes' users count as one
	clientAndResource
	object
)

func (s scope) keyOf(q *parser.Request) uint64 {
	switch s {
	case program:
		return xxh3.Hash(q.ClientName)
	case object:
		return xxh3.HashSeed(q.ObjectName, xxh3.HashSeed(q.Namespace, xxh3.Hash(q.Resource)))
	case clientAndResource:
		return xxh3.HashSeed(q.Resource, client.keyOf(q))
	}
	return xxh3.HashSeed(q.ClientName, xxh3.Hash(kube.UserClass(q.Username)))
}

const (
	// slots is a fixed number of buckets. A new key takes the place of one that is nearly empty, so
	// any number of quiet clients neither grow the memory nor displace a loud one.
	slots = 256
	// stretch is how much of a load one signal covers, and so how soon a change shows.
	stretch = 5 * time.Second
	// maxUsers is how many users of one bucket are told apart.
	maxUsers = 4
)

type buckets struct {
	*pattern
	slots []bucket
	rest  time.Duration // the time of all requests but LISTs
	found []*signal.Signal
}

type bucket struct {
	key   uint64
	level float64
	last  time.Time // the end of its latest request

	// Since it was empty, or last emitted.
	report.Period
	since      time.Time // the end of its first request, or of the last one that was emitted
	requests   int
	cost       float64
	busy, rest time.Duration    // the time of its requests, and buckets.rest at the start
	users      []*signal.Signal // once it is worth their names

	overflowed bool
}

// See implements incident.Watcher. Kubernetes' own components are never the culprit: they are
// rate-limited, and do what others ask for, as in a rollout.
func (w *buckets) See(r *parser.Record, period report.Period, _ []*signal.Signal) {
	q := &r.Request
	if r.Type != parser.TypeAudit || !r.Latency.Valid {
		return
	}
	cost := w.cost(r)
	if w.mustDominate && cost == 0 && !signal.IsLongRunning(r) {
		w.rest += r.Latency.Value - q.QueueLatency.Value
	}
	if cost == 0 || kube.IsBuiltIn(q.Username, q.ClientName) {
		return
	}
	if w.slots == nil {
		w.slots = make([]bucket, slots)
	}
	key := w.of.keyOf(q)
	b := &w.slots[key%slots]
	level := b.level - w.rate*max(period.End.Sub(b.last).Seconds(), 0)
	if b.key != key && level > max(cost, 1) {
		return
	}
	if b.overflowed && b.requests > 0 && (b.key != key || level <= 0 || period.End.Sub(b.since) >= stretch) {
		w.emit(b)
	}
	if b.key != key || level <= 0 || b.level == 0 {
		*b = bucket{key: key}
		level = 0
	}
	b.level, b.last = min(level+cost, 2*w.burst), period.End
	if cost > 0 {
		w.count(b, r, period, cost)
	}
}

func (w *buckets) count(b *bucket, r *parser.Record, period report.Period, cost float64) {
	if b.since.IsZero() {
		b.since, b.rest = period.End, w.rest
	}
	b.Widen(period)
	b.requests++
	b.cost += cost
	b.busy += r.Latency.Value - r.Request.QueueLatency.Value
	if b.level > w.burst/4 || b.overflowed {
		b.name(r, w.name)
	}
	dominates := !w.mustDominate || b.busy >= w.rest-b.rest
	if !b.overflowed && b.level > w.burst && period.End.Sub(b.since) >= w.length && dominates {
		b.overflowed = true
		w.emit(b)
	}
}

// name counts a request under its user. Past maxUsers, one stands for all the rest.
func (b *bucket) name(r *parser.Record, pattern string) {
	q := &r.Request
	i := slices.IndexFunc(b.users, func(s *signal.Signal) bool { return s.Username == string(q.Username) })
	if i < 0 {
		i = min(len(b.users), maxUsers)
	}
	if i == len(b.users) {
		b.users = append(b.users, signal.LoadOf(r, pattern))
		b.users[i].FlagIf(signal.ManyUsers, i == maxUsers)
	}
	b.users[i].Items++
}

// emit ends a stretch, and the load itself if that was within the limits.
func (w *buckets) emit(b *bucket) {
	if b.cost <= w.rate*b.last.Sub(b.since).Seconds() {
		*b = bucket{key: b.key}
		return
	}
	named := 0
	for _, s := range b.users {
		named += s.Items
	}
	for _, s := range b.users {
		s.Period, s.Items = b.Period, s.Items*b.requests/named
		w.found = append(w.found, s)
	}
	*b = bucket{key: b.key, level: b.level, last: b.last, since: b.last, overflowed: true}
}

// Scan implements incident.Watcher.
func (w *buckets) Scan(until time.Time, emit func(*signal.Signal)) {
	for i := range w.slots {
		if b := &w.slots[i]; b.overflowed && b.requests > 0 && until.Sub(b.since) >= stretch {
			w.emit(b)
		}
	}
	for _, s := range w.found {
		emit(s)
	}
	w.found = nil
}
