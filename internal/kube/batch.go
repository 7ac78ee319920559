// Batches of audit events, as the API server posts them to its audit webhook.
//
//	{"kind":"EventList","apiVersion":"audit.k8s.io/v1","metadata":{},"items":[{"level":…},…]}

package kube

import (
	"bytes"

	"klogstitch.example/klogstitch/internal/scan"
)

// AuditGroup starts the apiVersion of an audit event, and of a batch.
const AuditGroup = "audit.k8s.io/"

// AuditBatchKind is also the kind of a list of the core group's events.
const AuditBatchKind = "EventList"

// AuditBatchKeys are a batch's own members.
var AuditBatchKeys = []string{"kind", "apiVersion", "metadata", "items"}

// MayBeAuditBatch looks only at the start of text, which may be wrapped, indented or cut off.
func MayBeAuditBatch(text []byte) bool {
	const reach = 256 // the server's own preamble is 73 bytes, which leaves room for a wrapper
	if scan.HasPrefix(text, `{"kind":"Event",`) {
		return false
	}
	before, _, found := bytes.Cut(text[:min(len(text), reach)], []byte(`"items`))
	return found && scan.Contains(before, `"`+AuditGroup) && !scan.Contains(before, "auditID")
}

// AuditBatch points into the text that it has read.
type AuditBatch struct {
	Items [][]byte
	// Others is the members that a shipper has added, each after a comma.
	Others []byte

	version []byte
}

// Read reports whether text is one whole batch that has items.
func (b *AuditBatch) Read(text []byte) bool {
	*b = AuditBatch{}
	var kind []byte
	w := scan.Walk(text, nil)
	for more := w.Enter('{'); more; more = w.Next() {
		switch key := w.Key(); string(key) {
		case "kind":
			kind = w.Text()
		case "apiVersion":
			b.version = w.Text()
		case "metadata":
			w.Skip()
		case "items":
			for more := w.Enter('['); more; more = w.Next() {
				b.Items = append(b.Items, w.Skip())
			}
		default:
			b.Others = append(append(append(append(b.Others, `,"`...), key...), `":`...), w.Skip()...)
		}
	}
	return w.Done() && string(kind) == AuditBatchKind && scan.HasPrefix(b.version, AuditGroup) && len(b.Items) > 0
}

// AppendEvent appends an item as the audit log has it: the server leaves the kind
// and the version out of a batch's items. What is no object with members stays as it is.
func (b *AuditBatch) AppendEvent(dst, item []byte) []byte {
	if w := scan.Walk(item, nil); !w.Enter('{') {
		return append(dst, item...)
	}
	dst = append(dst, '{')
	if !hasKey(item, "kind") {
		dst = append(append(append(dst, `"kind":"Event","apiVersion":"`...), b.version...), `",`...)
	}
	return append(append(append(dst, item[1:len(item)-1]...), b.Others...), '}')
}

func hasKey(object []byte, key string) bool {
	w := scan.Walk(object, nil)
	for more := w.Enter('{'); more; more = w.Next() {
		if string(w.Key()) == key {
			return true
		}
		w.Skip()
	}
	return false
}
