// Joining: a request's trace, its request line and its audit event are one event.

package incident

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
)

// negligible is how much longer than its trace any request may be: the filters before the handler take a few milliseconds.
const negligible report.Millis = 50

// join takes the events of all servers, sorted by their end: an audit log need
// not tell whose it is. It may see an event again in the next batch.
func join(events []*Event) {
	var present signal.Flags
	for _, e := range events {
		present |= e.Flags & signal.AnyRecord
	}
	if bits.OnesCount(uint(present)) < 2 {
		return
	}
	// The record that tells most goes first, and takes in the others.
	known := map[string][]*Event{} // by audit id and by path
	anonymous := false             // one of them has no audit id, as up to 1.21
	for _, record := range []signal.Flags{signal.HasTrace, signal.HasAuditEvent, signal.HasRequestLine} {
		var unjoined []*Event
		for _, e := range events {
			if e.folded || e.End.IsZero() || e.Flags&record == 0 || e.Flags&(record-1) != 0 {
				continue
			}
			first := sameRequest(e, known[e.AuditID])
			if first == nil && (e.AuditID == "" || anonymous) {
				first = sameRequest(e, known[e.path()])
			}
			if first != nil {
				first.join(e)
			} else {
				unjoined = append(unjoined, e)
			}
		}
		for _, e := range unjoined {
			anonymous = anonymous || e.AuditID == ""
			known[e.AuditID] = append(known[e.AuditID], e)
			known[e.path()] = append(known[e.path()], e)
		}
		delete(known, "")
		for _, namesakes := range known {
			slices.SortStableFunc(namesakes, endsFirst)
		}
	}
}

func (e *Event) path() string {
	path, _, _ := strings.Cut(e.URI, "?")
	return path
}

// sameRequest asks for the same time too, since a client may choose its audit id.
func sameRequest(e *Event, namesakes []*Event) *Event {
	earliest, latest := e.Start.Add(-overrun), e.End.Add(Rounding)
	for _, first := range EndingFrom(namesakes, e.End.Add(-overrun)) {
		switch {
		case first.Is(e.Flags & signal.AnyRecord), first.Start.After(latest), first.Start.Before(earliest):
		case first.AuditID != "" && e.AuditID != "":
			if first.AuditID == e.AuditID {
				return first
			}
		case first.Server == e.Server && cmp.Or(first.UserAgent, e.UserAgent) == e.UserAgent:
			return first
		}
	}
	return nil
}

// join adds another record of e's request. A trace starts in the handler, so the
// other may be far longer, and then the trace's cause may explain too little.
func (e *Event) join(other *Event) {
	e.takeOver(other)
	e.Flags |= other.Flags
	e.Status, e.Username, e.Err = cmp.Or(e.Status, other.Status), cmp.Or(e.Username, other.Username), cmp.Or(e.Err, other.Err)
	e.AuditID, e.Log, e.Called = cmp.Or(e.AuditID, other.AuditID), cmp.Or(e.Log, other.Log), cmp.Or(e.Called, other.Called)
	e.PriorityLevel, e.APIService = cmp.Or(e.PriorityLevel, other.PriorityLevel), cmp.Or(e.APIService, other.APIService)
	e.Condition = cmp.Or(e.Condition, other.Condition)
	if e.Role == signal.FailedRequest && other.IsSlow() {
		e.Role = other.Role
	}
	if other.Latency > e.Latency+negligible {
		for i := range e.Steps {
			e.Steps[i].Start += report.ToMillis(e.Start.Sub(other.Start))
		}
		e.Start, e.Latency = other.Start, other.Latency
		if 2*e.Wait < e.Latency || e.Cause == report.Other {
			e.Cause, e.Wait = report.Other, e.Latency
		}
	}
	if e.Cause == report.Other && other.Cause != report.Other {
		e.Cause, e.Wait, e.Webhook = other.Cause, min(other.Wait, e.Latency), cmp.Or(other.Webhook, e.Webhook)
	}
}

// joinFailures leaves out an audit event's word of a webhook's failure, where
// the server's own log tells of it, and with the reason.
func joinFailures(events []*Event) {
	logged := map[string][]*Event{}
	for _, e := range events {
		if e.Role == signal.WebhookFailure && e.Source != report.SourceAudit {
			logged[e.Webhook] = append(logged[e.Webhook], e)
		}
	}
	for _, e := range events {
		if e.Role == signal.WebhookFailure && e.Source == report.SourceAudit {
			lines := EndingFrom(logged[e.Webhook], e.Start.Add(-Rounding))
			if len(lines) > 0 && !lines[0].End.After(e.End.Add(overrun)) {
				lines[0].takeOver(e)
			}
		}
	}
}
