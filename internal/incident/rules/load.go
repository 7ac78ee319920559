// Clients that load the server. buckets.go finds them in the audit log.
//
// The busiest client is not thereby at fault. Each pattern is one that no client needs, at a
// rate that none needs for long. The limits are absolute, so a loop is found however long it has run.

package rules

import (
	"cmp"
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
		name: ListStorm, why: "One program's LISTs keep the server busy, and take more of its time than all requests but LISTs.",
		// In seconds of the server's time. An informer's start takes a few, and does not recur.
		rate: 0.5, burst: 10, length: 5 * time.Second, of: program, mustDominate: true,
		cost: func(r *parser.Record) float64 {
			// The least is what any request costs. The most keeps a few that hung from counting as many.
			const least, most = 0.02, 1
			return costIf(string(r.Request.Verb) == "LIST" && !kube.IsDenial(r.Request.Status), min(max(r.Latency.Value.Seconds(), least), most))
		},
		explains: []consequence{{Margin: catchUp, If: mayBeLoad}},
	},
	{
		name: HotLoop, why: "One object is written again and again, faster than any heartbeat.",
		// A leader renews its lease every 2 s. A rollout's status changes some dozen times in a row.
		rate: 1, burst: 100, length: loopLength, of: object,
		cost: func(r *parser.Record) float64 {
			q := &r.Request
			isUpdate := string(q.Verb) == "PUT" || string(q.Verb) == "PATCH"
			return costIf(isUpdate && len(q.ObjectName) > 0 && (q.Status < kube.StatusBadRequest || q.Status == kube.StatusConflict), 1)
		},
		explains: []consequence{{Rule: HotLoop, Margin: incident.ErrorLinger, If: func(other, p *incident.Incident) bool {
			return other.Load.Object == p.Load.Object && other.Load.Resource == p.Load.Resource // two writers fight
		}}},
	},
	{
		name: WatchStorm, why: "A client ends its watches at once, and each new one costs the server a cache's contents.",
		// An informer keeps a watch for 5 to 10 minutes, and backs off to 30 s when it fails.
		rate: 1, burst: 100, length: loopLength, of: client,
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
		name: ObjectFlood, why: "A client keeps creating objects of one kind, and does not delete them.",
		// Two a second are a million in a week, at which etcd is full. A batch of jobs is a few hundred.
		rate: 2, burst: 200, length: loopLength, of: clientAndResource,
		cost: func(r *parser.Record) float64 {
			// Who names its objects is mostly working off a list, as an install or a restore does.
			const named = 0.25
			q := &r.Request
			// Events expire, and the others are not stored.
			if q.Status >= kube.StatusBadRequest || len(q.Subresource) > 0 || string(q.Resource) == "events" || !signal.NeedsEtcd(r) {
				return 0
			}
			created := costIf(string(q.Verb) == "POST", cmp.Or(costIf(len(q.ObjectName) > 0, named), 1))
			return created - costIf(string(q.Verb) == "DELETE", 1)
		},
	},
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
				if p.of == program || !isPersonal(e.Username) {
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

// isPersonal is false of the users that say nothing of who runs a program.
func isPersonal(user string) bool {
	return user != "" && user != "system:anonymous" && string(kube.UserClass([]byte(user))) != kube.AnyNode
}

// IsCulprit reports whether a user's requests are the load itself.
func IsCulprit(p *incident.Incident, user string) bool {
	return p.Loaders.Count(user) > 0 || !isPersonal(user) && !isPersonal(p.Load.Username)
}

// Hurt is how many of the slow or failed requests were not the culprit's.
func Hurt(p *incident.Incident) int { return p.Clients.Total() - p.Clients.Count(p.Load.Client) }

func judgeLoad(p *incident.Incident) verdict {
	v := verdict{Kind: report.KindClientLoad, Pattern: p.Rule.Name, Severity: report.Warning, Subject: p.Load.Client}
	user := p.Loaders.Top()
	if isPersonal(user.Name) && (p.Rule.Name != ListStorm || 5*user.Count >= 4*p.Load.Requests) { // as in NearlyAll
		v.Subject = user.Name
	}
	v = conclude(p, v)
	if Hurt(p) == 0 {
		v.Severity = report.Warning
	}
	return v
}

func isOwnQueue(queue, load *incident.Incident) bool {
	return load.Loaders.Count(NearlyAll(&queue.Users)) > 0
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
	isOwn := 2*p.Clients.Count(storm.Load.Client) >= p.Clients.Total() && p.Requests > 0
	return isOwn || p.Period.Start.Sub(storm.Period.Start) < incident.LongLinger
}

// relists are what every informer does when it has lost its watch. backoff says for how long after
// the cause the first of them may come, if at all. A storm that was there before is no consequence, and may be the cause.
func relists(backoff func(cause *incident.Incident) time.Duration) consequence {
	return consequence{Margin: incident.LongestRequest, If: func(storm, cause *incident.Incident) bool {
		isRelisting := storm.Rule.Name == ListStorm || storm.Rule.Name == WatchStorm
		inTime := storm.Load.Start.Sub(cause.Period.Start) > -catchUp && storm.Load.Start.Sub(cause.Period.End) < backoff(cause)
		return isRelisting && inTime && backoff(cause) > 0
	}}
}

// slowRelists follow once the relists are the cause's.
var slowRelists = consequence{Margin: incident.LongestRequest, If: func(p, cause *incident.Incident) bool {
	return cause.Load.Requests > 0 && 2*p.Clients.Count(cause.Load.Client) > p.Clients.Total()
}}
