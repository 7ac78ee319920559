// What audit events mean, and the layers into which they and request lines
// split a request's time.

package kube

import (
	"bytes"
	"time"
)

// auditVerbs has the authorizer's verbs as traces print them. The verb of a
// request for a path is its method in lower case.
var auditVerbs = []struct{ audit, trace []byte }{
	{[]byte("get"), []byte("GET")},
	{[]byte("update"), []byte("PUT")},
	{[]byte("watch"), []byte("WATCH")},
	{[]byte("list"), []byte("LIST")},
	{[]byte("create"), []byte("POST")},
	{[]byte("patch"), []byte("PATCH")},
	{[]byte("delete"), []byte("DELETE")},
	{[]byte("deletecollection"), []byte("DELETE")},
	{[]byte("post"), []byte("POST")},
	{[]byte("put"), []byte("PUT")},
	{[]byte("head"), []byte("HEAD")},
	{[]byte("options"), []byte("OPTIONS")},
	{[]byte("proxy"), []byte("CONNECT")},
}

// VerbOfAudit returns a verb that it does not know as it is.
func VerbOfAudit(verb []byte) []byte {
	for i := range auditVerbs {
		if known := auditVerbs[i].audit; len(known) == len(verb) && known[0] == verb[0] && bytes.Equal(known, verb) {
			return auditVerbs[i].trace
		}
	}
	return verb
}

// AuditObjects are the members of an event that hold the request's and the response's body.
var AuditObjects = []string{"requestObject", "responseObject"}

// IsAuditStage is true of the stages at which events are written.
func IsAuditStage(stage []byte) bool {
	return EndsRequest(stage, 0, nil) || string(stage) == "RequestReceived" || string(stage) == "ResponseStarted"
}

// EndsRequest is true of a request's last event.
func EndsRequest(stage []byte, status int, username []byte) bool {
	return string(stage) == "ResponseComplete" || string(stage) == "Panic" || FailedAuthentication(stage, status, username)
}

// FailedAuthentication is true of the one event of a request that got no user. A
// stream that a kubelet answers with 401 has a user, and a later event.
func FailedAuthentication(stage []byte, status int, username []byte) bool {
	return status == StatusUnauthorized && len(username) == 0 && string(stage) == "ResponseStarted"
}

// HTTP statuses, which spare the parser an import of net/http.
const (
	StatusBadRequest      = 400
	StatusUnauthorized    = 401
	StatusForbidden       = 403
	StatusConflict        = 409
	StatusTooManyRequests = 429
	StatusInternalError   = 500
	StatusUnavailable     = 503 // also for an aggregated API that does not answer
	StatusTimeout         = 504
)

// IsServerFailure is true of a status that says that the server could not
// serve, as against one that finds fault with the request.
func IsServerFailure(status int) bool {
	return status == StatusTooManyRequests || status >= StatusInternalError
}

// Layer is a part of the server that times itself.
type Layer uint8

// The layers.
const (
	LayerNone Layer = iota
	LayerQueue
	LayerAuthentication
	LayerAuthorization
	LayerImpersonation // asks the authorizer too
	LayerEtcd
	LayerMutating
	LayerValidating // the slowest webhook, as they run side by side
	LayerTransform
	LayerSerialize // includes LayerWrite
	LayerWrite
	LayerCount
)

var annotatedLayers = map[string]Layer{
	"apf-queue-wait":            LayerQueue,
	"authentication":            LayerAuthentication,
	"authorization":             LayerAuthorization,
	"impersonation":             LayerImpersonation,
	"etcd":                      LayerEtcd,
	"mutating-webhook":          LayerMutating,
	"validating-webhook":        LayerValidating,
	"transform-response-object": LayerTransform,
	"serialize-response-object": LayerSerialize,
	"response-write":            LayerWrite,
}

var filterLayers = map[string]Layer{
	"priorityandfairness":      LayerQueue,
	"authentication":           LayerAuthentication,
	"authorization":            LayerAuthorization,
	"impersonation":            LayerImpersonation,
	"constrainedimpersonation": LayerImpersonation,
}

// LayerOfAnnotation returns the layer whose time an audit annotation holds.
func LayerOfAnnotation(key []byte) Layer {
	if name, ok := bytes.CutPrefix(key, []byte("apiserver.latency.k8s.io/")); ok {
		return annotatedLayers[string(name)]
	}
	return LayerNone
}

// LayerOfFilter returns the layer whose time a pair of a request line holds.
func LayerOfFilter(key []byte) Layer {
	if name, ok := bytes.CutPrefix(key, []byte("fl_")); ok {
		return filterLayers[string(name)]
	}
	return LayerNone
}

// MinFilterLatency is the time above which a request line prints that of a layer.
const MinFilterLatency = 100 * time.Millisecond

// MutationAnnotation starts the key that is written for each call of a mutating
// webhook: …round_0_index_2 is {"configuration":"a","webhook":"b","mutated":true}.
const MutationAnnotation = "mutation.webhook.admission.k8s.io/round_"

// LayerOfFailedOpen returns the layer of the webhook that an annotation names as failed open.
func LayerOfFailedOpen(key []byte) Layer {
	switch {
	case bytes.HasPrefix(key, []byte("failed-open.mutation.webhook.admission.k8s.io/")):
		return LayerMutating
	case bytes.HasPrefix(key, []byte("failed-open.validating.webhook.admission.k8s.io/")):
		return LayerValidating
	}
	return LayerNone
}

// MayBeConverted reports whether a group can be a CRD's, whose conversion
// webhook is called while the answer is encoded.
func MayBeConverted(group []byte) bool { return bytes.IndexByte(group, '.') >= 0 }
