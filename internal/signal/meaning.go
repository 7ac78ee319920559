// What a record means: slow, failed, long-running, a sign of what.

package signal

import (
	"time"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/parser"
)

// IsLongRunning reports whether r is of a watch or another stream.
func IsLongRunning(r *parser.Record) bool {
	return kube.IsLongRunning(r.Trace.Name, r.Request.Verb, r.Request.URI, r.Request.Subresource)
}

// SourceOf goes by the record alone: one that names no component may be an API server's.
func SourceOf(r *parser.Record) report.Source {
	switch {
	case r.Type == parser.TypeAudit, r.Type == options.TypeIncident, r.Type == options.TypeUsage:
		return report.SourceAudit
	case kube.MayBeAPIServer(r.Component):
		return report.SourceAPIServer
	case r.Component == kube.ComponentEtcd || r.Component == kube.ComponentKine:
		return report.SourceEtcd
	}
	return report.SourceOther
}

// IsAPIServers reports whether no other component writes such a record.
func IsAPIServers(r *parser.Record) bool {
	return r.Component == kube.ComponentAPIServer || r.Type == parser.TypeEtcdClient || len(r.Request.Resource) > 0 ||
		r.Type == parser.TypeTimeout || kube.IsOwnLine(r.Caller, r.Condition) ||
		r.Type == parser.TypeTrace && kube.KindOfSpan(r.Trace.Name) != kube.SpanOther
}

// StartedVersion returns the version from the line that a server logs once, as it starts.
func StartedVersion(r *parser.Record) []byte {
	if !scan.HasPrefix(r.Message, "Version") { // each line is asked several times
		return nil
	}
	return kube.StartedVersion(r.Caller, r.Message, field(r.Fields, "version"))
}

// IsCrash is false for the panics that the server recovers from.
func IsCrash(r *parser.Record) bool {
	switch {
	case r.Level == "fatal":
		return !IsShutdown(r)
	case r.Type == parser.TypeStack:
		again, _ := scan.After(r.Message, "\npanic: ") // the runtime's words go on under the stack of a logged panic
		return scan.HasPrefix(r.Message, "panic: ") || scan.HasPrefix(r.Message, "fatal error: ") || scan.Contains(again, " [recovered")
	}
	return r.Level == "error" && kube.IsExit(r.Caller, r.Message, r.Err)
}

// IsShutdown reports whether r shows that an API server was told to stop.
func IsShutdown(r *parser.Record) bool {
	return r.Type == parser.TypeLog && kube.IsShutdown(r.Caller, r.Message)
}

// IsRecoveredPanic reports whether r is of a bug that the server has caught.
func IsRecoveredPanic(r *parser.Record) bool {
	return r.Type == parser.TypeStack && !IsCrash(r) && kube.IsRecoveredPanic(scan.Until(r.Message, '\n'), r.Err)
}

// IsAnswer reports whether r says how a request ended.
func IsAnswer(r *parser.Record) bool {
	return (r.Type == parser.TypeRequest || r.Type == parser.TypeAudit) && r.Latency.Valid
}

// IsSlowAnswer is false for a stream, which is long by design.
func IsSlowAnswer(r *parser.Record) bool {
	return r.Latency.Value >= kube.TraceThreshold && !IsLongRunning(r)
}

// IsSlowOrFailed reports whether r is an answer that tells of trouble.
func IsSlowOrFailed(r *parser.Record) bool { return IsAnswer(r) && (IsSlowAnswer(r) || HasFailed(r)) }

// IsUsualAnswer reports whether r is of a request that a filter on latency would drop.
func IsUsualAnswer(r *parser.Record) bool {
	return IsAnswer(r) && r.Latency.Value < kube.TraceThreshold && r.Request.Status < kube.StatusTooManyRequests
}

// HasFailed reports whether the server could not serve a request.
func HasFailed(r *parser.Record) bool {
	return HasErrorStatus(r) && r.Request.Status != kube.StatusTooManyRequests || IsRejected(r)
}

// HasErrorStatus is true of a 429 or a 5xx that is the server's own. A health check's
// 500 is an answer, a stream's is its kubelet's, and a proxied pod gives any status.
func HasErrorStatus(r *parser.Record) bool {
	q := &r.Request
	if !kube.IsServerFailure(q.Status) || kube.IsHealthCheck(q.URI) || string(q.Subresource) == "proxy" {
		return false
	}
	return q.Status == kube.StatusTooManyRequests || !IsLongRunning(r)
}

// IsRejected is true of a 429 for overload.
func IsRejected(r *parser.Record) bool {
	return HasErrorStatus(r) && kube.IsRejection(r.Request.Status, r.Request.Subresource, r.Err, field(r.Fields, kube.ExecutionTimeKey) != nil)
}

// IsTimedOutRequest is true of one of the several lines that a timeout leaves. A stream ends that way by design.
func IsTimedOutRequest(r *parser.Record) bool {
	return r.Type == parser.TypeTimeout && len(r.Request.Verb) > 0 && kube.CountsTimeout(r.Message) && !IsLongRunning(r)
}

// NeedsEtcd reports whether r is of a request that cannot be served without etcd.
func NeedsEtcd(r *parser.Record) bool {
	return kube.NeedsEtcd(r.Request.URI, r.Request.APIGroup, r.Request.Resource)
}

// SignOfStall reports whether r shows that the server could not serve, and for how long before it.
func SignOfStall(r *parser.Record) (wait time.Duration, isSign bool) {
	switch q := &r.Request; r.Type {
	case parser.TypeTrace, parser.TypeAudit, parser.TypeRequest:
		if r.Latency.Value < kube.LeaseRequestTimeout {
			return 0, false
		}
		waited := r.Trace.Bottleneck == parser.BottleneckStorage || q.Status == kube.StatusTimeout
		oneObject := len(q.ObjectName) > 0 || string(q.Verb) == "POST" // a collection can take that long on a healthy server
		return r.Latency.Value, waited && oneObject && NeedsEtcd(r) && !IsLongRunning(r)
	case parser.TypeTimeout:
		return 0, IsTimedOutRequest(r) && NeedsEtcd(r)
	}
	// A failed dial is no sign: the other members may be serving.
	unanswered := r.Condition == kube.EtcdUnreachable && r.Type == parser.TypeEtcdClient
	return 0, unanswered || r.Condition == kube.EtcdTimeout || r.Condition == kube.EtcdNoLeader
}

// IsTracePiece reports whether too little of a trace was read to count it.
func IsTracePiece(r *parser.Record) bool { return len(r.Trace.Name) == 0 || !r.Latency.Valid }

// WebhookName is the name in a span's fields.
func WebhookName(span []byte, fields []parser.Field) string {
	return Name(field(fields, kube.KindOfSpan(span).WebhookKey()))
}

// EtcdErrorClass returns "" unless r shows that a call to etcd failed.
func EtcdErrorClass(r *parser.Record) string {
	if r.Type != parser.TypeEtcdClient && !kube.IsStorageCondition(r.Condition) {
		return ""
	}
	return kube.ClassifyEtcdError(r.Err, r.Message, r.Etcd.GRPCCode)
}

func field(fields []parser.Field, key string) []byte {
	for i := range fields {
		if string(fields[i].Key) == key {
			return fields[i].Value
		}
	}
	return nil
}

// latencyOf is also the time of what etcd does by itself, which is no request.
func latencyOf(r *parser.Record) time.Duration {
	switch r.Condition {
	case kube.EtcdSlowDisk, kube.EtcdDefrag, kube.EtcdSlowCompaction:
		took, _ := time.ParseDuration(string(field(r.Fields, "took")))
		return max(took, 0)
	}
	return max(r.Latency.Value, 0)
}

// lastSecond is in 2200. Later times are nonsense, and soon overflow a time.Duration since the epoch.
const lastSecond = 7_258_118_400

// EndOfTime is later than every signal.
var EndOfTime = time.Unix(lastSecond, 0).AddDate(1, 0, 0)

// PeriodOf prefers a trace's own start to the record's time, which Fluent Bit
// may have set to the moment when it read the line.
func PeriodOf(r *parser.Record) report.Period {
	latency := latencyOf(r)
	p := report.Period{Start: r.Trace.Start, End: r.Trace.Start.Add(latency)}
	if r.Trace.Start.IsZero() {
		p = report.Instant(r.Time)
		if latency > 0 && !IsLongRunning(r) {
			p.Start = r.Time.Add(-latency)
		}
	} else if IsLongRunning(r) {
		p.Start = p.End
	}
	if p.Start.Unix() <= 0 || p.End.Unix() > lastSecond {
		return report.Period{}
	}
	return report.Period{Start: p.Start.UTC(), End: p.End.UTC()}
}
