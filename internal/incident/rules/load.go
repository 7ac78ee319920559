// Clients that load the server. buckets.go finds them in the audit log.
//
// The busiest client is not thereby at fault. Each pattern is one that no client needs, at a
// rate that none needs for long. The limits are absolute, so a loop is found however long it has run.

package rules

import (
	"math"
	"time"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/parser"
)

// The patterns, which are also the names of their rules.
const (
	ListStorm   = "list_storm"
	HotLoop     = "hot_loop"
	WatchStorm  = "watch_storm"
	DeniedLoop  = "denied_loop"
	ObjectFlood = "object_flood"
)

// loopLength is longer than a client's own retries: client-go gives up after ten, a second apart.
const loopLength = 10 * time.Second

var patterns = []*pattern{
	{
		name: ListStorm, why: "One client's LISTs keep the server busy, and not because all requests are slow.",
		// In seconds of the server's time. An informer's start takes a few, and does not recur.
		rate: 0.5, burst: 10, length: 5 * time.Second, of: client, mustRepeat: true, mustDominate: true, sumsPrograms: true,
		cost: func(r *parser.Record) float64 {
			const least = 0.02 // what any request costs
			return costIf(string(r.Request.Verb) == "LIST" && !kube.IsDenial(r.Request.Status), max(r.Latency.Value.Seconds(), least))
		},
		explains: []consequence{
			{Rule: ListStorm, Margin: incident.ErrorLinger, If: func(other, p *incident.Incident) bool { return other.Load.Client == p.Load.Client }},
			{Margin: catchUp, If: mayBeLoad},
		},
	},
	{
		name: HotLoop, why: "One object is written again and again, faster than any heartbeat.",
		// A leader renews its lease every 2 s. A rollout's status changes some dozen times in a row.
		rate: 1, burst: 100, length: loopLength, of: object,
		cost: func(r *parser.Record) float64 {
			q := &r.Request
			isUpdate := string(q.Verb) == "PUT" || string(q.Verb) == "PATCH"
			isUpdate = isUpdate && !kube.HasParameter(q.URI, "dryRun")
			return costIf(isUpdate && len(q.ObjectName) > 0 && (q.Status < kube.StatusBadRequest || q.Status == kube.StatusConflict), 1)
		},
		explains: []consequence{{Rule: HotLoop, Margin: incident.ErrorLinger, If: func(other, p *incident.Incident) bool {
			return other.Load.Object == p.Load.Object && other.Load.Resource == p.Load.Resource // two writers fight
		}}},
	},
	{
		name: WatchStorm, why: "A client ends its watches at once, and each new one costs the server a cache's contents.",
		// An informer keeps a watch for 5 to 10 minutes, and backs off to 30 s when it fails.
		rate: 1, burst: 100, length: loopLength, of: client, mustRepeat: true,
		cost: func(r *parser.Record) float64 {
			return costIf(string(r.Request.Verb) == "WATCH" && r.Request.Status < kube.StatusBadRequest && r.Latency.Value < loopLength, 1)
		},
	},
	{
		name: DeniedLoop, why: "A client retries what it may not do, without backing off.",
		// Sixty informers that have backed off ask twice a second.
		rate: 2, burst: 100, length: loopLength, of: client,
		cost: func(r *parser.Record) float64 { return costIf(kube.IsDenial(r.Request.Status), 1) },
	},
	{
		name: ObjectFlood, why: "A client keeps creating objects of one kind, and nobody deletes them.",
		// Two a second are a million in a week, at which etcd is full. A batch of jobs is a few hundred.
		rate: 2, burst: 200, length: loopLength, of: clientAndResource,
		cost: objectsAdded,
	},
}

func objectsAdded(r *parser.Record) float64 {
	// Who names its objects is mostly working off a list, as an install or a restore does.
	const named = 0.25
	q := &r.Request
	creates, deletes := string(q.Verb) == "POST", string(q.Verb) == "DELETE"
	switch {
	case !creates && !deletes, q.Status >= kube.StatusBadRequest, len(q.Subresource) > 0:
		return 0
	case string(q.Resource) == "events", !signal.NeedsEtcd(r), kube.HasParameter(q.URI, "dryRun"): // they expire, or are not stored
		return 0
	case deletes && len(q.ObjectName) == 0: // a whole collection, of a size that the log does not give
		return math.Inf(-1)
	case deletes:
		return -1
	case len(q.ObjectName) > 0:
		return named
	}
	return 1
}

func costIf(holds bool, cost float64) float64 {
	if holds {
		return cost
	}
	return 0
}

func loadRules() (rules []*incident.Rule) {
	for _, p := range patterns {
		rules = append(rules, &incident.Rule{
			Name: p.name, Why: p.why, Cause: report.ClientItself, Linger: incident.ErrorLinger,
			Watch: func() incident.Watcher { return &buckets{pattern: p} },
			Claim: func(e *event, _ *surroundings) claim {
				if e.Role != signal.Load || e.Class != p.name {
					return claim{}
				}
				if e.Is(signal.ManyUsers) {
					return claim{Strength: incident.Stated, Subject: e.Client}
				}
				return claim{Strength: incident.Stated, Subject: e.Username}
			},
			Explains: append(p.explains, consequence{Rule: queue, Margin: catchUp, If: isOwnQueue}),
			Judge:    judgeLoad,
		})
	}
	return rules
}

// IsCulprit reports whether a user's requests are the load itself.
func IsCulprit(p *incident.Incident, user string) bool {
	return p.Loaders.Count(user) > 0 || Hurt(p) == 0 || !kube.IsPersonal([]byte(user)) && p.Loaders.Total() == 0
}

// Hurt is how many of the slow or failed requests were not the culprit's.
func Hurt(p *incident.Incident) int {
	return max(p.Clients.Total()-ownRequests(p, p), 0)
}

// ownRequests is how many of p's requests are those of a load's program, or of its users.
func ownRequests(p, load *incident.Incident) (own int) {
	for _, user := range load.Loaders.All() {
		own += p.Users.Count(user.Name)
	}
	return max(own, p.Clients.Count(load.Load.Client))
}

func judgeLoad(p *incident.Incident) verdict {
	v := verdict{Kind: report.KindClientLoad, Pattern: p.Rule.Name, Severity: report.Warning, Subject: p.Load.Client}
	user := p.Loaders.Top()
	if first := p.Loaders.Count(p.Load.Username); 2*first > user.Count { // or writers that fight would take turns
		user = report.Count{Name: p.Load.Username, Count: first}
	}
	if user.Name != "" && (p.Rule.Name != ListStorm || isNearlyAll(user.Count, p.Load.Requests)) {
		v.Subject = user.Name
	}
	v = conclude(p, v)
	if Hurt(p) == 0 {
		v.Severity = report.Warning
	}
	return v
}

func isOwnQueue(queue, load *incident.Incident) bool {
	return load.Loaders.Count(NearlyAll(&queue.Users)) > 0 || load.Loaders.Total() == 0 && NearlyAll(&queue.Clients) == load.Load.Client
}

// mayBeLoad is true of all that a server without spare CPU shows, unless it has a cause of its own.
// A storm that has gone on for long without such harm explains only what its own requests are part of.
func mayBeLoad(p, storm *incident.Incident) bool {
	switch p.Rule.Cause {
	case "", report.Admission, report.Conversion, report.ClientItself:
		return false
	}
	// One thing released them: a storm does not end in an instant.
	frozen := p.Rule.Cause == report.Storage && p.Requests >= Several && p.EndedTogether() && p.MaxWait >= report.ToMillis(catchUp)
	if frozen || p.Rule.Name == serverErrors || p.Condition != "" || p.WebhookFailures.Total() > 0 || hasOwnTrouble(p) {
		return false
	}
	isOwn := 2*ownRequests(p, storm) >= p.Clients.Total() && p.Requests > 0
	return isOwn || p.Period.Start.Sub(storm.Period.Start) < incident.LongLinger
}

// relists are what every informer does when it has lost its watch. backoff says for how long after
// the cause the first of them may come, if at all. A storm that was there before is no consequence, and may be the cause.
func relists(backoff func(cause *incident.Incident) time.Duration) consequence {
	return consequence{Margin: incident.LongestRequest, If: func(storm, cause *incident.Incident) bool {
		listsOnce := storm.Rule.Name == ListStorm && 2*storm.Needless < storm.Load.Requests
		isRelisting := listsOnce || storm.Rule.Name == WatchStorm
		inTime := storm.Load.Start.Sub(cause.Period.Start) > -catchUp && storm.Load.Start.Sub(cause.Period.End) < backoff(cause)
		return isRelisting && inTime && backoff(cause) > 0
	}}
}

// slowRelists follow once the relists are the cause's.
var slowRelists = consequence{Margin: incident.LongestRequest, If: func(p, cause *incident.Incident) bool {
	return cause.Load.Requests > 0 && 2*ownRequests(p, cause) > p.Clients.Total()
}}
