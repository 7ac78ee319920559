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
	SilentAudit, SilentLines           int // standstills, by the log that shows them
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
	TimedOut, TimedOutURIs top.Tally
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

	Troubled                  top.Tally // whom each trouble of etcd concerns: see TroubleKey
	Restarts, Crashes, Panics int

	Load     report.Load // its example is of the first
	Loaders  top.Tally   // its users
	Needless int         // of its requests

	// The first of each.
	RequestError, LineError, Fatal, WebhookType, Service string
}

// Failures is how many requests or calls failed at least. One failure leaves
// several kinds of record, so it takes the most of any kind, not their sum.
func (v *Evidence) Failures() int {
	return max(v.Statuses.Total(), v.Timeouts, v.Crashes, v.Panics, v.EtcdErrors(), v.WebhookFailures.Total())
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
	if e.Role == signal.Load {
		v.addLoad(report.Load{
			Period: e.Period, Requests: e.Items, Username: e.Username, Client: e.Client, Verb: e.Verb, Resource: e.Resource, Object: e.Object, URI: e.URI,
		})
		v.Needless += e.Items * count(e.Is(signal.Needless))
		if !e.Is(signal.ManyUsers) {
			v.Loaders.Add(e.Username, e.Items)
		}
		return
	}
	v.Conditions.Add(e.Condition, e.Lines)
	if e.Source == report.SourceEtcd {
		v.Troubled.Add(troubleKey(e), e.Lines)
	}
	v.ServerRan += count(e.Is(signal.ServerRan))
	switch e.Role {
	case signal.TimeoutLine:
		v.TimeoutLines++
		v.Timeouts += count(e.Verb != "")
		v.TimedOut.Add(e.Operation(), 1)
		v.TimedOutURIs.Add(e.URI, 1)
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
	case signal.Start:
		v.Restarts++
		v.Subjects.Add(e.Subject, 1)
	case signal.Crash, signal.Panic:
		v.Crashes += count(e.Role == signal.Crash)
		v.Panics += count(e.Role == signal.Panic)
		v.Fatal = cmp.Or(v.Fatal, e.Err)
		return
	default:
		v.addVictim(e)
		return
	}
	if e.Latency == 0 && e.Condition != kube.EtcdSlowRequest {
		v.LineError = cmp.Or(v.LineError, e.Err)
	}
}

// EtcdDied stands beside the conditions for an etcd that has crashed.
const EtcdDied = "etcd_died"

// troubleKey is a trouble and whom it concerns: the member whose log it is, or the one that it names.
func troubleKey(e *Event) string {
	switch {
	case e.Role == signal.Crash:
		return EtcdDied + " " + e.Log
	case e.Condition == kube.EtcdPeerUnreachable:
		return e.Condition + " " + e.Subject
	case e.Condition == kube.EtcdSlowDisk && e.Latency == 0: // a late heartbeat, which any pause of etcd causes
		return ""
	}
	return e.Condition + " " + e.Log
}

// Suffering returns the logs or the ids of the members that had a trouble of etcd's.
func (v *Evidence) Suffering(trouble string) (whom top.Tally) {
	for _, c := range v.Troubled.All() {
		if name, ok := strings.CutPrefix(c.Name, trouble+" "); ok {
			whom.Add(name, c.Count)
		}
	}
	return whom
}

func (v *Evidence) addLoad(more report.Load) {
	period, requests := v.Load.Period, v.Load.Requests+more.Requests
	period.Widen(more.Period)
	if v.Load.Requests == 0 {
		v.Load = more
	}
	v.Load.Period, v.Load.Requests = period, requests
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
		r.SilentAudit += count(e.Source == report.SourceAudit)
		r.SilentLines += count(e.Source != report.SourceAudit)
	case e.Role == signal.Load:
		r.AuditEvents += e.Items * count(e.Cause == report.ClientItself)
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

func (v *Evidence) tallies() [19]*top.Tally {
	return [...]*top.Tally{
		&v.Clients, &v.Users, &v.Resources, &v.Servers, &v.PriorityLevels, &v.Called, &v.Listers, &v.Statuses, &v.TimedOut, &v.TimedOutURIs,
		&v.EtcdClasses, &v.WebhookFailures, &v.Webhooks, &v.Conditions, &v.Subjects, &v.EtcdKeys, &v.Affected, &v.Troubled, &v.Loaders,
	}
}

func (v *Evidence) counters() [24]*int {
	r := &v.Records
	return [...]*int{
		&v.Likely, &v.OutsideStorage, &v.Timeouts, &v.TimeoutLines, &v.FailedOpen, &v.FailedClosed, &v.Standstills, &v.SlowSyncs,
		&v.etcdErrors[0], &v.etcdErrors[1], &v.etcdErrors[2], &v.ServerRan, &v.Restarts, &v.Crashes, &v.Panics, &v.Needless,
		&r.Traces, &r.RequestLines, &r.AuditEvents, &r.ServerLines, &r.EtcdLines, &r.OtherLines, &r.SilentAudit, &r.SilentLines,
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
	v.addLoad(other.Load)
	v.Longest, v.Fatal = max(v.Longest, other.Longest), cmp.Or(v.Fatal, other.Fatal)
	v.RequestError, v.LineError = moreTelling(v.RequestError, other.RequestError), cmp.Or(v.LineError, other.LineError)
	v.WebhookType, v.Service = cmp.Or(v.WebhookType, other.WebhookType), cmp.Or(v.Service, other.Service)
}
