// A log whose lines name no zone, and are in another than the option timezone says.
// Its times would hold the node's clock back, or be hours ahead of it.

package live

import (
	"fmt"
	"time"

	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/parser"
)

const (
	// zoneStep divides the offset of every zone, and maxOffset is the farthest from UTC.
	zoneStep, maxOffset = 15 * time.Minute, 14 * time.Hour
	// zoneSlack is how late a line may arrive: two flushes.
	zoneSlack = 10 * time.Second
	// zoneProof is how long lines must keep their offset. An old log that is being read passes through any at once.
	zoneProof = 2 * time.Second
)

type zone struct {
	offset    time.Duration // to add to the log's times
	candidate time.Duration
	since     time.Time // when lines began to show the candidate
	checked   time.Time
}

// inTrueZone returns r, or a copy with the times corrected.
func (s *stream) inTrueZone(r *parser.Record, source report.Source, now time.Time) *parser.Record {
	z := &s.zone
	if r.Time.IsZero() {
		return r
	}
	if now != z.checked { // once for each chunk
		z.checked = now
		s.checkZone(now.Sub(r.Time), source)
	}
	if z.offset == 0 || source == report.SourceAudit {
		return r
	}
	corrected := *r
	corrected.Time = r.Time.Add(z.offset)
	if !r.Trace.Start.IsZero() {
		corrected.Trace.Start = r.Trace.Start.Add(z.offset)
	}
	return &corrected
}

// checkZone takes how far a line is behind the wall clock. The audit log has a zone, so what it lags is no offset.
func (s *stream) checkZone(lag time.Duration, source report.Source) {
	if source == report.SourceAudit {
		s.node.auditLag = lag
		return
	}
	z := &s.zone
	lag -= s.node.auditLag
	switch offset := lag.Round(zoneStep); {
	case offset.Abs() > maxOffset || (lag-offset).Abs() > zoneSlack:
		z.since = time.Time{}
	case offset != z.candidate || z.since.IsZero():
		z.candidate, z.since = offset, z.checked
	case offset != z.offset && z.checked.Sub(z.since) >= zoneProof:
		z.offset = offset
		s.in.log.Warn(fmt.Sprintf("the times in the log %s are %v off the clock: set the option timezone; until then only its incidents have the true times", s.id, -offset))
	}
}
