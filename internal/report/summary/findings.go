// Findings: gathering and ranking.

package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"klogstitch.example/klogstitch/internal/incident"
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
	servers  *servers
	findings []*finding
}

func (w *writer) add(kind report.Kind, severity report.Severity) *finding {
	f := &finding{Finding: emptyFinding()}
	f.Kind, f.Severity, f.Next = kind, severity, advice[kind]
	w.findings = append(w.findings, f)
	return f
}

// emptyFinding has no list that is null.
func emptyFinding() report.Finding {
	return report.Finding{
		Evidence: []string{}, Next: []string{}, Conditions: []string{}, Sources: []report.SourceEvidence{}, Servers: []string{}, RequestIDs: []int{},
		Victims: report.Victims{Clients: []report.Count{}, Users: []report.Count{}, Resources: []report.Count{}},
	}
}

// settingOf has only what is known of one cluster.
func (b *Builder) settingOf(r *report.Report, cluster string) *wording.Setting {
	setting := &wording.Setting{Clock: display.ClockFor(r.Input.Period)}
	setting.Servers = slices.DeleteFunc(slices.Clone(r.Servers), func(s report.Server) bool { return s.Cluster != cluster })
	if len(setting.Servers) == len(r.Servers) {
		setting.Webhooks = r.Webhooks
	}
	for _, row := range b.servers.etcdLogs() {
		if row.Cluster == cluster {
			setting.Etcds = append(setting.Etcds, row.Server)
		}
	}
	return setting
}

func (b *Builder) fillFindings(r *report.Report, readErr error) {
	w := writer{report: r, servers: &b.servers}
	for _, p := range b.incidents.worded {
		f := &finding{weight: weightOf(p), group: p.Group}
		f.Finding, _ = b.settingOf(r, p.Cluster).Finding(p)
		f.Stall = p.Group.Stall
		if p.Episodes > 0 && p.Subject == "" {
			f.weight /= float64(p.Episodes) // the leftovers come after the stalls that were picked from them
		}
		w.findings = append(w.findings, f)
	}
	w.addStored(b.stored.findings())
	if b.zones.offset == 0 { // else a first start only seems to follow the audit log's
		w.restartsAfterAudit()
	}
	w.fitToProvider(b.Managed)
	if slices.ContainsFunc(r.Servers, func(s report.Server) bool { return s.Cluster != r.Servers[0].Cluster }) {
		for _, f := range w.findings {
			f.Title = display.ClusterPrefix(f.Cluster) + f.Title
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
	w.clocksDiffer(&b.skews)
	r.Findings = []report.Finding{}
	for i, f := range append(w.findings, trouble...) {
		if f.ID = i + 1; f.group != nil {
			f.group.Finding = f.ID
		}
		r.Findings = append(r.Findings, f.Finding)
	}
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
	troubles := len(slices.DeleteFunc(slices.Clone(r.Findings), func(f report.Finding) bool { return f.Rule == "" }))
	if len(parts) > 0 {
		sentence = strings.Join(parts, ", ") + "."
	} else if troubles > 0 {
		sentence = display.Plural(troubles, "incident") + " in " + display.Plural(in.Records, "record") + "."
	}
	if in.Traces == 0 && in.TracePieces > 0 {
		sentence += " No trace could be read whole."
	} else if in.Traces == 0 && in.AuditEvents == b.unreadAudit && len(r.Servers) > 0 && !r.Servers[0].Managed && len(r.Load)+len(b.stored.byID) == 0 {
		sentence += " No traces: from 1.31 on they need " + kube.TraceFlag + "."
	}
	return sentence
}
