// API servers that end, and start again.

package rules

import (
	"time"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
)

// crashLoop is a little longer than the kubelet's longest wait before a restart.
const crashLoop = 6 * time.Minute

const killed = "killed"

// Crash is a server that says why it ends.
var Crash = &incident.Rule{
	Name: "crash", Linger: crashLoop,
	Why: "The server logged a fatal error, or the kernel that it killed the server.",
	Claim: func(e *event, around *surroundings) claim {
		return onServer(e, isServersCrash(e) || e.Role == signal.Panic && wasFatal(e, around))
	},
	Explains: []consequence{{Rule: killed, Margin: crashLoop, If: func(start, crash *incident.Incident) bool { return start.Subject == crash.Subject }}},
	Judge: func(p *incident.Incident) verdict {
		return conclude(p, verdict{Kind: report.KindCrash, Severity: report.Critical, IsNode: true})
	},
}

func isServersCrash(e *event) bool { return e.Role == signal.Crash && e.Cause == "" }

var crashes = incident.Index(func(e *event) (string, bool) { return e.Server, isServersCrash(e) })

// wasFatal is true of a panic outside a handler: the server logs it in the same words, and then lets it go on.
func wasFatal(panicked *event, around *surroundings) bool {
	next := incident.EndingFrom(around.In(&crashes, panicked.Server), panicked.End)
	return len(next) > 0 && next[0].End.Sub(panicked.End) < incident.Together
}

// Killed and OrderlyRestart are servers that start again.
var (
	Killed         = restartRule(killed, false, report.Warning, "The server started again, and had logged nothing of a shutdown.")
	OrderlyRestart = restartRule("orderly-restart", true, report.Info, "The server shut down as it was told to, and started again.")
)

func restartRule(name string, orderly bool, severity report.Severity, why string) *incident.Rule {
	return &incident.Rule{
		Name: name, Why: why, Linger: crashLoop,
		Explains: []consequence{relists(func(*incident.Incident) time.Duration { return startUp })},
		Claim: func(e *event, around *surroundings) claim {
			return onServer(e, e.Is(signal.Restart) && around.FollowsStop(e) == orderly)
		},
		Judge: func(p *incident.Incident) verdict {
			v := verdict{Kind: report.KindRestart, Severity: severity, IsNode: true}
			if p.Restarts >= Several && p.Episodes <= 1 { // a failing liveness probe stops a server in order too
				v.Severity = report.Critical
			}
			return conclude(p, v)
		},
	}
}

// RecoveredPanic fails one request, and the server goes on.
var RecoveredPanic = &incident.Rule{
	Name: "recovered-panic", Cause: report.Other, Linger: incident.LongLinger,
	Why:      "The server logged a panic in a request's handler.",
	Claim:    func(e *event, _ *surroundings) claim { return symptom(e, e.Role == signal.Panic, "") },
	Explains: []consequence{{Rule: serverErrors, Margin: lastErrors, If: isOwnError}},
	Judge: func(p *incident.Incident) verdict {
		return conclude(p, verdict{Kind: report.KindServerErrors, Severity: report.Warning})
	},
}

func onServer(e *event, fits bool) claim {
	if !fits {
		return claim{}
	}
	return claim{Strength: incident.Stated, Subject: e.Server}
}
