// Webhooks that are slow or fail: admission, conversion, authentication and authorization.

package rules

import (
	"cmp"
	"slices"
	"strings"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/internal/top"
)

const admission, conversion, authentication = "admission-webhook", "conversion-webhook", "authentication"

// Admission is one admission webhook, or a chain that the audit log times together.
var Admission = &incident.Rule{
	Name: admission, Cause: report.Admission, Linger: incident.LongLinger,
	Why:   "A request's record puts most of its time in the webhook, or a call to it failed.",
	Claim: claimAdmission,
	Reaches: func(cause, symptom *event) bool {
		if cause.Role == signal.WebhookFailure { // it names no resource
			return symptom.IsWrite() && outlastsTimeout(symptom)
		}
		return symptom.IsWrite() && symptom.Resource == cause.Resource
	},
	Explains: []consequence{
		// A chain, and the one of it that a trace names.
		{Rule: admission, Margin: incident.Together, If: func(chain, one *incident.Incident) bool {
			return chain.Subject != one.Subject && isInChain(one.Subject, chain.Subject)
		}},
		missedRenewal,
	},
	Judge: judgeWebhook,
}

// Conversion is the conversion webhook of one CRD.
var Conversion = &incident.Rule{
	Name: conversion, Cause: report.Conversion, Linger: incident.LongLinger,
	Why: "A request's record puts most of its time in a conversion, or one failed.",
	Claim: func(e *event, _ *surroundings) claim {
		return stated(e, report.Conversion, cmp.Or(e.Webhook, signal.UnnamedWebhook))
	},
	Reaches: func(cause, symptom *event) bool { return cause.IsSlow() && symptom.Resource == cause.Resource },
	Explains: []consequence{
		// Its failures name a host, and its traces a CRD.
		{Rule: conversion, Margin: incident.Together, If: func(failing, slow *incident.Incident) bool { return failing.Requests == 0 && slow.Requests > 0 }},
		{Rule: watchCache, Margin: incident.ErrorLinger}, // the cache converts what it lists
		missedRenewal,
	},
	Judge: judgeWebhook,
}

// Authentication and Authorization have no subject: a server has one webhook for each.
var (
	Authentication = authRule(authentication, report.Authentication)
	Authorization  = authRule("authorization", report.Authorization)
)

func authRule(name string, cause report.Cause) *incident.Rule {
	return &incident.Rule{
		Name: name, Cause: cause,
		Why:      "A request's record puts most of its time in " + name + ", or that webhook failed.",
		Claim:    func(e *event, _ *surroundings) claim { return stated(e, cause, "") },
		Reaches:  reachesFlow,
		Explains: []consequence{missedRenewal},
		Judge: func(p *incident.Incident) verdict {
			if p.WebhookFailures.Total() == 0 {
				return conclude(p, verdict{Kind: report.KindSlowAuth})
			}
			return conclude(p, verdict{Kind: report.KindWebhook, Subject: p.Webhooks.Top().Name})
		},
	}
}

// judgeWebhook takes even one slow call seriously: it names who is to act.
func judgeWebhook(p *incident.Incident) verdict {
	return conclude(p, verdict{Kind: report.KindWebhook, Severity: report.Warning})
}

var timedOutCalls = incident.Index(func(e *event) (string, bool) {
	return e.Server, e.IsWebhookTimeout() && e.Cause == report.Admission
})

// claimAdmission takes the name from a call that timed out as the request ended. The audit
// log names no validating webhook, and all the mutating ones together.
func claimAdmission(e *event, around *surroundings) claim {
	if e.Cause != report.Admission || e.Class == kube.FailureDenied { // a webhook's considered no
		return claim{}
	}
	if e.IsSlow() {
		for _, call := range top.First(incident.EndingFrom(around.In(&timedOutCalls, e.Server), e.End.Add(-incident.Together)), incident.MaxAsked) {
			if !call.End.After(e.End.Add(incident.Rounding)) && (e.Webhook == "" || isInChain(call.Webhook, e.Webhook)) {
				return stated(e, report.Admission, call.Webhook)
			}
		}
	}
	return stated(e, report.Admission, cmp.Or(e.Webhook, signal.UnnamedWebhook))
}

func isInChain(webhook, chain string) bool {
	return slices.Contains(strings.Split(chain, signal.ChainSeparator), webhook)
}

// outlastsTimeout reports whether a symptom is long enough to hold a webhook's timeout.
func outlastsTimeout(symptom *event) bool {
	const shortestTimeout report.Millis = 1000 // timeoutSeconds: 1
	return !symptom.IsSlow() || symptom.Latency >= shortestTimeout
}

// isCanceledWebhook is true of calls that ended only because their requests did.
func isCanceledWebhook(p, _ *incident.Incident) bool {
	return p.Requests == 0 && p.WebhookFailures.Total() > 0 && p.WebhookFailures.Total() == p.WebhookFailures.Count(kube.FailureCanceled)
}
