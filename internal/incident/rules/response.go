// Answers that took long to write.

package rules

import (
	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
)

// SlowResponse is one client that reads slowly, or asks for much.
var SlowResponse = &incident.Rule{
	Name: "slow-response", Cause: report.Response,
	Why:   "A request's record puts most of its time in encoding and writing the answer.",
	Claim: func(e *event, _ *surroundings) claim { return stated(e, report.Response, e.Client) },
	Reaches: func(cause, symptom *event) bool { // a slow reader delays only itself
		return symptom.Role == signal.TimeoutLine && symptom.Verb == cause.Verb && symptom.Resource == cause.Resource
	},
	Judge: func(p *incident.Incident) verdict { return conclude(p, verdict{Kind: report.KindSlowResponse}) },
}
