// The lines of logrus, with which k3s and kine log.

package parser

import (
	"bytes"

	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/parser/internal/klog"
)

// readLogrus leaves a line whole in the message if it is cut short.
func readLogrus(b *builder) {
	r := &b.record
	line := r.Message
	r.Level, _ = klog.CutLogrus(line)
	if !scan.HasPrefix(line, "time=") && !scan.HasPrefix(line, "level=") {
		_, r.Message = scan.Cut(line, ' ')
		if i := bytes.LastIndex(r.Message, []byte(" duration=")); i >= 0 {
			b.readPairs(r.Message[i:])
		}
		r.Fields = b.fields
		return
	}
	for hasMessage := false; len(b.fields) < scan.MaxFields; {
		key, value, rest, ok := klog.CutPair(scan.TrimLeft(line), &b.text)
		if !ok {
			break
		}
		switch line = rest; string(key) {
		case "time":
			r.Time, _, _ = scan.CutTimestamp(value, b.calendar.Zone)
		case "level":
		case "msg":
			if !hasMessage {
				r.Message, hasMessage = value, true
			}
		default:
			b.addField(key, value)
		}
	}
	r.Fields = b.fields
}
