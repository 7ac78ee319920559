// Package wording puts a judged incident into words, for the report and for incident
// records. It decides nothing: kind, cause, subject and severity are the rule's.
package wording

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/report/display"
	"klogstitch.example/klogstitch/internal/top"
)

const namesShown = incident.KeptNames

// Setting is what is known around an incident.
type Setting struct {
	Clock    display.Clock
	Servers  []report.Server
	Etcds    []report.Server  // the logs of etcd's members
	Webhooks []report.Webhook // may be nil
}

// writer words one incident.
type writer struct {
	*Setting
	p *incident.Incident
	f *report.Finding
}

// headlines word what is particular to a kind of finding.
var headlines = map[report.Kind]func(*writer) string{
	report.KindStorageStall: (*writer).storage,
	report.KindSlowStorage:  (*writer).storage,
	report.KindEtcdErrors:   (*writer).storage,
	report.KindClientLists:  (*writer).heavyClient,
	report.KindWebhook:      (*writer).webhook,
	report.KindSlowAuth:     (*writer).slowAuth,
	report.KindQueue:        (*writer).queue,
	report.KindServerStall:  (*writer).standstill,
	report.KindSlowResponse: (*writer).slowResponse,
	report.KindClientLoad:   (*writer).clientLoad,
	report.KindRestart:      (*writer).restart,
	report.KindCrash:        (*writer).crash,
	report.KindCondition:    (*writer).condition,
	report.KindServerErrors: (*writer).serverErrors,
	report.KindTimeouts:     (*writer).timeouts,
	report.KindUnexplained:  (*writer).unexplained,
}

// Finding returns the finding, and its title without the time.
func (s *Setting) Finding(p *incident.Incident) (f report.Finding, headline string) {
	v := &p.Verdict
	f = report.Finding{
		Kind: v.Kind, Severity: v.Severity, Cause: v.Cause, Subject: s.SubjectOf(v), Pattern: v.Pattern, Rule: p.Rule.Name, Cluster: p.Cluster, Period: p.Period,
		Requests: p.Requests, LikelyVictims: p.Likely, Failures: p.Failures(), Evidence: []string{}, Next: advice[v.Kind],
		Conditions: p.Conditions.Names(), Servers: p.Servers.Names(), Sources: sourcesOf(p), RequestIDs: []int{},
		Victims: report.Victims{Clients: p.Clients.Counts(), Users: p.Users.Counts(), Resources: p.Resources.Counts()},
	}
	w := &writer{s, p, &f}
	f.Standstills = p.Silences
	if p.Load.Requests > 0 {
		f.Load = new(p.Load)
	}
	w.leaveOutCulprit()
	headline = headlines[v.Kind](w)
	if p.Timeouts > 0 && v.Kind != report.KindTimeouts {
		headline += " " + display.Plural(p.Timeouts, "request") + " timed out."
	}
	f.Title = s.Clock.When(p.Period) + " " + headline
	w.showRequests()
	w.showFailures()
	w.fitAdviceToProvider()
	if v.Starting {
		w.show("The server had just started, and only its own requests waited.")
	}
	if p.Trimmed {
		w.show("Too much happened at once to keep it all: examples and rare names were dropped, and what followed may be a finding of its own.")
	}
	if len(s.Servers) > 1 && len(f.Servers) > 0 {
		w.show("Seen in: %s.", display.SomeOf(f.Servers))
	}
	return f, headline
}

// SubjectOf names a node as its user would. Without such a name, a server goes by its log's, and an etcd by none.
func (s *Setting) SubjectOf(v *incident.Verdict) string {
	if !v.IsNode {
		return v.Subject
	}
	for _, log := range slices.Concat(s.Etcds, s.Servers) {
		if name := cmp.Or(log.Node, log.Etcd.Name); name != "" && (log.Name == v.Subject || log.Etcd.ID == v.Subject) {
			return name
		}
	}
	if v.Cause != report.Storage {
		return v.Subject
	}
	for _, log := range s.Etcds {
		if name := log.Etcd.Peers[v.Subject]; name != "" {
			return name
		}
	}
	return ""
}

func (w *writer) show(format string, args ...any) {
	w.f.Evidence = append(w.f.Evidence, fmt.Sprintf(format, args...))
}

func (w *writer) showNames(label string, t *top.Tally) { w.showCounts(label, t.Counts()) }

func (w *writer) showCounts(label string, counts []report.Count) {
	if names := display.Counts(counts, namesShown); names != "" {
		w.show("%s: %s", label, names)
	}
}

func sourcesOf(p *incident.Incident) []report.SourceEvidence {
	sources, n := []report.SourceEvidence{}, &p.Records
	add := func(source report.Source, more string, counts ...report.Count) {
		evidence, parts := report.SourceEvidence{Source: source}, []string{}
		for _, c := range counts {
			if evidence.Records += c.Count; c.Count > 0 {
				parts = append(parts, display.Plural(c.Count, c.Name))
			}
		}
		if evidence.Says = strings.Join(parts, ", ") + more + "."; evidence.Records > 0 {
			sources = append(sources, evidence)
		}
	}
	var longest, statuses string
	if p.Longest > 0 && p.Standstills == 0 {
		longest = ", of waits up to " + display.Duration(p.Longest)
	}
	if p.Statuses.Total() > 0 {
		statuses = ", with the failures " + display.Counts(p.Statuses.Counts(), namesShown)
	}
	add(report.SourceAPIServer, "", report.Count{Name: "trace", Count: n.Traces},
		report.Count{Name: "request line", Count: n.RequestLines}, report.Count{Name: "other line", Count: n.ServerLines}, report.Count{Name: "silence", Count: n.SilentLines})
	add(report.SourceAudit, statuses, report.Count{Name: "event", Count: n.AuditEvents}, report.Count{Name: "silence", Count: n.SilentAudit})
	add(report.SourceEtcd, longest, report.Count{Name: "line", Count: n.EtcdLines})
	add(report.SourceOther, "", report.Count{Name: "line", Count: n.OtherLines})
	return sources
}

// waited words the slow requests: "3 requests waited up to 2.00 s".
func (w *writer) waited(verb string) string {
	return display.Plural(w.p.Requests, "request") + " " + verb + " " + w.longestWait()
}

func (w *writer) longestWait() string {
	if w.p.Requests > 1 {
		return "up to " + display.Duration(w.p.MaxWait)
	}
	return display.Duration(w.p.MaxWait)
}

func (w *writer) ending() string {
	if w.p.Episodes <= 1 && w.p.EndedTogether() {
		return ", and ended together."
	}
	return "."
}

func (w *writer) showRequests() {
	p := w.p
	if p.Episodes > 1 && p.Requests > 0 {
		w.show("%s in all, in %s.", display.Duration(p.TotalWait), display.Plural(p.Episodes, "separate spell"))
	} else if p.Requests > 1 {
		w.show("It lasted %s, from %s to %s.", display.Duration(report.ToMillis(p.Period.Length())),
			w.Clock.Exact(p.Period.Start), w.Clock.Exact(p.Period.End))
	}
	if p.Requests > 1 || p.Statuses.Total() > 0 {
		w.showCounts("Resources", w.f.Victims.Resources)
		w.showCounts("Clients", w.f.Victims.Clients)
		w.showCounts("Users", w.f.Victims.Users)
	}
	if p.Internal > 0 && p.Requests > 1 {
		w.show("The server's own calls, which name no client: %s of the %s.", display.Number(p.Internal), display.Number(p.Requests))
	}
	if p.Likely > 0 {
		w.show("Likely victims too: %s that ended in that time.", display.Plural(p.Likely, "more slow request"))
	}
	if len(p.Victims) > 0 && p.Requests == 1 {
		w.show("The request: %s.", describe(p.Victims[0]))
	} else if len(p.Victims) > 0 {
		w.show("Slowest: %s.", describe(slices.MinFunc(p.Victims, incident.SlowerFirst)))
	}
}

func (w *writer) showFailures() {
	p := w.p
	w.showNames("Failed with status", &p.Statuses)
	if p.RequestError != "" && !strings.Contains(p.LineError, p.RequestError) {
		w.show("A request's own error: %s", p.RequestError)
	}
	w.showNames("Lines with errors from etcd", &p.EtcdClasses)
	w.showNames("Webhook failures", &p.WebhookFailures)
	if p.Timeouts > 0 {
		w.showNames("Timed out", &p.TimedOut)
	} else if p.TimeoutLines > 0 {
		w.show("Requests timed out: %s, which do not tell how many.", display.Plural(p.TimeoutLines, "line"))
	}
	for _, name := range w.f.Conditions {
		if consequence := conditions[name].consequence; consequence != "" && name != p.Condition {
			w.show("%s", consequence)
		}
	}
	w.showNames("Affected", &p.Affected)
	if p.Load.Requests > 0 && p.Rule.Cause != report.ClientItself && p.Condition == "" {
		w.show("Clients listed again afterwards, as they must: %s, first by %s.", display.Plural(p.Load.Requests, "request"), p.Load.Client)
	}
	if said := cmp.Or(p.Fatal, p.LineError); said != "" {
		w.show("The log says: %s", said)
	}
}

func describe(e *incident.Event) string {
	words := strings.TrimSpace(cmp.Or(e.Verb, e.TraceName) + " " + cmp.Or(e.URI, e.EtcdKey))
	if e.Client != "" {
		words += " by " + e.Client
	}
	if e.ClientIP != "" {
		words += " at " + e.ClientIP
	}
	words += ", " + display.Duration(e.Latency)
	if e.TraceID != "" {
		words += ", Trace[" + e.TraceID + "]"
	} else if e.AuditID != "" {
		words += ", audit id " + e.AuditID
	}
	return words
}
