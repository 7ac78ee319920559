// Audit events as the API server writes them: without spaces, and with the members in the order
// of its Go types. To compare each key with the one that is due costs a third of reading it.

package klog

import "klogstitch.example/klogstitch/internal/scan"

// parseUsual gives what parseAny gives, or false at the first thing that it does not expect.
func (e *AuditEvent) parseUsual(line []byte, scratch *[]byte) bool {
	w := scan.Walk(line, scratch)
	if w.TextAfter(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"`) == nil {
		return false
	}
	e.ID = w.TextAfter(`,"auditID":"`)
	e.Stage = w.TextAfter(`,"stage":"`)
	e.URI = w.TextAfter(`,"requestURI":"`)
	e.Verb = w.TextAfter(`,"verb":"`)
	if e.Username = w.TextAfter(`,"user":{"username":"`); e.Username == nil || !skipUsualUser(&w) {
		return false
	}
	if w.Take(`,"impersonatedUser":`) {
		e.ImpersonatedUsername = readUsername(&w)
	}
	if e.Peer = w.TextAfter(`,"sourceIPs":["`); e.Peer == nil {
		return false
	}
	for !w.Take("]") {
		if e.Peer = w.TextAfter(`,"`); e.Peer == nil {
			return false
		}
	}
	e.UserAgent = w.TextAfter(`,"userAgent":"`)
	if e.Resource = w.TextAfter(`,"objectRef":{"resource":"`); e.Resource != nil && !e.readUsualObjectRef(&w) {
		return false
	}
	if w.Take(`,"responseStatus":`) {
		e.readUsualStatus(&w)
	}
	if w.Take(`,"requestObject":`) {
		w.Skip()
	}
	if w.Take(`,"responseObject":`) {
		w.Skip()
	}
	e.Received = w.TextAfter(`,"requestReceivedTimestamp":"`)
	e.StageTime = w.TextAfter(`,"stageTimestamp":"`)
	if key := w.TextAfter(`,"annotations":{"`); key != nil && !e.readUsualAnnotations(&w, key) {
		return false
	}
	return w.Take("}") && w.Done()
}

func skipUsualUser(w *scan.Walker) bool {
	w.TextAfter(`,"uid":"`)
	if w.TextAfter(`,"groups":["`) != nil {
		for !w.Take("]") {
			if w.TextAfter(`,"`) == nil {
				return false
			}
		}
	}
	if w.Take(`,"extra":`) {
		w.Skip()
	}
	return w.Take("}")
}

func (e *AuditEvent) readUsualObjectRef(w *scan.Walker) bool {
	e.Namespace = w.TextAfter(`,"namespace":"`)
	e.Name = w.TextAfter(`,"name":"`)
	w.TextAfter(`,"uid":"`)
	e.APIGroup = w.TextAfter(`,"apiGroup":"`)
	e.APIVersion = w.TextAfter(`,"apiVersion":"`)
	if w.Take("}") {
		return true
	}
	w.TextAfter(`,"resourceVersion":"`)
	e.Subresource = w.TextAfter(`,"subresource":"`)
	return w.Take("}")
}

func (e *AuditEvent) readUsualStatus(w *scan.Walker) {
	if w.Take(`{"metadata":{},"code":200}`) {
		e.Code = statusOK
	} else {
		e.readStatus(w)
	}
}

var statusOK = []byte("200")

func (e *AuditEvent) readUsualAnnotations(w *scan.Walker, key []byte) bool {
	for ; len(key) > 0 && len(e.Annotations) < maxAnnotations; key = w.TextAfter(`,"`) {
		value := w.TextAfter(`:"`)
		if value == nil {
			return false
		}
		e.Annotations = append(e.Annotations, scan.Member{Key: key, Value: value, Quoted: true})
		if w.Take("}") {
			return true
		}
	}
	return false
}
