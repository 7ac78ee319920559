// Audit events. Their objects are never read, so that only what the server
// wrote around them becomes a field.

package parser

import (
	"bytes"
	"cmp"
	"slices"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/parser/internal/klog"
)

// mutation is a call of a mutating webhook.
type mutation struct {
	round, index int64
	name         []byte
}

func readAudit(b *builder) bool {
	r, e := &b.record, b.entry.Audit
	if r.InvalidUTF8 || r.Truncated { // else the message was all of the event, and valid
		b.makeAuditValid(e)
	}
	r.Request.describeAudit(e, &b.arena)
	if r.Request.Status >= kube.StatusBadRequest {
		r.Err = e.Message
	}
	r.Trace.Start, r.Time = b.received.Read(e.Received), b.staged.Read(e.StageTime)
	if kube.EndsRequest(e.Stage, r.Request.Status, e.Username) && !r.Trace.Start.IsZero() {
		if took := scan.Between(r.Trace.Start, r.Time); 0 <= took && took <= scan.MaxDuration {
			r.Latency = some(took)
		}
	}
	b.readAnnotations(e.Annotations)
	return true
}

func (b *builder) makeAuditValid(e *klog.AuditEvent) {
	for _, text := range [...]*[]byte{
		&e.ID, &e.Stage, &e.URI, &e.Verb, &e.UserAgent, &e.Username, &e.ImpersonatedUsername, &e.Peer,
		&e.Resource, &e.Subresource, &e.APIGroup, &e.APIVersion, &e.Namespace, &e.Name, &e.Message,
	} {
		*text = b.valid(*text)
	}
	for i := range e.Annotations {
		a := &e.Annotations[i]
		a.Key, a.Value = b.valid(a.Key), b.valid(a.Value)
	}
}

func (r *Request) describeAudit(e *klog.AuditEvent, a *arena) {
	r.AuditID, r.AuditStage, r.Verb, r.URI = e.ID, e.Stage, kube.VerbOfAudit(e.Verb), e.URI
	r.Username, r.ImpersonatedUsername, r.ClientIP = e.Username, e.ImpersonatedUsername, e.Peer
	r.Status = leadingStatus(e.Code)
	r.setUserAgent(e.UserAgent)
	if len(e.Resource) == 0 {
		r.deriveFromURI(a)
		return
	}
	r.Resource, r.Subresource, r.APIGroup, r.APIVersion = e.Resource, e.Subresource, e.APIGroup, e.APIVersion
	r.Namespace, r.ObjectName = e.Namespace, e.Name
	r.setScope()
}

func (b *builder) readAnnotations(annotations []scan.Member) {
	r := &b.record
	var layers layerTimes
	var failedOpen [kube.LayerCount][]byte
	b.mutations = b.mutations[:0]
	for i := range annotations {
		a := &annotations[i]
		if len(b.fields) < scan.MaxFields {
			b.addField(a.Key, a.Value)
		}
		if scan.HasPrefix(a.Key, "authoriz") { // every event has two of these, and most have no other
			continue
		}
		layers.read(kube.LayerOfAnnotation(a.Key), a.Value)
		failedOpen[kube.LayerOfFailedOpen(a.Key)] = a.Value
		switch string(a.Key) {
		case kube.DeprecatedAnnotation:
			r.Request.Deprecated = string(a.Value) == "true"
		case kube.RemovedAnnotation:
			r.Request.RemovedRelease = a.Value
		}
		if place, ok := scan.CutPrefix(a.Key, kube.MutationAnnotation); ok {
			b.addMutation(place, a.Value)
		}
	}
	r.Fields = b.fields
	// Such a request gets no further, and the server does not annotate it.
	if q := &r.Request; r.Latency.Value >= kube.TraceThreshold && kube.FailedAuthentication(q.AuditStage, q.Status, q.Username) {
		layers[kube.LayerAuthentication] = r.Latency.Value
	}
	layers.describe(r)
	if len(b.mutations) > 0 {
		b.listMutations()
	}
	b.describeAdmission(&layers, &failedOpen)
}

// describeAdmission picks the kind of webhook that took longer, or else the kind that failed open.
func (b *builder) describeAdmission(layers *layerTimes, failedOpen *[kube.LayerCount][]byte) {
	h, layer, kind := &b.record.Webhook, kube.LayerMutating, kube.SpanMutating
	timed := h.Latency.Valid
	if layers[kube.LayerValidating] > layers[layer] || !timed && failedOpen[layer] == nil {
		layer, kind = kube.LayerValidating, kube.SpanValidating
	}
	switch {
	case len(failedOpen[layer]) > 0:
		h.Name, h.FailOpen = failedOpen[layer], some(true)
	case !timed:
		return
	case layer == kube.LayerMutating && len(b.mutations) == 1:
		h.Name = b.mutations[0].name
	}
	h.Type = kind.WebhookType()
}

// addMutation reads 0_index_2 and the annotation's value.
func (b *builder) addMutation(place, value []byte) {
	var m mutation
	m.round, _ = scan.LeadingNumber(place)
	m.index, _ = scan.LeadingNumber(place[bytes.LastIndexByte(place, '_')+1:])
	w := scan.Walk(value, &b.text)
	for more := w.Enter('{'); more; more = w.Next() {
		if key, text := w.Key(), w.Text(); string(key) == "webhook" {
			m.name = text
		}
	}
	if len(m.name) > 0 {
		b.mutations = append(b.mutations, m)
	}
}

// listMutations leaves each webhook once, in the order of their first calls.
func (b *builder) listMutations() {
	slices.SortFunc(b.mutations, func(x, y mutation) int {
		return cmp.Or(cmp.Compare(x.round, y.round), cmp.Compare(x.index, y.index))
	})
	start, listed := len(b.text), b.mutations[:0]
	for _, m := range b.mutations {
		// An index is that of one webhook in every round. Names need not be unique.
		if slices.ContainsFunc(listed, func(other mutation) bool { return other.index == m.index }) {
			continue
		}
		if len(listed) > 0 {
			b.text = append(b.text, ',')
		}
		b.text, listed = append(b.text, m.name...), append(listed, m)
	}
	b.mutations, b.record.Webhook.Mutating = listed, b.text[start:]
}
