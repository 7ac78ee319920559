// The table of webhooks: calls, delay and failures.

package summary

import (
	"cmp"
	"time"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/incident/rules"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/internal/top"
	"klogstitch.example/klogstitch/parser"
)

type webhooks struct {
	top.Table[webhookRow, *webhookRow]
	failures int
}

type webhookRow struct {
	report.Webhook
	calls    durations
	classes  top.Tally
	delaying report.Period
	waited   report.Millis // by the requests whose bottleneck it was
}

func (w *webhookRow) Weight() float64 {
	return float64(w.waited) + failureWeight*float64(w.Failures) + float64(w.calls.count+w.Denials)
}

func (w *webhooks) named(webhook, kind string, period report.Period) *webhookRow {
	row := w.Row(cmp.Or(webhook, signal.UnnamedWebhook), maxRows)
	row.Type = cmp.Or(row.Type, kind)
	row.Widen(period)
	return row
}

// addCalls counts the traces and spans that are calls. Records that enclose a
// call repeat its webhook's name and latency, so those fields are no guide.
func (w *webhooks) addCalls(r *parser.Record, period report.Period) {
	if kind := kube.KindOfSpan(r.Trace.Name).WebhookType(); kind != "" {
		w.named(cmp.Or(signal.Name(r.Webhook.Name), signal.WebhookName(r.Trace.Name, r.Fields)), kind, period).calls.add(report.ToMillis(r.Latency.Value))
	}
	for i := range r.Trace.Steps {
		s := &r.Trace.Steps[i]
		if kind := kube.KindOfSpan(s.Name).WebhookType(); kind != "" {
			w.named(signal.WebhookName(s.Name, s.Fields), kind, within(period, s.Start, s.Elapsed)).calls.add(report.ToMillis(s.Elapsed))
		}
	}
}

func within(p report.Period, offset, length time.Duration) report.Period {
	if offset < 0 || length < 0 || length > p.End.Sub(p.Start)-offset {
		return p
	}
	return report.Period{Start: p.Start.Add(offset), End: p.Start.Add(offset + length)}
}

func (w *webhooks) add(e *incident.Event) {
	switch {
	case e.Role == signal.WebhookFailure:
		w.addFailure(e)
	case e.IsSlow() && (e.Blame.Rule == rules.Admission || e.Blame.Rule == rules.Conversion):
		row := w.named(e.Blame.Subject, "", report.Period{})
		row.Delayed++
		row.waited += e.Wait
		row.delaying.Widen(e.Period)
	}
}

func (w *webhooks) addFailure(e *incident.Event) {
	row := w.named(e.Webhook, e.WebhookType, e.Period)
	row.Service = cmp.Or(row.Service, e.Subject)
	if e.Class == kube.FailureDenied {
		row.Denials++
		return
	}
	w.failures++
	row.Failures++
	row.classes.Add(e.Class, 1)
	row.LastError = e.Err
	if e.Is(signal.FailedOpen) {
		row.FailedOpen++
	} else if e.Is(signal.FailedClosed) {
		row.FailedClosed++
	}
}

func (w *webhooks) fill(r *report.Report) {
	r.Webhooks = list(r, "webhooks", &w.Table, func(name string, row *webhookRow) report.Webhook {
		if row.End.IsZero() {
			row.Period = row.delaying
		}
		row.Name, row.Calls, row.FailureClasses = name, row.calls.stats(), row.classes.Counts()
		return row.Webhook
	})
}
