// The words for an incident in storage.

package wording

import (
	"cmp"
	"fmt"
	"slices"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/incident/rules"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/report/display"
)

func (w *writer) heavyClient() string {
	w.show("The largest answer held %s.", display.Plural(w.p.MaxItems, "object"))
	return fmt.Sprintf("heavy client: %s by %s waited %s in storage.", display.Plural(w.p.Listers.Top().Count, "LIST"), w.p.Subject, w.longestWait())
}

func (w *writer) storage() string {
	p, f := w.p, w.f
	label, what := w.storageHeadline()
	if trouble, named := conditions[p.Verdict.Trouble]; named {
		label, f.Next = trouble.label, trouble.next
		if address := rules.NearlyAll(&p.Subjects); address != "" && p.Verdict.Trouble == kube.EtcdUnreachable {
			label += " at " + address
		}
		label += w.onNode()
	} else {
		f.Next = w.storageAdvice()
	}
	switch {
	case rules.MayBeWebhooks(p):
		w.show("It may be webhooks instead: this rests only on creates whose time is in %q. "+
			"That step includes admission, and a webhook call under 500 ms leaves no trace.", kube.CreateStep)
		f.Next = blindCreateAdvice
	case f.Kind == report.KindStorageStall && rules.MayBeStandstill(p):
		w.show("They began and ended together, and no log shows the API server at work in between. One that got no CPU looks the same.")
		f.Next = slices.Concat(f.Next, []string{ruleOutStandstillAdvice})
		if rules.WouldShowLaterRequests(p) {
			what += " The server itself may have stood still."
		}
	case f.Kind == report.KindStorageStall:
		w.showBreadth()
	}
	if p.Records.EtcdLines > 0 {
		w.show("The datastore's own log has %s on it%s.", display.Plural(p.Records.EtcdLines, "line"), upTo(p.Longest))
	}
	if p.Skewed {
		w.show("The clocks of etcd and the API server seem to differ: requests waited about as long as etcd did, but a few seconds apart.")
	}
	if p.Inferred > 0 {
		w.show("%s named no cause, but waited while etcd was slow by its own log, and ended with it.", display.Plural(p.Inferred, "request"))
	}
	w.showNames("Conditions", &p.Conditions)
	w.showNames("Addresses and members", &p.Subjects)
	w.showNames("Slow keys in etcd's log", &p.EtcdKeys)
	if p.Condition == kube.EtcdFull && p.Load.Requests > 0 {
		w.show("The audit log has no sizes. It shows %s of %s by that client in about the last hour.", display.Plural(p.Load.Requests, "write"), p.Load.Resource)
		what += " " + cmp.Or(p.Load.Username, p.Load.Client) + " wrote most before it."
	}
	return label + ": " + what
}

func upTo(wait report.Millis) string {
	if wait == 0 {
		return ""
	}
	return ", with waits of up to " + display.Duration(wait)
}

func (w *writer) storageHeadline() (label, what string) {
	p := w.p
	switch {
	case p.Condition != "" && p.Failures() > 0:
		return "storage errors", "it refused " + display.Plural(p.Failures(), "write") + "."
	case p.Conditions.Count(kube.OutOfMemory) > 0:
		return "", conditions[kube.OutOfMemory].label + "."
	case p.Requests+p.EtcdErrors() == 0 && p.Crashes > 0:
		return "", "its log has " + display.Plural(p.Crashes, "fatal error") + "."
	case p.Requests == 0 && rules.CallsFailed(p):
		return "storage errors", display.Plural(cmp.Or(p.EtcdErrors(), p.Failures()), "call") + " to etcd failed."
	case p.Requests == 0:
		return "slow storage", linesSaySo(p.Conditions.Total()) + upTo(p.Longest) + "."
	case p.Episodes > 1:
		return "slow storage", w.waited("waited") + w.besideStalls()
	case w.f.Kind == report.KindSlowStorage:
		return "slow storage", w.waited("waited") + "."
	}
	keys := display.Plural(len(p.Keys), "key")
	if len(p.Keys) == incident.MaxKeys {
		keys += " or more"
	}
	if p.Likely >= p.Requests {
		keys += ", with " + display.Plural(p.Likely, "likely victim")
	}
	return "storage stall", w.waited("waited") + " on " + keys + w.ending()
}

// besideStalls says where the requests of a sum were.
func (w *writer) besideStalls() string {
	switch lesser := display.Plural(w.p.Stalls, "lesser stall"); w.p.Stalls {
	case 0:
		return ", outside the stalls named here."
	case w.p.Episodes:
		return ", in " + lesser + "."
	default:
		return ", alone or in " + lesser + "."
	}
}

// storageAdvice is for a stall whose logs name no trouble. It never sends the
// reader to a log that was given.
func (w *writer) storageAdvice() []string {
	p, next := w.p, etcdAdvice
	switch {
	case p.Records.EtcdLines > 0:
		next = busyEtcdAdvice
	case w.has(report.SourceEtcd):
		w.show("etcd's log shows no wait of 500 ms then. That does not clear etcd: one that stands still logs nothing.")
		next = silentEtcdAdvice
	}
	if p.EtcdErrors() > 0 {
		return slices.Concat([]string{etcdStatusAdvice}, next)
	}
	return next
}

// showBreadth says whom a storage stall points at.
func (w *writer) showBreadth() {
	p := w.p
	switch {
	case !p.Overlapping:
	case len(p.Keys) > 1:
		w.show("Different keys were stalled at once, which points at etcd or the path to it.")
	default:
		w.show("All waited on one key: etcd was slow, or they were in each other's way.")
	}
	if client := p.Listers.Top(); rules.MayBeListsLoad(p) {
		w.show("%s of them were large LISTs by %s, which may be what loaded etcd.", display.Number(client.Count), client.Name)
	}
}
