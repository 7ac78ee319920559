// A slow request as the report lists it.

package summary

import (
	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/incident/rules"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/internal/top"
)

// waterfall returns e's request with its calls as spans before its own steps.
func waterfall(e *incident.Event) report.Request {
	q := report.Request{
		Source: e.Source, Sources: []report.Source{e.Source}, Period: e.Period, Latency: e.Latency, Likely: e.IsLikelyVictim(),
		Server: e.Server, TraceName: e.TraceName, TraceID: e.TraceID, Verb: e.Verb, Resource: e.Resource, URI: e.URI, Status: e.Status,
		Client: e.Client, UserAgent: e.UserAgent, ClientIP: e.ClientIP, Username: e.Username, Err: e.Err, AuditID: e.AuditID,
		EtcdKey: e.EtcdKey, Webhook: e.Webhook, Steps: []report.Step{},
	}
	q.Cause, _, q.Inferred = e.Verdict()
	if e.Blame.Rule == rules.Admission && e.Blame.Subject != signal.UnnamedWebhook {
		q.Webhook = e.Blame.Subject
	}
	if e.Is(signal.HasAuditEvent) && e.Source != report.SourceAudit {
		q.Sources = append(q.Sources, report.SourceAudit)
	} else if e.Is(signal.HasRequestLine) && e.Source == report.SourceAudit {
		q.Sources = append(q.Sources, report.SourceAPIServer)
	}
	for _, call := range e.Calls {
		offset, detail := report.ToMillis(call.Start.Sub(e.Start)), ""
		if call.Role == signal.WebhookCall {
			detail = "webhook: " + call.Webhook
		} else if call.EtcdKey != "" {
			detail = "key: " + call.EtcdKey
		}
		q.Steps = append(q.Steps, report.Step{Name: call.TraceName, Span: true, Start: offset, Elapsed: call.Latency, Detail: detail})
		for _, s := range waterfall(call).Steps {
			s.Depth, s.Start = s.Depth+1, s.Start+offset
			q.Steps = append(q.Steps, s)
		}
	}
	q.Steps = append(q.Steps, e.Steps...)
	q.Steps, q.StepsCut = top.First(q.Steps, signal.MaxSteps), e.StepsCut+max(0, len(q.Steps)-signal.MaxSteps)
	return q
}
