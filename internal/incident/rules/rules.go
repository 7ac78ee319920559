// Package rules has what the engine knows of causes: one file for each, and one list.
package rules

import (
	"cmp"
	"slices"
	"time"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/internal/top"
)

// All is in order of precedence: of two equal claims the first wins, and an
// earlier rule takes its consequences first.
var All = slices.Concat(
	[]*incident.Rule{ServerStall, EtcdFull, EtcdCorrupt, Storage}, loadRules(),
	[]*incident.Rule{
		Admission, Conversion, Authentication, Authorization, SlowResponse, Killed, OrderlyRestart, Crash, RecoveredPanic,
		AggregatedAPI, Decryption, WatchCache, HealthCheck, LeaderElection, TooLarge, OtherCondition,
		ServerErrors, Timeouts, SlowElsewhere, Slow, Queue,
	})

// Shorter names for what every rule takes.
type (
	event        = incident.Event
	surroundings = incident.Surroundings
	claim        = incident.Claim
	consequence  = incident.Consequence
	verdict      = incident.Verdict
	relation     = func(effect, cause *incident.Incident) bool
)

const (
	// Several is the fewest events that are more than chance: a healthy server has a
	// slow or failed request now and then, and its client's retry may fare no better.
	Several = 3
	// CriticalWait is the wait from which a leader fails to renew its lease.
	CriticalWait = report.Millis(kube.LeaseRequestTimeout / time.Millisecond)
	// slowWait is the wait from which the API server itself calls a request slow.
	slowWait = report.Millis(kube.TraceThreshold / time.Millisecond)
	// startUp is how long a server takes to fill its caches and pass its checks.
	startUp = 30 * time.Second
	// fillingCaches is the first part of that, in which it asks etcd for everything at once.
	fillingCaches = 10 * time.Second
)

// stated is the claim of a rule on an event whose own records name its cause.
func stated(e *event, cause report.Cause, subject string) claim {
	switch {
	case e.Cause != cause:
		return claim{}
	case e.IsSlow() && e.Wait < slowWait:
		return claim{Strength: incident.Minor, Subject: subject}
	}
	return claim{Strength: incident.Stated, Subject: subject}
}

func both(a, b relation) relation {
	return func(effect, cause *incident.Incident) bool { return a(effect, cause) && b(effect, cause) }
}

// conclude fills in what v leaves open. Its Severity, if any, is the least that p gets.
func conclude(p *incident.Incident, v verdict) verdict {
	v.Cause, v.Subject = cmp.Or(v.Cause, p.Rule.Cause), cmp.Or(v.Subject, p.Subject)
	signs := p.Requests + max(p.Failures(), p.Conditions.Total())
	// A slow reader holds up only itself.
	waitedLong := max(p.MaxWait, p.Longest) >= CriticalWait && v.Cause != report.Response
	onlyLikely := signs+p.TimeoutLines+p.Standstills+p.Restarts+p.Load.Requests == 0 // their cause was another's consequence
	onlyLoopback := p.Clients.Total() > 0 && p.Clients.Count(kube.LoopbackClient) == p.Clients.Total()
	switch {
	case v.Usual || onlyLikely:
		v.Usual, v.Severity = true, report.Info
	case v.Severity == report.Critical, waitedLong, refused(p) >= Several && p.Episodes <= 1:
		v.Severity = report.Critical
	case onlyLoopback && p.Restarts == 0 && isFillingCaches(p):
		v.Starting, v.Severity = true, report.Info
	case v.Severity == report.Warning, signs >= Several, p.IsStall() && p.Episodes == 0:
		v.Severity = report.Warning
	default:
		v.Severity = report.Info
	}
	return v
}

// refused is how many requests were not served.
func refused(p *incident.Incident) int {
	switch {
	case p.Rule.Cause == report.Admission: // a webhook that fails open refuses nothing
		return max(p.FailedClosed, p.Statuses.Total())
	case p.Timeouts == 0:
		return max(p.Failures(), p.LikelyTimeouts())
	}
	return p.Failures()
}

func isFillingCaches(p *incident.Incident) bool {
	return p.Period.Start.After(p.Started) && p.Period.End.Sub(p.Started) < fillingCaches
}

// isStartingUp reports whether p lies around the start of a server, which is not ready at once.
func isStartingUp(p *incident.Incident) bool {
	return p.Started.Sub(p.Period.Start) < startUp && p.Period.End.Sub(p.Started) < startUp
}

// isNearlyAll is true of four in five. The fifth leaves room for bystanders.
func isNearlyAll(part, all int) bool { return 5*part >= 4*all }

// NearlyAll returns the name that is nearly all of a tally, if there is one.
func NearlyAll(t *top.Tally) string {
	if most := t.Top(); isNearlyAll(most.Count, t.Total()) {
		return most.Name
	}
	return ""
}

// reachesFlow is Reaches for a wait before the handler, which requests of one user share.
func reachesFlow(cause, symptom *event) bool {
	if cause.Role == signal.WebhookFailure {
		return outlastsTimeout(symptom)
	}
	sameFlow := symptom.Flow() == cause.Flow() && symptom.Flow() != ""
	return symptom.Resource == cause.Resource && (symptom.Role == signal.TimeoutLine || sameFlow)
}
