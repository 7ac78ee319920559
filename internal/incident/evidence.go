// Evidence: the counts of an incident that add up, also over its consequences.

package incident

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/internal/top"
)

// Records counts an incident's records by their kind.
type Records struct {
	Traces, RequestLines, AuditEvents  int
	ServerLines, EtcdLines, OtherLines int
}

// Evidence is what the logs show of an incident, apart from the requests with its cause.
type Evidence struct {
	Likely                             int // slow requests that name no cause
	OutsideStorage                     int // of those
	Records                            Records
	Clients, Users, Resources, Servers top.Tally
	PriorityLevels, Called             top.Tally
	Listers                            top.Tally // clients by their large LISTs

	Statuses               top.Tally // of the requests that failed
	Timeouts, TimeoutLines int
	TimedOut               top.Tally
	etcdErrors             [3]int // by who logged them
	EtcdClasses            top.Tally
	WebhookFailures        top.Tally // by class
	Webhooks               top.Tally // that failed, or were slow as a consequence
	FailedOpen             int
	FailedClosed           int

	Conditions, Subjects, EtcdKeys top.Tally
	Affected                       top.Tally // the subjects of the conditions that followed from it
	Standstills, SlowSyncs         int
	ServerRan                      int           // requests during which it served others
	Longest                        report.Millis // standstill, or wait in etcd's own log

	// The first of each.
	RequestError, LineError, WebhookType, Service string
}

// Failures is how many requests or calls failed at least. One failure leaves
// several kinds of record, so it takes the most of any kind, not their sum.
func (v *Evidence) Failures() int {
	return max(v.Statuses.Total(), v.Timeouts, v.EtcdErrors(), v.WebhookFailures.Total())
}

// linesPerTimeout is how many lines one timeout leaves at most, in its handler and its filters.
const linesPerTimeout = 5

// LikelyTimeouts is a guess, for servers of which no line counts the timeouts.
func (v *Evidence) LikelyTimeouts() int {
	return (v.TimeoutLines + linesPerTimeout - 1) / linesPerTimeout
}

// EtcdErrors is how many calls to etcd failed at least.
func (v *Evidence) EtcdErrors() int { return slices.Max(v.etcdErrors[:]) }

func (v *Evidence) add(e *Event) {
	v.Records.add(e)
	if e.Source == report.SourceAPIServer || e.Source == report.SourceAudit {
		v.Servers.Add(e.Server, e.Lines)
	}
	v.Conditions.Add(e.Condition, e.Lines)
	v.ServerRan += count(e.Is(signal.ServerRan))
	switch e.Role {
	case signal.TimeoutLine:
		v.TimeoutLines++
		v.Timeouts += count(e.Verb != "")
		v.TimedOut.Add(e.Operation(), 1)
	case signal.EtcdError:
		v.etcdErrors[e.logger()] += e.Lines
		v.EtcdClasses.Add(e.Class, e.Lines)
		v.Subjects.Add(e.Subject, e.Lines)
	case signal.WebhookFailure:
		v.WebhookFailures.Add(e.Class, 1)
		v.Webhooks.Add(e.Webhook, 1)
		v.WebhookType, v.Service = cmp.Or(v.WebhookType, e.WebhookType), cmp.Or(v.Service, e.Subject)
		v.FailedOpen += count(e.Is(signal.FailedOpen))
		v.FailedClosed += count(e.Is(signal.FailedClosed))
	case signal.ConditionLine, signal.Standstill:
		v.Subjects.Add(e.Subject, e.Lines)
		if !e.Is(signal.Repeated) {
			v.EtcdKeys.Add(e.EtcdKey, e.Lines)
		}
		v.SlowSyncs += count(e.Condition == kube.EtcdSlowDisk && e.Latency > 0)
		v.Longest = max(v.Longest, e.Latency)
	default:
		v.addVictim(e)
		return
	}
	if e.Latency == 0 && e.Condition != kube.EtcdSlowRequest {
		v.LineError = cmp.Or(v.LineError, e.Err)
	}
}

// logger tells apart the three places that may each log one failed call to etcd.
func (e *Event) logger() int {
	switch {
	case e.Is(signal.ByEtcdClient):
		return 0
	case e.Is(signal.ByHandler):
		return 1
	}
	return 2
}

func (v *Evidence) addVictim(e *Event) {
	if e.linked == nil {
		v.Clients.Add(e.Client, 1)
		v.Users.Add(e.Username, 1)
		v.Resources.Add(e.Resource, 1)
		v.PriorityLevels.Add(e.PriorityLevel, 1)
		v.Called.Add(e.Called, 1)
	}
	if e.Is(signal.Failed) {
		v.Statuses.Add(strconv.Itoa(e.Status), 1)
	}
	if e.Status == 0 || kube.IsServerFailure(e.Status) {
		v.RequestError = moreTelling(v.RequestError, e.Err)
	}
}

// moreTelling keeps the first error, unless that says only that time ran out.
func moreTelling(first, later string) string {
	if later != "" && strings.HasPrefix(first, "Timeout: ") {
		return later
	}
	return cmp.Or(first, later)
}

func (r *Records) add(e *Event) {
	switch {
	case e.Role == signal.Standstill:
	case e.Source == report.SourceEtcd:
		r.EtcdLines += e.Lines
	case e.Source == report.SourceOther:
		r.OtherLines += e.Lines
	case e.Role > signal.FailedRequest && e.Source == report.SourceAudit:
		r.AuditEvents += count(e.Length() < kube.TraceThreshold) // a slow one counts as a request
	case e.Role > signal.FailedRequest:
		r.ServerLines += e.Lines
	default:
		r.Traces += count(e.TraceName != "") + len(e.Calls)
		r.RequestLines += count(e.Is(signal.HasRequestLine))
		r.AuditEvents += count(e.Is(signal.HasAuditEvent))
	}
}

func (v *Evidence) tallies() [16]*top.Tally {
	return [...]*top.Tally{
		&v.Clients, &v.Users, &v.Resources, &v.Servers, &v.PriorityLevels, &v.Called, &v.Listers, &v.Statuses, &v.TimedOut,
		&v.EtcdClasses, &v.WebhookFailures, &v.Webhooks, &v.Conditions, &v.Subjects, &v.EtcdKeys, &v.Affected,
	}
}

func (v *Evidence) counters() [18]*int {
	r := &v.Records
	return [...]*int{
		&v.Likely, &v.OutsideStorage, &v.Timeouts, &v.TimeoutLines, &v.FailedOpen, &v.FailedClosed, &v.Standstills, &v.SlowSyncs,
		&v.etcdErrors[0], &v.etcdErrors[1], &v.etcdErrors[2], &v.ServerRan,
		&r.Traces, &r.RequestLines, &r.AuditEvents, &r.ServerLines, &r.EtcdLines, &r.OtherLines,
	}
}

func (v *Evidence) merge(other *Evidence) {
	tallies, counters := v.tallies(), v.counters()
	for i, t := range other.tallies() {
		tallies[i].Merge(*t)
	}
	for i, n := range other.counters() {
		*counters[i] += *n
	}
	v.Longest = max(v.Longest, other.Longest)
	v.RequestError, v.LineError = moreTelling(v.RequestError, other.RequestError), cmp.Or(v.LineError, other.LineError)
	v.WebhookType, v.Service = cmp.Or(v.WebhookType, other.WebhookType), cmp.Or(v.Service, other.Service)
}
