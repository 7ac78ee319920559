// The slow statements of kine, which stands in for etcd in k3s and k0s.

package parser

import (
	"bytes"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/parser/internal/klog"
)

// readKineLine reads the old message, and the one with fields:
//
//	Slow SQL (started: …) (total time: 6.2s): SELECT … : [[/registry/pods/% false]]
//	Slow SQL: SELECT …   duration=5.6s started="…"
func readKineLine(b *builder) bool {
	r := &b.record
	if b.entry.Fragment || !klog.IsKineLine(r.Message) {
		return false
	}
	readLogrus(b)
	r.Component, r.Condition = kube.ComponentKine, kube.DatastoreSlow
	took := fieldValue(r.Fields, "duration")
	statement, isNew := scan.CutPrefix(r.Message, klog.SlowSQL+":")
	if !isNew {
		took, _ = scan.After(r.Message, "(total time: ")
		took, statement = scan.Cut(took, ')')
	}
	r.Latency.Value, r.Latency.Valid = scan.ParseDuration(took)
	r.Etcd.Op = scan.Until(bytes.TrimLeft(statement, ": \t\n"), ' ')
	if arguments, ok := scan.After(statement, " : ["); ok {
		r.Etcd.Key = kube.SQLKey(arguments)
	}
	return true
}
