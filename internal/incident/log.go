// Following a log of all requests. Its quick ones give no signal by themselves,
// but together they show a silence or a client's load.

package incident

import (
	"time"

	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/parser"
)

// Watcher follows one log for one rule.
type Watcher interface {
	// See takes an audit event or a request line, and its signals, which it may flag.
	// It keeps no reference to them, and in a steady state allocates nothing.
	See(r *parser.Record, period report.Period, signals []*signal.Signal)
	// Scan emits what the log has shown before a time, and not yet emitted.
	Scan(until time.Time, emit func(*signal.Signal))
}

const (
	// LongestRequest is the API server's default --request-timeout.
	LongestRequest = time.Minute
	// LoggingLag is how long after its arrival a request may still be logged: one that times out takes a while to end.
	LoggingLag = LongestRequest + 10*time.Second
)

// Log runs the rules' watchers on the log's own time, so that logs may be read
// one after another.
type Log struct {
	Rules []*Rule
	Emit  func(*signal.Signal)

	watchers        []Watcher
	latest, scanned time.Time
}

// IsWatched reports whether r is of a kind that is logged for every request.
func IsWatched(r *parser.Record) bool { return r.Type == parser.TypeAudit || signal.IsAnswer(r) }

// See takes a record of which IsWatched is true, and returns its period.
func (l *Log) See(r *parser.Record, signals []*signal.Signal) report.Period {
	period := signal.PeriodOf(r)
	switch {
	case period.End.IsZero():
		return period
	case l.watchers == nil || scan.Between(period.End, l.latest) > LoggingLag: // another stretch of time begins
		l.Scan(signal.EndOfTime)
		l.watchers, l.latest, l.scanned = []Watcher{}, period.End, period.End
		for _, rule := range l.Rules {
			if rule.Watch != nil {
				l.watchers = append(l.watchers, rule.Watch())
			}
		}
	case scan.Between(l.scanned, period.End) > 2*LoggingLag:
		l.scanned = period.End.Add(-LoggingLag)
		l.Scan(l.scanned)
	}
	if period.End.After(l.latest) {
		l.latest = period.End
	}
	for _, w := range l.watchers {
		w.See(r, period, signals)
	}
	return period
}

// Scan emits what the log has shown before a time.
func (l *Log) Scan(until time.Time) {
	for _, w := range l.watchers {
		w.Scan(until, l.Emit)
	}
}
