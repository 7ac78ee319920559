// Symptoms of which no log names a cause. They are kept apart, since each follows from different causes.

package rules

import (
	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
)

const serverErrors, timeouts, slowElsewhere, slow = "server-errors", "timeouts", "slow-outside-storage", "slow"

// ServerErrors is requests that failed with a 5xx, by the APIService that gave it.
var ServerErrors = &incident.Rule{
	Name: serverErrors, Cause: report.Other, Prolongs: true,
	Why: "Requests got a 5xx whose error names no cause.",
	Claim: func(e *event, _ *surroundings) claim {
		return symptom(e, e.Role == signal.FailedRequest || e.APIService != "", e.APIService)
	},
	Judge: func(p *incident.Incident) verdict {
		stray, notReady := p.Requests == 0 && p.Failures() < Several, p.Subject == "" && isStartingUp(p)
		return conclude(p, verdict{Kind: report.KindServerErrors, Usual: stray || notReady})
	},
}

// Timeouts is those that ended with nothing slow.
var Timeouts = &incident.Rule{
	Name: timeouts, Cause: report.Other, Prolongs: true,
	Why:      "Requests timed out, and nothing with a cause ended with them.",
	Claim:    func(e *event, _ *surroundings) claim { return symptom(e, e.Role == signal.TimeoutLine, "") },
	Explains: []consequence{{Rule: leaderElection, Margin: incident.ErrorLinger}},
	Judge: func(p *incident.Incident) verdict {
		v := conclude(p, verdict{Kind: report.KindTimeouts})
		if MayBeHangUps(p) && v.Severity == report.Critical {
			v.Severity = report.Warning
		}
		return v
	},
}

// MayBeHangUps is true where all ask for one thing, and nothing else is amiss. A client that gives up early leaves the same lines.
func MayBeHangUps(p *incident.Incident) bool {
	return p.Timeouts >= Several && p.TimedOutURIs.Top().Count == p.Timeouts && p.Likely+p.Statuses.Total()+p.Conditions.Total() == 0
}

// SlowElsewhere is kept from Slow, so that no outage of etcd takes it in.
var SlowElsewhere = &incident.Rule{
	Name: slowElsewhere, Cause: report.Other,
	Why: "Requests were slow, and their calls to etcd were not.",
	Claim: func(e *event, _ *surroundings) claim {
		return symptom(e, e.Is(signal.ClearsStorage|signal.OutsideStorage), "")
	},
	Explains: followsSlowness,
	Judge:    judgeSlowness,
}

// Slow is all other slow requests.
var Slow = &incident.Rule{
	Name: slow, Cause: report.Other,
	Why:      "Requests were slow, and no record says where.",
	Claim:    func(e *event, _ *surroundings) claim { return symptom(e, e.IsSlow(), "") },
	Explains: append([]consequence{{Rule: slowElsewhere, Margin: incident.Together}}, followsSlowness...),
	Judge:    judgeSlowness,
}

var followsSlowness = []consequence{{Rule: timeouts, Margin: backlog}, missedRenewal}

func symptom(e *event, fits bool, subject string) claim {
	if e.Cause != report.Other || !fits {
		return claim{}
	}
	return claim{Strength: incident.Symptom, Subject: subject}
}

func judgeSlowness(p *incident.Incident) verdict {
	notReady := p.Routine == p.Requests && p.RequestError == "" && isStartingUp(p)
	return conclude(p, verdict{Kind: report.KindUnexplained, Usual: notReady})
}

// isOwnError is false for the errors of an aggregated API, which has its own storage.
func isOwnError(errors, _ *incident.Incident) bool { return errors.Subject == "" }
