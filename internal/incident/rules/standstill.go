// A server that stood still. activity.go finds the silences.

package rules

import (
	"slices"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
)

// ServerStall is one API server that got no CPU.
var ServerStall = &incident.Rule{
	Name: "server-stall", Cause: report.ServerItself,
	Why:     "While a server stands still nothing arrives and nothing completes; while etcd or a webhook does, requests still arrive.",
	Watch:   func() incident.Watcher { return new(activity) },
	Claim:   claimStandstill,
	Reaches: func(_, _ *event) bool { return true },
	Explains: append([]consequence{{Margin: catchUp, If: func(effect, cause *incident.Incident) bool {
		return isMerelySlow(effect) && isOnServer(effect, cause)
	}}}, followsOutage(isOnServer)...),
	Judge: func(p *incident.Incident) verdict {
		wasDown := p.Requests == 0 && !p.Started.Before(p.Period.Start) // the silence before a start
		return conclude(p, verdict{Kind: report.KindServerStall, Severity: report.Warning, IsNode: true, Usual: wasDown})
	},
}

var standstills = incident.Index(func(e *event) (string, bool) { return "", e.Role == signal.Standstill })

// claimStandstill claims a request if a standstill of its server took most of its time.
func claimStandstill(e *event, around *surroundings) claim {
	if !e.IsSlow() {
		// What silences several servers at once is on the way to them, or on their logs' way.
		if e.Is(signal.Unconfirmed) && slices.ContainsFunc(incident.EndingFrom(around.In(&standstills, ""), e.Start), func(other *event) bool {
			return other.Server != e.Server && other.Overlap(e.Period) > e.Length()/2
		}) {
			return claim{}
		}
		return stated(e, report.ServerItself, e.Server)
	}
	for _, still := range incident.EndingFrom(around.In(&standstills, ""), e.Start) {
		if still.Start.After(e.End) {
			break
		}
		// Two audit logs may have been put down to one server.
		sameServer := still.Server == e.Server && (still.Source == report.SourceAPIServer || !e.Is(signal.HasAuditEvent))
		if (still.Log == e.Log || sameServer) && 2*report.ToMillis(e.Overlap(still.Period)) >= e.Latency {
			return claim{Strength: incident.Overriding, Subject: still.Server}
		}
	}
	return claim{}
}

func isOnServer(effect, standstill *incident.Incident) bool {
	return effect.Servers.Total() == effect.Servers.Count(standstill.Subject)
}

// isMerelySlow is true of all that a server's own standstill can feign. If the whole
// node stood still, that includes one slow write to etcd's disk.
func isMerelySlow(p *incident.Incident) bool {
	waited := p.Rule.Cause != "" && p.Standstills+p.Load.Requests+p.Crashes+p.Panics == 0 && p.Rule.Name != serverErrors && p.Condition == ""
	cutShort := p.WebhookFailures.Count(kube.FailureCanceled) + p.WebhookFailures.Count(kube.FailureTimeout)
	return waited && p.SlowSyncs <= 1 && p.WebhookFailures.Total() == cutShort
}
