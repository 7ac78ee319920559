// An incident's life. It opens on its symptom, and keeps its id when its cause is revised.
//
//	open ──▶ update … ──▶ closed
//
// The id belongs to the incident's first event. Whatever incident holds that event
// in a later view is the same one, and a second reading of the log gives the same id.

package incident

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"klogstitch.example/klogstitch/internal/report"
)

// State is what an Update says.
type State string

// The states.
const (
	Opened  State = "open"
	Updated State = "update"
	Closed  State = "closed"
)

const (
	// reminder is how much longer an incident must last for an update with the same verdict:
	// Alertmanager's default group_interval.
	reminder = 5 * time.Minute
	// revisionDelay grows with each revision, so that a verdict near a threshold cannot flap.
	revisionDelay = 5 * time.Second
)

// Update is a change of an incident. The Incident does not change afterwards.
type Update struct {
	State      State
	ID         uint64
	MergedInto uint64 // on closing, if it turned out to be part of that one
	Earlier    int    // how many updates it has had
	Incident   *Incident
}

// ticket is what was last said of an incident.
type ticket struct {
	Update
	revisions   int
	nextAllowed time.Time
	lastSign    time.Time // which may be later than was said
}

func (g *Engine) announce(wholes []*Incident, now time.Time) {
	before := g.tickets
	g.tickets = nil
	for _, p := range wholes {
		t := g.ticketOf(p)
		switch {
		case t == nil:
			continue
		case p.over:
			g.say(t, Closed, p)
			continue
		case p.Verdict != t.Incident.Verdict && !now.Before(t.nextAllowed):
			t.nextAllowed = now.Add(time.Duration(t.revisions) * revisionDelay)
			t.revisions++
			g.say(t, Updated, p)
		case p.Period.End.Sub(t.Incident.Period.End) >= reminder:
			g.say(t, Updated, p)
		}
		t.lastSign = p.Period.End
		g.tickets = append(g.tickets, t)
	}
	for _, t := range before {
		if t.State != Closed && !slices.Contains(g.tickets, t) { // its first event was part of an earlier one
			withdrawn := t.Incident.clone()
			withdrawn.Verdict.Severity = report.Info
			g.say(t, Closed, withdrawn)
		}
	}
}

// ticketOf returns the earliest ticket of p's events, and closes the others. It
// opens one if p has none and deserves one: a healthy server has a slow request now and then.
func (g *Engine) ticketOf(p *Incident) (first *ticket) {
	for _, e := range p.anchors {
		for _, t := range e.tickets {
			switch {
			case t.State == Closed:
			case first == nil:
				first = t
			default:
				t.MergedInto = first.ID
				g.say(t, Closed, t.Incident)
			}
		}
	}
	if first == nil && p.Verdict.Severity != report.Info && !p.Period.End.IsZero() {
		e := p.anchors[0]
		first = &ticket{Update: Update{ID: xxh3.HashString(fmt.Sprint(e.Start.UnixMicro(), e.Role, e.AuditID, e.TraceID, e.Webhook, e.Condition, e.Subject))}}
		e.tickets = append(e.tickets, first)
		g.say(first, Opened, p)
	}
	return first
}

func (g *Engine) say(t *ticket, state State, p *Incident) {
	t.State, t.Incident = state, p
	g.OnUpdate(t.Update)
	t.Earlier++
}

// Open yields the latest update of each open incident, and the time of its latest sign.
func (g *Engine) Open() iter.Seq2[Update, time.Time] {
	return func(yield func(Update, time.Time) bool) {
		for _, t := range g.tickets {
			if !yield(t.Update, t.lastSign) {
				return
			}
		}
	}
}

// anchor keeps p's first event, and those that have a ticket.
func (p *Incident) anchor(events ...*Event) {
	p.anchors = append(p.anchors, events...)
	slices.SortStableFunc(p.anchors, endsFirst)
	later := slices.DeleteFunc(p.anchors[min(1, len(p.anchors)):], func(e *Event) bool { return len(e.tickets) == 0 })
	p.anchors = p.anchors[:min(1, len(p.anchors))+len(later)]
}
