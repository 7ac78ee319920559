// JSON entries that Fluent Bit has already parsed into keys.

package pipeline

import (
	"bytes"
	"slices"

	"klogstitch.example/klogstitch/internal/event"
)

var (
	// entryKeys belong to any entry.
	entryKeys = []string{"ts", "caller", "msg", "v", "err", "logger", "level"}

	timeoutKeys = []string{"timeElapsed", "method", "path", "result", "URI", "auditID"}
	// keysByMessage lists all further keys of the entries that are known.
	keysByMessage = map[string][]string{
		"HTTP": {
			"verb", "URI", "latency", "userAgent", "audit-ID", "srcIP", "resp", "hijacked", "statusStack", "addedInfo",
			"apf_pl", "apf_fs", "apf_iseats", "apf_fseats", "apf_additionalLatency", "apf_execution_time", "apf_init_latency",
		},
		"Post-timeout activity":            timeoutKeys,
		"Timeout or abort while handling":  timeoutKeys,
		"retrying of unary invoker failed": {"target", "method", "attempt", "error"},
		"Unhandled Error":                  {},
	}
	// auditKeys are those of an audit event, less its objects, which can be huge.
	auditKeys = []string{
		"kind", "apiVersion", "level", "auditID", "stage", "requestURI", "verb", "user", "impersonatedUser", "sourceIPs",
		"userAgent", "objectRef", "responseStatus", "requestReceivedTimestamp", "stageTimestamp", "annotations",
	}
	// shipperKeys are those that inputs, parsers and filters commonly add.
	shipperKeys = []string{"kubernetes", "stream", "time", "logtag", "_p", "tag", "file", "filename", "filepath", "hostname"}
)

// rebuildParsed writes e as the JSON line that it was into p.parsed, if it was an entry.
func (p *Pipeline) rebuildParsed(e *event.Event) bool {
	nested := p.config.Shape.NestUnder != ""
	switch {
	case e.Kind != event.Log || p.mustStay(e, "message"):
		return false
	case nested && isAuditEvent(e): // beside its own keys, our fields would clash with them
		p.rebuild(e, func(key string) bool { return slices.Contains(auditKeys, key) })
		return true
	case event.TextAt(e.Members, "msg") == nil || !isParsedEntry(e):
		return false
	}
	message := event.TextAt(e.Members, "msg")
	ownKeys, known := keysByMessage[string(message)]
	known = known || bytes.HasPrefix(message, []byte("Trace["))
	isOwn := func(key string) bool { return slices.Contains(entryKeys, key) || slices.Contains(ownKeys, key) }

	// Nothing tells an unknown entry's pairs from keys that a filter added. Those
	// go into the line, and so into fields, and also stay where they are.
	p.rebuild(e, func(key string) bool {
		return isOwn(key) || !known && !slices.Contains(shipperKeys, key) && !slices.Contains(p.config.StreamKeys, key)
	})
	if !nested && !p.config.PreserveKey {
		e.Members = slices.DeleteFunc(e.Members, func(m event.Member) bool { return isOwn(string(m.Key)) })
	}
	return true
}

func (p *Pipeline) rebuild(e *event.Event, takes func(key string) bool) {
	line := p.parsed[:0]
	for i := range e.Members {
		if m := &e.Members[i]; takes(string(m.Key)) {
			line = m.AppendJSON(append(line, ','))
		}
	}
	line[0] = '{'
	p.parsed = append(line, '}')
}

func isAuditEvent(e *event.Event) bool {
	return string(event.TextAt(e.Members, "kind")) == "Event" && bytes.HasPrefix(event.TextAt(e.Members, "apiVersion"), []byte("audit.k8s.io/"))
}

// isParsedEntry asks for what the parser does: any program's JSON may have a msg.
func isParsedEntry(e *event.Event) bool {
	caller := event.TextAt(e.Members, "caller")
	return (indexOf(e, "ts") >= 0 || bytes.Contains(caller, []byte(".go:"))) &&
		(caller != nil || indexOf(e, "v") >= 0 || indexOf(e, "err") >= 0)
}
