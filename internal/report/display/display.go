// Package display words values for people: durations, counts, times.
package display

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"klogstitch.example/klogstitch/internal/report"
)

// Duration gives two or three digits that matter: 557 ms, 2.55 s, 11.0 s, 3.5 min.
func Duration(m report.Millis) string {
	switch s := float64(m) / 1e3; {
	case s < 0.9995:
		return fmt.Sprintf("%.0f ms", float64(m))
	case s < 9.995:
		return fmt.Sprintf("%.2f s", s)
	case s < 120:
		return fmt.Sprintf("%.1f s", s)
	case s < 7200:
		return fmt.Sprintf("%.1f min", s/60)
	default:
		return fmt.Sprintf("%.1f h", s/3600)
	}
}

// Number writes a count with thousands separators.
func Number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Number(n/1000), n%1000)
}

// Plural writes "1 request" or "17 requests".
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Number(n) + " " + noun + "s"
}

// Counts writes the first few as "kubelet (7), helm (2)…".
func Counts(counts []report.Count, limit int) string {
	var parts []string
	for i, c := range counts {
		if i == limit {
			return strings.Join(parts, ", ") + "…"
		}
		parts = append(parts, c.Name+" ("+Number(c.Count)+")")
	}
	return strings.Join(parts, ", ")
}

// SomeOf writes the first few names, and counts the rest.
func SomeOf(names []string) string {
	const shown = 4
	if len(names) > shown {
		return strings.Join(names[:shown], ", ") + " and " + Number(len(names)-shown) + " more"
	}
	return strings.Join(names, ", ")
}

// Clock writes times within one log: with the date only if the log has several.
type Clock struct{ layout string }

// ClockFor returns the Clock of a log that covers p.
func ClockFor(p report.Period) Clock {
	if sameDay(p) {
		return Clock{time.TimeOnly}
	}
	return Clock{"Jan 2 " + time.TimeOnly}
}

// Time writes t to the second.
func (c Clock) Time(t time.Time) string { return format(t, c.layout) }

// When writes the time of a moment, or both ends of a longer period.
func (c Clock) When(p report.Period) string {
	if c.Time(p.Start) == c.Time(p.End) {
		return c.Time(p.End)
	}
	return c.Time(p.Start) + " to " + ClockFor(p).Time(p.End)
}

// Exact writes t to the millisecond.
func (c Clock) Exact(t time.Time) string { return format(t, c.layout+".000") }

// Period writes p with its date and zone.
func Period(p report.Period) string {
	switch {
	case p.End.IsZero():
		return "no times"
	case sameDay(p):
		return format(p.Start, time.DateTime) + " to " + format(p.End, time.TimeOnly) + " UTC"
	}
	return format(p.Start, time.DateTime) + " to " + format(p.End, time.DateTime) + " UTC"
}

func sameDay(p report.Period) bool {
	return format(p.Start, time.DateOnly) == format(p.End, time.DateOnly)
}

func format(t time.Time, layout string) string {
	if t.IsZero() {
		return "--:--:--"
	}
	return t.UTC().Format(layout)
}
