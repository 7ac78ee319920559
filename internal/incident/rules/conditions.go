// Troubles outside storage that lines state in plain words.

package rules

import (
	"cmp"
	"slices"
	"time"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
)

const (
	aggregatedAPI, watchCache, healthCheck = "aggregated-api", "watch-cache", "health-check"
	leaderElection, otherCondition         = "leader-election", "condition"
)

// availabilityCheck is twice the period at which the aggregator tries its APIServices, and so logs.
const availabilityCheck = time.Minute

// The conditions that explain others or follow from them, and then all the rest.
var (
	AggregatedAPI = conditionRule(aggregatedAPI, kube.AggregatedAPIDown,
		consequence{Rule: serverErrors, Margin: availabilityCheck, If: func(errors, api *incident.Incident) bool { return errors.Subject == api.Subject }},
		consequence{Rule: aggregatedAPI, Margin: availabilityCheck, If: func(unnamed, api *incident.Incident) bool { return unnamed.Subject == "" && api.Subject != "" }})
	Decryption = conditionRule("decryption", kube.DecryptionFailed,
		consequence{Rule: serverErrors, Margin: lastErrors, If: isOwnError},
		consequence{Rule: watchCache, Margin: incident.ErrorLinger},
		consequence{Rule: healthCheck, Margin: incident.ErrorLinger})
	WatchCache     = conditionRule(watchCache, kube.WatchCacheFailing, consequence{Rule: healthCheck, Margin: incident.ErrorLinger})
	HealthCheck    = conditionRule(healthCheck, kube.HealthCheckFailed)
	LeaderElection = conditionRule(leaderElection, kube.LeaderElectionLost)
	TooLarge       = conditionRule("request-too-large", kube.RequestTooLarge)
	OtherCondition = conditionRule(otherCondition, "")
)

// missedRenewal follows where a request waited for as long as a leader gives the renewal of its lease.
var missedRenewal = consequence{Rule: leaderElection, Margin: incident.ErrorLinger, If: func(_, p *incident.Incident) bool { return p.MaxWait >= CriticalWait }}

func conditionRule(name, condition string, explains ...consequence) *incident.Rule {
	return &incident.Rule{
		Name: name, Why: "A line states it.", Linger: incident.LongLinger, Explains: explains, Judge: judgeCondition,
		Claim: func(e *event, _ *surroundings) claim {
			if e.Cause != "" || e.Role > signal.ConditionLine || cmp.Or(condition, e.Condition) != e.Condition {
				return claim{}
			}
			c := claim{Strength: incident.Stated, Condition: e.Condition}
			if condition == kube.AggregatedAPIDown { // each has an owner of its own
				c.Subject = e.Subject
			}
			return c
		},
	}
}

func judgeCondition(p *incident.Incident) verdict {
	if p.Condition == kube.RequestTooLarge { // one client's error, however often it tries
		return verdict{Kind: report.KindCondition, Severity: report.Warning, Subject: cmp.Or(p.Users.Top().Name, p.Clients.Top().Name), Trouble: p.Condition}
	}
	return conclude(p, verdict{
		Kind: report.KindCondition, Subject: cmp.Or(p.Subject, NearlyAll(&p.Subjects)), Trouble: p.Condition,
		Severity: leastSeverity(p, p.Condition), Usual: p.Condition == kube.HealthCheckFailed && isStartingUp(p),
	})
}

// graveConditions stop requests.
var graveConditions = []string{kube.EtcdFull, kube.EtcdUnreachable, kube.EtcdNoLeader, kube.DecryptionFailed, kube.CertificateExpired}

func leastSeverity(p *incident.Incident, condition string) report.Severity {
	switch grave := slices.Contains(graveConditions, condition); {
	case grave && p.Conditions.Total() >= Several, condition == kube.EtcdCorrupt, condition == incident.EtcdDied:
		return report.Critical
	case grave, p.Longest > 0, condition == kube.LeaderElectionLost: // whose process exits
		return report.Warning
	}
	return report.Info
}
