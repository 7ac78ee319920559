// --incidents and --usage_interval, for parse and ship.

package main

import (
	"klogstitch.example/klogstitch/internal/derived"
	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/redact"
	"klogstitch.example/klogstitch/internal/report/summary"
	"klogstitch.example/klogstitch/parser"
)

// deriver makes the records that no line gives. A nil deriver makes none.
type deriver struct{ builder *summary.Builder }

func newDeriver(p *options.Pipeline, emit func(*derived.Record)) *deriver {
	if !p.Incidents && p.UsageInterval == 0 {
		return nil
	}
	b := summary.New(summary.Window{})
	b.Redactor = redact.New(p.Redact)
	b.Derive = &summary.Derive{
		Incidents: p.Incidents, UsageInterval: p.UsageInterval, Cluster: p.Shape.Value("cluster"), Node: p.Shape.Value("node"),
		Emit: func(r derived.Record) {
			if p.KeepsType(r.Type) {
				emit(&r)
			}
		},
	}
	return &deriver{b}
}

func (d *deriver) add(r *parser.Record) {
	if d != nil {
		d.builder.Add(r)
	}
}

func (d *deriver) noteManaged() {
	if d != nil {
		d.builder.Managed = true
	}
}

func (d *deriver) finish() error {
	if d == nil {
		return nil
	}
	return d.builder.Finish()
}
