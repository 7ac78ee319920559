// The tables of a report as rows of cells, for the text and the page alike.

package display

import (
	"cmp"
	"strings"

	"klogstitch.example/klogstitch/internal/report"
)

// PercentileNote says what the percentiles are over.
const PercentileNote = "Percentiles are over the slow requests, not over all requests."

// Tables returns the tables of r that have rows.
func Tables(r *report.Report) []Table {
	clock := ClockFor(r.Input.Period)
	var tables []Table
	for _, t := range []Table{
		stalls(r, clock), load(r), deprecated(r), latency(r), keyPrefixes(r), clients(r), webhooks(r, clock), timeouts(r),
		counted("etcd-errors", "Errors from etcd", "error", r.EtcdErrors),
		starts(r, clock), servers(r, clock),
		counted("topics", "Noisiest topics", "topic", r.Topics),
	} {
		if len(t.Rows) > 0 {
			tables = append(tables, t)
		}
	}
	return tables
}

// Requests returns the table of slow requests, a row for each of r.SlowRequests.
func Requests(r *report.Report) Table {
	clock, names := ClockFor(r.Input.Period), ServersOf(r)
	t := Table{
		ID: "requests", Title: "Slow requests", Note: "Open a request to see its waterfall.",
		Columns: []string{"ended", "latency", "cause", "finding", "stall", "server", "request", "client"},
	}
	for _, q := range r.SlowRequests {
		why, stall := cause(q.Cause), reference("stall", q.Stall)
		if q.Inferred {
			why.Text += " (inferred)"
		}
		if q.Likely {
			stall.Text = "likely " + stall.Text
		}
		t.add(moment(clock.Exact, q.End), duration(q.Latency), why, reference("finding", q.Finding), stall, words(names.List([]string{q.Server})),
			words(strings.TrimSpace(cmp.Or(q.Verb, q.TraceName)+" "+cmp.Or(q.URI, q.EtcdKey, q.Webhook))), words(q.Client))
	}
	return t.withoutEmpty("server")
}

func stalls(r *report.Report, clock Clock) Table {
	t := Table{
		ID: "stalls", Title: "Stalls",
		Note:    "Slow requests that overlap and share a cause. Likely victims name no cause, but ended with the others.",
		Columns: []string{"stall", "finding", "start", "length", "cause", "requests", "likely", "keys", "max wait", "timeouts", "server", "subject"},
	}
	names := ServersOf(r)
	for _, s := range r.Stalls {
		var seenIn []string
		for _, c := range s.Servers {
			seenIn = append(seenIn, c.Name)
		}
		t.add(reference("stall", s.ID), reference("finding", s.Finding), moment(clock.Exact, s.Start), duration(s.Length), cause(s.Cause),
			number(s.Requests), number(s.LikelyVictims), number(s.Keys), duration(s.MaxWait), number(s.Timeouts),
			words(names.List(seenIn)), words(names.Short(s.Subject)))
	}
	return t.withoutEmpty("server")
}

func latency(r *report.Report) Table {
	t := Table{
		ID: "latency", Title: "Latency by verb and resource", Note: PercentileNote,
		Columns: []string{"verb", "resource", "slow", "p50", "p90", "p99", "max", "total", "causes"},
	}
	for _, o := range r.Latency {
		t.add(words(o.Verb), words(o.Resource), number(o.Count), duration(o.P50), duration(o.P90), duration(o.P99),
			duration(o.Max), duration(o.Total), words(Counts(o.Causes, 3)))
	}
	return t
}

func keyPrefixes(r *report.Report) Table {
	t := Table{
		ID: "prefixes", Title: "Top etcd key prefixes", Note: "Time in storage, of the slow requests that name a key.",
		Columns: []string{"prefix", "slow", "p50", "max", "total"},
	}
	for _, p := range r.KeyPrefixes {
		t.add(words(p.Prefix), number(p.Count), duration(p.P50), duration(p.Max), duration(p.Total))
	}
	return t
}

func clients(r *report.Report) Table {
	t := Table{
		ID: "clients", Title: "Top clients", Note: "By time in slow requests. A client here may be a victim, not a cause.",
		Columns: []string{"client", "slow", "LISTs", "p50", "max", "total", "addresses"},
	}
	for _, c := range r.Clients {
		t.add(words(c.Name), number(c.Count), number(c.Lists), duration(c.P50), duration(c.Max), duration(c.Total),
			words(Counts(c.Addresses, 2)))
	}
	return t
}

func load(r *report.Report) Table {
	t := Table{
		ID: "load", Title: "Load by client", Note: "All requests in the audit log, with their time in the server. The busiest client is not thereby at fault.",
		Columns: []string{"cluster", "user", "program", "requests", "share", "total", "slow", "denied", "429", "5xx", "unpaged", "addresses"},
	}
	for _, l := range r.Load {
		if l.Partial {
			t.Note = "The audit policy or a filter omits requests, so these are not all, and no share of the whole is known."
		}
		for _, c := range l.Clients {
			share := words("")
			if !l.Partial {
				share = percentage(c.Requests, l.Requests)
			}
			t.add(words(l.Cluster), words(c.Username), words(c.Client), number(c.Requests), share, duration(c.Total),
				number(c.Slow), number(c.Denied), number(c.Rejected), number(c.Failed), number(c.Unpaged), number(c.Addresses))
		}
	}
	return t.withoutEmpty("cluster").withoutEmpty("share")
}

func deprecated(r *report.Report) Table {
	t := Table{ID: "deprecated", Title: "Callers of deprecated APIs", Columns: []string{"cluster", "user", "program", "request", "requests", "removed in"}}
	for _, l := range r.Load {
		for _, c := range l.Deprecated {
			t.add(words(l.Cluster), words(c.Username), words(c.Client), words(c.Verb+" "+c.Resource), number(c.Deprecated), words(c.RemovedRelease))
		}
	}
	return t.withoutEmpty("cluster")
}

func webhooks(r *report.Report, clock Clock) Table {
	t := Table{
		ID: "webhooks", Title: "Webhooks",
		Note:    "Calls and their times are those in traces. A failure that the server logs twice counts once; a denial is no failure.",
		Columns: []string{"webhook", "requests held", "calls", "delay", "max", "failures", "fail-open", "fail-closed", "denials", "first seen", "last seen", "classes"},
	}
	for _, h := range r.Webhooks {
		t.add(words(h.Name), number(h.Delayed), number(h.Calls.Count), duration(h.Calls.Total), duration(h.Calls.Max), number(h.Failures),
			number(h.FailedOpen), number(h.FailedClosed), number(h.Denials), moment(clock.Time, h.Start), moment(clock.Time, h.End),
			words(Counts(h.FailureClasses, 3)))
	}
	return t
}

func timeouts(r *report.Report) Table {
	t := counted("timeouts", "Timeouts", "request", r.Timeouts.Operations)
	t.Note = "One request leaves several lines: " + Plural(r.Timeouts.Lines, "line") + " in all."
	if r.Timeouts.Requests == 0 && r.Timeouts.Lines > 0 {
		t.add(words("(the lines do not count requests)"), Cell{Text: "-", Numeric: true})
	}
	return t
}

func starts(r *report.Report, clock Clock) Table {
	t := Table{ID: "starts", Title: "Starts and restarts", Columns: []string{"time", "event", "version", "server"}}
	names := ServersOf(r)
	for i := range r.Starts {
		s, event := r.Starts[len(r.Starts)-1-i], "start"
		if s.Restart {
			event = "restart"
		}
		t.add(moment(clock.Time, s.Time), words(event), words(s.Version), words(names.Short(s.Server)))
	}
	return t
}

func servers(r *report.Report, clock Clock) Table {
	t := Table{ID: "servers", Title: "Servers", Columns: []string{"cluster", "version", "first", "last", "records", "traces", "logs", "server"}}
	for _, s := range r.Servers {
		var logs []string
		for _, source := range s.Sources {
			logs = append(logs, string(source))
		}
		t.add(words(s.Cluster), words(s.Version), moment(clock.Time, s.Start), moment(clock.Time, s.End), number(s.Records), number(s.Traces),
			words(strings.Join(logs, ", ")), words(s.Name))
	}
	return t.withoutEmpty("cluster")
}

func counted(id, title, column string, counts []report.Count) Table {
	t := Table{ID: id, Title: title, Columns: []string{column, "count"}}
	for _, c := range counts {
		t.add(words(c.Name), number(c.Count))
	}
	return t
}
