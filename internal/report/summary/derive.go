// Incident and usage records from files, for parse and ship.

package summary

import (
	"cmp"
	"time"

	"klogstitch.example/klogstitch/internal/derived"
	"klogstitch.example/klogstitch/internal/usage"
)

// Derive makes a Builder emit the records that a plugin would, in place of a report.
type Derive struct {
	Incidents     bool
	UsageInterval time.Duration
	Cluster, Node string // of the logs that do not tell
	Emit          func(derived.Record)
}

// Finish emits what is left, and the Builder must not be used after it. Incidents
// come only now, since the last file may have the first line.
func (b *Builder) Finish() error {
	b.years.release()
	b.finishLogs()
	b.stored.enqueue(b)
	b.placeKeyless()
	b.servers.nameNodes()
	b.drain()
	return b.err
}

func (b *Builder) meterOf(log *logRow) usage.Meter {
	if b.Derive == nil {
		return usage.Meter{Interval: loadInterval, Emit: func(rows []*usage.Row) { b.loads.of(log.Cluster).audited.add(rows...) }}
	}
	return usage.Meter{Interval: cmp.Or(b.Derive.UsageInterval, time.Hour), Emit: func(rows []*usage.Row) {
		for _, row := range rows {
			if b.Derive.UsageInterval > 0 {
				b.Derive.Emit(derived.Usage(row, b.Redactor, log.Cluster, log.Node))
			}
		}
	}}
}
