// The words for an incident outside storage. Each function returns the headline.

package wording

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/incident/rules"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/report/display"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/internal/top"
)

// webhook words one finding, whether it was slow, failing or both.
func (w *writer) webhook() string {
	p := w.p
	if next := authAdvice[p.Rule.Cause]; next != nil {
		w.f.Next = slices.Concat(failureAdviceFor(p), next)
		return fmt.Sprintf("failing %s webhook: %s had %s.", p.Rule.Cause, w.f.Subject, display.Plural(p.WebhookFailures.Total(), "failure"))
	}
	var known report.Webhook
	if i := slices.IndexFunc(w.Webhooks, func(h report.Webhook) bool { return h.Name == p.Subject }); i >= 0 {
		known = w.Webhooks[i]
	}
	label, deeds := "slow", []string{}
	if p.Requests > 0 {
		deeds = append(deeds, w.held())
	}
	if failures := cmp.Or(p.WebhookFailures.Total(), p.Statuses.Total()); failures > 0 && (p.Requests == 0 || p.WebhookFailures.Total() > 0) {
		label, deeds = "failing", append(deeds, "had "+display.Plural(failures, "failure"))
	}
	if p.Requests == 0 && p.Likely > 0 {
		deeds = append(deeds, "likely held "+display.Plural(p.Likely, "slow request"))
	}
	if len(deeds) == 0 {
		deeds = append(deeds, "was slow")
	}
	if p.Rule.Cause == report.Conversion || p.WebhookType == "audit" {
		label += " " + cmp.Or(p.WebhookType, "conversion")
	}
	if p.Requests > 0 && known.Calls.Count > 1 {
		w.show("%s in all the traces: median %s, longest %s.", display.Plural(known.Calls.Count, "call"),
			display.Duration(known.Calls.P50), display.Duration(known.Calls.Max))
	}
	if p.FailedClosed > 0 {
		w.show("It failed closed: %s refused.", display.Plural(p.FailedClosed, "request"))
	}
	if p.FailedOpen > 0 {
		w.show("It failed open: %s went on without its check or change.", display.Plural(p.FailedOpen, "request"))
	}
	w.f.Next = webhookAdvice(p, cmp.Or(p.Service, known.Service))
	if chain := strings.Count(p.Subject, signal.ChainSeparator) + 1; chain > 1 {
		w.show("The audit log times the %d webhooks together. It does not tell whether one of them was slow, or each added a little.", chain)
		w.f.Next = chainAdvice
		return fmt.Sprintf("slow webhooks: a chain of %d %s: %s.", chain, strings.Join(deeds, " and "), p.Subject)
	}
	if p.Subject == signal.UnnamedWebhook && p.Requests > 0 {
		w.f.Next = slices.Concat([]string{whichWebhookAdvice}, top.First(w.whatWouldTell(), 2))
	}
	return fmt.Sprintf("%s webhook: %s %s.", label, p.Subject, strings.Join(deeds, " and "))
}

// held tells a call from its request, which may have made several.
func (w *writer) held() string {
	words := "held " + display.Plural(w.p.Requests, "request") + " for " + w.longestWait()
	if slices.ContainsFunc(w.p.Victims, func(e *incident.Event) bool { return e.Latency > w.p.MaxWait+report.ToMillis(kube.TraceThreshold) }) {
		words += " a call (the slowest took " + display.Duration(slices.MinFunc(w.p.Victims, incident.SlowerFirst).Latency) + " in all)"
	}
	return words
}

func (w *writer) restart() string {
	w.showNames("Started as", &w.p.Subjects)
	switch {
	case w.p.Restarts > 1:
		return fmt.Sprintf("restarts%s: the API server started again %d times.", w.onNode(), w.p.Restarts)
	case w.p.Rule == rules.OrderlyRestart:
		w.f.Next = []string{"Nothing, if it was an upgrade or a change of flags. Else look for a failed liveness probe in the kubelet's log."}
		return "orderly restart" + w.onNode() + ": the API server shut down and started again."
	}
	w.show("The log shows no shutdown before it, so it was killed, or its machine stopped.")
	return "restart" + w.onNode() + ": the API server started again."
}

func (w *writer) crash() string {
	if w.p.Restarts > 0 {
		w.show("It started again: %s.", display.Plural(w.p.Restarts, "start"))
	}
	if trouble, known := conditions[w.p.Conditions.Top().Name]; known {
		w.f.Next = trouble.next
		return "crash" + w.onNode() + ": " + trouble.label + "."
	}
	return "crash" + w.onNode() + ": the log has " + display.Plural(w.p.Crashes, "fatal error") + "."
}

// onNode is empty unless the subject is a node with a name of its own.
func (w *writer) onNode() string {
	if !w.p.Verdict.IsNode || w.f.Subject == "" || w.f.Subject == w.p.Verdict.Subject {
		return ""
	}
	return " on " + w.f.Subject
}

func (w *writer) slowAuth() string {
	w.f.Next = authAdvice[w.p.Rule.Cause]
	return fmt.Sprintf("slow %s: %s in it.", w.p.Rule.Cause, w.waited("spent"))
}

func (w *writer) queue() string {
	p := w.p
	var deeds []string
	if n := p.Statuses.Count("429"); n > 0 {
		deeds = append(deeds, display.Plural(n, "request")+" got 429")
	}
	if p.Requests > 0 {
		deeds = append(deeds, w.waited("waited"))
	}
	whose := ""
	if w.f.Subject != "" {
		whose = " for " + w.f.Subject
	}
	w.showNames("Priority levels", &p.PriorityLevels)
	w.showNames("Webhooks that held some of them in their seats", &p.Webhooks)
	if p.Inferred > 0 {
		w.show("%s named no cause of that size, but waited while others of the same user or level were queued or rejected.",
			display.Plural(p.Inferred, "request"))
	}
	return "full queue" + whose + ": " + strings.Join(deeds, ", and ") + "."
}

func (w *writer) standstill() string {
	p := w.p
	length := display.Duration(p.Longest)
	if p.Standstills > 1 {
		length = fmt.Sprintf("up to %s, %d times", length, p.Standstills)
	}
	w.show("No request arrived or completed for %s, though they had been coming steadily. A slow etcd or webhook does not stop arrivals.", length)
	if p.Requests == 0 {
		w.show("No request was caught in it, so the network to the server may have failed instead, or lines of its log were lost.")
		return "server stall" + w.onNode() + ": the API server stood still for " + length + "."
	}
	return fmt.Sprintf("server stall%s: the API server stood still for %s, and %s.", w.onNode(), length, w.waited("took"))
}

func (w *writer) slowResponse() string {
	return fmt.Sprintf("slow response: %s by %s took %s, mostly in writing the answer.",
		display.Plural(w.p.Requests, "request"), cmp.Or(w.p.Subject, "an unnamed client"), w.longestWait())
}

func (w *writer) serverErrors() string {
	if w.p.Panics > 0 {
		w.f.Next = []string{"Read the stack in the log. It is a bug in the server: look for it in the changelog of later patch releases."}
		return "panic: the API server recovered from " + display.Plural(w.p.Panics, "panic") + "."
	}
	headline := "server errors: " + display.Plural(w.p.Statuses.Total(), "request")
	if w.p.Subject != "" {
		w.f.Next = conditions[kube.AggregatedAPIDown].next
		return headline + " to " + w.p.Subject + " got 503."
	}
	return headline + " failed with a 5xx status."
}

func (w *writer) timeouts() string {
	w.f.Next = slices.Concat(w.whatWouldTell(), w.f.Next)
	requests := "requests"
	if w.p.Timeouts > 0 {
		requests = display.Plural(w.p.Timeouts, "request")
	}
	if rules.MayBeHangUps(w.p) {
		w.show("All asked for %s, so one client may have hung up early, which leaves the same lines.", w.p.TimedOutURIs.Top().Name)
	}
	return "timeouts: " + requests + " timed out, and the log does not say why."
}

// unexplained gives what narrows the search, without being proof.
func (w *writer) unexplained() string {
	p := w.p
	w.f.Next = slices.Concat(w.whatWouldTell(), w.f.Next)
	if p.Rule == rules.Storage {
		w.show("Writes that had not reached etcd, or were past it, were held and released with the others: the server itself may have stood still.")
		return "cause unknown: " + w.waited("waited") + " in storage, and as many or more outside it."
	}
	w.show("No record of theirs shows where the time went.")
	if p.Rule == rules.SlowElsewhere {
		w.show("Their own calls to etcd were quick, or they made none.")
	}
	if called := p.Called.Top(); called.Count == p.Requests && p.Requests > 0 {
		w.show("Each passed through the same mutating webhooks, whose time the log does not give: %s.", called.Name)
	}
	return "cause unknown: " + w.waited("took") + w.ending()
}
