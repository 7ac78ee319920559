// --since and --until.

package summary

import (
	"errors"
	"fmt"
	"time"

	"klogstitch.example/klogstitch/internal/report"
)

const day = 24 * time.Hour

// Window narrows a report to a stretch of time. The zero value is all time.
type Window struct{ since, until bound }

type bound struct {
	text  string // as given; empty for no bound
	time  time.Time
	daily bool // a time of day, on whichever day a record has
	clock time.Duration
}

var (
	momentLayouts = []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04", time.DateOnly}
	clockLayouts  = []string{time.TimeOnly, "15:04"}
)

// ParseWindow reads two bounds, of which either may be empty. A bound is a
// time (UTC unless it says otherwise), a time of day, or a duration before now.
func ParseWindow(since, until string, now time.Time) (w Window, err error) {
	if w.since, err = parseBound("--since", since, now); err != nil {
		return w, err
	}
	if w.until, err = parseBound("--until", until, now); err != nil {
		return w, err
	}
	if since != "" && until != "" && w.since.daily == w.until.daily {
		if w.since.daily && w.since.clock == w.until.clock || !w.since.daily && !w.since.time.Before(w.until.time) {
			return w, errors.New("--since must be before --until")
		}
	}
	return w, nil
}

// Bounds returns the zero time for a bound that is absent, or is a time of any day.
func (w *Window) Bounds() (since, until time.Time) { return w.since.time, w.until.time }

func parseBound(flag, text string, now time.Time) (bound, error) {
	if text == "" {
		return bound{}, nil
	}
	for _, layout := range momentLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return bound{text: text, time: t}, nil
		}
	}
	for _, layout := range clockLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return bound{text: text, daily: true, clock: t.Sub(midnight(t))}, nil
		}
	}
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		return bound{text: text, time: now.Add(-ago)}, nil
	}
	return bound{}, fmt.Errorf("%s takes a time such as 2026-07-07T11:16:00Z or 11:16, or a duration such as 2h, not %q", flag, text)
}

// overlaps reports whether any part of p is within the window. A record without
// a time is within no bound.
func (w *Window) overlaps(p report.Period) bool {
	if w.since.text == "" && w.until.text == "" {
		return true
	}
	if p.End.IsZero() {
		return false
	}
	opens, closes := time.Duration(0), day // on each day
	if w.since.daily {
		opens = w.since.clock
	} else if w.since.text != "" && p.Start.Before(w.since.time) {
		p.Start = w.since.time
	}
	if w.until.daily {
		closes = w.until.clock
	} else if w.until.text != "" && !p.End.Before(w.until.time) {
		p.End = w.until.time.Add(-time.Nanosecond)
	}
	if closes < opens {
		closes += day // over midnight
	}
	// The first day whose hours close after p starts.
	date := midnight(p.Start.Add(-closes)).Add(day)
	return opens < closes && !p.End.Before(p.Start) && !p.End.Before(date.Add(opens))
}

func midnight(t time.Time) time.Time { return t.Truncate(day) }
