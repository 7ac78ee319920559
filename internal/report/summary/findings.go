// Findings: gathering, ranking, and those about the servers.

package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/incident/rules"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/report/display"
	"klogstitch.example/klogstitch/internal/report/wording"
	"klogstitch.example/klogstitch/internal/top"
)

const listedFindings = 100

var severities = []report.Severity{report.Critical, report.Warning, report.Info}

type finding struct {
	report.Finding
	weight float64         // ranks within a severity
	group  *incident.Group // of its incident
}

func (f *finding) show(format string, args ...any) {
	f.Evidence = append(f.Evidence, fmt.Sprintf(format, args...))
}

// writer words findings for one report.
type writer struct {
	report   *report.Report
	clock    display.Clock
	servers  *servers
	findings []*finding
}

func (w *writer) add(kind report.Kind, severity report.Severity, weight float64) *finding {
	f := &finding{weight: weight, Finding: report.Finding{
		Kind: kind, Severity: severity, Evidence: []string{}, Next: advice[kind],
		Conditions: []string{}, Sources: []report.SourceEvidence{}, Servers: []string{}, RequestIDs: []int{},
		Victims: report.Victims{Clients: []report.Count{}, Users: []report.Count{}, Resources: []report.Count{}},
	}}
	w.findings = append(w.findings, f)
	return f
}

func (b *Builder) fillFindings(r *report.Report, readErr error) {
	w := writer{report: r, clock: display.ClockFor(r.Input.Period), servers: &b.servers}
	setting := wording.Setting{Clock: w.clock, Servers: r.Servers, Webhooks: r.Webhooks}
	for _, p := range b.incidents.worded {
		f := &finding{weight: weightOf(p), group: p.Group}
		f.Finding, _ = setting.Finding(p)
		f.Stall = p.Group.Stall
		if p.Episodes > 0 && p.Subject == "" {
			f.weight /= float64(p.Episodes) // the leftovers come after the stalls that were picked from them
		}
		w.findings = append(w.findings, f)
	}
	for _, s := range r.Servers {
		if log := b.servers.ownLog(s.Name); log != nil {
			w.restarts(s.Name)
			w.crashes(log)
		}
	}
	slices.SortStableFunc(w.findings, func(x, y *finding) int {
		return cmp.Or(cmp.Compare(slices.Index(severities, x.Severity), slices.Index(severities, y.Severity)),
			cmp.Compare(y.weight, x.weight))
	})
	noteCut(r, "findings", listedFindings, len(w.findings))
	trouble := top.First(w.findings, listedFindings)

	// What the log cannot show comes first: it qualifies all the rest.
	w.findings = nil
	w.cutShort(readErr)
	w.partialSearch(b.lacks)
	if r.Input.Lines > 0 || len(w.findings) == 0 { // else these say why there is no line
		w.input(b.unread, b.unreadAudit)
	}
	w.restamped()
	w.wrongZone(b.zones.offset)
	r.Findings = []report.Finding{}
	for i, f := range append(w.findings, trouble...) {
		if f.ID = i + 1; f.group != nil {
			f.group.Finding = f.ID
		}
		r.Findings = append(r.Findings, f.Finding)
	}
}

func (w *writer) restarts(server string) {
	var period report.Period
	var times []string
	for _, s := range w.report.Starts {
		if s.Restart && s.Server == server {
			period.Widen(report.Instant(s.Time))
			times = append(times, w.clock.Time(s.Time)+" ("+s.Version+")")
		}
	}
	if len(times) == 0 {
		return
	}
	const shown = 5
	f := w.add(report.KindRestart, report.Warning, 10*failureWeight*float64(len(times)))
	if len(times) >= rules.Several {
		f.Severity = report.Critical
	}
	f.Subject, f.Period, f.Servers = server, period, []string{server}
	f.Title = w.clock.When(period) + " restart: the API server started again."
	if len(times) > 1 {
		f.Title = fmt.Sprintf("%s restarts: the API server started again %d times.", w.clock.When(period), len(times))
	}
	f.show("Latest starts of %s: %s.", server, strings.Join(times[max(0, len(times)-shown):], ", "))
}

func (w *writer) crashes(s *logRow) {
	if s.crashes == 0 {
		return
	}
	f := w.add(report.KindCrash, report.Critical, 60*failureWeight*float64(s.crashes))
	f.Subject, f.Period, f.Failures, f.Servers = s.Name, s.crashed, s.crashes, []string{s.Name}
	f.Title = fmt.Sprintf("%s crash: the log has %s.", w.clock.When(s.crashed), display.Plural(s.crashes, "fatal error"))
	f.show("In %s: %s", s.Name, s.crashError)
}

// summary counts what was seen. It never calls a server healthy: a log shows
// only what the server chose to print.
func (b *Builder) summary(r *report.Report) string {
	in := &r.Input
	if in.Records == 0 {
		return "Nothing was analysed, so this report says nothing about the API server."
	}
	var parts []string
	nouns := []string{"slow request", "stall", "failed request", "webhook failure", "timeout", "etcd error"}
	for i, n := range []int{in.SlowRequests, in.Stalls, b.totals.failed, b.webhooks.failures, r.Timeouts.Requests, b.totals.etcdErrors.Total()} {
		if n > 0 {
			parts = append(parts, display.Plural(n, nouns[i]))
		}
	}
	if r.Timeouts.Requests == 0 && r.Timeouts.Lines > 0 {
		parts = append(parts, display.Plural(r.Timeouts.Lines, "timeout line"))
	}
	sentence := "No slow request, webhook failure or timeout in " + display.Plural(in.Records, "record") + "."
	if len(parts) > 0 {
		sentence = strings.Join(parts, ", ") + "."
	}
	if in.Traces == 0 && in.TracePieces > 0 {
		sentence += " No trace could be read whole."
	} else if in.Traces == 0 && in.AuditEvents == b.unreadAudit && len(r.Servers) > 0 {
		sentence += " No traces: from 1.31 on they need " + kube.TraceFlag + "."
	}
	return sentence
}
