// The words for a client's load.

package wording

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"klogstitch.example/klogstitch/internal/incident/rules"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/report/display"
)

// loads has what a pattern's requests are, and what its owner can do.
var loads = map[string]struct{ label, noun, next string }{
	rules.ListStorm:   {"LIST storm", "LIST", "Have it watch instead of listing again, as an informer does, or list one namespace in pages."},
	rules.HotLoop:     {"hot loop", "write", "Find why it sees its own write as a change: a timestamp in the object, a default that it removes, or a second writer."},
	rules.WatchStorm:  {"watch storm", "short watch", "Have it keep its watches open and resume from the last resourceVersion. Check for a proxy that cuts them."},
	rules.DeniedLoop:  {"loop of denied requests", "denied request", "Renew its credentials or grant the permission, or stop it. Have it back off when it is denied."},
	rules.ObjectFlood: {"flood of objects", "create", "Stop it before etcd is full, delete what it made, and set a ResourceQuota on their count."},
}

func (w *writer) clientLoad() string {
	p, load, words := w.p, &w.p.Load, loads[w.p.Rule.Name]
	what := cmp.Or(load.Resource, "paths")
	if p.Rule.Name == rules.HotLoop {
		what += " " + strings.TrimPrefix(load.Object, "/")
	}
	w.f.Next = []string{words.next}
	w.show("One of them: %s %s by %s.", load.Verb, load.URI, cmp.Or(load.Client, "an unnamed program"))
	if why := kube.WhyUnpaged([]byte(load.URI)); p.Rule.Name == rules.ListStorm && why != "" {
		w.f.Next[0] = "The query " + load.URI + " returns a whole collection: " + why + ". " + words.next
	}
	if writers := p.Loaders.Names(); p.Rule.Name == rules.HotLoop && len(writers) > 1 {
		w.show("Writers fight over it: %s", display.Counts(p.Loaders.Counts(), namesShown))
	} else if w.f.Subject == load.Client {
		w.show("The subject is a program, since it runs under many users, or under none of its own.")
	}
	// Flow control comes after authentication, and a 403 is cheap.
	if command := throttle(load, w.f.Subject); command != "" && p.Rule.Name != rules.DeniedLoop {
		step := "Until then, on Kubernetes 1.29 or later, this gives those requests a small priority level of their own"
		if w.f.Subject == load.Client {
			step += ", and with them the kubelets' own of that kind"
		}
		w.f.Next = append(w.f.Next, step+":", command)
	}
	headline := fmt.Sprintf("%s by %s: %s of %s in %s", words.label, cmp.Or(w.f.Subject, "an unnamed client"),
		plural(load.Requests, words.noun), what, display.Duration(report.ToMillis(load.Length())))
	if hurt := rules.Hurt(p); hurt > 0 {
		return headline + ", which held up " + display.Plural(hurt, "request") + " of others."
	}
	return headline + "."
}

func plural(n int, noun string) string {
	return strings.Replace(display.Plural(n, noun), "watchs", "watches", 1)
}

// leaveOutCulprit keeps the client at fault off the lists of victims.
func (w *writer) leaveOutCulprit() {
	p, victims := w.p, &w.f.Victims
	switch {
	case p.Condition == kube.RequestTooLarge:
		victims.Clients, victims.Users = victims.Clients[:0], victims.Users[:0]
	case p.Rule.Cause == report.ClientItself:
		victims.Clients = slices.DeleteFunc(victims.Clients, func(c report.Count) bool { return c.Name == p.Load.Client || rules.Hurt(p) == 0 })
		victims.Users = slices.DeleteFunc(victims.Users, func(c report.Count) bool { return rules.IsCulprit(p, c.Name) })
		if rules.Hurt(p) == 0 {
			victims.Resources = victims.Resources[:0]
		}
	}
}

// throttleManifest takes a name, a subject, a verb and a resource. The precedence is before that of
// nodes and of kube-system's accounts, and after that of leader elections and the nodes' heartbeats.
const throttleManifest = `{"apiVersion":"v1","kind":"List","items":[` +
	`{"apiVersion":"flowcontrol.apiserver.k8s.io/v1","kind":"PriorityLevelConfiguration","metadata":{"name":"%[1]s"},"spec":{"type":"Limited",` +
	`"limited":{"nominalConcurrencyShares":1,"lendablePercent":0,"borrowingLimitPercent":0,` +
	`"limitResponse":{"type":"Queue","queuing":{"queues":1,"handSize":1,"queueLengthLimit":50}}}}},` +
	`{"apiVersion":"flowcontrol.apiserver.k8s.io/v1","kind":"FlowSchema","metadata":{"name":"%[1]s"},"spec":{"matchingPrecedence":450,` +
	`"priorityLevelConfiguration":{"name":"%[1]s"},"rules":[{"subjects":[%[2]s],` +
	`"resourceRules":[{"verbs":[%[3]s],"apiGroups":["*"],"resources":[%[4]s],"namespaces":["*"],"clusterScope":true}]}]}}]}`

var flowVerbs = map[string]string{"LIST": `"list"`, "WATCH": `"watch"`, "POST": `"create"`, "PUT": `"update","patch"`, "PATCH": `"update","patch"`}

// throttle returns a command, or "" where the log's names are cut, escaped or redacted, or would match everyone.
func throttle(load *report.Load, subject string) string {
	names := load.Username + " " + load.Resource
	if load.Resource == "" || flowVerbs[load.Verb] == "" || strings.ContainsAny(names, `*\…`) || strings.Contains(names, "redacted-") {
		return ""
	}
	who := `{"kind":"User","user":{"name":` + quote(subject) + `}}`
	if subject == load.Client && string(kube.UserClass([]byte(load.Username))) == kube.AnyNode {
		who = `{"kind":"Group","group":{"name":"system:nodes"}}` // a FlowSchema cannot tell programs apart
	} else if subject == load.Client || strings.ContainsAny(subject, `*\…`) {
		return ""
	}
	name := fmt.Sprintf("throttle-%08x", uint32(xxh3.HashString(who+load.Verb+load.Resource)))
	return "printf %s '" + fmt.Sprintf(throttleManifest, name, who, flowVerbs[load.Verb], quote(load.Resource)) + "' | kubectl apply -f -"
}

// quote keeps a name text, in JSON and between a shell's single quotes.
func quote(name string) string {
	quoted, _ := json.Marshal(name) // a string cannot fail
	return strings.ReplaceAll(string(quoted), "'", `\u0027`)
}
