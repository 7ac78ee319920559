// Package incident is the engine that finds incidents: signals and time in, updates
// out. It has no I/O, goroutine, clock or wording, and knows causes only as rules.
//
// Each step does this to the events that the engine holds:
//
//  1. the records of one request are joined (join.go) and its calls folded in (fold.go);
//  2. the rule with the strongest evidence claims it (rule.go);
//  3. symptoms are linked to the cause that they ended with (link.go);
//  4. events of one blame that follow each other become an incident (incident.go);
//  5. an incident takes in those that are only its consequences (consequence.go);
//  6. its rule judges it, and a change is announced (announce.go).
//
// A request is logged when it ends, and may explain what ended before it. So an
// event becomes final only after LongestRequest. Until then each step analyses it
// anew, and the incidents are a view that the next step may revise. That is why an
// engine on a clock ends with the same incidents as one that is given a whole log.
package incident

import (
	"slices"
	"time"

	"klogstitch.example/klogstitch/internal/signal"
)

// Engine is ready once its exported members are set. It is not safe for concurrent use.
type Engine struct {
	Rules []*Rule
	// MaxBytes bounds the events that it holds, and half of it the incidents.
	MaxBytes int

	// Each of these may be nil.
	OnEvent  func(*Event)    // gets each event once it is final, with its calls folded in
	OnClosed func(*Incident) // gets each incident that is a finding, once it is over
	OnUpdate func(Update)    // gets each change of an incident that is a warning or worse

	past, held []*Event // by their end; those in past are final
	heldBytes  int
	final      parts // the incidents of the final events
	lifecycle  lifecycle
	tickets    []*ticket
}

// Add takes over a signal. Signals may be out of order by up to LongestRequest.
func (g *Engine) Add(s *signal.Signal) {
	if s.Role == signal.Start || s.Role == signal.Stop {
		g.lifecycle.note(s)
		if !s.Is(signal.Restart) {
			return
		}
	}
	const interleaved = 8 // the kinds of line in one flood, over a few servers
	if slices.ContainsFunc(g.held[max(0, len(g.held)-interleaved):], func(e *Event) bool { return e.repeat(s) }) {
		return
	}
	e := &Event{Signal: s, Lines: 1}
	g.held, g.heldBytes = append(g.held, e), g.heldBytes+e.bytes()
	// A quarter is for the past. Of the rest, the later third stays to explain the earlier two.
	if g.heldBytes > g.MaxBytes*3/4 {
		slices.SortStableFunc(g.held, endsFirst)
		final := (2*len(g.held) + 2) / 3
		g.step(final, g.held[final-1].End)
	}
}

// Advance says that the signals that end before now have probably been added.
// now may go back, as when a log turns out to lag.
func (g *Engine) Advance(now time.Time) {
	slices.SortStableFunc(g.held, endsFirst)
	g.step(len(EndingBefore(g.held, now.Add(-LongestRequest))), now)
}

// Close ends every incident. The engine can be used again afterwards.
func (g *Engine) Close() { g.Advance(signal.EndOfTime) }

// Lateness is how far behind the newest line a clock should run. tail reads each file as
// it is written, and an output gets the chunks of all within a flush or two.
const Lateness = 3 * time.Second

// Pause returns the time until the next step. Each analyses all that is held, so
// in a flood they are further apart, and cost about a thousandth of a core.
func (g *Engine) Pause() time.Duration {
	const perEvent, shortest, longest = 2 * time.Millisecond, 500 * time.Millisecond, 3 * time.Second
	return min(max(time.Duration(len(g.held))*perEvent, shortest), longest)
}

// Idle reports whether a step would do nothing.
func (g *Engine) Idle() bool { return len(g.held)+len(g.final)+len(g.tickets) == 0 }

// step makes the first so many held events final, and looks at the incidents as they are now.
func (g *Engine) step(final int, now time.Time) {
	for i, e := range g.held {
		e.final = i < final
		e.due = e.due || e.final || e.End.Before(now)
	}
	g.analyse()
	if g.final == nil {
		g.final = parts{}
	}
	for _, e := range g.held[:final] {
		if e.folded {
			continue
		}
		e.Group = g.final.add(e)
		if g.OnEvent != nil {
			g.OnEvent(e)
		}
	}
	g.forget(final, now)

	view := g.final.clone()
	for _, e := range g.held {
		if e.due && !e.folded {
			view.add(e)
		}
	}
	g.review(view.wholes(g.Rules), now)
}

func (g *Engine) analyse() {
	join(g.held)
	joinFailures(g.held)
	servers := map[string][]*Event{}
	for _, e := range g.held {
		servers[e.Server] = append(servers[e.Server], e)
	}
	for _, events := range servers {
		fold(events)
	}
	around := &Surroundings{slices.Concat(g.past, g.held), map[*Index]map[string][]*Event{}, g.lifecycle}
	slices.SortStableFunc(around.events, endsFirst) // a late event may end before the past
	for _, e := range g.held {
		if !e.folded {
			resolve(e, g.Rules, around)
		}
	}
	for _, e := range g.held {
		if e.due && !e.folded {
			link(e, around)
		}
	}
}

// forget moves the final events to the past, of which it keeps what may still explain another.
func (g *Engine) forget(final int, now time.Time) {
	g.past = append(g.past, g.held[:final]...)
	g.held = slices.Delete(g.held, 0, final)
	g.heldBytes = bytesOf(g.held)
	keep, room := len(g.past), g.MaxBytes/4
	for keep > 0 && room > 0 && now.Sub(g.past[keep-1].End) < 2*LongestRequest {
		keep--
		room -= g.past[keep].bytes()
	}
	g.past = slices.Delete(g.past, 0, keep)
}

// review judges the incidents, which are sorted by the end of their reach, and closes those
// that nothing can join any more. If the others are too large, it closes the oldest early.
func (g *Engine) review(wholes []*Incident, now time.Time) {
	room := g.MaxBytes / 2
	for _, p := range slices.Backward(wholes) {
		p.Started = g.lifecycle.lastStart(p.Period.End)
		p.Verdict = p.Rule.Judge(p)
		p.over = !p.tentative && now.Sub(p.lastReach) > LongestRequest
		if !p.over {
			room -= p.bytes()
			p.over = !p.tentative && room < 0
			p.Trimmed = p.Trimmed || p.over
		}
	}
	if g.OnUpdate != nil {
		g.announce(wholes, now)
	}
	for _, p := range wholes {
		if !p.over {
			continue
		}
		p.claimMembers()
		p.Group.closed = true
		if g.OnClosed != nil && !p.Verdict.Usual {
			g.OnClosed(p)
		}
	}
	if g.final.dropClosed() > g.MaxBytes/4 {
		g.final.shrink(g.Rules)
	}
}
