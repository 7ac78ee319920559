// Findings as every format shows them.

package display

import (
	"cmp"
	"slices"
	"strings"

	"klogstitch.example/klogstitch/internal/report"
)

// timelineFindings is how many findings the short timeline has, to fit one screen.
const timelineFindings = 12

// Timeline returns the worst finding of each cause, and as many of the next worst as fit, in time
// order after those about the input, which have no time. The sentence counts the others, if there are any.
func Timeline(r *report.Report) (findings []report.Finding, leftOut string) {
	var repeats []report.Finding
	seen := map[string]bool{}
	for _, f := range r.Findings {
		cause := cmp.Or(f.Pattern, Cause(f), string(f.Kind))
		if seen[cause] {
			repeats = append(repeats, f)
		} else {
			findings = append(findings, f)
		}
		seen[cause] = true
	}
	ranked := append(findings, repeats...)
	findings = ranked[:min(len(ranked), timelineFindings)]
	slices.SortStableFunc(findings, func(a, b report.Finding) int { return a.Start.Compare(b.Start) })
	rest := ranked[len(findings):]
	if len(rest) == 0 {
		return findings, ""
	}
	var period report.Period
	for _, f := range rest {
		period.Widen(f.Period)
	}
	leftOut = "And " + Plural(len(rest), "more finding") + ", " + Period(period)
	if critical := len(slices.DeleteFunc(rest, func(f report.Finding) bool { return f.Severity != report.Critical })); critical > 0 {
		leftOut += ", " + Number(critical) + " of them critical"
	}
	return findings, leftOut + "."
}

// Fact is a value with its label.
type Fact struct{ Label, Text string }

var sourceNames = map[report.Source]string{
	report.SourceAPIServer: "API server's log",
	report.SourceAudit:     "Audit log",
	report.SourceEtcd:      "etcd's log",
	report.SourceOther:     "Other logs",
}

// Facts returns a finding's period, cause, servers, evidence by source and
// victims, as far as it has them.
func Facts(r *report.Report, f report.Finding) []Fact {
	facts := []Fact{{"Period", ClockFor(r.Input.Period).span(f.Period)}, {"Cause", Cause(f)}, {"Cluster", f.Cluster}, {"Servers", ServersOf(r).Of(f)}}
	return present(slices.Concat(facts, Sources(f), []Fact{{"Victims", Victims(f, 4)}}))
}

// Cause names where the time went, else the trouble that the log states.
func Cause(f report.Finding) string { return cmp.Or(string(f.Cause), strings.Join(f.Conditions, ", ")) }

// Sources returns what each log shows of a finding.
func Sources(f report.Finding) (facts []Fact) {
	for _, s := range f.Sources {
		facts = append(facts, Fact{sourceNames[s.Source], strings.TrimSuffix(s.Says, ".")})
	}
	return facts
}

// Victims names the first few clients, users and resources of a finding.
func Victims(f report.Finding, limit int) string {
	var parts []string
	for _, v := range present([]Fact{
		{"clients", Counts(f.Victims.Clients, limit)}, {"users", Counts(f.Victims.Users, limit)}, {"resources", Counts(f.Victims.Resources, limit)},
	}) {
		parts = append(parts, v.Label+" "+v.Text)
	}
	return strings.Join(parts, "; ")
}

// Evidence returns the sentences of a finding that Facts does not repeat.
func Evidence(f report.Finding) []string {
	return slices.DeleteFunc(slices.Clone(f.Evidence), func(line string) bool {
		return slices.ContainsFunc([]string{"It lasted ", "Seen in: ", "Clients: ", "Users: ", "Resources: "},
			func(prefix string) bool { return strings.HasPrefix(line, prefix) })
	})
}

// Quote returns the first error that a finding's evidence quotes from the log.
func Quote(f report.Finding) string {
	for _, line := range f.Evidence {
		if label, quote, _ := strings.Cut(line, ": "); label == "The log says" || label == "A request's own error" {
			return quote
		}
	}
	return ""
}

// IsCommand reports whether a next step is to be pasted into a shell.
func IsCommand(step string) bool {
	return strings.HasPrefix(step, "kubectl ") || strings.HasPrefix(step, "printf ")
}

func present(facts []Fact) []Fact {
	return slices.DeleteFunc(facts, func(f Fact) bool { return f.Text == "" })
}

func (c Clock) span(p report.Period) string {
	switch {
	case p.End.IsZero():
		return ""
	case p.End.Equal(p.Start):
		return c.Exact(p.Start)
	}
	return c.Exact(p.Start) + " to " + c.Exact(p.End) + " (" + Duration(report.ToMillis(p.End.Sub(p.Start))) + ")"
}
