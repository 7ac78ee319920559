// Package detect finds incidents in a stream of records, in bounded memory.
//
// Slow requests and signs of trouble become events, which are put in order of
// time (queue.go) and wait until the watermark has passed them. Then:
//
//  1. the records of one request are joined (join.go) and its calls folded in (fold.go);
//  2. what other logs show at the time corrects or supplies its cause (infer.go);
//  3. symptoms are linked to the cause that they ended with (link.go);
//  4. events of one cause that follow each other become an incident (incident.go);
//  5. an incident takes in those that are only its consequences (consequence.go).
package detect

import (
	"cmp"
	"slices"
	"time"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/parser"
)

const (
	batchEvents = 8192 // analysed at once
	// contextEvents is how many events on either side of a batch may explain those in it.
	contextEvents = 4096
	maxOpen       = 4000
	// longestRequest is how far before the watermark a later event may have begun.
	longestRequest = time.Minute
)

var endOfTime = time.Unix(lastSecond, 0).AddDate(1, 0, 0)

// Origin is the log that a record came from, and what it turned out to be.
type Origin struct {
	Server string
	Source report.Source
	CopyOf string // set by Resolve, if the log overlaps another of this name
}

// Detector is ready once its functions are set. It is not safe for concurrent use.
type Detector struct {
	// Resolve is asked as late as possible: only the rest of the input may tell
	// whose audit log this is, or that it is no API server's log at all.
	Resolve    func(Origin) Origin
	Wanted     func(report.Period) bool // if set, picks the standstills that count
	OnEvent    func(*Event)             // gets each request once, with its calls folded in
	OnIncident func(*Incident)          // gets each incident when it has closed

	queue      queue
	activities map[Origin]*activity
	past, held []*Event // in order of time; those in past were emitted
	open       []*Incident
	disordered bool
	err        error
}

// Add takes in a record of any source, in any order, and keeps no reference to it.
func (d *Detector) Add(r *parser.Record, from Origin) {
	period := PeriodOf(r)
	d.Observe(r, period, from)
	if e := eventOf(r, from.Source); e != nil {
		e.Period = period
		e.flagIf(serverRan, e.Role == answer && d.activities[from].ranDuring(period))
		d.enqueue(e, from)
	}
	if e := failedOpenEvent(r); e != nil {
		e.Period = period
		d.enqueue(e, from)
	}
}

func (d *Detector) enqueue(e *Event, from Origin) {
	e.Server, e.Source = from.Server, from.Source
	if !d.queue.add(e) {
		d.disordered = true
		d.drain(endOfTime)
	}
}

// Advance promises that no later record ends before the watermark. It hands over
// the events and incidents that no such record can change.
func (d *Detector) Advance(watermark time.Time) {
	for from, a := range d.activities {
		d.enqueueStandstills(a, from, watermark)
	}
	d.drain(watermark.Add(-activityLag))
}

// Close hands over all that is left. inOrder is false if there were too many
// events to sort in memory, and no folder for temporary files.
func (d *Detector) Close() (inOrder bool, err error) {
	d.Advance(endOfTime)
	return !d.disordered, d.err
}

func (d *Detector) drain(until time.Time) {
	d.err = cmp.Or(d.err, d.queue.drain(d.hold))
	slices.SortStableFunc(d.held, endsFirst) // an earlier drain may have left later events
	due, _ := slices.BinarySearchFunc(d.held, until, compareEnd)
	d.analyse(due, until)
	if len(d.held) == 0 {
		d.past = nil
	}
}

func (d *Detector) hold(e *Event) {
	from := d.Resolve(Origin{Server: e.Server, Source: e.Source})
	if e.flags&inRequestLog != 0 {
		e.log = cmp.Or(from.CopyOf, e.Server)
	}
	if from.Source == report.SourceOther && e.Condition != kube.LeaderElectionLost {
		return
	}
	e.Server, e.Source = from.Server, from.Source
	if d.held = append(d.held, e); len(d.held) >= batchEvents+contextEvents {
		d.analyse(batchEvents, d.held[batchEvents].End)
	}
}

// analyse emits the first due events, and the incidents that have closed.
func (d *Detector) analyse(due int, watermark time.Time) {
	join(d.held)
	joinFailures(d.held)
	for _, events := range byServer(d.held) {
		fold(events)
	}
	events := slices.DeleteFunc(slices.Clone(d.held[:due]), func(e *Event) bool { return e.folded })
	context := slices.Concat(d.past, d.held)
	infer(events, context)
	link(events, context)
	d.group(events)
	for _, e := range events {
		d.OnEvent(e)
	}
	d.past = slices.Clone(context[max(0, len(d.past)+due-contextEvents) : len(d.past)+due])
	d.held = slices.Delete(d.held, 0, due)
	d.closeIncidents(watermark)
}

func byServer(events []*Event) map[string][]*Event {
	servers := map[string][]*Event{}
	for _, e := range events {
		servers[e.Server] = append(servers[e.Server], e)
	}
	return servers
}

func (d *Detector) group(events []*Event) {
	byBlame := map[Blame][]*Event{}
	for _, e := range events {
		if e.Class != kube.FailureDenied { // a webhook's considered no
			byBlame[e.blame()] = append(byBlame[e.blame()], e)
		}
	}
	for blame, alike := range byBlame {
		slices.SortStableFunc(alike, func(x, y *Event) int { return x.reach().Start.Compare(y.reach().Start) })
		var current *Incident
		for _, e := range alike {
			if current == nil || !current.meets(e.reach()) {
				current = &Incident{Blame: blame, Group: &Group{}}
				d.open = append(d.open, current)
			}
			current.add(e)
		}
	}
	slices.SortStableFunc(d.open, func(x, y *Incident) int {
		return cmp.Or(x.compare(y.Blame), x.reach.Start.Compare(y.reach.Start))
	})
	n := 0
	for _, p := range d.open {
		if n > 0 && d.open[n-1].Blame == p.Blame && d.open[n-1].meets(p.reach) {
			d.open[n-1].Merge(p)
		} else {
			d.open[n] = p
			n++
		}
	}
	d.open = slices.Delete(d.open, n, len(d.open))
}

// closeIncidents keeps an incident for a while after it has stopped growing,
// since its consequences may close later.
func (d *Detector) closeIncidents(watermark time.Time) {
	slices.SortStableFunc(d.open, func(x, y *Incident) int { return x.reach.End.Compare(y.reach.End) })
	d.open = absorbConsequences(d.open, watermark.Add(-longestRequest))
	closed := 0
	for _, p := range d.open {
		if watermark.Sub(p.reach.End) < 2*longestRequest+longLinger && len(d.open)-closed <= maxOpen {
			break
		}
		p.conclude()
		d.OnIncident(p)
		closed++
	}
	d.open = slices.Delete(d.open, 0, closed)
}
