// Repeats: where the input overlaps, a record counts once. Counted twice, one
// slow request would look like a stall.

package summary

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"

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

	hash := xxh3.Hash(s.identity)
	for _, known := range []map[uint64]*logRow{s.newer, s.older} {
		if first, ok := known[hash]; ok {
			if unique && first != log && s.onCopy != nil {
				s.onCopy(log, first)
			}
			return unique || first != log
		}
	}
	if s.newer == nil || len(s.newer) == remembered {
		s.newer, s.older = map[uint64]*logRow{}, s.newer
	}
	s.newer[hash] = log
	return false
}

func (s *repeats) identify(when int64, parts ...[]byte) {
	s.identity = binary.AppendVarint(s.identity[:0], when)
	for _, part := range parts {
		s.identity = append(append(s.identity, part...), 0)
	}
}
