// Runs: the stretches of one server's records, in the order of the input. A
// file may join the logs of several servers, and then its runs overlap.

package summary

import (
	"slices"
	"time"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/parser"
)

const (
	// maxRuns is where the input has too little order to show its runs.
	maxRuns = 32
	// lateness is how far behind the others a record of the same run may be.
	lateness = 10 * time.Second
)

type runs []report.Period

// add begins a run at a server's start, and where time jumps back.
func (s *runs) add(r *parser.Record, starts bool) {
	n := len(*s)
	switch {
	case n > maxRuns, r.Time.IsZero():
	case r.Incomplete: // what a killed server left open may come after the next start
	case n == 0 || starts || (*s)[n-1].End.Sub(r.Time) > lateness:
		*s = append(*s, report.Instant(r.Time))
	case r.Time.After((*s)[n-1].End):
		(*s)[n-1].End = r.Time
	}
}

// logPast reports whether a run that began before t went on after it.
func (s *runs) logPast(t time.Time) bool {
	return len(*s) <= maxRuns && slices.ContainsFunc(*s, func(run report.Period) bool {
		return run.Start.Before(t) && run.End.Sub(t) > incident.Together
	})
}
