// Evidence: the counts of an incident that add up, also over its consequences.

package detect

import (
	"cmp"
	"slices"
	"strconv"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/report/top"
)

// Records counts an incident's records by their kind.
type Records struct {
	Traces, RequestLines, AuditEvents  int
	ServerLines, EtcdLines, OtherLines int
}

// Evidence is what the logs show of an incident, apart from the requests with its cause.
type Evidence struct {
	Likely                             int // slow requests that name no cause
	outsideStorage                     int // of those
	Records                            Records
	Clients, Users, Resources, Servers top.Tally
	PriorityLevels, Called             top.Tally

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
	serverRan                      int           // requests during which it served others
	Longest                        report.Millis // standstill, or wait in etcd's own log

	RequestError, LineError string // the first of each
}

// Failures is how many requests or calls failed at least. One failure leaves
// several kinds of record, so it takes the most of any kind, not their sum.
func (v *Evidence) Failures() int {
	return max(v.Statuses.Total(), v.Timeouts, v.EtcdErrors(), v.WebhookFailures.Total())
}

// EtcdErrors is how many calls to etcd failed at least.
func (v *Evidence) EtcdErrors() int { return slices.Max(v.etcdErrors[:]) }

func (v *Evidence) add(e *Event) {
	v.Records.add(e)
	if e.Source == report.SourceAPIServer || e.Source == report.SourceAudit {
		v.Servers.Add(e.Server, 1)
	}
	v.Conditions.Add(e.Condition, 1)
	v.serverRan += count(e.flags&serverRan != 0)
	switch e.Role {
	case TimeoutLine:
		v.TimeoutLines++
		v.Timeouts += count(e.Verb != "")
		v.TimedOut.Add(e.Operation(), 1)
	case EtcdError:
		v.etcdErrors[e.logger()]++
		v.EtcdClasses.Add(e.Class, 1)
		v.Subjects.Add(e.Subject, 1)
	case WebhookFailure:
		v.WebhookFailures.Add(e.Class, 1)
		v.Webhooks.Add(e.Webhook, 1)
		v.FailedOpen += count(e.flags&failedOpen != 0)
		v.FailedClosed += count(e.flags&failedClosed != 0)
	case ConditionLine, Standstill:
		v.Subjects.Add(e.Subject, 1)
		if e.flags&repeated == 0 {
			v.EtcdKeys.Add(e.EtcdKey, 1)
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
	case e.flags&byEtcdClient != 0:
		return 0
	case e.flags&byHandler != 0:
		return 1
	}
	return 2
}

func (v *Evidence) addVictim(e *Event) {
	if e.linked == nil {
		v.Clients.Add(e.Client, 1)
		v.Users.Add(e.Username, 1)
		v.Resources.Add(e.Resource, 1)
		v.PriorityLevels.Add(e.priorityLevel, 1)
		v.Called.Add(e.called, 1)
	}
	if e.flags&failed != 0 {
		v.Statuses.Add(strconv.Itoa(e.Status), 1)
	}
	if e.Status == 0 || kube.IsServerFailure(e.Status) {
		v.RequestError = cmp.Or(v.RequestError, e.Err)
	}
}

func (r *Records) add(e *Event) {
	switch {
	case e.Role == Standstill:
	case e.Source == report.SourceEtcd:
		r.EtcdLines++
	case e.Source == report.SourceOther:
		r.OtherLines++
	case e.Role > FailedRequest && e.Source == report.SourceAudit:
		r.AuditEvents += count(e.End.Sub(e.Start) < kube.TraceThreshold) // a slow one counts as a request
	case e.Role > FailedRequest:
		r.ServerLines++
	default:
		r.Traces += count(e.TraceName != "") + len(e.calls)
		r.RequestLines += count(e.flags&hasRequestLine != 0)
		r.AuditEvents += count(e.flags&hasAuditEvent != 0)
	}
}

func (v *Evidence) tallies() [15]*top.Tally {
	return [...]*top.Tally{
		&v.Clients, &v.Users, &v.Resources, &v.Servers, &v.PriorityLevels, &v.Called, &v.Statuses, &v.TimedOut,
		&v.EtcdClasses, &v.WebhookFailures, &v.Webhooks, &v.Conditions, &v.Subjects, &v.EtcdKeys, &v.Affected,
	}
}

func (v *Evidence) counters() [18]*int {
	r := &v.Records
	return [...]*int{
		&v.Likely, &v.outsideStorage, &v.Timeouts, &v.TimeoutLines, &v.FailedOpen, &v.FailedClosed, &v.Standstills, &v.SlowSyncs,
		&v.etcdErrors[0], &v.etcdErrors[1], &v.etcdErrors[2], &v.serverRan,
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
	v.RequestError, v.LineError = cmp.Or(v.RequestError, other.RequestError), cmp.Or(v.LineError, other.LineError)
}
