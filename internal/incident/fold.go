// Folding: one request counts once, however many of its calls left a trace.

package incident

import (
	"cmp"
	"slices"
	"time"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/internal/top"
)

const (
	// Rounding covers two printed times; a wider one gives calls to their neighbours.
	Rounding = kube.Rounding - time.Millisecond
	// overrun is how long a call may outlast its request, when both time out: it ends once it notices.
	overrun = 250 * time.Millisecond
	// maxCandidates bounds the search for one event's partner. A server has at most 600 requests in flight by default.
	maxCandidates = 2048
	// maxMisses bounds how many operations are asked whether they make a call.
	maxMisses = 64
)

// fold marks the calls that are part of a request. It takes one server's events,
// sorted by their end, and may see an event again in the next batch.
func fold(events []*Event) {
	var calls []*Event
	for _, e := range events {
		if !e.folded && e.IsCall() && !e.End.IsZero() && !e.Is(signal.Background) {
			calls = append(calls, e)
		}
	}
	if len(calls) == 0 {
		return
	}
	// Taking calls by their start, and giving each the request that ends first,
	// leaves the fewest calls without a request.
	slices.SortStableFunc(calls, func(x, y *Event) int { return x.Start.Compare(y.Start) })
	callers := newCallers(events)
	for _, slack := range []time.Duration{Rounding, overrun} {
		for _, call := range calls {
			if !call.folded {
				callers.fold(call, slack)
			}
		}
	}
	foldNestedCalls(calls)
}

// caller is a request, with what rules most of them out close at hand: one stall
// releases thousands in the same millisecond.
type caller struct {
	*Event
	start, end int64 // in Unix nanoseconds
	operation  int   // the same for the same verb and resource
	stored     bool
}

type callers struct {
	all       []caller // by their end
	byAuditID map[string][]*Event
	// ruledOut has, for each operation, the last call that it could not have made.
	ruledOut []*Event
}

func newCallers(events []*Event) *callers {
	c, operations := &callers{byAuditID: map[string][]*Event{}}, map[[2]string]int{}
	for _, e := range events {
		if e.Role != signal.RequestTrace || e.End.IsZero() {
			continue
		}
		key := [2]string{e.Verb, e.Resource}
		if _, known := operations[key]; !known {
			operations[key] = len(operations)
		}
		c.all = append(c.all, caller{e, e.Start.UnixNano(), e.End.UnixNano(), operations[key], e.Is(signal.HasStorage)})
		c.byAuditID[e.AuditID] = append(c.byAuditID[e.AuditID], e)
	}
	delete(c.byAuditID, "")
	c.ruledOut = make([]*Event, len(operations))
	return c
}

func (c *callers) fold(call *Event, slack time.Duration) {
	if call.AuditID != "" || call.Role == signal.OtherTrace {
		for _, request := range EndingFrom(c.byAuditID[call.AuditID], call.End.Add(-slack)) {
			if !request.Start.After(call.Start.Add(Rounding)) {
				request.absorb(call)
				break
			}
		}
		return
	}
	first, _ := slices.BinarySearchFunc(c.all, call.End.Add(-slack).UnixNano(), func(k caller, t int64) int { return cmp.Compare(k.end, t) })
	candidates, start, misses := top.First(c.all[first:], maxCandidates), call.Start.Add(Rounding).UnixNano(), 0
	for i := 0; i < len(candidates) && misses < maxMisses; i++ {
		switch request := &candidates[i]; {
		case request.start > start, request.stored && call.Role == signal.StorageCall, c.ruledOut[request.operation] == call:
		case !kube.MayCall(request.Verb, request.Resource, call.TraceName, cmp.Or(call.EtcdKey, call.GoType), call.Webhook):
			c.ruledOut[request.operation] = call
			misses++
		// The watch cache converts an object while the request that wrote it does.
		case call.Role == signal.StorageCall || call.Cause == report.Conversion || !request.isCalling(call):
			request.absorb(call)
			request.stored = request.Is(signal.HasStorage)
			return
		}
	}
}

// isCalling reports whether e already has a call to the same webhook at the time.
func (e *Event) isCalling(call *Event) bool {
	return slices.ContainsFunc(e.Calls, func(c *Event) bool {
		return c.Role == signal.WebhookCall && c.Webhook == call.Webhook &&
			c.Start.Before(call.End.Add(-Rounding)) && call.Start.Before(c.End.Add(-Rounding))
	})
}

// foldNestedCalls handles a webhook call within a storage call whose request
// is not in the log.
func foldNestedCalls(parts []*Event) {
	var waiting []*Event
	for _, e := range parts {
		if !e.folded && e.Role == signal.StorageCall && e.Webhook != "" {
			waiting = append(waiting, e)
		}
	}
	slices.SortStableFunc(waiting, endsFirst)
	for _, call := range parts {
		if call.folded || call.Role != signal.WebhookCall {
			continue
		}
		for _, e := range EndingFrom(waiting, call.End.Add(-Rounding)) {
			if e.Webhook == call.Webhook && !e.Start.After(call.Start.Add(Rounding)) && !e.isCalling(call) {
				e.absorb(call)
				break
			}
		}
	}
}

// absorb makes part a part of e, and a span of its waterfall.
func (e *Event) absorb(part *Event) {
	e.takeOver(part)
	if part.Role == signal.StorageCall {
		e.Flags |= signal.HasStorage
		e.EtcdKey = cmp.Or(e.EtcdKey, part.EtcdKey)
	}
	if e.Cause == report.Other && part.Cause != report.Other && 2*part.Wait > e.Latency {
		e.Cause, e.Wait, e.Webhook = part.Cause, min(part.Wait, e.Latency), cmp.Or(part.Webhook, e.Webhook)
	}
	if len(e.Calls) < signal.MaxSteps {
		e.Calls = append(e.Calls, part)
	} else {
		e.StepsCut += 1 + len(part.Steps)
	}
}
