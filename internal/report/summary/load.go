// The load by client, from audit events or from stored usage records.

package summary

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"klogstitch.example/klogstitch/internal/redact"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/top"
	"klogstitch.example/klogstitch/internal/usage"
)

const (
	loadInterval   = 10 * time.Second
	maxLoadBuckets = 240
	listedClients  = 50
)

// loads is by cluster.
type loads map[string]*clusterLoad

// clusterLoad has both counts: beside usage records, the stored audit events are only the slow ones.
type clusterLoad struct{ audited, stored load }

func (l loads) of(cluster string) *clusterLoad {
	if l[cluster] == nil {
		l[cluster] = new(clusterLoad)
	}
	return l[cluster]
}

// merge adds up the audit events, of which none was counted twice. Usage records may have been.
func (c *clusterLoad) merge(other *clusterLoad) {
	if other.stored.sum.Requests > c.stored.sum.Requests {
		c.stored = other.stored
	}
	l, o := &c.audited, &other.audited
	l.sum.Merge(&o.sum)
	for _, row := range o.clients.Rows() {
		l.clients.Row(row.Key).Merge(row)
	}
	for _, row := range o.deprecated.Rows() {
		l.deprecated.Row(row.Key).Merge(row)
	}
	for at, clients := range o.buckets {
		l.bucket(time.Unix(at, 0), o.width).Merge(*clients)
	}
	l.quickReads, l.leases, l.paths = l.quickReads || o.quickReads, l.leases || o.leases, l.paths || o.paths
}

type load struct {
	sum                 usage.Row
	clients, deprecated usage.Table
	width               time.Duration
	buckets             map[int64]*top.Tally // the requests by client, by the start in Unix seconds

	// Every cluster has these, so a log without one of them omits requests.
	quickReads, leases, paths bool
}

func (l *load) add(rows ...*usage.Row) {
	for _, row := range rows {
		l.sum.Merge(row)
		l.bucket(row.Period.Start, time.Duration(row.Seconds*float64(time.Second))).Add(cmp.Or(row.Label(), "(others)"), row.Requests)
		if row.Other {
			continue
		}
		l.clients.Row(usage.Key{User: row.User, Program: row.Program}).Merge(row)
		if row.Deprecated > 0 {
			l.deprecated.Row(row.Key).Merge(row)
		}
		l.quickReads = l.quickReads || row.Verb == "GET" && row.Resource != "" && row.Slow+row.Failed+row.Rejected < row.Requests
		l.leases, l.paths = l.leases || row.Resource == "leases", l.paths || row.Resource == ""
	}
}

// bucket widens the buckets until they are few enough, and no narrower than what is counted in them.
func (l *load) bucket(start time.Time, width time.Duration) *top.Tally {
	for l.width < width || len(l.buckets) > maxLoadBuckets {
		fine := l.buckets
		l.width, l.buckets = max(width, 2*l.width*time.Duration(min(1, len(fine)/maxLoadBuckets))), map[int64]*top.Tally{}
		for at, clients := range fine {
			l.bucket(time.Unix(at, 0), 0).Merge(*clients)
		}
	}
	at := start.Truncate(l.width).Unix()
	if l.buckets[at] == nil {
		l.buckets[at] = new(top.Tally)
	}
	return l.buckets[at]
}

func (l loads) fill(r *report.Report, redactor *redact.Redactor) {
	r.Load = []report.ClusterLoad{}
	for _, cluster := range slices.Sorted(maps.Keys(l)) {
		best := &l[cluster].audited
		if l[cluster].stored.sum.Requests > best.sum.Requests {
			best = &l[cluster].stored
		}
		r.Load = append(r.Load, best.listed(cluster, redactor))
	}
}

func (l *load) listed(cluster string, redactor *redact.Redactor) report.ClusterLoad {
	out := report.ClusterLoad{
		Cluster: cluster, Requests: l.sum.Requests, Total: l.sum.Total, Partial: !l.quickReads || !l.leases || !l.paths,
		Clients: []report.ClientUsage{}, Deprecated: []report.ClientUsage{}, Width: report.ToMillis(l.width), Buckets: []report.LoadBucket{},
	}
	labels := map[string]string{}
	convert := func(row *usage.Row) report.ClientUsage {
		shown := row.Redacted(redactor)
		labels[row.Label()], shown.Seconds = shown.Label(), 0
		return report.ClientUsage{Username: shown.User, Client: shown.Program, Verb: row.Verb, Resource: row.Resource, Usage: shown.Usage}
	}
	for _, row := range top.First(l.clients.Rows(), listedClients) {
		out.Clients = append(out.Clients, convert(row))
	}
	for _, row := range top.First(l.deprecated.Rows(), listedClients) {
		out.Deprecated = append(out.Deprecated, convert(row))
	}
	for _, at := range slices.Sorted(maps.Keys(l.buckets)) {
		bucket := report.LoadBucket{Time: time.Unix(at, 0).UTC(), Requests: l.buckets[at].Total(), Clients: []report.Count{}}
		for _, c := range l.buckets[at].Counts() {
			if label := labels[c.Name]; label != "" {
				bucket.Clients = append(bucket.Clients, report.Count{Name: label, Count: c.Count})
			}
		}
		out.Buckets = append(out.Buckets, bucket)
	}
	return out
}
