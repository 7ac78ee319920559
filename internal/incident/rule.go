// What a rule is, and the one place that picks an event's rule.

package incident

import (
	"cmp"
	"time"

	"klogstitch.example/klogstitch/internal/report"
)

// Rule is one cause: which events it claims, what follows from it, and what an
// incident of it amounts to. Name, Why, Claim and Judge are required.
type Rule struct {
	Name  string
	Why   string // it holds, in one sentence
	Cause report.Cause

	// Watch starts to follow a log of all requests, for what no single record shows.
	Watch func() Watcher
	// Claim says how strong the evidence is that e is this rule's. It must not change e.
	Claim func(e *Event, around *Surroundings) Claim
	// Linger is how long an incident waits for its next event, if longer than usual.
	Linger time.Duration
	// Reaches reports whether one of its events may have held up a request of no
	// known cause, which ended with it.
	Reaches func(cause, symptom *Event) bool
	// Explains lists the incidents that are only its consequences.
	Explains []Consequence
	// Prolongs says that as a consequence, it still lengthens the incident.
	Prolongs bool
	Judge    func(*Incident) Verdict
}

// Strength ranks evidence.
type Strength int

// The strengths.
const (
	NoClaim    Strength = iota
	Symptom             // no log names a cause
	Minor               // its record names one, but that would not have made it slow
	Coincident          // others like it waited for this cause at the time
	Stated              // by its record, or by the log of what it waited for
	Overriding          // a cause that makes its record mislead
)

// Blame is what the events of one incident have in common.
type Blame struct {
	Rule      *Rule
	Condition string
	Subject   string // the webhook, client, server or APIService
}

func (b Blame) compare(other Blame) int {
	return cmp.Or(cmp.Compare(b.Rule.Name, other.Rule.Name), cmp.Compare(b.Condition, other.Condition), cmp.Compare(b.Subject, other.Subject))
}

// Claim is a rule's answer about one event.
type Claim struct {
	Strength  Strength
	Condition string
	Subject   string
}

// Verdict is what a rule makes of an incident.
type Verdict struct {
	Kind     report.Kind
	Severity report.Severity
	Cause    report.Cause
	Subject  string
	IsNode   bool   // Subject is a server, or the id of an etcd member
	Pattern  string // of a client's load
	Trouble  string // the condition that names it, if one does
	Usual    bool   // a healthy server shows it too, so it is no finding
	Starting bool   // only a starting server's own requests waited
}

// resolve gives e to the strongest claim, and of equal ones to the first.
func resolve(e *Event, rules []*Rule, around *Surroundings) {
	var strongest Strength
	e.Blame, e.linked = Blame{}, nil
	for _, rule := range rules {
		if claim := rule.Claim(e, around); claim.Strength > strongest {
			strongest, e.Blame = claim.Strength, Blame{rule, claim.Condition, claim.Subject}
		}
	}
}

// Surroundings are the events that may explain another.
type Surroundings struct {
	events  []*Event
	indexed map[*Index]map[string][]*Event
	lifecycle
}

// Index sorts the events that a rule looks for under keys.
type Index func(*Event) (key string, wanted bool)

// In returns the events under a key, by their end. An index is built when it is first needed.
func (s *Surroundings) In(index *Index, key string) []*Event {
	lists := s.indexed[index]
	if lists == nil {
		lists = map[string][]*Event{}
		for _, e := range s.events {
			if key, wanted := (*index)(e); wanted && !e.folded {
				lists[key] = append(lists[key], e)
			}
		}
		s.indexed[index] = lists
	}
	return lists[key]
}
