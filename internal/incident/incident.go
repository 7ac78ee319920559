// An incident: the sum of the events that share a blame and follow each other.

package incident

import (
	"cmp"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/internal/top"
)

// What an incident keeps.
const (
	MaxKeys     = 1000 // distinct keys that it counts
	KeptVictims = 3    // slowest requests
	KeptNames   = 4    // of each list, once memory is short: as many as a finding shows
)

// Group leads from a request to what was made of its incident, and is all that
// the request keeps alive of it.
type Group struct {
	Stall, Finding int    // ids, for the caller to set
	Into           *Group // of the incident that took this one in
	Consequence    bool   // of that one, so that its requests are only likely victims
	closed         bool
}

// member is a group that an incident has taken in, perhaps only in one view.
type member struct {
	group       *Group
	consequence bool
}

// Incident is one stretch of one trouble.
type Incident struct {
	Blame
	Verdict Verdict
	Group   *Group
	Cluster string // for the caller to set
	Period  report.Period
	Ends    report.Period // from the first slow request's end to the last's
	Starts  report.Period // the same for their starts, and those of likely victims
	Started time.Time     // the latest start of a server before its end
	Skewed  bool          // its logs fit together only if their clocks differ
	Trimmed bool          // it lost examples to the bound on memory

	Episodes, Stalls int // how many incidents it sums up by Merge, and how many of those were stalls

	// The slow requests with its cause.
	Requests, Internal, Inferred int
	Routine                      int // the server's own, and health checks
	BlindCreates                 int // that may have waited on webhooks instead
	MaxWait, TotalWait           report.Millis
	Keys                         []uint64 // hashes, sorted
	Overlapping                  bool     // two of them waited at the same time
	Victims                      Slowest
	MaxItems                     int

	Silences []report.Period // its first standstills
	Evidence

	resumed   time.Time     // after its latest standstill
	reach     report.Period // in which it takes in other events
	lastReach time.Time     // the end of that, or of a consequence's
	anchors   []*Event
	members   []member

	tentative bool // one of its events is not final
	absorbed  bool
	over      bool
}

// IsStall is false where no two slow requests waited at the same time.
func (p *Incident) IsStall() bool {
	return p.Requests > 0 && (p.Overlapping || p.Likely > 0) && !p.Period.End.IsZero()
}

// EndedTogether reports whether one thing released the requests.
func (p *Incident) EndedTogether() bool { return p.Requests > 1 && p.Ends.Length() <= Together }

func (p *Incident) add(e *Event) {
	p.reach.Widen(e.reach())
	p.lastReach = latest(p.lastReach, p.reach.End)
	p.tentative = p.tentative || !e.final
	p.anchor(e)
	switch {
	case e.Role == signal.Standstill: // which the audit log and the request lines may both show
		if !e.Start.Before(p.resumed) {
			p.Standstills++
			p.addSilences(e.Period)
		}
		p.resumed = e.End
		p.Period.Widen(e.Period)
	case !e.IsSlow():
		p.Period.Widen(e.Period)
	case e.linked == nil:
		p.addRequest(e)
	default:
		p.Likely++
		p.Starts.Widen(report.Instant(e.Start))
		p.OutsideStorage += count(e.Is(signal.OutsideStorage))
	}
	p.Evidence.add(e)
}

func (p *Incident) addSilences(more ...report.Period) {
	const listed = 16
	all := slices.Concat(p.Silences, more) // a clone shares the old ones
	slices.SortFunc(all, func(x, y report.Period) int { return x.Start.Compare(y.Start) })
	p.Silences = top.First(all, listed)
}

func (p *Incident) addRequest(e *Event) {
	_, wait, inferred := e.Verdict()
	p.Requests++
	p.Internal += count(e.IsCall())
	p.Inferred += count(inferred)
	p.Routine += count(e.IsCall() || e.Client == kube.LoopbackClient || kube.IsHealthCheck([]byte(e.URI)))
	p.BlindCreates += count(e.Is(signal.BlindCreate) && !e.Is(signal.HasStorage))
	p.Overlapping = p.Overlapping || e.Start.Before(p.Ends.End)
	p.Period.Widen(e.Period)
	p.Ends.Widen(report.Instant(e.End))
	p.Starts.Widen(report.Instant(e.Start))
	p.MaxWait, p.TotalWait = max(p.MaxWait, wait), p.TotalWait+wait
	p.addKey(xxh3.HashString(keyOf(e)))
	if e.Verb == "LIST" && e.Client != kube.LoopbackClient && e.Items >= kube.PageSize {
		p.Listers.Add(e.Client, 1)
		p.MaxItems = max(p.MaxItems, e.Items)
	}
	p.Victims.Add(e, KeptVictims)
}

// keyOf tells what a request waited on, alike for a read, whose trace has no
// etcd key, and a write, whose trace has.
func keyOf(e *Event) string {
	if e.Object != "" {
		return e.Resource + "/" + e.Object
	}
	if e.EtcdKey == "" && e.Verb == "POST" {
		return cmp.Or(e.TraceID, e.AuditID) // each creates a key of its own
	}
	return cmp.Or(e.EtcdKey, e.Resource, e.GoType, e.TraceName)
}

func (p *Incident) addKey(hash uint64) {
	if i, found := slices.BinarySearch(p.Keys, hash); !found && len(p.Keys) < MaxKeys {
		p.Keys = slices.Insert(p.Keys, i, hash)
	}
}

// Merge adds a closed incident to p. The caller judges the sum.
func (p *Incident) Merge(q *Incident) {
	p.addUp(q)
	p.Episodes += max(1, q.Episodes)
	p.Stalls += q.Stalls + count(q.Episodes == 0 && q.IsStall())
	p.claimMembers()
}

func (p *Incident) addUp(q *Incident) {
	p.Overlapping = p.Overlapping || q.Overlapping || p.Period.Overlap(q.Period) > 0
	p.reach.Widen(q.reach)
	p.Period.Widen(q.Period)
	p.Ends.Widen(q.Ends)
	p.Starts.Widen(q.Starts)
	p.Requests += q.Requests
	p.Internal += q.Internal
	p.Inferred += q.Inferred
	p.Routine += q.Routine
	p.BlindCreates += q.BlindCreates
	p.MaxWait, p.TotalWait = max(p.MaxWait, q.MaxWait), p.TotalWait+q.TotalWait
	p.MaxItems = max(p.MaxItems, q.MaxItems)
	p.resumed = latest(p.resumed, q.resumed)
	p.addSilences(q.Silences...)
	for _, hash := range q.Keys {
		p.addKey(hash)
	}
	for _, e := range q.Victims {
		p.Victims.Add(e, KeptVictims)
	}
	p.takeIn(q, false)
}

// takeIn adds what counts even of a consequence.
func (p *Incident) takeIn(q *Incident, consequence bool) {
	p.members = append(p.members, member{q.Group, consequence})
	for _, m := range q.members {
		p.members = append(p.members, member{m.group, m.consequence || consequence})
	}
	p.lastReach = latest(p.lastReach, q.lastReach)
	p.tentative, p.Trimmed = p.tentative || q.tentative, p.Trimmed || q.Trimmed
	p.anchor(q.anchors...)
	p.merge(&q.Evidence)
}

// claimMembers makes it final that they are p's.
func (p *Incident) claimMembers() {
	for _, m := range p.members {
		*m.group = Group{Stall: m.group.Stall, Into: p.Group, Consequence: m.consequence, closed: true}
	}
	p.members = nil
}

func (p *Incident) clone() *Incident {
	c := *p
	c.Keys, c.Victims, c.anchors, c.members = slices.Clone(p.Keys), slices.Clone(p.Victims), slices.Clone(p.anchors), slices.Clip(p.members)
	for _, t := range c.tallies() {
		*t = t.Clone()
	}
	return &c
}

// dropExamples keeps the totals, and the most frequent names.
func (p *Incident) dropExamples() {
	before := p.bytes()
	p.Victims = nil
	for _, t := range []*top.Tally{&p.Clients, &p.Users, &p.Resources, &p.Called, &p.TimedOut, &p.TimedOutURIs, &p.Subjects, &p.EtcdKeys, &p.Affected} {
		t.Trim(KeptNames)
	}
	p.Trimmed = p.Trimmed || p.bytes() < before
}

// bytes is about how much memory p takes.
func (p *Incident) bytes() int {
	const fixed, perKey, perMember = 1200, 8, 48
	size := fixed + perKey*len(p.Keys) + perMember*len(p.members) + len(p.RequestError) + len(p.LineError)
	for _, t := range p.tallies() {
		size += t.Bytes()
	}
	return size + bytesOf(p.Victims) + bytesOf(p.anchors)
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
