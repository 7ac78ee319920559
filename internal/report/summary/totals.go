// The tables over the whole log: operations, key prefixes, clients, timeouts.

package summary

import (
	"cmp"
	"strings"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/report/display"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/internal/top"
)

type totals struct {
	requests, failed int
	slowest          incident.Slowest
	operations       top.Table[operationRow, *operationRow] // by verb, newline, resource
	prefixes         top.Table[durations, *durations]
	clients          top.Table[clientRow, *clientRow]
	timeouts         report.Timeouts
	timedOut         top.Table[top.Count, *top.Count]
	etcdErrors       top.Tally // by line
	topics           top.Table[top.Count, *top.Count]
}

type operationRow struct {
	durations
	causes top.Tally
}

type clientRow struct {
	durations
	lists     int
	addresses top.Tally
}

func (t *totals) add(e *incident.Event) {
	switch e.Role {
	case signal.TimeoutLine:
		if t.timeouts.Lines++; e.Verb != "" {
			t.timeouts.Requests++
			*t.timedOut.Row(e.Operation(), maxRows)++
		}
	case signal.EtcdError:
		t.etcdErrors.Add(e.Class, e.Lines)
	}
	if e.Is(signal.Failed) {
		t.failed++
	}
	if e.IsSlow() {
		t.addRequest(e)
	}
}

func (t *totals) addRequest(e *incident.Event) {
	t.requests++
	t.slowest.Add(e, keptRequests)
	operation := t.operations.Row(cmp.Or(e.Verb, e.TraceName)+"\n"+e.Resource, maxRows)
	operation.add(e.Latency)
	cause, wait, _ := e.Verdict()
	operation.causes.Add(string(cause), 1)
	if cause == report.Storage && e.EtcdKey != "" {
		t.prefixes.Row(kube.KeyPrefix(e.EtcdKey), maxRows).add(wait)
	}
	if e.Client != "" {
		client := t.clients.Row(e.Client, maxRows)
		client.add(e.Latency)
		client.addresses.Add(e.ClientIP, 1)
		if e.Verb == "LIST" {
			client.lists++
		}
	}
}

func (t *totals) fill(r *report.Report) {
	r.Input.SlowRequests = t.requests
	r.Latency = list(r, "pairs of verb and resource", &t.operations, func(key string, o *operationRow) report.Operation {
		verb, resource, _ := strings.Cut(key, "\n")
		return report.Operation{Verb: verb, Resource: resource, Stats: o.stats(), Causes: o.causes.Counts()}
	})
	r.KeyPrefixes = list(r, "etcd key prefixes", &t.prefixes, func(prefix string, d *durations) report.KeyPrefix {
		return report.KeyPrefix{Prefix: prefix, Stats: d.stats()}
	})
	r.Clients = list(r, "clients", &t.clients, func(name string, c *clientRow) report.Client {
		return report.Client{Name: name, Stats: c.stats(), Lists: c.lists, Addresses: c.addresses.Counts()}
	})
	r.Timeouts = t.timeouts
	r.Timeouts.Operations = list(r, "operations that timed out", &t.timedOut, top.ToCount)
	r.EtcdErrors = t.etcdErrors.Counts()
	r.Topics = list(r, "topics", &t.topics, top.ToCount)
}

// list converts the heaviest rows, and notes in r what is missing.
func list[R any, P top.Row[R], T any](r *report.Report, what string, t *top.Table[R, P], convert func(string, P) T) []T {
	names := t.Names()
	if t.Pruned {
		r.Capped = append(r.Capped, "Too many "+what+" to count them all: the top "+display.Number(listedRows)+
			" are listed, and their counts may be too low.")
	} else {
		noteCut(r, what, listedRows, len(names))
	}
	rows := []T{}
	for _, name := range top.First(names, listedRows) {
		rows = append(rows, convert(name, t.Rows[name]))
	}
	return rows
}

func noteCut(r *report.Report, what string, listed, all int) {
	if listed < all {
		r.Capped = append(r.Capped, "The top "+display.Number(listed)+" of "+display.Number(all)+" "+what+" are listed.")
	}
}
