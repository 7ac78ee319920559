// From a record to its event.

package detect

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/report/display"
	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/parser"
)

// eventOf returns nil for a record that tells of no trouble.
func eventOf(r *parser.Record, source report.Source) *Event {
	switch {
	case source == report.SourceEtcd || source == report.SourceOther:
		return conditionEvent(r)
	case r.Type == parser.TypeTrace:
		if IsTracePiece(r) || IsLongRunning(r) || kube.IsClientsTrace(r.Trace.Name, field(r.Fields, "name")) {
			return nil
		}
		return traceEvent(r)
	case r.Type == parser.TypeRequest || r.Type == parser.TypeAudit:
		if !isSlowOrFailed(r) {
			return nil
		}
		return answerEvent(r)
	case r.Type == parser.TypeWebhook:
		return webhookEvent(r)
	case r.Type == parser.TypeTimeout && len(r.Request.Verb) > 0 && kube.CountsTimeout(r.Message):
		return requestEvent(r, TimeoutLine)
	case r.Type == parser.TypeTimeout: // without a verb, it counts as a line only
		return &Event{Role: TimeoutLine, Request: report.Request{Cause: report.Other}}
	case etcdErrorClass(r) != "":
		return etcdErrorEvent(r)
	}
	return conditionEvent(r)
}

func requestEvent(r *parser.Record, role Role) *Event {
	q := &r.Request
	e := &Event{Role: role, Request: report.Request{
		Latency: report.ToMillis(r.Latency.Value), Cause: report.Other, Status: q.Status,
		Verb: verbOf(r), Resource: display.Name(q.Resource), URI: display.Text(q.URI), AuditID: display.Name(q.AuditID),
		Client: display.Name(q.ClientName), UserAgent: display.Text(q.UserAgent), ClientIP: display.Name(q.ClientIP),
		Username: display.Name(q.Username),
	}}
	if len(q.Subresource) > 0 {
		e.Resource += "/" + display.Name(q.Subresource)
	}
	if len(q.ObjectName) > 0 {
		e.object = display.Name(q.Namespace) + "/" + display.Name(q.ObjectName)
	}
	e.Wait = e.Latency
	return e
}

// setCause takes the record's bottleneck. A stored record may hold any word there.
func (e *Event) setCause(r *parser.Record) {
	var wait parser.Optional[time.Duration]
	cause := report.Cause(r.Trace.Bottleneck)
	switch cause {
	case report.Storage:
		wait = r.Etcd.Latency
	case report.Admission, report.Conversion:
		wait = r.Webhook.Latency
	case report.Queue:
		wait = r.Request.QueueLatency
	case report.Authentication:
		wait = r.Request.AuthenticationLatency
	case report.Authorization:
		wait = r.Request.AuthorizationLatency
	case report.Response:
	default:
		return
	}
	if e.Cause = cause; wait.Valid {
		e.Wait = min(e.Latency, report.ToMillis(wait.Value))
	}
}

func traceEvent(r *parser.Record) *Event {
	e := requestEvent(r, roleOf(r))
	e.TraceName, e.TraceID = display.Name(r.Trace.Name), display.Name(r.Trace.ID)
	e.EtcdKey, e.Webhook = display.Text(r.Etcd.Key), cmp.Or(display.Name(r.Webhook.Name), WebhookName(r.Trace.Name, r.Fields), display.Name(hostOf(r.Webhook.URL)))
	e.setCause(r)
	e.Err = display.Text(r.Err)
	e.flagIf(hasStorage, e.Role != storageCall && r.Etcd.Latency.Valid) // a compact record lacks the span
	e.Steps = make([]report.Step, 0, min(len(r.Trace.Steps), maxSteps))
	for i := range r.Trace.Steps {
		s := &r.Trace.Steps[i]
		e.flagIf(hasStorage, s.Span && kube.KindOfSpan(s.Name).IsStorage())
		if count := field(s.Fields, "count"); count != nil {
			e.items, _ = strconv.Atoi(string(count))
		}
		e.addStep(report.Step{
			Name: display.Name(s.Name), Depth: min(max(s.Depth, 0), maxSteps), Span: s.Span,
			Start: report.ToMillis(s.Start), Elapsed: report.ToMillis(s.Elapsed), Detail: detailOf(s.Fields),
		})
	}
	switch e.Role {
	case requestTrace:
		e.flags |= hasTrace
		e.flagIf(blindCreate, e.Cause == report.Storage && kube.MayHideWebhooks(r.Trace.Name, r.Trace.SlowestStep))
		e.flagIf(outsideStorage, e.flags&hasStorage == 0 && kube.NestsStorageCall(field(r.Fields, "verb")))
	case storageCall:
		e.goType = display.Name(field(r.Fields, "type"))
		e.flagIf(background, e.AuditID == "" && slices.ContainsFunc(r.Fields, func(f parser.Field) bool { return string(f.Key) == "audit-id" }))
	}
	return e
}

func (e *Event) flagIf(flag flags, holds bool) {
	if holds {
		e.flags |= flag
	}
}

// detailOf picks the field that is most worth showing beside a step.
func detailOf(fields []parser.Field) string {
	for _, key := range []string{"err", "webhook", "key", "count"} {
		if value := field(fields, key); len(value) > 0 && string(value) != "<nil>" {
			return key + ": " + display.Name(value)
		}
	}
	return ""
}

func answerEvent(r *parser.Record) *Event {
	q, e := &r.Request, requestEvent(r, answer)
	if !isSlowAnswer(r) {
		e.Role = FailedRequest
	}
	e.flags = inRequestLog | hasRequestLine
	if r.Type == parser.TypeAudit {
		e.flags = inRequestLog | hasAuditEvent
	}
	e.Err, e.priorityLevel = display.Text(r.Err), display.Name(q.PriorityLevel)
	e.called = strings.ReplaceAll(display.Text(r.Webhook.Mutating), ",", ChainSeparator)
	e.setCause(r)
	if e.Cause == report.Admission && r.Webhook.Type == kube.SpanMutating.WebhookType() {
		e.Webhook = e.called
	}
	e.flagIf(clearsStorage, !kube.NeedsEtcd(q.URI, q.APIGroup, q.Resource) ||
		e.Verb == "GET" && r.Etcd.Latency.Valid && r.Etcd.Latency.Value < r.Latency.Value/4)
	if hasFailed(r) {
		e.explainFailure(r)
	}
	return e
}

// explainFailure takes the cause from the answer itself, where the times gave none.
func (e *Event) explainFailure(r *parser.Record) {
	q := &r.Request
	if q.Status == kube.StatusUnavailable {
		e.apiService = display.Name([]byte(kube.APIServiceOf(q.URI)))
	}
	e.flags |= failed
	if e.Role == FailedRequest && !isRejected(r) {
		e.Cause = report.Other
	}
	var said kube.Statement
	said.Read(r.Err, nil, kube.VoiceProblem)
	switch {
	case said.Event == kube.EventWebhookFailed && (e.Cause == report.Other || e.Cause == report.Admission):
		_, name := scan.Cut(said.Text, '"')
		e.Cause, e.Webhook = report.Admission, display.Name(scan.Until(name, '"'))
	case kube.IsStorageCondition(said.Condition) && (e.Cause == report.Other || e.Cause == report.Storage):
		e.Cause, e.Condition = report.Storage, said.Condition
	case e.Cause != report.Other:
	case isRejected(r):
		e.Cause = report.Queue
	case said.Event == kube.EventConversionFailed:
		e.Cause, e.Webhook = report.Conversion, display.Name(hostOf(said.Text))
	case said.Condition == kube.DecryptionFailed && e.Role == FailedRequest:
		e.Cause, e.Condition = "", said.Condition
	}
}

func webhookEvent(r *parser.Record) *Event {
	h := &r.Webhook
	if h.Duplicate {
		return nil
	}
	e := &Event{
		Role: WebhookFailure, WebhookType: display.Name([]byte(h.Type)), Subject: display.Name(h.Service),
		Class: cmp.Or(display.Name([]byte(h.Failure)), kube.FailureOther), Condition: display.Name([]byte(r.Condition)),
	}
	e.Webhook, e.Err = cmp.Or(display.Name(h.Name), display.Name(hostOf(h.URL)), UnnamedWebhook), errorOf(r)
	switch e.Cause = report.Cause(h.Type); e.Cause {
	case report.Conversion, report.Authentication, report.Authorization:
	default:
		e.Cause = report.Admission
	}
	e.flagIf(failedOpen, h.FailOpen.Valid && h.FailOpen.Value)
	e.flagIf(failedClosed, h.FailOpen.Valid && !h.FailOpen.Value)
	return e
}

// failedOpenEvent returns nil unless an audit event names a webhook that failed open.
// It gives no reason, but a timeout is set in whole seconds.
func failedOpenEvent(r *parser.Record) *Event {
	if r.Type != parser.TypeAudit || !r.Webhook.FailOpen.Value || !isAnswer(r) {
		return nil
	}
	const otherCalls = 100 * time.Millisecond // of a chain, and the cancellation itself
	e := &Event{Role: WebhookFailure, Class: kube.FailureOther, WebhookType: display.Name([]byte(r.Webhook.Type)), flags: failedOpen}
	e.Cause, e.Webhook = report.Admission, display.Name(r.Webhook.Name)
	if took := r.Webhook.Latency.Value; took >= time.Second && took%time.Second < otherCalls {
		e.Class = kube.FailureTimeout
	}
	return e
}

func hostOf(address []byte) []byte {
	_, rest, _ := bytes.Cut(address, []byte("://"))
	if end := bytes.IndexAny(rest, `/?" `); end >= 0 {
		return rest[:end]
	}
	return rest
}

func etcdErrorEvent(r *parser.Record) *Event {
	e := &Event{Role: EtcdError, Class: etcdErrorClass(r), Subject: display.Name(r.ConditionSubject)}
	e.Cause, e.Err = report.Storage, errorOf(r)
	if e.Condition = kube.ConditionOfEtcdError(e.Class); kube.IsStorageCondition(r.Condition) {
		e.Condition = display.Name([]byte(r.Condition))
	}
	e.flagIf(byEtcdClient, r.Type == parser.TypeEtcdClient)
	e.flagIf(byHandler, kube.IsHandlerError(r.Caller))
	return e
}

// conditionEvent leaves out etcd's requests that would not count as slow in the
// API server: a healthy etcd logs some.
func conditionEvent(r *parser.Record) *Event {
	if r.Condition == "" || r.Latency.Valid && r.Latency.Value < kube.TraceThreshold {
		return nil
	}
	e := &Event{Role: ConditionLine, Condition: display.Name([]byte(r.Condition)), Subject: display.Name(r.ConditionSubject)}
	e.Latency, e.EtcdKey, e.Err = report.ToMillis(latencyOf(r)), display.Text(r.Etcd.Key), errorOf(r)
	e.flagIf(repeated, r.Webhook.Duplicate)
	if kube.IsStorageCondition(r.Condition) {
		e.Cause = report.Storage
	}
	return e
}
