// An audit log names its zone, and klog does not. Read in the wrong zone, one
// request is two, hours apart.

package summary

import (
	"time"

	"github.com/zeebo/xxh3"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/parser"
)

// zones compares the times that the two logs give for the first slow requests.
type zones struct {
	ends   [2]map[uint64]time.Time // by audit id: in klog, and in the audit log
	offset time.Duration           // of klog
	agreed bool
}

func (z *zones) see(r *parser.Record, end time.Time) {
	const maxRemembered, smallestZone = 4096, 15 * time.Minute
	if z.agreed || len(r.Request.AuditID) == 0 || r.Latency.Value < kube.TraceThreshold || end.IsZero() {
		return
	}
	own, other, sign := &z.ends[0], z.ends[1], time.Duration(1)
	if r.Type == parser.TypeAudit {
		own, other, sign = &z.ends[1], z.ends[0], -1
	}
	id := xxh3.Hash(r.Request.AuditID)
	if theirs, known := other[id]; known {
		z.offset = sign * end.Sub(theirs).Round(smallestZone)
		z.agreed = z.offset == 0
	}
	if *own == nil {
		*own = map[uint64]time.Time{}
	}
	if len(*own) < maxRemembered {
		(*own)[id] = end
	}
}

func (w *writer) wrongZone(offset time.Duration) {
	if offset == 0 {
		return
	}
	f := w.add(report.KindTimesDiffer, report.Warning)
	f.Title = "The API server's log and its audit log are in different zones, so their requests and incidents count twice."
	f.show("The same request ends %s later in the server's own log.", offset)
	f.Next = []string{"Give the zone of the server's host with --timezone."}
}
