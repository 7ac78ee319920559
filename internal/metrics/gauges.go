// The gauges whose series come and go: open incidents, and the heaviest clients.

package metrics

import (
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
)

// GaugeKind is one metric.
type GaugeKind struct {
	name, help string
	labels     []string
}

// The kinds of gauge. Each series names its own cluster and node, since one instance may see many.
var (
	Incident = &GaugeKind{"klogstitch_incident", "1 while an incident is open.",
		[]string{"cluster", "node", "kind", "cause", "subject", "severity", "condition"}}
	ClientRequests = &GaugeKind{"klogstitch_client_requests_per_second", "The heaviest clients' rate in the last usage_interval.", clientLabels}
	ClientSeats    = &GaugeKind{"klogstitch_client_requests_in_flight", "How many of their requests ran at a time, on average, without watches.", clientLabels}

	clientLabels = []string{"cluster", "node", "username", "client_name"}
)

// Gauge is one series.
type Gauge struct {
	Kind   *GaugeKind
	Labels []string // in the order of the kind's
	Value  float64
}

// SetGauges replaces all the instance's. Over a reload, the last ones stay.
func (r *Recorder) SetGauges(gauges []Gauge) {
	if r.instance != nil {
		r.instance.gauges.current.Store(&gauges)
	}
}

type gaugeCollector struct {
	constant prometheus.Labels
	current  atomic.Pointer[[]Gauge]
}

// Describe implements prometheus.Collector, as one that is not checked.
func (*gaugeCollector) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector. Two incidents may have the same labels, and a second series would fail the scrape.
func (c *gaugeCollector) Collect(metrics chan<- prometheus.Metric) {
	seen := map[string]bool{}
	for _, g := range *c.current.Load() {
		key := strings.Join(append(slices.Clip(g.Labels), g.Kind.name), "\n")
		labels := maps.Clone(c.constant)
		for i, value := range g.Labels {
			if value != "" { // under honor_labels, an empty cluster would erase the scrape's
				labels[g.Kind.labels[i]] = value
			}
		}
		metric, err := prometheus.NewConstMetric(prometheus.NewDesc(g.Kind.name, g.Kind.help, nil, labels), prometheus.GaugeValue, g.Value)
		if err == nil && !seen[key] {
			metrics <- metric
		}
		seen[key] = true
	}
}
