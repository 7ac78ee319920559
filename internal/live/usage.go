// Usage records.

package live

import (
	"time"

	"klogstitch.example/klogstitch/internal/derived"
	"klogstitch.example/klogstitch/internal/metrics"
	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/top"
	"klogstitch.example/klogstitch/internal/usage"
	"klogstitch.example/klogstitch/parser"
)

// gaugedClients is how many of a node's clients have series.
const gaugedClients = 10

// meterKey has the instance's name, which is the same after a reload.
type meterKey struct {
	instance string
	place    place
}

// meter counts the requests that one instance sees of one node.
type meter struct {
	usage.Meter
	stream    *stream // the latest
	clock     clock
	gauges    []metrics.Gauge
	forgotten bool
}

func (s *stream) count(r *parser.Record, now time.Time) {
	if s.meter == nil || s.meter.forgotten {
		s.meter = s.in.hub.meterAt(meterKey{s.in.name, s.place})
	}
	m := s.meter
	if m.Interval != s.in.config.UsageInterval { // at the start, or after a reload that has changed it
		m.Flush()
		m.Interval = s.in.config.UsageInterval
	}
	m.stream = s
	m.clock.see(r.Time, now)
	m.Add(r)
}

// meterAt counts the nodes past maxNodes together, so that the totals stay exact.
func (h *Hub) meterAt(key meterKey) *meter {
	if h.meters[key] == nil && len(h.meters) >= maxNodes {
		key.place = place{}
	}
	if h.meters[key] != nil {
		return h.meters[key]
	}
	m := new(meter)
	m.Emit = func(rows []*usage.Row) {
		redactor := m.stream.in.redactor
		for _, row := range rows {
			if m.stream.in.emits(options.TypeUsage) {
				h.post(Record{derived.Usage(row, redactor, key.place.cluster, key.place.node), m.stream.route})
			}
		}
		m.gauges = nil
		for _, client := range top.First(usage.ByClient(rows), gaugedClients) {
			client = client.Redacted(redactor)
			labels := []string{key.place.cluster, key.place.node, client.User, client.Program}
			m.gauges = append(m.gauges,
				metrics.Gauge{Kind: metrics.ClientRequests, Labels: labels, Value: float64(client.Requests) / client.Seconds},
				metrics.Gauge{Kind: metrics.ClientSeats, Labels: labels, Value: float64(client.Total) / 1e3 / client.Seconds})
		}
	}
	h.meters[key] = m
	return m
}

// tick reports whether the meter can be forgotten, and with it the gauges of a log that has ended.
func (m *meter) tick(now time.Time, final bool) bool {
	if final {
		m.Flush()
	}
	m.EndBefore(m.clock.read(now))
	m.forgotten = m.Idle() && len(m.clock.recent) == 0 && now.Sub(m.clock.last.at) > 2*m.Interval
	return m.forgotten
}
