// All incidents: the heaviest one by one, and the rest summed up by their blame.

package summary

import (
	"cmp"
	"fmt"
	"slices"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/incident/rules"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/top"
)

const (
	// ownFindings is how many incidents get a finding of their own.
	ownFindings = 40
	// loneFindings is how many lone slow requests of one blame do, at most.
	loneFindings = 3
)

// failureWeight ranks a failure with a wait of this many milliseconds.
const failureWeight = 1000

// weightOf ranks incidents by the time that they cost.
func weightOf(p *incident.Incident) float64 {
	const maxLines = 9 // one trouble leaves any number
	failures := max(p.Failures(), p.LikelyTimeouts(), min(p.Conditions.Total(), maxLines))
	return float64(max(p.TotalWait, p.Longest)) + failureWeight*float64(failures)
}

// sum is the lesser incidents of one blame.
type sum struct{ incident.Incident }

func (s *sum) Weight() float64 { return weightOf(&s.Incident) }

type incidents struct {
	closed  []*incident.Incident // the heaviest so far
	rest    top.Table[sum, *sum]
	stalls  int
	crowded bool // some were summed up before the end of the input

	listed []*incident.Incident // the stalls of the report
	worded []*incident.Incident // those with a finding of their own, and then the sums
}

func (s *incidents) add(p *incident.Incident, cluster string) {
	p.Cluster = cluster
	if p.IsStall() {
		s.stalls++
	}
	s.closed = append(s.closed, p)
	if len(s.closed) < 2*maxIncidents {
		return
	}
	s.rank()
	for _, light := range s.closed[maxIncidents:] {
		s.sumUp(light, rules.Lister(light))
	}
	s.closed, s.crowded = slices.Delete(s.closed, maxIncidents, len(s.closed)), true
}

func (s *incidents) rank() {
	slices.SortStableFunc(s.closed, func(x, y *incident.Incident) int {
		return cmp.Or(cmp.Compare(weightOf(y), weightOf(x)), x.Period.Start.Compare(y.Period.Start))
	})
}

// sumUp adds p to the rest of its blame. One lister's are kept apart, to see whether they make a habit.
func (s *incidents) sumUp(p *incident.Incident, lister string) {
	b := p.Blame
	b.Subject = cmp.Or(lister, b.Subject)
	rest := s.rest.Row(fmt.Sprintln(p.Cluster, p.Verdict.Cause, b.Rule.Name, b.Condition, b.Subject), maxRows)
	rest.Blame, rest.Group, rest.Verdict = b, cmp.Or(rest.Group, new(incident.Group)), p.Verdict
	rest.Cluster = p.Cluster
	rest.Merge(p)
}

// finish decides which incidents are listed as stalls and which get a finding.
func (s *incidents) finish() {
	s.rank()
	lone := map[incident.Blame]int{}
	for _, p := range s.closed {
		if isLone(p) {
			lone[p.Blame]++
		}
	}
	for _, p := range s.closed {
		if p.IsStall() && len(s.listed) < listedRows {
			s.listed = append(s.listed, p)
			p.Group.Stall = len(s.listed)
		}
		if len(s.worded) < ownFindings && rules.Lister(p) == "" && (!isLone(p) || lone[p.Blame] <= loneFindings) {
			s.worded = append(s.worded, p)
		} else {
			s.sumUp(p, rules.Lister(p))
		}
	}
	for _, key := range s.rest.Names() {
		// A LIST or two may just have met a slow etcd.
		if p := s.rest.Rows[key]; p != nil && p.Rule == rules.Storage && p.Subject != "" && p.Requests < rules.Several {
			delete(s.rest.Rows, key)
			p.Subject = ""
			s.sumUp(&p.Incident, "")
		}
	}
	for _, key := range s.rest.Names() {
		p := &s.rest.Rows[key].Incident
		p.Verdict = p.Rule.Judge(p)
		s.worded = append(s.worded, p)
	}
}

// isLone reports whether p is a single sign of trouble, and not a grave one.
func isLone(p *incident.Incident) bool {
	return p.Requests+p.Likely+p.Failures() <= 1 && p.Conditions.Total() <= 1 && p.Standstills+p.Crashes+p.Restarts+p.Load.Requests == 0 && p.MaxWait < rules.CriticalWait
}

// fill lists the stalls, and the slowest requests with each incident's worst
// victims. The findings have their ids by now.
func (s *incidents) fill(r *report.Report, requests []*incident.Event) {
	r.Input.Stalls, r.Stalls = s.stalls, []report.Stall{}
	for _, p := range s.listed {
		r.Stalls = append(r.Stalls, stallOf(p))
		requests = append(requests, p.Victims.Best(incident.KeptVictims)...)
	}
	for _, p := range s.worded {
		requests = append(requests, p.Victims.Best(incident.KeptVictims)...)
	}
	listed := map[*incident.Event]bool{}
	slices.SortStableFunc(requests, incident.SlowerFirst)
	r.SlowRequests = []report.Request{}
	for _, e := range requests {
		if listed[e] {
			continue
		}
		listed[e] = true
		q := waterfall(e)
		q.ID = len(r.SlowRequests) + 1
		place(&q, e.Group)
		if q.Finding != 0 {
			r.Findings[q.Finding-1].RequestIDs = append(r.Findings[q.Finding-1].RequestIDs, q.ID)
		}
		r.SlowRequests = append(r.SlowRequests, q)
	}
	for i := range r.Findings {
		f := &r.Findings[i]
		f.RequestsLeftOut = max(0, f.Requests+f.LikelyVictims-len(f.RequestIDs))
	}

	noteCut(r, "stalls", len(r.Stalls), s.stalls)
	noteCut(r, "slow requests", len(r.SlowRequests), r.Input.SlowRequests)
	if s.crowded {
		r.Capped = append(r.Capped, "Too many separate slow spells to follow them all: the lightest were summed up by cause as the log was read.")
	}
	if s.rest.Pruned {
		r.Capped = append(r.Capped, "Too many clients and webhooks with slow requests to follow them all: findings leave out the lightest.")
	}
}

// place sets the stall and the finding that a request's incident ended up in.
func place(q *report.Request, group *incident.Group) {
	for ; group != nil; group = group.Into {
		q.Stall, q.Finding, q.Likely = cmp.Or(q.Stall, group.Stall), cmp.Or(q.Finding, group.Finding), q.Likely || group.Consequence
	}
}

func stallOf(p *incident.Incident) report.Stall {
	var where report.Request
	place(&where, p.Group)
	return report.Stall{
		ID: p.Group.Stall, Finding: where.Finding, Cause: p.Verdict.Cause, Subject: cmp.Or(p.Subject, rules.Lister(p)),
		Period: p.Period, Length: report.ToMillis(p.Period.Length()),
		Requests: p.Requests, LikelyVictims: p.Likely, Keys: len(p.Keys),
		MaxWait: p.MaxWait, TotalWait: p.TotalWait, EndedTogether: p.EndedTogether(),
		Timeouts: p.Timeouts, EtcdErrors: p.EtcdErrors(),
		Clients: p.Clients.Counts(), Resources: p.Resources.Counts(), Servers: p.Servers.Counts(),
	}
}
