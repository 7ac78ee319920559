// From a record to its signals.

package signal

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/parser"
)

// The names of webhooks.
const (
	// UnnamedWebhook stands for a name that the log does not give.
	UnnamedWebhook = "(unnamed)"
	// ChainSeparator stands between the names of webhooks that were timed together.
	ChainSeparator = ", "
)

// Append appends the signals of a record, of which most have none. The caller says whose they are.
// last is the time of the log's latest record, for a crash: the runtime prints none.
func Append(dst []*Signal, r *parser.Record, source report.Source, last time.Time) []*Signal {
	all := AppendWithoutSteps(dst, r, source, last)
	if r.Type == parser.TypeTrace && len(all) > len(dst) && all[len(dst)].IsSlow() {
		all[len(dst)].setSteps(r.Trace.Steps)
	}
	return all
}

// AppendWithoutSteps leaves out what only a waterfall shows, and so half of a trace's cost.
func AppendWithoutSteps(dst []*Signal, r *parser.Record, source report.Source, last time.Time) []*Signal {
	found := [...]*Signal{signalOf(r, source), failedOpenSignal(r), crashSignal(r, source)}
	if found == [len(found)]*Signal{} {
		return dst
	}
	for _, s := range found {
		if s == nil {
			continue
		}
		s.Period, s.Source = PeriodOf(r), source
		if s.Role == Crash && s.End.IsZero() {
			s.Period = report.Instant(last)
		}
		dst = append(dst, s)
	}
	return dst
}

func crashSignal(r *parser.Record, source report.Source) *Signal {
	if source != report.SourceAPIServer && source != report.SourceEtcd || !IsCrash(r) {
		return nil
	}
	s := &Signal{Role: Crash, Err: firstLine(r)}
	if r.Condition == kube.OutOfMemory {
		s.Condition = kube.OutOfMemory
	}
	if source == report.SourceEtcd {
		s.Cause = report.Storage
	}
	return s
}

// firstLine leaves out the stack that follows a message.
func firstLine(r *parser.Record) string {
	line := scan.Until(r.Message, '\n')
	reason := r.Err
	if value := field(r.Fields, "panic"); value != nil {
		reason = value
	}
	if len(reason) > 0 && !bytes.Contains(line, reason) {
		return Text(slices.Concat(line, []byte(": "), reason))
	}
	return Text(line)
}

func signalOf(r *parser.Record, source report.Source) *Signal {
	switch {
	case source == report.SourceEtcd || source == report.SourceOther:
		return conditionSignal(r)
	case r.Type == parser.TypeTrace:
		if IsTracePiece(r) || IsLongRunning(r) || kube.IsClientsTrace(r.Trace.Name, field(r.Fields, "name")) {
			return nil
		}
		return traceSignal(r)
	case r.Type == parser.TypeRequest || r.Type == parser.TypeAudit:
		if !IsSlowOrFailed(r) {
			return nil
		}
		return answerSignal(r)
	case r.Type == parser.TypeWebhook:
		return webhookSignal(r)
	case IsTimedOutRequest(r):
		return requestSignal(r, TimeoutLine)
	case r.Type == parser.TypeTimeout && IsLongRunning(r):
		return nil
	case r.Type == parser.TypeTimeout: // without a verb, it counts as a line only
		return &Signal{Role: TimeoutLine, Cause: report.Other}
	case StartedVersion(r) != nil:
		return &Signal{Role: Start, Subject: Name(StartedVersion(r))}
	case IsShutdown(r):
		return &Signal{Role: Stop}
	case IsRecoveredPanic(r):
		return &Signal{Role: Panic, Cause: report.Other, Err: firstLine(r)}
	case EtcdErrorClass(r) != "":
		return etcdErrorSignal(r)
	}
	return conditionSignal(r)
}

func webhookSignal(r *parser.Record) *Signal {
	h := &r.Webhook
	if h.Duplicate {
		return nil
	}
	s := &Signal{
		Role: WebhookFailure, WebhookType: Name([]byte(h.Type)), Subject: Name(h.Service),
		Class: cmp.Or(Name([]byte(h.Failure)), kube.FailureOther), Condition: Name([]byte(r.Condition)),
	}
	s.Webhook, s.Err = cmp.Or(Name(h.Name), Name(hostOf(h.URL)), UnnamedWebhook), errorOf(r)
	s.Cause = report.Admission
	if kind := report.Cause(h.Type); kind == report.Conversion || kind == report.Authentication || kind == report.Authorization {
		s.Cause = kind
	}
	s.FlagIf(FailedOpen, h.FailOpen.Valid && h.FailOpen.Value)
	s.FlagIf(FailedClosed, h.FailOpen.Valid && !h.FailOpen.Value)
	return s
}

// failedOpenSignal returns nil unless an audit event names a webhook that failed open.
// It gives no reason, but a timeout is set in whole seconds.
func failedOpenSignal(r *parser.Record) *Signal {
	if r.Type != parser.TypeAudit || !r.Webhook.FailOpen.Value || !IsAnswer(r) {
		return nil
	}
	const otherCalls = 100 * time.Millisecond // of a chain, and the cancellation itself
	s := &Signal{Role: WebhookFailure, Class: kube.FailureOther, WebhookType: Name([]byte(r.Webhook.Type)), Flags: FailedOpen}
	s.Cause, s.Webhook = report.Admission, Name(r.Webhook.Name)
	if took := r.Webhook.Latency.Value; took >= time.Second && took%time.Second < otherCalls {
		s.Class = kube.FailureTimeout
	}
	return s
}

func hostOf(address []byte) []byte {
	_, rest, _ := bytes.Cut(address, []byte("://"))
	if end := bytes.IndexAny(rest, `/?" `); end >= 0 {
		return rest[:end]
	}
	return rest
}

func etcdErrorSignal(r *parser.Record) *Signal {
	s := &Signal{Role: EtcdError, Class: EtcdErrorClass(r), Subject: Name(r.ConditionSubject)}
	s.Cause, s.Err = report.Storage, errorOf(r)
	s.Condition = kube.ConditionOfEtcdError(s.Class)
	if kube.IsStorageCondition(r.Condition) {
		s.Condition = Name([]byte(r.Condition))
	}
	s.FlagIf(ByEtcdClient, r.Type == parser.TypeEtcdClient)
	s.FlagIf(ByHandler, kube.IsHandlerError(r.Caller))
	return s
}

// conditionSignal leaves out etcd's requests that would not count as slow in the
// API server: a healthy etcd logs some.
func conditionSignal(r *parser.Record) *Signal {
	if r.Condition == "" || r.Condition == kube.OutOfMemory || r.Latency.Valid && r.Latency.Value < kube.TraceThreshold {
		return nil
	}
	s := &Signal{Role: ConditionLine, Condition: Name([]byte(r.Condition)), Subject: Name(r.ConditionSubject)}
	s.Latency, s.EtcdKey, s.Err = report.ToMillis(latencyOf(r)), Text(r.Etcd.Key), errorOf(r)
	s.FlagIf(Repeated, r.Webhook.Duplicate)
	if kube.IsStorageCondition(r.Condition) {
		s.Cause = report.Storage
	}
	return s
}

// errorOf is the error of a line, or else its message.
func errorOf(r *parser.Record) string {
	if len(r.Err) > 0 {
		return Text(r.Err)
	}
	return Text(r.Message)
}
