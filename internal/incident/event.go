// Events: signals, with what the engine has made of them.

package incident

import (
	"cmp"
	"slices"
	"time"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
)

// How long after an event another of its kind still belongs to the same incident.
const (
	// shortLinger spans the pauses of a flapping stall.
	shortLinger = 5 * time.Second
	// ErrorLinger spans a client's timeout and its retry: client-go backs off up to 30 s.
	ErrorLinger = 30 * time.Second
	// LongLinger is for trouble that shows only when something calls on it. Controllers retry every few minutes.
	LongLinger = 5 * time.Minute
)

// Event is a request that was slow or failed, or a line that tells of trouble.
type Event struct {
	*signal.Signal
	Blame Blame    // without a Rule if none claims it
	Lines int      // how many signals it stands for
	Calls []*Event // folded into this one
	Group *Group   // of its incident, once the event is final

	folded  bool // part of another event
	due     bool // the clock has passed it
	final   bool
	linked  *Event // the event with a cause that this symptom ended with
	tickets []*ticket
}

// Verdict returns the cause that e is put down to, and how long it waited for that.
func (e *Event) Verdict() (cause report.Cause, wait report.Millis, inferred bool) {
	if e.Blame.Rule == nil || e.Blame.Rule.Cause == e.Cause {
		return e.Cause, e.Wait, false
	}
	return e.Blame.Rule.Cause, e.Latency, true
}

// IsLikelyVictim reports whether e is in an incident only because it ended with it.
func (e *Event) IsLikelyVictim() bool { return e.linked != nil }

// repeat counts s as one more of e's lines, if it says the same at the same time. A
// server without a leader writes ten thousand a second, which would crowd out all else.
func (e *Event) repeat(s *signal.Signal) bool {
	const sameTime = Together / 2
	isLine := (s.Role == signal.EtcdError || s.Role == signal.ConditionLine) && s.Latency+e.Latency == 0
	if !isLine {
		return false
	}
	sameWriter := s.Role == e.Role && s.Flags == e.Flags && s.Server == e.Server && s.Source == e.Source && s.Log == e.Log
	sameWords := s.Class == e.Class && s.Condition == e.Condition && s.Subject == e.Subject
	if !sameWriter || !sameWords || !s.End.Truncate(sameTime).Equal(e.End.Truncate(sameTime)) {
		return false
	}
	e.Widen(s.Period)
	e.Lines++
	return true
}

// takeOver makes other a part of e. What was announced of it is now e's.
func (e *Event) takeOver(other *Event) {
	e.tickets, e.due = append(e.tickets, other.tickets...), e.due || other.due
	other.tickets, other.folded = nil, true
}

// reach is the time in which e meets other events of its incident.
func (e *Event) reach() report.Period {
	p := e.Period
	if e.linked != nil {
		p = report.Instant(e.linked.End)
	}
	if !p.End.IsZero() {
		p.End = p.End.Add(max(e.linger(), e.Blame.Rule.Linger))
	}
	return p
}

func (e *Event) linger() time.Duration {
	switch {
	case e.Role == signal.WebhookFailure, e.APIService != "":
		return LongLinger
	case e.Role == signal.EtcdError, e.Role == signal.TimeoutLine, e.Role == signal.FailedRequest,
		e.Condition == kube.EtcdUnreachable, e.Condition == kube.EtcdNoLeader:
		return ErrorLinger
	case e.Condition == kube.EtcdPeerUnreachable: // etcd's prober repeats it every 5 s
		return 2 * shortLinger
	}
	return shortLinger
}

// bytes is about how much memory e takes. Msgsize covers its text.
func (e *Event) bytes() int {
	const structs, perStep = 600, 32
	return structs + e.Msgsize() + perStep*len(e.Steps)
}

func bytesOf(events []*Event) (size int) {
	for _, e := range events {
		size += e.bytes()
	}
	return size
}

// EndingFrom returns the first of the sorted events that end at t or later.
func EndingFrom(events []*Event, t time.Time) []*Event {
	events = events[len(EndingBefore(events, t)):]
	return events[:min(len(events), maxCandidates)]
}

// EndingBefore returns the sorted events that end before t.
func EndingBefore(events []*Event, t time.Time) []*Event {
	i, _ := slices.BinarySearchFunc(events, t, func(e *Event, t time.Time) int { return e.End.Compare(t) })
	return events[:i]
}

func endsFirst(x, y *Event) int { return x.End.Compare(y.End) }

// Slowest keeps the slowest requests.
type Slowest []*Event

// Add keeps at least the slowest limit.
func (s *Slowest) Add(e *Event, limit int) {
	*s = append(*s, e)
	if len(*s) >= 2*limit {
		s.Best(limit)
	}
}

// Best drops all but the slowest, and returns those in order.
func (s *Slowest) Best(limit int) []*Event {
	slices.SortFunc(*s, SlowerFirst)
	*s = slices.Delete(*s, min(limit, len(*s)), len(*s))
	return *s
}

// SlowerFirst orders requests.
func SlowerFirst(x, y *Event) int {
	if x.Latency != y.Latency {
		return cmp.Compare(y.Latency, x.Latency)
	}
	return cmp.Or(x.End.Compare(y.End), cmp.Compare(x.Server, y.Server), cmp.Compare(x.TraceID, y.TraceID), cmp.Compare(x.AuditID, y.AuditID))
}
