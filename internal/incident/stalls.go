// How long the API server could not serve. A frozen etcd logs nothing, and
// without traces the server logs only timeouts, which do not say how long they
// took. So a stall is measured from its first sign to its last.

package incident

import (
	"slices"
	"time"

	"klogstitch.example/klogstitch/internal/report"
)

const (
	// maxSignGap is the longest silence within a stall: leases time out after 5 or 10 s.
	maxSignGap = 15 * time.Second
	// minSigns is more than the few clients that hang up in every cluster.
	minSigns = 10
	// keptRuns is how many runs back another file may still add signs.
	keptRuns = 256
)

// Stalls adds up the periods of signal.SignOfStall, in whatever order they come.
type Stalls struct{ runs []run }

type run struct {
	report.Period
	signs int
}

func (r run) stalled() time.Duration { return r.Length() * time.Duration(count(r.signs >= minSigns)) }

// Add returns by how much the time in stalls has grown.
func (s *Stalls) Add(sign report.Period) (grown time.Duration) {
	joined := run{sign, 1}
	s.runs = slices.DeleteFunc(s.runs, func(r run) bool {
		meets := r.Start.Sub(sign.End) <= maxSignGap && sign.Start.Sub(r.End) <= maxSignGap
		if meets {
			joined.Widen(r.Period)
			joined.signs += r.signs
			grown -= r.stalled()
		}
		return meets
	})
	s.runs = append(s.runs[max(0, len(s.runs)-keptRuns):], joined)
	return grown + joined.stalled()
}
