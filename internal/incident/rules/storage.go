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
		{Rule: slow, Margin: incident.ErrorLinger, If: waitedToReconnect},
		{Rule: slow, Margin: clockSkew, If: isSameWait, Skewed: true},
		{Rule: queue, Margin: catchUp, If: both(isOutage, keptSeats)},
		{Rule: authentication, Margin: incident.Together, If: both(isOutage, readsToken)},
		{Margin: backlog, If: both(isOutage, isCanceledWebhook)},
		{Rule: otherCondition, Margin: incident.ErrorLinger, If: both(isOutage, isClockDrift)},
		missedRenewal, relists(backoffAfter), slowRelists,
	}, followsOutage(isOutage)...),
	Judge: judgeStorage,
}

const (
	// lastErrors is how long after an outage requests still fail on broken connections.
	lastErrors = 5 * time.Second
	// lastTimeouts is the same for timeouts: kubelets give up after 10 s, and their lines come later still.
	lastTimeouts = 15 * time.Second
	// clockSkew is how far apart the clocks of nodes drift before anyone notices.
	clockSkew = 6 * time.Second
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
	harmless := p.Conditions.Count(kube.EtcdSlowCompaction) + p.Conditions.Count(kube.EtcdPeerUnreachable) // by themselves
	return p.Requests >= Several || p.EtcdErrors()+p.Crashes > 0 || p.Conditions.Total() > harmless
}

// backoffAfter is 0 where etcd was only slow, which ends no watch. client-go doubles its
// wait up to ErrorLinger, so it waits about as long again as it has been failing.
func backoffAfter(outage *incident.Incident) time.Duration {
	if outage.Conditions.Count(kube.EtcdNoLeader)+outage.Conditions.Count(kube.EtcdUnreachable)+outage.Crashes == 0 {
		return 0
	}
	return min(outage.Period.Length(), incident.ErrorLinger) + lastErrors
}

// waitedToReconnect is true of requests that began while etcd was unreachable. gRPC backs
// off between its dials, so they end some time after the last that failed.
func waitedToReconnect(requests, outage *incident.Incident) bool {
	began := requests.Period.Start
	return outage.Conditions.Count(kube.EtcdUnreachable) > 0 && began.Sub(outage.Period.Start) > -backlog && began.Before(outage.Period.End)
}

// isSameWait is true where etcd logged long waits that hardly any request shows, and requests waited
// about as long a little before or after: the two logs' clocks differ.
func isSameWait(requests, etcd *incident.Incident) bool {
	ratio := requests.Period.Length().Seconds() / etcd.Period.Length().Seconds()
	return etcd.Longest >= report.ToMillis(longWait) && etcd.Requests < requests.Requests && 0.5 < ratio && ratio < 2
}

// keptSeats is true of a queue behind requests that waited long. A flood that came first is no consequence.
func keptSeats(queue, outage *incident.Incident) bool {
	return outage.Period.Length() >= longWait && !queue.Period.Start.Before(outage.Period.Start)
}

// readsToken is true unless a webhook failed: checking a service account's token reads from etcd.
func readsToken(authentication, _ *incident.Incident) bool {
	return authentication.WebhookFailures.Total() == 0
}

// isClockDrift is true of what etcd's prober concludes when an answer was held up.
func isClockDrift(p, _ *incident.Incident) bool { return p.Condition == kube.EtcdClockDrift }

func claimStorage(e *event, around *surroundings) claim {
	if e.Condition == kube.EtcdNoLeader && e.Source == report.SourceEtcd && wasHandover(e, around) {
		return claim{}
	}
	if e.Condition == kube.EtcdUnreachable && e.Role == signal.ConditionLine && around.IsStopping(e) { // so is its node's etcd
		return claim{}
	}
	mayHaveWaited := e.IsSlow() && e.Cause == report.Other && !e.Is(signal.OutsideStorage|signal.ClearsStorage)
	if mayHaveWaited && !e.End.IsZero() && etcdWasSlow(e, around.In(&etcdWaits, "")) {
		return claim{Strength: incident.Stated}
	}
	return stated(e, report.Storage, "")
}

var elections = incident.Index(func(e *event) (string, bool) { return e.Server, e.Condition == kube.EtcdLeaderChanged })

// wasHandover reports whether a member that lost its leader had the next at once. That takes a few milliseconds if it is planned.
func wasHandover(lost *event, around *surroundings) bool {
	next := incident.EndingFrom(around.In(&elections, lost.Server), lost.End)
	return len(next) > 0 && next[0].End.Sub(lost.End) < incident.Together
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

// etcdTroubles can name a storage incident, the most telling first. A defragmentation
// makes the disk slow, and a slow disk a compaction, and any of them makes a member lose its peers.
var etcdTroubles = []string{
	kube.EtcdCorrupt, kube.EtcdFull, incident.EtcdDied, kube.EtcdUnreachable, kube.EtcdNoLeader, kube.EtcdDefrag, kube.EtcdSlowDisk,
	kube.DatastoreSlow, kube.EtcdSlowCompaction, kube.EtcdStopped, kube.EtcdPeerUnreachable, kube.EtcdLeaderChanged,
}

func troubleOf(p *incident.Incident) string {
	for _, trouble := range etcdTroubles {
		stated := p.Conditions.Count(trouble) > 0 && (trouble != kube.EtcdSlowDisk || p.SlowSyncs > 0)
		if stated || trouble == incident.EtcdDied && p.Crashes > 0 {
			return trouble
		}
	}
	return ""
}

// hasOwnTrouble reports whether etcd had a trouble that no client's requests cause.
func hasOwnTrouble(p *incident.Incident) bool {
	trouble := troubleOf(p)
	return trouble != "" && trouble != kube.EtcdSlowCompaction
}

func judgeStorage(p *incident.Incident) verdict {
	// Writes that are held outside storage and released with those inside: so it looks when the server stands still.
	if p.OutsideStorage >= max(2, p.Requests) && onlyRequestsTell(p) {
		return conclude(p, verdict{Kind: report.KindUnexplained, Cause: report.Other})
	}
	v := verdict{Kind: storageKind(p), Trouble: troubleOf(p)}
	if v.Trouble != "" {
		v.Severity, v.Subject = leastSeverity(p, v.Trouble), memberAtFault(p, v.Trouble)
		v.IsNode = v.Subject != ""
	}
	v = conclude(p, v)
	hurtNobody := p.Requests+p.Likely+p.Failures() == 0
	onlyOwnRequests := p.Requests == p.Routine && p.Clients.Total() == p.Clients.Count(kube.LoopbackClient)
	switch {
	case hurtNobody && states(p, kube.EtcdSlowCompaction): // it runs every five minutes, in batches between the requests
		v.Usual, v.Severity = true, report.Info
	case hurtNobody && isMaintenance(p):
		v.Severity = report.Info
	case v.Trouble == kube.EtcdUnreachable && onlyOwnRequests && p.Period.Start.After(p.Started) && isStartingUp(p): // at a boot, the two start side by side
		v.Starting, v.Severity = true, report.Info
	}
	return v
}

// isMaintenance is true of what any upgrade shows. A member that is replaced is back within the time that a pod takes to start.
func isMaintenance(p *incident.Incident) bool {
	planned := []string{kube.EtcdDefrag, kube.EtcdLeaderChanged, kube.EtcdStopped}
	if p.Period.Length() < incident.LongestRequest {
		planned = append(planned, kube.EtcdPeerUnreachable)
		if p.Conditions.Count(kube.EtcdStopped) > 0 {
			planned = append(planned, kube.EtcdUnreachable)
		}
	}
	return states(p, planned...)
}

// states reports whether all of p's conditions are among these.
func states(p *incident.Incident, conditions ...string) bool {
	return p.Conditions.Total() > 0 && !slices.ContainsFunc(p.Conditions.All(), func(c report.Count) bool { return !slices.Contains(conditions, c.Name) })
}

// memberAtFault returns "" unless the logs point at one member. One alone cannot cost the others their leader for so
// long that their clients are told.
// Every member logs a lost leader, so there the peer that they lost is at fault.
func memberAtFault(p *incident.Incident, trouble string) string {
	if p.Condition != "" || p.EtcdClasses.Count(kube.ClassNoLeader) > 0 {
		return ""
	}
	for _, sign := range []string{trouble, kube.EtcdStopped, kube.EtcdPeerUnreachable} {
		whom := p.Suffering(sign)
		if whom.Total() > 0 && sign != kube.EtcdNoLeader && sign != kube.EtcdLeaderChanged {
			return NearlyAll(&whom)
		}
	}
	return ""
}

func storageKind(p *incident.Incident) report.Kind {
	onlySlowLines := p.Conditions.Total() == p.Conditions.Count(kube.EtcdSlowDisk)+p.Conditions.Count(kube.EtcdSlowRequest)
	switch {
	case p.Subject != "": // set by a caller that sums up the incidents of one Lister
		return report.KindClientLists
	case p.Condition != "" && p.Failures() > 0, p.Requests == 0 && CallsFailed(p):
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

func onlyRequestsTell(p *incident.Incident) bool {
	return p.EtcdErrors()+p.Crashes+p.Conditions.Total() == 0
}

// MayBeStandstill is true where the logs would be the same if the server had stood still
// instead of etcd: its requests began together and ended together, and nothing happened between.
func MayBeStandstill(p *incident.Incident) bool {
	together := p.Ends.Length() <= incident.Together && p.Starts.Length() <= incident.Together
	nothingElse := p.ServerRan+p.Records.EtcdLines == 0 && p.Conditions.Total() == p.Conditions.Count(kube.EtcdTimeout)
	return p.IsStall() && together && nothingElse && p.Servers.Top().Count == p.Servers.Total()
}

// WouldShowLaterRequests is false of a stall so short that a request which began during it would leave no trace.
func WouldShowLaterRequests(p *incident.Incident) bool { return p.MaxWait >= report.ToMillis(longWait) }

// MayBeListsLoad is true where one client's large LISTs are half of the requests or more.
func MayBeListsLoad(p *incident.Incident) bool {
	lists := p.Listers.Top().Count
	return lists >= Several && 2*lists >= p.Requests
}

// MayBeWebhooks is true where nothing but blind creates points at storage.
func MayBeWebhooks(p *incident.Incident) bool {
	return p.Requests > 0 && p.BlindCreates == p.Requests && onlyRequestsTell(p)
}

// Lister returns the client whose large LISTs are nearly all of a storage incident.
// Many keys released at once are etcd's doing, whoever asked for them.
func Lister(p *incident.Incident) string {
	etcdsDoing := p.EtcdErrors() > 0 || p.Conditions.Total() > p.Conditions.Count(kube.EtcdSlowRequest) || len(p.Keys) >= Several && p.EndedTogether()
	if client := p.Listers.Top(); p.Verdict.Cause == report.Storage && !etcdsDoing && isNearlyAll(client.Count, p.Requests) {
		return client.Name
	}
	return ""
}
