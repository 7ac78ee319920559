// Linking: a timeout, or a slow request that names no cause, joins the stall
// that it ended with. Its own cause stays unknown.

package incident

import (
	"time"

	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
)

// Together is how close the ends of requests are when one thing released them: a
// server works off a few hundred waiting requests in that time.
const Together = 250 * time.Millisecond

// MaxAsked bounds a search among the events that ended together.
const MaxAsked = 64

// holders are the events with a cause that held a request up, by server.
var holders = Index(func(e *Event) (string, bool) {
	held := e.IsSlow() || e.Role == signal.EtcdError || e.Role == signal.Standstill || e.IsWebhookTimeout()
	return e.Server, held && e.Blame.Rule != nil && e.Blame.Rule.Reaches != nil && !e.End.IsZero()
})

// link looks outwards from a symptom's end.
func link(e *Event, around *Surroundings) {
	waited := e.IsSlow() || e.Role == signal.TimeoutLine
	if !waited || e.Blame.Rule == nil || e.Blame.Rule.Cause != report.Other || e.APIService != "" {
		return
	}
	causes := around.In(&holders, e.Server)
	before := EndingBefore(causes, e.End)
	after := causes[len(before):]
	for range min(MaxAsked, len(causes)) {
		var c *Event
		if last := len(before) - 1; last < 0 || len(after) > 0 && after[0].End.Sub(e.End) <= e.End.Sub(before[last].End) {
			c, after = after[0], after[1:]
		} else {
			c, before = before[last], before[:last]
		}
		if c.End.Sub(e.End).Abs() > Together {
			return
		}
		anonymous := e.Role == signal.TimeoutLine && e.Verb == "" // nothing rules it out
		if anonymous || c.Blame.Rule.Reaches(c, e) {
			e.linked = &Event{Signal: c.Signal, Blame: c.Blame} // which keeps none of its calls alive
			return
		}
	}
}
