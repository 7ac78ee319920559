// Consequences: one outage is one incident, with the timeouts, rejections, failed
// health checks and lost elections that it brought about.

package incident

import (
	"cmp"
	"slices"
	"time"

	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/top"
)

// Consequence says that an incident follows from one of the rule that lists it, if
// at least half of it lies within that one and the margin.
type Consequence struct {
	Rule   string // of the effect; empty for any
	Margin time.Duration
	If     func(effect, cause *Incident) bool // may be nil
	Skewed bool                               // the margin is for clocks that differ
}

// absorbConsequences takes incidents sorted by the end of their reach, and returns
// them without the consequences. It goes by the order of the rules and their rows.
func absorbConsequences(all []*Incident, rules []*Rule) []*Incident {
	byRule := map[string][]*Incident{"": all}
	for _, p := range all {
		if !p.Period.End.IsZero() {
			byRule[p.Rule.Name] = append(byRule[p.Rule.Name], p)
		}
	}
	for _, rule := range rules {
		causes := byRule[rule.Name]
		if len(causes) == 0 {
			continue
		}
		for _, row := range rule.Explains {
			for _, effect := range byRule[row.Rule] {
				if cause := row.find(effect, causes); cause != nil {
					cause.absorb(effect)
					cause.Skewed = cause.Skewed || row.Skewed
				}
			}
		}
	}
	return slices.DeleteFunc(all, func(p *Incident) bool { return p.absorbed })
}

func (c *Consequence) find(effect *Incident, causes []*Incident) *Incident {
	if effect.absorbed {
		return nil
	}
	from := effect.Period.Start.Add(-c.Margin)
	first, _ := slices.BinarySearchFunc(causes, from, func(p *Incident, t time.Time) int { return p.reach.End.Compare(t) })
	for _, cause := range top.First(causes[first:], MaxAsked) {
		around := report.Period{Start: cause.Period.Start.Add(-c.Margin), End: cause.Period.End.Add(c.Margin)}
		within := liesIn(effect.Period, around) && liesIn(cmp.Or(effect.Ends, effect.Period), around)
		if within && cause != effect && !cause.absorbed && (c.If == nil || c.If(effect, cause)) {
			return cause
		}
	}
	return nil
}

// liesIn reports whether half of p or more is within the other period.
func liesIn(p, other report.Period) bool {
	return p.Meets(other) && 2*p.Overlap(other) >= p.Length()
}

// absorb adds q as a consequence of p. q's requests are only likely victims, unless the two have one cause,
// or p is a client's load, which leaves no other trace than they.
func (p *Incident) absorb(q *Incident) {
	q.absorbed = true
	if p.Rule.Cause == q.Rule.Cause || p.Rule.Cause == report.ClientItself {
		p.addUp(q)
		return
	}
	p.Likely += q.Requests
	if q.Rule.Prolongs {
		p.Period.Widen(q.Period)
	}
	if q.Rule.Cause == report.Admission {
		p.Webhooks.Add(q.Subject, q.Requests)
	}
	if q.Rule.Cause == "" {
		p.Affected.Merge(q.Subjects)
		q.Subjects = top.Tally{}
	}
	if p.Standstills > 0 {
		q.Longest = 0 // etcd's, and no standstill
	}
	p.takeIn(q, true)
}
