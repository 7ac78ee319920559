package usage

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/parser"
)

var noon = time.Date(2025, 4, 20, 12, 0, 0, 0, time.UTC)

// rig is a Meter by the minute that keeps what it emits.
type rig struct {
	Meter
	rows []*Row
}

func newRig() *rig {
	r := new(rig)
	r.Meter = Meter{Interval: time.Minute, Emit: func(rows []*Row) { r.rows = append(r.rows, rows...) }}
	return r
}

// sum flushes, and adds up the rows of the users named, or else all.
func (r *rig) sum(users ...string) report.Usage {
	r.Flush()
	var sum Row
	for _, row := range r.rows {
		if users == nil || slices.Contains(users, row.User) {
			sum.Merge(row)
		}
	}
	return sum.Usage
}

// request is a GET of 2 ms that ends at noon.
func request(user, program string) *parser.Record {
	r := &parser.Record{Type: parser.TypeAudit, Time: noon}
	r.Latency.Value, r.Latency.Valid = 2*time.Millisecond, true
	r.Request = parser.Request{
		AuditStage: []byte("ResponseComplete"), Username: []byte(user), ClientName: []byte(program),
		Verb: []byte("GET"), Resource: []byte("pods"), URI: []byte("/api/v1/pods"), Status: 200,
	}
	return r
}

func TestWhatARequestCountsAs(t *testing.T) {
	f := func(stage, user, verb, query string, status int, took time.Duration, want report.Usage) {
		t.Helper()
		m, r := newRig(), request(user, "app")
		q := &r.Request
		q.AuditStage, q.Verb, q.URI, q.Status, r.Latency.Value = []byte(stage), []byte(verb), append(q.URI, query...), status, took
		m.Add(r)
		got := m.sum()
		if got.Seconds = 0; got != want {
			t.Errorf("%s of %s%s with %d: got %+v, want %+v", stage, verb, query, status, got, want)
		}
	}
	const complete = "ResponseComplete"
	f("RequestReceived", "alice", "GET", "", 0, 0, report.Usage{})
	f("ResponseStarted", "alice", "WATCH", "?watch=true", 200, 0, report.Usage{})
	f("ResponseStarted", "alice", "CONNECT", "", 401, 0, report.Usage{}) // the kubelet's answer: a later event ends it
	f("ResponseStarted", "", "GET", "", 401, 0, report.Usage{Requests: 1, Denied: 1})
	f("Panic", "alice", "GET", "", 500, 0, report.Usage{Requests: 1, Failed: 1})
	f(complete, "alice", "WATCH", "?watch=true", 200, time.Hour, report.Usage{Requests: 1})
	f(complete, "alice", "GET", "", 200, 499*time.Millisecond, report.Usage{Requests: 1, Total: 499, Max: 499})
	f(complete, "alice", "GET", "", 200, 500*time.Millisecond, report.Usage{Requests: 1, Total: 500, Max: 500, Slow: 1})
	f(complete, "alice", "GET", "", 403, 0, report.Usage{Requests: 1, Denied: 1})
	f(complete, "alice", "GET", "", 404, 0, report.Usage{Requests: 1})
	f(complete, "alice", "PUT", "", 409, 0, report.Usage{Requests: 1, Conflicts: 1})
	f(complete, "alice", "GET", "", 429, 0, report.Usage{Requests: 1, Rejected: 1})
	f(complete, "alice", "LIST", "", 200, 0, report.Usage{Requests: 1, Unpaged: 1})
	f(complete, "alice", "LIST", "?limit=500", 200, 0, report.Usage{Requests: 1})
	f(complete, "alice", "LIST", "?limit=500&resourceVersion=0", 200, 0, report.Usage{Requests: 1, Unpaged: 1})
}

func TestTotalsStayExactPastTheBound(t *testing.T) {
	m, random := newRig(), rand.New(rand.NewPCG(1, 2))
	want := report.Usage{Seconds: 60, Requests: 50 * MaxRows}
	for range want.Requests {
		r := request(fmt.Sprint("user-", random.IntN(200)), fmt.Sprint("app-", random.IntN(100)))
		took := random.IntN(600)
		r.Latency.Value = time.Duration(took) * time.Millisecond
		r.Request.Status = []int{200, 403, 409, 429, 500}[random.IntN(5)]
		r.Request.Deprecated = random.IntN(9) == 0
		m.Add(r)
		want.Total, want.Max = want.Total+report.Millis(took), max(want.Max, report.Millis(took))
		want.Slow += count(took >= 500)
		want.Denied += count(r.Request.Status == 403)
		want.Conflicts += count(r.Request.Status == 409)
		want.Rejected += count(r.Request.Status == 429)
		want.Failed += count(r.Request.Status == 500)
		want.Deprecated += count(r.Request.Deprecated)
	}
	if got := m.sum(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if n := len(m.rows); n > MaxRows+1 || slices.IndexFunc(m.rows, func(r *Row) bool { return r.Other }) != n-1 {
		t.Errorf("want at most %d rows and then the sum of the others, got %d that end in %+v", MaxRows, n, m.rows[n-1])
	}
}

func heapBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestAMillionNamesNeitherGrowTheMemoryNorHideAHeavyClient(t *testing.T) {
	const names, share = 1_000_000, 100
	m, before := newRig(), heapBytes()
	once, early, late, shifty := request("", ""), request("early", "app"), request("late", "app"), request("shifty", "")
	for i := range names {
		q := &once.Request
		q.Username = strconv.AppendInt(q.Username[:0], int64(i), 10)
		q.ClientName, q.ClientIP, shifty.Request.ClientName = q.Username, q.Username, q.Username
		m.Add(once)
		if i%share == 0 {
			m.Add(early)
		}
		if i%share == 0 && i >= names/2 {
			m.Add(late)
		}
		if i%10 == 0 { // one user with a new agent for each request
			m.Add(shifty)
		}
	}
	if grown := heapBytes() - before; grown > 2<<20 {
		t.Errorf("the meter holds %d bytes", grown)
	}
	want := map[string]int{"early": names / share, "late": names / share / 2, "shifty": names / 10}
	for user, requests := range want {
		if got := m.sum(user).Requests; got > requests || got < requests*99/100 {
			t.Errorf("%s has %d requests, want %d", user, got, requests)
		}
	}
	if got := m.sum().Requests; got != names+want["early"]+want["late"]+want["shifty"] {
		t.Errorf("the total is %d", got)
	}
	if top := ByClient(m.rows); top[0].User != "shifty" || top[1].User != "early" || top[2].User != "late" {
		t.Errorf("the heaviest are %v, %v and %v", top[0].Key, top[1].Key, top[2].Key)
	}
}

func TestAllNodesAreOneUser(t *testing.T) {
	m := newRig()
	for node := range 5000 {
		r := request(fmt.Sprint("system:node:worker-", node), "kubelet")
		r.Request.ClientIP = fmt.Appendf(nil, "10.0.%d.%d", node/256, node%256)
		m.Add(r)
	}
	m.Add(request("system:node-problem-detector", "kubelet"))
	if got := m.sum(kube.AnyNode); len(m.rows) != 2 || got.Requests != 5000 || got.Addresses != maxAddresses || m.rows[0].Label() != "kubelet" {
		t.Errorf("%d rows, and the nodes have %+v", len(m.rows), got)
	}
}

func TestALateEventCountsInItsOwnPeriod(t *testing.T) {
	m := newRig()
	add := func(seconds ...int) {
		for _, second := range seconds {
			r := request("alice", "app")
			r.Time = noon.Add(time.Duration(second) * time.Second)
			m.Add(r)
		}
	}
	f := func(want string) {
		t.Helper()
		var got []string
		for _, row := range m.rows {
			got = append(got, fmt.Sprintf("%s-%s=%d", row.Period.Start.Format("04:05"), row.Period.End.Format("04:05"), row.Requests))
		}
		if m.rows = nil; fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
	add(0, 60, 59, 61) // a little out of order
	m.EndBefore(noon.Add(59 * time.Second))
	f("[]")
	m.EndBefore(noon.Add(time.Minute))
	f("[00:00-00:59=2]")
	add(30, 62) // after its period was emitted
	m.EndBefore(noon.Add(2 * time.Minute))
	f("[01:00-01:02=3 00:00-00:30=1]")
	add(120, 180, 240) // without a clock, as from a file
	f("[02:00-02:00=1]")
	m.Flush()
	f("[03:00-03:00=1 04:00-04:00=1]")
	if !m.Idle() {
		t.Error("a period is open after a flush")
	}
}
