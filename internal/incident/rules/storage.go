// Requests that waited for etcd, and what etcd's own log says of it.

package rules

import (
	"slices"
	"time"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
)

// Storage is an etcd that is slow or away.
var Storage = &incident.Rule{
	Name: "storage", Cause: report.Storage,
	Why:     "A request's record puts most of its time in storage, or etcd's log shows a wait that covers it.",
	Claim:   claimStorage,
	Reaches: func(_, symptom *event) bool { return !symptom.Is(signal.ClearsStorage) },
	Explains: append([]consequence{
		{Rule: slow, Margin: backlog, If: isOutage},
		{Rule: queue, Margin: catchUp, If: both(isOutage, keptSeats)},
		{Rule: authentication, Margin: incident.Together, If: both(isOutage, readsToken)},
		{Margin: backlog, If: both(isOutage, isCanceledWebhook)},
		missedRenewal,
	}, followsOutage(isOutage)...),
	Judge: judgeStorage,
}

// EtcdFull is apart from Storage, since a full etcd refuses writes and is not slow.
var EtcdFull = &incident.Rule{
	Name: "etcd-full", Cause: report.Storage, Linger: incident.LongLinger,
	Why: "etcd says that it is over its quota.",
	Claim: func(e *event, _ *surroundings) claim {
		if e.Cause != report.Storage || e.Condition != kube.EtcdFull {
			return claim{}
		}
		return claim{Strength: incident.Stated, Condition: e.Condition}
	},
	Explains: []consequence{
		{Rule: serverErrors, Margin: lastErrors, If: isOwnError},
		{Rule: leaderElection, Margin: incident.ErrorLinger}, // a lease is renewed by a write
	},
	Judge: judgeStorage,
}

const (
	// lastErrors is how long after an outage requests still fail on broken connections.
	lastErrors = 5 * time.Second
	// lastTimeouts is the same for timeouts: kubelets give up after 10 s, and their lines come later still.
	lastTimeouts = 15 * time.Second
	// backlog is how long the requests that an outage held take to be served.
	backlog = time.Second
)

// followsOutage lists what follows when nothing can be served.
func followsOutage(isOutage relation) []consequence {
	return []consequence{
		{Rule: timeouts, Margin: lastTimeouts, If: isOutage},
		{Rule: serverErrors, Margin: lastErrors, If: both(isOutage, isOwnError)},
		{Rule: watchCache, Margin: incident.ErrorLinger, If: isOutage},
		{Rule: healthCheck, Margin: incident.ErrorLinger, If: isOutage},
		{Rule: leaderElection, Margin: incident.ErrorLinger, If: isOutage},
	}
}

// isOutage is false for a lone slow request, which may have met nothing but its own size.
func isOutage(_, p *incident.Incident) bool {
	return p.Requests >= Several || p.EtcdErrors() > 0 || p.Conditions.Total() > 0
}

// keptSeats is true of a queue behind requests that waited long. A flood that came first is no consequence.
func keptSeats(queue, outage *incident.Incident) bool {
	return outage.Period.Length() >= longWait && !queue.Period.Start.Before(outage.Period.Start)
}

// readsToken is true unless a webhook failed: checking a service account's token reads from etcd.
func readsToken(authentication, _ *incident.Incident) bool {
	return authentication.WebhookFailures.Total() == 0
}

func claimStorage(e *event, around *surroundings) claim {
	mayHaveWaited := e.IsSlow() && e.Cause == report.Other && !e.Is(signal.OutsideStorage|signal.ClearsStorage)
	if mayHaveWaited && !e.End.IsZero() && etcdWasSlow(e, around.In(&etcdWaits, "")) {
		return claim{Strength: incident.Stated}
	}
	return stated(e, report.Storage, "")
}

var etcdWaits = incident.Index(func(e *event) (string, bool) {
	return "", e.Role == signal.ConditionLine && e.Cause == report.Storage && e.Latency > 0
})

// etcdWasSlow reports whether etcd, by its own log, was busy for two thirds of the request's
// time with its disk or with the request's resource, and ended with it. etcd logs only its
// long waits, so they never cover all of a request.
func etcdWasSlow(e *event, lines []*event) bool {
	const maxLines = 256 // bounds the search
	lines = incident.EndingBefore(lines, e.End.Add(incident.Together))
	var covered time.Duration
	uncovered := e.Period
	for _, line := range slices.Backward(lines[max(0, len(lines)-maxLines):]) {
		if line.End.Before(e.Start) || covered == 0 && e.End.Sub(line.End) > 2*incident.Together {
			break
		}
		if line.EtcdKey != "" && !kube.IsKeyOf(e.Resource, line.EtcdKey) {
			continue
		}
		if shared := uncovered.Overlap(line.Period); shared > 0 {
			covered, uncovered.End = covered+shared, line.Start
		}
	}
	return 3*report.ToMillis(covered) >= 2*e.Latency
}

// etcdTroubles are the conditions that can name a storage incident, the most telling first.
var etcdTroubles = []string{
	kube.EtcdFull, kube.EtcdUnreachable, kube.EtcdNoLeader, kube.EtcdSlowDisk, kube.DatastoreSlow, kube.EtcdLeaderChanged,
}

func judgeStorage(p *incident.Incident) verdict {
	// Writes that are held outside storage and released with those inside: so it looks when the server stands still.
	if p.OutsideStorage >= max(2, p.Requests) && onlyRequestsTell(p) {
		return conclude(p, verdict{Kind: report.KindUnexplained, Cause: report.Other})
	}
	v := verdict{Kind: storageKind(p)}
	for _, trouble := range etcdTroubles {
		// A late heartbeat counts as a slow disk too, but any pause of etcd makes it late.
		if p.Conditions.Count(trouble) > 0 && (trouble != kube.EtcdSlowDisk || p.SlowSyncs > 0) {
			v.Trouble, v.Severity = trouble, leastSeverity(p, trouble)
			break
		}
	}
	return conclude(p, v)
}

func storageKind(p *incident.Incident) report.Kind {
	onlySlowLines := p.Conditions.Total() == p.Conditions.Count(kube.EtcdSlowDisk)+p.Conditions.Count(kube.EtcdSlowRequest)
	switch {
	case p.Subject != "": // set by a caller that sums up the incidents of one Lister
		return report.KindClientLists
	case p.Condition == kube.EtcdFull && p.Failures() > 0, p.Requests == 0 && CallsFailed(p):
		return report.KindEtcdErrors
	case p.Requests == 0 && p.Longest == 0 && !onlySlowLines:
		return report.KindEtcdErrors
	case p.Requests == 0, p.Episodes > 1, !p.IsStall() && p.Failures() < Several:
		return report.KindSlowStorage
	}
	return report.KindStorageStall
}

// CallsFailed reports whether more failed than the requests that merely timed out.
func CallsFailed(p *incident.Incident) bool { return p.Failures() > p.Timeouts || p.EtcdErrors() > 0 }

func onlyRequestsTell(p *incident.Incident) bool { return p.EtcdErrors()+p.Conditions.Total() == 0 }

// MayBeStandstill is true where the logs would be the same if the server had stood still
// instead of etcd: its requests began together and ended together, and nothing happened between.
func MayBeStandstill(p *incident.Incident) bool {
	together := p.Ends.Length() <= incident.Together && p.Starts.Length() <= incident.Together
	nothingElse := p.ServerRan+p.Records.EtcdLines == 0 && p.Conditions.Total() == p.Conditions.Count(kube.EtcdTimeout)
	return p.IsStall() && together && nothingElse && p.Servers.Top().Count == p.Servers.Total()
}

// MayBeWebhooks is true where nothing but blind creates points at storage.
func MayBeWebhooks(p *incident.Incident) bool {
	return p.Requests > 0 && p.BlindCreates == p.Requests && onlyRequestsTell(p)
}

// Lister returns the client whose large LISTs are four in five of a storage incident.
// Many keys released at once are etcd's doing, whoever asked for them.
func Lister(p *incident.Incident) string {
	etcdsDoing := p.EtcdErrors() > 0 || p.Conditions.Total() > p.Conditions.Count(kube.EtcdSlowRequest) || len(p.Keys) >= Several && p.EndedTogether()
	if client := p.Listers.Top(); p.Verdict.Cause == report.Storage && !etcdsDoing && 5*client.Count >= 4*p.Requests {
		return client.Name
	}
	return ""
}
