// Syslog's prefix before the control plane's lines that have no header, and so no time, of their own.

package stitch

import (
	"slices"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/parser/internal/klog"
)

// syslogWords is the most that a prefix has, with its tag.
const syslogWords = 7

// taggedPrefixEnd returns 0 unless the tag and the text together show the control plane.
// The kernel's tag has no pid, nor has any in the syslog of older systems.
func taggedPrefixEnd(line []byte) int {
	timed := false
	for n, rest := 1, line; n <= syslogWords && len(rest) > 0; n++ {
		var word []byte
		word, rest = nextWord(rest)
		if hasClock(word) {
			timed = true
		} else if timed && scan.HasSuffix(word, ":") {
			if isControlPlanes(kube.ProgramOfWriter(word[:len(word)-1]), scan.TrimLeft(rest)) {
				return wordsEnd(line, n)
			}
			break
		}
	}
	return 0
}

func isControlPlanes(program, text []byte) bool {
	switch string(program) {
	case kube.ComponentEtcd:
		return len(text) > 0
	case kube.ComponentAPIServer:
		return scan.HasPrefix(text, kube.ExitPrefix)
	case kube.ComponentK3s:
		level, _ := klog.CutLogrus(text)
		return level != ""
	case "kernel":
		return kube.KilledComponent(text) != ""
	}
	return false
}

var months = []string{"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"}

// syslogDate reads "Oct  6 12:41:02". For another start it returns no month.
func syslogDate(prefix []byte) scan.Date {
	month, rest := nextWord(prefix)
	day, rest := nextWord(rest)
	number, digits := scan.LeadingNumber(day)
	clock, _, ok := scan.CutClock(scan.TrimLeft(rest))
	d := scan.Date{Month: 1 + slices.IndexFunc(months, func(m string) bool { return m == string(month) }), Day: int(number), Clock: clock}
	if !ok || digits != len(day) || !d.Valid() {
		return scan.Date{}
	}
	return d
}
