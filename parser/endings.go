// The last lines of a server that are not klog's: its bare error, k3s's own
// lines, and the kernel's. Any program might write such words, so each counts
// only in its place. An offered line never gets here, and stays as it came.

package parser

import (
	"time"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/parser/internal/klog"
	"klogstitch.example/klogstitch/parser/internal/stitch"
)

// notePhase remembers what a finished record shows of its writer.
func (b *builder) notePhase() {
	r, s := &b.record, b.entry.Stream
	switch {
	case r.Topic == "startup" && kube.BeginsStart(r.Caller, r.Message):
		s.Phase, s.IsK3s = stitch.Starting, kube.IsK3sVersion(r.Message) || kube.IsK3sVersion(fieldValue(r.Fields, "version"))
	case s.Phase == stitch.Starting:
		// Its log may have been filtered, so a request tells as much.
		if len(r.Request.Verb) > 0 || r.Type == TypeWebhook || kube.EndsStart(r.Message) {
			s.Phase = stitch.Serving
		}
	case s.Phase == stitch.Serving, r.Type == TypeText:
	case r.Component == kube.ComponentEtcd:
		s.Phase = stitch.InEtcd
	default:
		s.Phase = stitch.Unknown
	}
}

// readExitError takes no such line once the server serves: it may be the second line of a webhook's answer.
func readExitError(b *builder) bool {
	r := &b.record
	err, isError := scan.CutPrefix(r.Message, kube.ExitPrefix)
	if !isError || b.entry.Fragment {
		return false
	}
	refusesFlag := r.Component == kube.ComponentAPIServer && kube.IsFlagError(err)
	if b.entry.Stream.Phase != stitch.Starting && !refusesFlag {
		return false
	}
	r.Level, r.Err = klog.LevelFatal, err
	return true
}

func readK3sEnding(b *builder) bool {
	r := &b.record
	level, message := klog.CutLogrus(r.Message)
	if level == "" || b.entry.Fragment {
		return false
	}
	isK3s := b.entry.Stream.IsK3s || string(kube.ProgramOfWriter(r.Writer)) == kube.ComponentK3s || kube.NamesK3s(message)
	isEnding := level == klog.LevelFatal || kube.IsShutdown(nil, message) || kube.IsExit(nil, message, nil)
	if !isK3s || !isEnding || !kube.MayBeAPIServer(r.Component) {
		return false
	}
	readLogrus(b)
	return true
}

func readKernelKill(b *builder) bool {
	r := &b.record
	component := kube.KilledComponent(r.Message)
	if component == "" || b.entry.Fragment || !mayBeKernel(r) {
		return false
	}
	r.Level, r.Component, r.Condition = klog.LevelFatal, component, kube.OutOfMemory
	if stamp, ok := scan.CutPrefix(r.Message, "["); ok { // of dmesg -T
		at, _ := time.ParseInLocation(time.ANSIC, string(scan.Until(stamp, ']')), b.calendar.Zone)
		r.Time = at.UTC()
	} else if at, _, ok := scan.CutTimestamp(r.Message, b.calendar.Zone); ok { // of dmesg --time-format iso
		r.Time = at
	}
	return true
}

// mayBeKernel is also true without a prefix, as dmesg and Fluent Bit's inputs give its lines.
func mayBeKernel(r *Record) bool {
	const kernel = "kernel"
	isNoOthers := (r.Component == "" || r.Component == kernel) && !scan.HasSuffix(r.Writer, "]")
	return isNoOthers || string(kube.ProgramOfWriter(r.Writer)) == kernel
}
