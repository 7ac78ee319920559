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
	cost         func(*parser.Record) float64 // 0 for a request that is not of the pattern, and less for one that undoes it
	of           func(*parser.Request) uint64 // what shares a bucket
	rate, burst  float64                      // the cost that drains in a second, and that the bucket holds
	length       time.Duration                // how long it must have been filling
	mustRepeat   bool                         // see repeats.go
	mustDominate bool                         // or else the client may be slow only because everyone is
	sumsPrograms bool                         // users that run one program also share a bucket
	explains     []consequence
}

// client is a user, whatever its programs call themselves, or else a program.
func client(q *parser.Request) uint64 {
	if kube.IsPersonal(q.Username) {
		return xxh3.Hash(q.Username)
	}
	return xxh3.HashSeed(q.ClientName, xxh3.Hash(kube.UserClass(q.Username)))
}

func resource(q *parser.Request) uint64 { return xxh3.HashSeed(q.Resource, xxh3.Hash(q.APIGroup)) }

func clientAndResource(q *parser.Request) uint64 { return client(q) ^ resource(q) }

func object(q *parser.Request) uint64 {
	return xxh3.HashSeed(q.ObjectName, xxh3.HashSeed(q.Namespace, resource(q)))
}

const (
	// slots is a fixed number of buckets. A new key takes the place of one that is nearly empty, so
	// any number of quiet clients neither grow the memory nor displace a loud one.
	slots = 256
	// stretch is how much of a load one signal covers, and so how soon a change shows.
	stretch = 5 * time.Second
	// maxUsers is how many users of one bucket are told apart.
	maxUsers = 4
	// retries is how often client-go tries one request, and so no load yet.
	retries = 10
)

type buckets struct {
	*pattern
	slots   []bucket
	repeats repeats
	latest  asked
	others  othersTime
	found   []*signal.Signal
}

// othersTime is that of all requests but the pattern's.
type othersTime struct{ all, slow time.Duration }

type bucket struct {
	key, resource uint64
	level         float64
	last          time.Time // the end of its latest request
	overflowed    bool

	// Since it was empty, or last emitted.
	report.Period
	since    time.Time // the end of its first request, or of the last one that was emitted
	requests int
	needless int // of those
	cost     float64
	busy     time.Duration    // the time of its requests
	others   othersTime       // at the start
	users    []*signal.Signal // once it is worth their names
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
		took := r.Latency.Value - q.QueueLatency.Value
		w.others.all += took
		if took >= kube.TraceThreshold {
			w.others.slow += took
		}
	}
	if cost < 0 {
		w.drain(resource(q), -cost)
	}
	if cost <= 0 || kube.IsBuiltIn(q.Username, q.ClientName) {
		return
	}
	if w.mustRepeat {
		w.latest = w.repeats.note(q, period.End)
	}
	if w.mustRepeat && !w.latest.again {
		cost *= firstWeight
	}
	isPersonal := kube.IsPersonal(q.Username)
	isLoud := w.pour(w.of(q), r, period, cost, !isPersonal)
	if w.sumsPrograms && isPersonal && !isLoud { // a loud one would bring blame on all that are called "manager"
		w.pour(xxh3.Hash(q.ClientName), r, period, cost, true)
	}
}

// drain takes from every client's bucket, since one cleans up after another.
func (w *buckets) drain(resource uint64, cost float64) {
	for i := range w.slots {
		if b := &w.slots[i]; b.resource == resource {
			b.level, b.cost = max(b.level-cost, 0), max(b.cost-cost, 0)
		}
	}
}

// pour reports whether the bucket is filling up.
func (w *buckets) pour(key uint64, r *parser.Record, period report.Period, cost float64, manyUsers bool) (loud bool) {
	if w.slots == nil {
		w.slots = make([]bucket, slots)
	}
	b := &w.slots[key%slots]
	level := b.level - w.rate*max(period.Start.Sub(b.last).Seconds(), 0)
	if b.key != key && level > max(cost, 1) {
		return false
	}
	isNew := b.key != key || level <= 0
	if b.overflowed && b.requests > 0 && (isNew || period.End.Sub(b.since) >= stretch) {
		w.emit(b)
	}
	if isNew || b.level == 0 {
		*b = bucket{key: key, resource: resource(&r.Request), last: period.End, since: period.End, others: w.others}
	}
	b.level = min(b.level+cost-w.rate*max(period.End.Sub(b.last).Seconds(), 0), 2*w.burst)
	b.last = period.End
	b.Widen(period)
	b.requests++
	if w.latest.needless {
		b.needless++
	}
	b.cost += cost
	b.busy += r.Latency.Value - r.Request.QueueLatency.Value
	loud = b.level > w.burst/4 || b.overflowed
	if loud {
		b.name(r, w.name, manyUsers)
	}
	if !b.overflowed && w.overflows(b, cost) {
		b.overflowed = true
		w.emit(b)
	}
	return loud
}

// overflows asks that the latest request be as costly as those before: after an outage, a bucket is full of a few that hung.
func (w *buckets) overflows(b *bucket, cost float64) bool {
	lasts := b.last.Sub(b.since) >= w.length && b.requests > retries && 2*cost*float64(b.requests) >= b.cost
	onlyItIsSlow := b.busy >= time.Duration(b.requests)*kube.TraceThreshold && b.busy >= w.others.slow-b.others.slow
	dominates := b.busy >= w.others.all-b.others.all || onlyItIsSlow
	return b.level > w.burst && lasts && (dominates || !w.mustDominate)
}

// name counts a request under its user. Past maxUsers, one stands for all the rest.
func (b *bucket) name(r *parser.Record, pattern string, manyUsers bool) {
	i := slices.IndexFunc(b.users, func(s *signal.Signal) bool {
		return s.Username == string(r.Request.Username) || manyUsers && s.Is(signal.ManyUsers)
	})
	if i < 0 {
		i = min(len(b.users), maxUsers)
	}
	if i == len(b.users) {
		b.users = append(b.users, signal.LoadOf(r, pattern))
		b.users[i].FlagIf(signal.ManyUsers, manyUsers || i == maxUsers)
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
		const bystander = 10 // one request in so many
		if bystander*s.Items >= named {
			s.Period, s.Items = b.Period, s.Items*b.requests/named
			s.FlagIf(signal.Needless, 2*b.needless > b.requests)
			w.found = append(w.found, s)
		}
	}
	*b = bucket{key: b.key, resource: b.resource, level: b.level, last: b.last, since: b.last, overflowed: true}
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
