// How far a node's logs have got.

package live

import (
	"slices"
	"time"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/report"
)

// clock tells the time in the logs. It never passes a record that has just arrived, so it
// waits for a log that lags or is read from its start, but not for one that is silent,
// as etcd's is. When nothing arrives it runs on like the wall clock.
type clock struct {
	recent []arrivals
	last   arrivals // the latest that are no longer recent
}

// arrivals are the records that came at about one time.
type arrivals struct {
	at    time.Time     // on the wall clock
	times report.Period // in the logs
}

func (c *clock) see(t, now time.Time) {
	if n := len(c.recent); n == 0 || now != c.recent[n-1].at && now.Sub(c.recent[n-1].at) >= incident.Together {
		c.recent = append(c.recent, arrivals{at: now})
	}
	if times := &c.recent[len(c.recent)-1].times; t.After(times.End) && !times.End.IsZero() {
		times.End = t // as for nearly every record
	} else {
		times.Widen(report.Instant(t))
	}
}

// read returns the zero time until the first record is due.
func (c *clock) read(now time.Time) time.Time {
	for len(c.recent) > 0 && now.Sub(c.recent[0].at) > incident.Lateness {
		c.last = c.recent[0]
		c.recent = slices.Delete(c.recent, 0, 1)
	}
	if c.last.at.IsZero() {
		return time.Time{}
	}
	t := c.last.times.End.Add(now.Sub(c.last.at) - incident.Lateness)
	for _, a := range c.recent {
		if a.times.Start.Before(t) {
			t = a.times.Start
		}
	}
	return t
}
