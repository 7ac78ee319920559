// Panics, goroutine dumps and race reports.

package parser

import (
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/parser/internal/klog"
	"klogstitch.example/klogstitch/parser/internal/stitch"
)

func readStack(b *builder) bool {
	r := &b.record
	isStack := b.entry.IsStack || r.Lines > 1 && scan.Contains(r.Message, "\ngoroutine ") && !klog.IsRequestLine(r.Message)
	if !isStack {
		return false
	}
	// The runtime's last words are their process's, though nothing in their form says whose that is.
	isCrash := r.Component == "" && b.entry.Header.Size == 0 && klog.StartsCrash(r.Message)
	if isCrash && (b.entry.Stream.Phase == stitch.InEtcd || kube.IsEtcdStack(r.Message)) {
		r.Component = kube.ComponentEtcd
	}
	return namePanic(r)
}

func readLoggedPanic(b *builder) bool {
	return klog.StartsLoggedPanic(b.record.Message) && namePanic(&b.record)
}

// namePanic finds the error, where the first line has it.
func namePanic(r *Record) bool {
	first := scan.Until(r.Message, '\n')
	if klog.StartsCrash(first) && r.Level == "" {
		r.Level = klog.LevelFatal
	}
	for _, lead := range []string{"panic: ", "fatal error: ", "Observed a panic: "} {
		if text, ok := scan.CutPrefix(first, lead); ok {
			r.Err = text
		}
	}
	r.noteErr(fieldValue(r.Fields, "panic"))
	return true
}
