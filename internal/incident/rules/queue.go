// Requests that API Priority and Fairness held back or rejected.

package rules

import (
	"cmp"
	"time"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/top"
)

const queue = "queue"

// Queue is a priority level that is full.
var Queue = &incident.Rule{
	Name: queue, Cause: report.Queue, Linger: incident.ErrorLinger,
	Why:     "A request waited in the queue or got its 429, or was slow for no other reason while others of its user did.",
	Claim:   claimQueue,
	Reaches: reachesFlow,
	Explains: []consequence{
		{Rule: timeouts, Margin: backlog},
		{Rule: admission, Margin: incident.Together, If: func(webhook, queue *incident.Incident) bool {
			return webhook.Failures() == 0 && webhook.MaxWait < loadedWebhook && heldSeats(webhook, queue)
		}},
		{Rule: slow, Margin: incident.Together, If: heldSeats},
		{Rule: slowElsewhere, Margin: incident.Together, If: heldSeats},
		{Rule: leaderElection, Margin: incident.ErrorLinger},
	},
	Judge: func(p *incident.Incident) verdict {
		return conclude(p, verdict{Kind: report.KindQueue, Subject: cmp.Or(NearlyAll(&p.Users), NearlyAll(&p.PriorityLevels), NearlyAll(&p.Clients))})
	},
}

const (
	// queueMemory is how near to a request its client must have been rejected or queued: the Retry-After of a 429.
	queueMemory = time.Second
	// longWait is a wait in which a slow request could have begun and ended, and so have left a record.
	longWait = 2 * kube.TraceThreshold
	// loadedWebhook is how slow a flood alone may make a webhook: a few calls ahead of this one, each too quick to be traced.
	loadedWebhook = 3 * slowWait
)

// heldSeats is true of the few requests, all of the queue's user, that ran while the others waited.
func heldSeats(running, queue *incident.Incident) bool {
	return queue.Requests >= 2*running.Requests && running.Users.Count(queue.Users.Top().Name) == running.Requests
}

var (
	queuedByFlow = incident.Index(func(e *event) (string, bool) { return e.Flow(), e.Cause == report.Queue && e.Flow() != "" })
	slowByFlow   = incident.Index(func(e *event) (string, bool) { return e.Flow(), e.IsSlow() })
)

func claimQueue(e *event, around *surroundings) claim {
	unexplained := e.IsSlow() && (e.Cause == report.Other || e.Wait < slowWait)
	if e.Cause != report.Queue && unexplained && wasQueued(e, around) {
		return claim{Strength: incident.Coincident}
	}
	return stated(e, report.Queue, "")
}

// wasQueued reports whether the request's flow was over its limit while it waited.
// A queue moves: where nothing ended during a long wait, what held the seats is the cause.
func wasQueued(e *event, around *surroundings) bool {
	for _, other := range top.First(incident.EndingFrom(around.In(&queuedByFlow, e.Flow()), e.Start.Add(-queueMemory)), Several) {
		if other.Start.Before(e.End) {
			ended := incident.EndingFrom(around.In(&slowByFlow, e.Flow()), e.Start)
			return e.Length() <= longWait || len(ended) > 0 && e.End.Sub(ended[0].End) >= incident.Together
		}
	}
	return false
}
