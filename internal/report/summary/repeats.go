// Repeats: where the input overlaps, a record counts once. Counted twice, one
// slow request would look like a stall.

package summary

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/zeebo/xxh3"

	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/parser"
)

// remembered is how many records back a repeat is sure to be noticed.
const remembered = 250_000

// repeats maps the hashes of the latest records to their logs.
type repeats struct {
	// onCopy, if set, is told when a log repeats what only one server can have written.
	onCopy func(log, original *logRow)

	newer, older map[uint64]*logRow
	identity     []byte
	overlapped   overlapped
}

// seen reports whether r came before. It follows only the records that findings rest on.
func (s *repeats) seen(r *parser.Record, log *logRow) bool {
	unique := true // no server logs it twice
	switch {
	case r.Type == parser.TypeTrace:
		if signal.IsTracePiece(r) || len(r.Trace.ID) == 0 || r.Trace.Start.IsZero() {
			return false
		}
		s.identify(r.Trace.Start.UnixMilli(), r.Trace.ID, r.Trace.Name)
	case r.Type == options.TypeUsage:
		q := &r.Request
		s.identify(r.Time.UnixMicro(), r.Writer, q.Username, q.ClientName, q.Verb, q.Resource)
	case r.Time.Nanosecond() == 0:
		return false // too coarse to tell two events apart
	case signal.StartedVersion(r) != nil:
		s.identify(r.Time.UnixMicro(), signal.StartedVersion(r))
	case r.Type == parser.TypeAudit:
		if !signal.IsSlowOrFailed(r) {
			return false
		}
		s.identify(r.Time.UnixMicro(), r.Request.AuditID, r.Request.URI)
	case r.Type == parser.TypeWebhook, r.Type == parser.TypeTimeout, r.Condition != "", signal.IsSlowOrFailed(r), signal.IsCrash(r), signal.EtcdErrorClass(r) != "":
		// Requests that fail together can leave the same line in the same microsecond.
		unique = len(r.Request.AuditID) > 0 && r.Type == parser.TypeRequest
		message := r.Message
		if len(r.Err) > 0 {
			message = nil // a compact record has none that only repeats its error
		}
		s.identify(r.Time.UnixMicro(), r.Caller, message, r.Err, r.Request.URI, r.Request.AuditID)
	default:
		return false
	}

	// Two clusters may well have the same usage in one minute, or the same line in one millisecond.
	isProof := r.Type != options.TypeUsage && (unique || r.Time.Nanosecond()%int(time.Millisecond) != 0)
	first := s.firstWith(log, isProof)
	if unique && first != nil && first != log && s.onCopy != nil {
		s.onCopy(log, first)
	}
	return first != nil && (unique || first != log)
}

// isInCopy reports whether an audit event came before. To remember them all would take
// too much memory, so the first of each second stands for the rest.
func (s *repeats) isInCopy(r *parser.Record, log *logRow) bool {
	if second := r.Time.Unix(); second != log.second {
		s.identify(r.Time.UnixMicro(), r.Request.AuditID, r.Request.AuditStage, []byte("first"))
		log.second, log.inCopy = second, s.firstWith(log, true) != nil
	}
	return log.inCopy
}

// isShownAgain is seen for a standstill or a load.
func (s *repeats) isShownAgain(shown *signal.Signal, log *logRow) bool {
	s.identify(shown.End.UnixMicro(), fmt.Append(nil, shown.Start.UnixMicro(), shown.Class, shown.Username, shown.Flags&signal.Stored))
	return s.firstWith(log, false) != nil
}

// firstWith returns the log that had the current identity before, or remembers this one. Clusters share nothing.
func (s *repeats) firstWith(log *logRow, isProof bool) *logRow {
	hash := xxh3.Hash(s.identity)
	first := cmp.Or(s.newer[hash], s.older[hash])
	if first != nil && !s.overlapped.joins(first, log, isProof) {
		hash = xxh3.HashSeed(s.identity, xxh3.HashString(log.Cluster))
		first = cmp.Or(s.newer[hash], s.older[hash])
	}
	if first != nil {
		return first
	}
	if s.newer == nil || len(s.newer) == remembered {
		s.newer, s.older = map[uint64]*logRow{}, s.newer
	}
	s.newer[hash] = log
	return nil
}

func (s *repeats) identify(when int64, parts ...[]byte) {
	s.identity = binary.AppendVarint(s.identity[:0], when)
	for _, part := range parts {
		s.identity = append(append(s.identity, part...), 0)
	}
}
