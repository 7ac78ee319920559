// Package metrics serves what the plugins see in the log, and how they fare
// themselves, in Prometheus' format. docs/metrics.md lists the series.
//
// A Recorder lasts as long as one plugin instance. The series and the port
// behind it are the process's, so they outlive a hot reload.
package metrics

import (
	"fmt"
	"strings"
	"sync"

	"klogstitch.example/klogstitch/internal/shape"
	"klogstitch.example/klogstitch/parser"
)

// Recorder counts for one plugin instance.
type Recorder struct {
	Health

	instance *instance // nil where metrics are off
	closing  sync.Once
}

// Start serves an instance's metrics at http://listen/metrics. plugin is
// "filter" or "output", and name tells the instance from others of its plugin.
// Instances may share an address, and one that takes the name of an instance
// just closed carries on its counters. An empty listen turns metrics off.
// Of the added fields, node and cluster become labels, so that an alert can name them.
func Start(listen, plugin, name string, added ...shape.Pair) (*Recorder, error) {
	r := &Recorder{}
	if listen == "" {
		return r, nil
	}
	fields := shape.Config{Added: added}
	id := identity{plugin, strings.ToValidUTF8(name, "?"), fields.Value("node"), fields.Value("cluster")}
	var err error
	r.instance, err = endpoints.join(listen, id, &r.Health)
	if err != nil {
		return nil, fmt.Errorf("option metrics_listen is %q: %w", listen, err)
	}
	return r, nil
}

// Observe counts a record and keeps nothing of it. It allocates only for a
// set of labels that it has not seen before.
func (r *Recorder) Observe(record *parser.Record) {
	if r.instance != nil {
		r.instance.traffic.observe(record)
	}
}

// Close ends the instance. What is added to Health afterwards is not served.
func (r *Recorder) Close() {
	if r.instance != nil {
		r.closing.Do(func() { endpoints.leave(r.instance, &r.Health) })
	}
}
