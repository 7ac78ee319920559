// Package usage counts requests by user, program, verb and resource, in bounded
// memory and with exact totals.
package usage

import (
	"cmp"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/redact"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/parser"
)

// maxAddresses tells one pod from a DaemonSet, and a small cluster's from a large one's.
const maxAddresses = 256

// Key says whose requests a row counts, and for what.
type Key struct{ User, Program, Verb, Resource string }

// Row is the requests of one key.
type Row struct {
	Key
	report.Usage
	Period report.Period // from the start of the period to its last request

	addresses []uint32 // hashes, sorted
	floor     float64  // the most that it may have lost to the bound before it was made
}

// Weight is a request's fixed cost and its time: a LIST of a second weighs as much as a hundred GETs.
func (r *Row) Weight() float64 {
	const millisPerRequest = 10
	return float64(r.Requests) + float64(r.Total)/millisPerRequest
}

// Label is one name for a client: its user, or its program if that tells more.
func (k Key) Label() string {
	if k.User == kube.AnyNode || k.User == "" {
		return cmp.Or(k.Program, k.User)
	}
	return k.User
}

// Redacted returns a copy. Rows count by the true names, and so by AnyNode.
func (r Row) Redacted(x *redact.Redactor) *Row {
	q := &x.Record(&parser.Record{Request: parser.Request{Username: []byte(r.User), ClientName: []byte(r.Program)}}, nil).Request
	r.Program = string(q.ClientName)
	if r.User != kube.AnyNode {
		r.User = string(q.Username)
	}
	return &r
}

func (r *Row) add(record *parser.Record) {
	q, u := &record.Request, &r.Usage
	u.Requests++
	if !signal.IsLongRunning(record) {
		took := report.ToMillis(record.Latency.Value)
		u.Total, u.Max = u.Total+took, max(u.Max, took)
		u.Slow += count(record.Latency.Value >= kube.TraceThreshold)
	}
	u.Denied += count(kube.IsDenial(q.Status))
	u.Conflicts += count(q.Status == kube.StatusConflict)
	u.Rejected += count(q.Status == kube.StatusTooManyRequests)
	u.Failed += count(q.Status >= kube.StatusInternalError)
	u.Unpaged += count(string(q.Verb) == "LIST" && len(q.ObjectName) == 0 && kube.WhyUnpaged(q.URI) != "")
	u.Deprecated += count(q.Deprecated)
	if q.Deprecated && u.RemovedRelease == "" {
		u.RemovedRelease = signal.Name(q.RemovedRelease)
	}
	if len(q.ClientIP) > 0 {
		r.addAddress(uint32(xxh3.Hash(q.ClientIP)))
	}
}

func (r *Row) addAddress(hash uint32) {
	if len(r.addresses) == maxAddresses {
		return
	}
	if i, known := slices.BinarySearch(r.addresses, hash); !known {
		r.addresses = slices.Insert(r.addresses, i, hash)
		r.Addresses = max(r.Addresses, len(r.addresses))
	}
}

// Merge adds another row's requests to r.
func (r *Row) Merge(other *Row) {
	u, v := &r.Usage, &other.Usage
	u.Requests += v.Requests
	u.Slow += v.Slow
	u.Denied += v.Denied
	u.Conflicts += v.Conflicts
	u.Rejected += v.Rejected
	u.Failed += v.Failed
	u.Unpaged += v.Unpaged
	u.Deprecated += v.Deprecated
	u.Total, u.Max = u.Total+v.Total, max(u.Max, v.Max)
	u.Seconds, u.Addresses, u.RemovedRelease = v.Seconds, max(u.Addresses, v.Addresses), cmp.Or(u.RemovedRelease, v.RemovedRelease)
	for _, hash := range other.addresses {
		r.addAddress(hash)
	}
}

// ByClient sums rows by user and program, and returns the heaviest first. It leaves out the sum of the smallest.
func ByClient(rows []*Row) []*Row {
	var clients Table
	for _, row := range rows {
		if !row.Other {
			clients.Row(Key{User: row.User, Program: row.Program}).Merge(row)
		}
	}
	return clients.Rows()
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// Meter counts the requests of one audit log, by the period in which they ended.
type Meter struct {
	Interval time.Duration
	// Emit gets the rows of each period, the heaviest first. A request that is
	// logged after its period's were emitted gives that period more rows.
	Emit func([]*Row)

	open []*period // the oldest first
}

type period struct {
	report.Period
	Table
}

// Add counts an audit event, if it is the last of its request.
func (m *Meter) Add(r *parser.Record) {
	const maxOpen = 2 // events are logged a little out of order
	if q := &r.Request; !kube.EndsRequest(q.AuditStage, q.Status, q.Username) || r.Time.IsZero() {
		return
	}
	i := slices.IndexFunc(m.open, func(p *period) bool {
		since := scan.Between(p.Start, r.Time)
		return 0 <= since && since < m.Interval
	})
	if i < 0 {
		if len(m.open) == maxOpen {
			m.end()
		}
		i, m.open = len(m.open), append(m.open, &period{Period: report.Instant(r.Time.Truncate(m.Interval).UTC())})
	}
	p := m.open[i]
	if r.Time.After(p.End) {
		p.End = r.Time
	}
	p.rowOf(&r.Request).add(r)
}

// EndBefore emits the periods that are over at t.
func (m *Meter) EndBefore(t time.Time) {
	for len(m.open) > 0 && t.Sub(m.open[0].Start) >= m.Interval {
		m.end()
	}
}

// Flush emits all periods.
func (m *Meter) Flush() {
	for len(m.open) > 0 {
		m.end()
	}
}

// Idle reports whether no period is open.
func (m *Meter) Idle() bool { return len(m.open) == 0 }

func (m *Meter) end() {
	p := m.open[0]
	m.open = slices.Delete(m.open, 0, 1)
	rows := p.Rows()
	for _, row := range rows {
		row.Period, row.Seconds = p.Period, m.Interval.Seconds()
	}
	m.Emit(rows)
}
