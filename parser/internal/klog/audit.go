// Audit events: one JSON object a line, with its members in any order.
//
//	{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"…","stage":"…",…}

package klog

import (
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/scan"
)

const auditGroup = "audit.k8s.io/"

// AuditEvent is what a record needs of an audit event.
type AuditEvent struct {
	ID, Stage, URI, Verb, UserAgent []byte
	Username, ImpersonatedUsername  []byte
	// Peer is the last of sourceIPs. Those before it are from the client's headers.
	Peer []byte

	Resource, Subresource, APIGroup, APIVersion, Namespace, Name []byte

	Code, Message       []byte // of the response's status
	Received, StageTime []byte
	Annotations         []scan.Member
}

// maxAnnotations is far above what a server with a hundred webhooks writes.
const maxAnnotations = 1024

// StartsAuditEvent goes by the first members, so that any other JSON costs one key.
func StartsAuditEvent(line []byte) bool {
	if scan.HasPrefix(line, `{"kind":"Event","apiVersion":"`+auditGroup) {
		return true
	}
	if !scan.HasPrefix(line, "{") {
		return false
	}
	var hasID, hasStage bool
	w := scan.Walk(line, nil)
	for more := w.Enter('{'); more; more = w.Next() {
		switch string(w.Key()) {
		case "apiVersion":
			return scan.HasPrefix(w.Text(), auditGroup[:len(auditGroup)-1]) // the slash may be escaped
		case "kind":
			if string(w.Text()) != "Event" {
				return false
			}
		case "auditID":
			hasID = w.Text() != nil
		case "stage":
			hasStage = kube.IsAuditStage(w.Text())
		case "requestObject", "responseObject":
			if w.Skip(); w.Failed() {
				return true // what would tell comes after more than is held of a line
			}
		case "level", "requestURI", "verb", "user", "impersonatedUser", "sourceIPs", "userAgent", "objectRef",
			"responseStatus", "requestReceivedTimestamp", "stageTimestamp", "annotations":
			w.Skip()
		default:
			return false
		}
		if hasID && hasStage { // an item of the webhook backend's list has no apiVersion
			return true
		}
	}
	return false
}

// Parse reads an event that is all of line. Values with escapes go into scratch.
func (e *AuditEvent) Parse(line []byte, scratch *[]byte) bool {
	*e = AuditEvent{Annotations: e.Annotations[:0]}
	return (e.parseUsual(line, scratch) || e.parseAny(line, scratch)) && e.ID != nil && kube.IsAuditStage(e.Stage) && e.URI != nil
}

func (e *AuditEvent) parseAny(line []byte, scratch *[]byte) bool {
	*e = AuditEvent{Annotations: e.Annotations[:0]}
	w := scan.Walk(line, scratch)
	for more := w.Enter('{'); more; more = w.Next() {
		switch string(w.Key()) {
		case "auditID":
			e.ID = w.Text()
		case "stage":
			e.Stage = w.Text()
		case "requestURI":
			e.URI = w.Text()
		case "verb":
			e.Verb = w.Text()
		case "userAgent":
			e.UserAgent = w.Text()
		case "user":
			e.Username = readUsername(&w)
		case "impersonatedUser":
			e.ImpersonatedUsername = readUsername(&w)
		case "sourceIPs":
			for more := w.Enter('['); more; more = w.Next() {
				e.Peer = w.Text()
			}
		case "objectRef":
			e.readObjectRef(&w)
		case "responseStatus":
			e.readStatus(&w)
		case "requestReceivedTimestamp":
			e.Received = w.Text()
		case "stageTimestamp":
			e.StageTime = w.Text()
		case "annotations":
			e.readAnnotations(&w)
		default:
			w.Skip()
		}
	}
	return w.Done()
}

func readUsername(w *scan.Walker) (name []byte) {
	for more := w.Enter('{'); more; more = w.Next() {
		if string(w.Key()) == "username" {
			name = w.Text()
		} else {
			w.Skip()
		}
	}
	return name
}

func (e *AuditEvent) readObjectRef(w *scan.Walker) {
	for more := w.Enter('{'); more; more = w.Next() {
		switch key, value := w.Key(), w.Text(); string(key) {
		case "resource":
			e.Resource = value
		case "subresource":
			e.Subresource = value
		case "apiGroup":
			e.APIGroup = value
		case "apiVersion":
			e.APIVersion = value
		case "namespace":
			e.Namespace = value
		case "name":
			e.Name = value
		}
	}
}

func (e *AuditEvent) readStatus(w *scan.Walker) {
	for more := w.Enter('{'); more; more = w.Next() {
		switch string(w.Key()) {
		case "code":
			e.Code = w.Skip()
		case "message":
			e.Message = w.Text()
		default:
			w.Skip()
		}
	}
}

func (e *AuditEvent) readAnnotations(w *scan.Walker) {
	for more := w.Enter('{'); more; more = w.Next() {
		if key, value := w.Key(), w.Text(); len(key) > 0 && value != nil && len(e.Annotations) < maxAnnotations {
			e.Annotations = append(e.Annotations, scan.Member{Key: key, Value: value, Quoted: true})
		}
	}
}
