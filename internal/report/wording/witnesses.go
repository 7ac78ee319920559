// What would tell a cause that the logs do not.

package wording

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/report/display"
)

// witnesses are the logs and flags that show where a request's time went.
var witnesses = []struct {
	lacks  func(report.Server) bool
	advice string // with the servers that lack it
}{
	{lacking(report.SourceAPIServer), "Give the API server's own log beside the audit log (%s)."},
	{func(s report.Server) bool {
		return !s.Traced && cmp.Or(kube.Minor(s.Version), kube.FirstSilentMinor) >= kube.FirstSilentMinor
	}, "Add " + kube.TraceFlag + " (%s): traces show the time in etcd and in each slow webhook."},
	{lacking(report.SourceAudit),
		"Give the audit log (%s): it shows whether the server stood still and the time in each layer (on 1.34 from 1.34.7, and on 1.35 from 1.35.4)."},
	{func(s report.Server) bool { return !s.RequestLines },
		"Add -v=3 (%s): request lines show the time in authentication, authorization and the queue."},
	{lacking(report.SourceEtcd), "Give etcd's log (%s): it shows a slow disk and each slow key."},
	{func(s report.Server) bool { return slices.Contains(s.Sources, report.SourceAudit) && !s.QuickAudit },
		"Give the audit log with its quick requests too (%s): only they show whether the server stood still."},
}

func lacking(source report.Source) func(report.Server) bool {
	return func(s report.Server) bool { return !slices.Contains(s.Sources, source) }
}

// whatWouldTell names what each of the finding's servers lacks.
func (w *writer) whatWouldTell() (next []string) {
	for _, witness := range witnesses {
		switch names := w.serversThat(witness.lacks); {
		case len(names) == 0:
		case len(w.Servers) == 1:
			next = append(next, strings.Replace(witness.advice, " (%s)", "", 1))
		default:
			next = append(next, fmt.Sprintf(witness.advice, "for "+display.SomeOf(names)))
		}
	}
	return next
}

// has reports whether a log of this kind was given for any of the finding's servers.
func (w *writer) has(source report.Source) bool {
	return len(w.serversThat(func(s report.Server) bool { return slices.Contains(s.Sources, source) })) > 0
}

func (w *writer) serversThat(fit func(report.Server) bool) (names []string) {
	for _, s := range w.Servers {
		if slices.Contains(w.f.Servers, s.Name) && fit(s) {
			names = append(names, s.Name)
		}
	}
	return names
}

// ownersOnly marks the advice that needs a server's flags, its machine or its etcd.
var ownersOnly = regexp.MustCompile(`[ (]--|-v=|etcd|crictl|kubeadm|kubelet's log|server's (own )?CPU`)

// anyUsers marks the advice about a client that only mentions etcd, or quotes a query that may.
var anyUsers = regexp.MustCompile(`before etcd is full|etcd takes|^The query `)

// ProviderAdvice takes the place of that advice on a managed cluster.
const ProviderAdvice = "Your provider runs the control plane: give its support this period and the evidence."

func (w *writer) fitAdviceToProvider() {
	if slices.ContainsFunc(w.Servers, func(s report.Server) bool { return s.Managed }) {
		w.f.Next = ForManaged(w.f.Next)
	}
}

// ForManaged returns the steps that the user of a managed cluster can take.
func ForManaged(steps []string) []string {
	next := slices.DeleteFunc(slices.Clone(steps), func(step string) bool {
		return !display.IsCommand(step) && ownersOnly.MatchString(step) && !anyUsers.MatchString(step)
	})
	if len(next) < len(steps) {
		return append(next, ProviderAdvice)
	}
	return steps
}
