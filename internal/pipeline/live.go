// The records that no line gives: incidents and usage.

package pipeline

import (
	"time"

	"klogstitch.example/klogstitch/internal/event"
	"klogstitch.example/klogstitch/internal/live"
)

// JoinHub shows the hub each record from now on, if the options ask for that.
// A Pipeline that reads a chunk for the second time must not join.
func (p *Pipeline) JoinHub(hub *live.Hub, name string) {
	p.live = hub.Join(name, p.config, p.recorder, p.log)
}

// LeaveHub undoes JoinHub.
func (p *Pipeline) LeaveHub() { p.live.Leave() }

// NeedsTicks reports whether Tick must be called, even when nothing waits: another instance may have seen an incident.
func (p *Pipeline) NeedsTicks() bool { return p.live != nil }

// Tick emits the records that are due, and with final all that there are. One whose
// origin has no Input is for a tag of which this instance has not seen a line.
func (p *Pipeline) Tick(now time.Time, final bool) {
	p.guarded(func() {
		for _, due := range p.live.Due(now, final) {
			r, o := &due.Record, p.readOrigin(due.Route.Stream, due.Route.Origin)
			if due.Route.Stale {
				o.Input = 0
			}
			p.header = event.AppendHeaderAt(p.header[:0], o.Header, r.Time)
			o.Header, o.Document = p.header, p.shaper.ShapeOwn(&r.Record, r.Own, r.Keys)
			p.counts.records++
			p.consumer.Record(&r.Record, o)
		}
	})
}
