// Hints: the few pairs and steps of a compact record that the report needs and
// no field repeats. Package ndjson reads them back as fields and steps.

package shape

import (
	"slices"

	"github.com/tinylib/msgp/msgp"

	"klogstitch.example/klogstitch/internal/event"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/parser"
)

const hintsKey = "hints"

// needsPair reports whether the report reads this pair of r.
func needsPair(r *parser.Record, f *parser.Field) bool {
	switch string(f.Key) {
	case "verb": // a server that prints it also nests its storage calls
		return r.Type == parser.TypeTrace && !r.Etcd.Latency.Valid && kube.NestsStorageCall(f.Value)
	case "type":
		return kube.KindOfSpan(r.Trace.Name).IsStorage()
	case "audit-id": // empty in a call that serves no request
		return len(f.Value) == 0
	case "name":
		return kube.IsClientsTrace(r.Trace.Name, f.Value)
	case "took": // of what etcd does by itself, which has no latency_ms
		return r.Component == kube.ComponentEtcd && r.Condition != "" && !r.Latency.Valid
	case kube.ExecutionTimeKey:
		return r.Request.Status == kube.StatusTooManyRequests
	}
	return false
}

// neededKey returns the one pair of a step that the report reads, or -1 if it needs none of the step.
func neededKey(step *parser.Step) int {
	key := "count"
	if step.Span {
		if kind := kube.KindOfSpan(step.Name); kind.IsWebhook() {
			key = kind.WebhookKey()
		}
	}
	return slices.IndexFunc(step.Fields, func(f parser.Field) bool { return string(f.Key) == key })
}

// addHints adds what the selected record lacks of r.
func (s *Shaper) addHints(r *parser.Record) {
	d, hints := &s.document, &s.hints
	hints.Fields, hints.Trace.Steps = hints.Fields[:0], hints.Trace.Steps[:0]
	for i := range r.Fields {
		if len(d.Record.Fields) == 0 && needsPair(r, &r.Fields[i]) {
			hints.Fields = append(hints.Fields, r.Fields[i])
		}
	}
	for i := range r.Trace.Steps {
		if key := neededKey(&r.Trace.Steps[i]); len(d.Record.Trace.Steps) == 0 && key >= 0 {
			step := r.Trace.Steps[i]
			step.Fields = step.Fields[key : key+1]
			hints.Trace.Steps = append(hints.Trace.Steps, step)
		}
	}
	count := min(len(hints.Fields), 1) + min(len(hints.Trace.Steps), 1)
	if count == 0 || d.clashes([]byte(hintsKey)) {
		return
	}
	s.buffer, _ = d.msgpack.AppendMembers(msgp.AppendMapHeader(msgp.AppendString(s.buffer[:0], hintsKey), uint32(count)), hints)
	var m event.Member
	_, _ = m.Read(s.buffer) // it was just written
	d.added = append(d.added, m)
}
