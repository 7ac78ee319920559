// Redacting the events that hold no line.

package pipeline

import (
	"slices"

	"klogstitch.example/klogstitch/internal/event"
	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/parser"
)

// pass hands on an event that holds no line. A record of an earlier hop and a
// parsed audit event are ours all the same, and are redacted.
func (p *Pipeline) pass(e *event.Event) {
	if p.redactor != nil && (isEnriched(e) || holdsAuditEvent(e) || slices.ContainsFunc(e.Members, holdsRecord)) {
		_, keys := p.redactor.Event(&parser.Record{}, e.Members)
		p.shortened = event.AppendMap(append(p.shortened[:0], e.Header...), keys)
		e = &p.earlier
		_, _ = e.Read(p.shortened) // it has the form that it had
	}
	p.consumer.Pass(e)
}

// holdsAuditEvent looks for two keys at any depth, as in a batch or under the kubernetes filter's merge_log_key.
func holdsAuditEvent(e *event.Event) bool {
	return isAuditEvent(e) || scan.Contains(e.Bytes, "\xa7auditID") && scan.Contains(e.Bytes, "\xaarequestURI")
}
