// The signals of requests: traces, request lines and audit events.

package signal

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/parser"
)

func requestSignal(r *parser.Record, role Role) *Signal {
	q := &r.Request
	s := &Signal{
		Role: role, Latency: report.ToMillis(r.Latency.Value), Cause: report.Other, Status: q.Status,
		Verb: verbOf(r), Resource: Name(q.Resource), URI: Text(q.URI), AuditID: Name(q.AuditID),
		Client: Name(q.ClientName), UserAgent: Text(q.UserAgent), ClientIP: Name(q.ClientIP),
		Username: Name(q.Username),
	}
	if len(q.Subresource) > 0 {
		s.Resource += "/" + Name(q.Subresource)
	}
	if len(q.ObjectName) > 0 {
		s.Object = Name(q.Namespace) + "/" + Name(q.ObjectName)
	}
	s.Wait = s.Latency
	return s
}

// setCause takes the record's bottleneck. A stored record may hold any word there.
func (s *Signal) setCause(r *parser.Record) {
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
	s.Cause = cause
	if wait.Valid {
		s.Wait = min(s.Latency, report.ToMillis(wait.Value))
	}
}

func traceSignal(r *parser.Record) *Signal {
	s := requestSignal(r, roleOf(r))
	s.TraceName, s.TraceID = Name(r.Trace.Name), Name(r.Trace.ID)
	s.EtcdKey, s.Webhook = Text(r.Etcd.Key), Name(r.Webhook.Name)
	if s.Webhook == "" {
		s.Webhook = cmp.Or(WebhookName(r.Trace.Name, r.Fields), Name(hostOf(r.Webhook.URL)))
	}
	s.setCause(r)
	s.Err = Text(r.Err)
	s.FlagIf(HasStorage, s.Role != StorageCall && r.Etcd.Latency.Valid) // a compact record lacks the span
	for i := range r.Trace.Steps {
		step := &r.Trace.Steps[i]
		s.FlagIf(HasStorage, step.Span && kube.KindOfSpan(step.Name).IsStorage())
		if count := field(step.Fields, "count"); count != nil {
			s.Items, _ = strconv.Atoi(string(count))
		}
	}
	switch s.Role {
	case RequestTrace:
		s.Flags |= HasTrace
		s.FlagIf(BlindCreate, s.Cause == report.Storage && kube.MayHideWebhooks(r.Trace.Name, r.Trace.SlowestStep))
		s.FlagIf(OutsideStorage, !s.Is(HasStorage) && kube.NestsStorageCall(field(r.Fields, "verb")))
	case StorageCall:
		s.GoType = Name(field(r.Fields, "type"))
		s.FlagIf(Background, s.AuditID == "" && slices.ContainsFunc(r.Fields, func(f parser.Field) bool { return string(f.Key) == "audit-id" }))
	}
	return s
}

func (s *Signal) setSteps(steps []parser.Step) {
	s.Steps = make([]report.Step, min(len(steps), MaxSteps))
	s.StepsCut = len(steps) - len(s.Steps)
	for i := range s.Steps {
		step := &steps[i]
		s.Steps[i] = report.Step{
			Name: Name(step.Name), Depth: min(max(step.Depth, 0), MaxSteps), Span: step.Span,
			Start: report.ToMillis(step.Start), Elapsed: report.ToMillis(step.Elapsed), Detail: detailOf(step.Fields),
		}
	}
}

// detailOf picks the field that is most worth showing beside a step.
func detailOf(fields []parser.Field) string {
	for _, key := range []string{"err", "webhook", "key", "count"} {
		if value := field(fields, key); len(value) > 0 && string(value) != "<nil>" {
			return key + ": " + Name(value)
		}
	}
	return ""
}

// smallPart divides a latency: a call that took under a quarter of it leaves the slowness unexplained.
const smallPart = 4

func answerSignal(r *parser.Record) *Signal {
	q, s := &r.Request, requestSignal(r, Answer)
	if !IsSlowAnswer(r) {
		s.Role = FailedRequest
	}
	s.Flags = HasRequestLine
	if r.Type == parser.TypeAudit {
		s.Flags = HasAuditEvent
	}
	s.Err, s.PriorityLevel = Text(r.Err), Name(q.PriorityLevel)
	s.Called = strings.ReplaceAll(Text(r.Webhook.Mutating), ",", ChainSeparator)
	s.setCause(r)
	if s.Cause == report.Admission && r.Webhook.Type == kube.SpanMutating.WebhookType() {
		s.Webhook = s.Called
	}
	// The audit log times etcd's reads but not its writes, and a LIST may wait for the watch cache.
	etcdWasQuick := s.Verb == "GET" && r.Etcd.Latency.Valid && r.Etcd.Latency.Value < r.Latency.Value/smallPart
	s.FlagIf(ClearsStorage, etcdWasQuick || !NeedsEtcd(r))
	if HasFailed(r) {
		s.explainFailure(r)
	}
	return s
}

// explainFailure takes the cause from the answer itself, where the times gave none.
func (s *Signal) explainFailure(r *parser.Record) {
	q := &r.Request
	if q.Status == kube.StatusUnavailable {
		s.APIService = Name([]byte(kube.APIServiceOf(q.URI)))
	}
	s.Flags |= Failed
	if s.Role == FailedRequest && !IsRejected(r) {
		s.Cause = report.Other
	}
	var said kube.Statement
	said.Read(r.Err, nil, kube.VoiceProblem)
	switch {
	case said.Event == kube.EventWebhookFailed && (s.Cause == report.Other || s.Cause == report.Admission):
		_, name := scan.Cut(said.Text, '"')
		s.Cause, s.Webhook = report.Admission, Name(scan.Until(name, '"'))
	case said.Condition == kube.RequestTooLarge:
		s.Cause, s.Condition = "", said.Condition
	case kube.IsStorageCondition(said.Condition) && (s.Cause == report.Other || s.Cause == report.Storage):
		s.Cause, s.Condition = report.Storage, said.Condition
	case s.Cause != report.Other:
	case IsRejected(r):
		s.Cause = report.Queue
	case said.Event == kube.EventConversionFailed:
		s.Cause, s.Webhook = report.Conversion, Name(hostOf(said.Text))
	case said.Condition == kube.DecryptionFailed && s.Role == FailedRequest:
		s.Cause, s.Condition = "", said.Condition
	}
}

func roleOf(r *parser.Record) Role {
	switch kind := kube.KindOfSpan(r.Trace.Name); {
	case kind.IsWebhook():
		return WebhookCall
	case kind.IsStorage():
		return StorageCall
	case kube.IsRequest(r.Trace.Name, r.Request.URI):
		return RequestTrace
	}
	return OtherTrace
}

// verbOf tells a LIST from a GET even on the lines that print the HTTP method.
func verbOf(r *parser.Record) string {
	q := &r.Request
	if string(q.Verb) == "GET" && len(q.Resource) > 0 && len(q.ObjectName) == 0 && len(q.URI) > 0 {
		return "LIST"
	}
	return Name(q.Verb)
}

// LoadOf returns a Load without a period or a count, with r as its example.
func LoadOf(r *parser.Record, pattern string) *Signal {
	s := requestSignal(r, Load)
	s.Cause, s.Class, s.Latency, s.Wait = report.ClientItself, pattern, 0, 0
	return s
}

// StandstillOf returns the signal of a silence in a log of all requests.
func StandstillOf(silence report.Period) *Signal {
	return &Signal{Role: Standstill, Period: silence, Cause: report.ServerItself, Latency: report.ToMillis(silence.Length())}
}
