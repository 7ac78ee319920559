// What the answer to a _search of OpenSearch or Elasticsearch says that it lacks.

package cloudlog

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// ErrSearchFailed is an answer that holds the back end's error, and no hits.
var ErrSearchFailed = errors.New("the search failed")

// Search sums up the pages of an answer. The zero value lacks nothing.
type Search struct {
	Hits    int // that the pages hold
	Matches int // that the search found

	uncounted    bool // it found more than Matches: by default it stops counting at 10,000
	timedOut     bool
	failedShards string
}

// searchKeys are the members of a page that note reads. They may stand before or after its hits.
var searchKeys = []string{"total", "timed_out", "_shards"}

func (s *Search) note(page object) {
	total, shards := page.object("total"), page.object("_shards")
	s.Matches = max(s.Matches, total.number("value"), page.number("total")) // a bare number up to Elasticsearch 6
	s.uncounted = s.uncounted || total.text("relation") == "gte"
	s.timedOut = s.timedOut || page.text("timed_out") == "true"
	if failed := shards.number("failed"); failed > 0 {
		s.failedShards = fmt.Sprintf("%d of %d shards failed", failed, shards.number("total"))
		if cause := shards.first("failures").object("reason"); len(cause) > 0 {
			s.failedShards += ": " + reasonOf(cause)
		}
	}
}

// Lacks says why lines are missing, or returns "".
func (s Search) Lacks() string {
	var reasons []string
	if s.uncounted && s.Hits <= s.Matches {
		reasons = append(reasons, fmt.Sprintf("the answer holds %d of the search's more than %d hits: add the other pages", s.Hits, s.Matches))
	} else if s.Hits < s.Matches {
		reasons = append(reasons, fmt.Sprintf("the answer holds %d of the search's %d hits: raise size, or add the other pages", s.Hits, s.Matches))
	}
	if s.timedOut {
		reasons = append(reasons, "the search timed out")
	}
	if s.failedShards != "" {
		reasons = append(reasons, s.failedShards)
	}
	return strings.Join(reasons, "; ")
}

// searchError returns nil unless o is an answer that failed.
func searchError(o object) error {
	status := o.number("status")
	if len(o) != 2 || !o.has("error") || status < http.StatusBadRequest {
		return nil
	}
	reason := fmt.Sprintf("%.300q", o.text("error")) // of a request that reached no handler
	if failure := o.object("error"); failure.has("root_cause", "reason") {
		// The failure's own reason is often only "all shards failed".
		if cause := failure.first("root_cause"); len(cause) > 0 {
			failure = cause
		}
		reason = reasonOf(failure)
	}
	return fmt.Errorf("%w with status %d: %s", ErrSearchFailed, status, reason)
}

// reasonOf quotes the back end's words, which may end up on a terminal.
func reasonOf(cause object) string {
	return fmt.Sprintf("%.300q", cause.text("reason", "type"))
}
