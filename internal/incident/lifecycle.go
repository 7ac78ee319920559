// When servers started and stopped, which matters for longer than any event is kept.

package incident

import (
	"slices"
	"sort"
	"time"

	"klogstitch.example/klogstitch/internal/signal"
)

// lifecycle is by time.
type lifecycle []mark

type mark struct {
	at     time.Time
	server string
	stop   bool
}

func (l *lifecycle) note(s *signal.Signal) {
	const remembered = 1024 // a day of a crash loop on each of three nodes
	*l = slices.Insert(*l, len(l.until(s.End)), mark{s.End, s.Server, s.Role == signal.Stop})
	*l = (*l)[max(0, len(*l)-remembered):]
}

func (l lifecycle) until(t time.Time) lifecycle {
	return l[:sort.Search(len(l), func(i int) bool { return l[i].at.After(t) })]
}

func (l lifecycle) lastStart(until time.Time) time.Time {
	for _, m := range slices.Backward(l.until(until)) {
		if !m.stop {
			return m.at
		}
	}
	return time.Time{}
}

// FollowsStop reports whether the last that is known of e's server before it is a shutdown.
func (l lifecycle) FollowsStop(e *Event) bool { return l.lastBefore(e).stop }

// IsStopping is FollowsStop, for as long as a server waits for its requests to end.
func (l lifecycle) IsStopping(e *Event) bool {
	m := l.lastBefore(e)
	return m.stop && e.End.Sub(m.at) < LongestRequest
}

func (l lifecycle) lastBefore(e *Event) mark {
	for _, m := range slices.Backward(l.until(e.End.Add(-time.Nanosecond))) {
		if m.server == e.Server {
			return m
		}
	}
	return mark{}
}
