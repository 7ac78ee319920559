// Stored incident records. What a plugin stores lacks the quick requests, which alone show a
// standstill or a client's load. Those two go back into the engine as signals, so that they explain
// the stored slow requests of all nodes. Any other incident is listed if nothing else tells of it.

package summary

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"klogstitch.example/klogstitch/internal/event"
	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/incident/rules"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/internal/usage"
	"klogstitch.example/klogstitch/parser"
)

const maxStored = 10_000

// storedIncidents has the latest record of each incident, by its id.
type storedIncidents struct {
	byID   map[string]*storedIncident
	loads  []*storedIncident
	cutOff bool
}

type storedIncident struct {
	report.Incident
	at  time.Time
	log *logRow
}

// addDerived takes a stored incident or usage record, and the member that has its content.
func (b *Builder) addDerived(r *parser.Record, content []byte) {
	const longestText = 2000 // a next step may be a manifest
	r = b.Redactor.Record(r, content)
	content, _ = (&event.Rewriter{
		Key:  func(_ int, key []byte) ([]byte, bool) { return key, true },
		Text: func(_, text []byte) []byte { return []byte(signal.Safe(b.Redactor.Text("", text), longestText)) },
	}).Append(nil, content)
	log := b.servers.see(r, time.Time{})
	incident, row := storedIncident{at: r.Time, log: log}, usage.Row{Period: report.Period{Start: r.Trace.Start, End: r.Time}}
	incident.Finding = emptyFinding()
	period := &row.Period
	into := any(&row.Usage)
	if r.Type == options.TypeIncident {
		period, into = &incident.Period, &incident.Incident
	}
	switch {
	case json.Unmarshal(content, into) != nil || period.End.IsZero():
		b.noteUnread(r, content)
		return
	case !b.window.overlaps(*period):
		b.input.OutsideWindow++
		return
	case r.Type == options.TypeIncident:
		b.stored.add(&incident)
	case b.repeats.seen(r, log):
		b.input.Repeats++
		return
	case row.Requests > 0 && row.Seconds >= 1 && row.Seconds <= day.Seconds():
		q := &r.Request
		row.Key = usage.Key{User: signal.Name(q.Username), Program: signal.Name(q.ClientName), Verb: signal.Name(q.Verb), Resource: signal.Name(q.Resource)}
		b.loads.of(log.Cluster).stored.add(&row)
	}
	b.input.Records++
	b.input.Widen(*period)
	log.Records++
	log.Widen(*period)
}

func (s *storedIncidents) add(p *storedIncident) {
	known := s.byID[p.ID]
	switch {
	case known == nil && len(s.byID) == maxStored:
		s.cutOff = true
	case known == nil, p.State == string(incident.Closed), known.State != string(incident.Closed) && !p.at.Before(known.at):
		s.byID[p.ID] = p
	}
}

// findings returns those that were neither merged nor withdrawn, the gravest first.
func (s *storedIncidents) findings() []*storedIncident {
	all := slices.DeleteFunc(slices.Collect(maps.Values(s.byID)), func(p *storedIncident) bool {
		return p.MergedInto != "" || p.Severity != report.Critical && p.Severity != report.Warning
	})
	slices.SortFunc(all, func(x, y *storedIncident) int {
		return cmp.Or(cmp.Compare(x.Severity, y.Severity), y.Requests-x.Requests, cmp.Compare(x.ID, y.ID))
	})
	return all
}

func (s *storedIncidents) enqueue(b *Builder) {
	for _, p := range s.findings() {
		for _, silence := range p.Standstills {
			b.enqueueShown(signal.StandstillOf(silence), p.log)
		}
		load := p.Load
		if load == nil || p.Pattern == "" && !slices.Contains(p.Conditions, kube.EtcdFull) {
			continue
		}
		shown := &signal.Signal{
			Role: signal.Load, Flags: signal.Stored | signal.Needless, Period: load.Period, Cause: p.Cause, Class: p.Pattern, Items: load.Requests,
			Username: load.Username, Client: load.Client, Verb: load.Verb, Resource: load.Resource, Object: load.Object, URI: load.URI,
		}
		if p.Pattern == "" {
			shown.Condition = kube.EtcdFull
		}
		shown.FlagIf(signal.ManyUsers, p.Subject == load.Client)
		s.loads = append(s.loads, p)
		b.enqueueShown(shown, p.log)
	}
}

// repeatsLoad reports whether a stored incident has counted a load that the input shows too.
func (s *storedIncidents) repeatsLoad(shown *signal.Signal, log *logRow) bool {
	return shown.Role == signal.Load && !shown.Is(signal.Stored) && slices.ContainsFunc(s.loads, func(p *storedIncident) bool {
		return p.Pattern == shown.Class && p.Load.Client == shown.Client && p.log.Cluster == log.Cluster && p.Load.Meets(shown.Period)
	})
}

// addStored lists the stored incidents that no finding is about, and prefers one that knows more than its finding.
func (w *writer) addStored(all []*storedIncident) {
	for _, p := range all {
		p.Cluster, p.Servers, p.Finding.RequestIDs = p.log.Cluster, []string{w.servers.resolve(p.log.origin()).server}, []int{}
		i := slices.IndexFunc(w.findings, func(f *finding) bool { return isSameTrouble(&f.Finding, &p.Finding) })
		if i < 0 {
			w.findings = append(w.findings, &finding{Finding: p.Finding, weight: failureWeight * float64(p.Requests+p.Failures)})
		} else if f := w.findings[i]; f.Cause == report.Other && p.Cause != report.Other || f.Cause == p.Cause && len(p.Conditions) > len(f.Conditions) {
			p.Stall = f.Stall
			f.Finding = p.Finding
		}
	}
}

// isSameTrouble allows for one node having seen less than all: a client's load shows as other troubles where it is not found.
func isSameTrouble(f, stored *report.Finding) bool {
	if f.Cluster != stored.Cluster || !f.Meets(stored.Period) {
		return false
	}
	switch {
	case f.Cause == report.Other && stored.Cause != "", stored.Cause == report.Other:
		return true
	case f.Cause == report.Storage && stored.Cause == report.Storage:
		return slices.Contains(f.Conditions, kube.EtcdFull) == slices.Contains(stored.Conditions, kube.EtcdFull)
	case f.Pattern == rules.ListStorm && stored.Cause != report.ClientItself:
		return slices.Contains([]report.Cause{report.Storage, report.Response, report.Queue, report.ServerItself}, stored.Cause)
	}
	// A node goes by another name in its own records.
	sameSubject := f.Subject == stored.Subject || f.Cause == "" || f.Cause == report.ServerItself || f.Cause == report.Queue
	return f.Kind == stored.Kind && f.Rule == stored.Rule && sameSubject
}
