// Findings about the input: what it cannot show, and what would.

package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/report/detect"
	"klogstitch.example/klogstitch/internal/report/display"
)

func (w *writer) cutShort(err error) {
	if err == nil {
		return
	}
	f := w.add(report.KindUnreadable, report.Critical, 0)
	f.Title, f.Next = "Some of the input could not be read, and this report lacks it.", advice[report.KindEmpty]
	for line := range strings.SplitSeq(err.Error(), "\n") {
		f.show("%s", display.Text([]byte(line)))
	}
}

func (w *writer) partialSearch(reasons []string) {
	if len(reasons) == 0 {
		return
	}
	f := w.add(report.KindUnreadable, report.Warning, 0)
	f.Title = "A search gave only a part of the log, and this report lacks the rest."
	f.Next = []string{"Search again, over a shorter time or page by page, and give all the pages."}
	for _, reason := range reasons {
		f.show("%s", display.Text([]byte(reason)))
	}
}

func (w *writer) input(unread string, unreadAudit int) {
	in := &w.report.Input
	switch {
	case in.Lines == 0:
		w.add(report.KindEmpty, report.Critical, 0).Title = "The input is empty."
		return
	case !in.Readable() && unreadAudit > in.UnreadLines:
		f := w.add(report.KindUnreadable, report.Critical, 0)
		f.Title, f.Next = "This is an audit log in a form that the report does not read.", auditAdvice
		f.show("It holds %s.", display.Plural(unreadAudit, "audit event"))
		return
	case !in.Readable() && in.UnreadLines == 0:
		w.add(report.KindUnreadable, report.Critical, 0).Title = "The input holds no klog entry."
		return
	case !in.Readable() || 2*in.UnreadLines > in.Lines-unreadAudit:
		f := w.add(report.KindUnreadable, report.Warning, 0)
		f.Title = fmt.Sprintf("%s of %s could not be read as an API server's log.",
			display.Number(in.UnreadLines), display.Plural(in.Lines-unreadAudit, "line"))
		f.show("The first: %s", unread)
		if !in.Readable() {
			f.Severity = report.Critical
			return
		}
	}
	if 2*unreadAudit > in.AuditEvents {
		f := w.add(report.KindUnreadable, report.Warning, 0)
		f.Title, f.Next = "The audit log is in a form that the report does not read, so this report lacks its requests.", auditAdvice
		f.show("Left out: %s.", display.Plural(unreadAudit, "line"))
	}
	switch {
	case in.Records == 0:
		f := w.add(report.KindEmpty, report.Warning, 0)
		f.Title, f.Next = "No record is within --since and --until.", windowAdvice
		f.show("Outside them: %s.", display.Plural(in.OutsideWindow, "record"))
	case in.TracePieces > detect.Several*in.Traces:
		f := w.add(report.KindUnreadable, report.Warning, 0)
		f.Title, f.Next = "Traces could be read only in pieces, so this report lacks their slow requests.", piecesAdvice
		f.show("Read: %s. Left out: %s without a name or a total time.", display.Plural(in.Traces, "trace"), display.Plural(in.TracePieces, "piece"))
	default:
		w.noTraces()
	}
}

func (w *writer) restamped() {
	if slices.ContainsFunc(w.report.Servers, func(s report.Server) bool { log := w.servers.ownLog(s.Name); return log != nil && log.restamped }) {
		f := w.add(report.KindTimesDiffer, report.Info, 0)
		f.Title = "The records were stamped later than their traces ended, so only the times of traces are the log's own."
		f.show("Timeouts, failures and starts are shown at their stamps, and cannot be matched to stalls.")
	}
}

// noTraces names the servers of which no log times the requests. Beside a server
// that has traces, one that is not known to withhold them just had no slow request.
func (w *writer) noTraces() {
	var blind []string
	var version string
	for _, s := range w.report.Servers {
		log := w.servers.ownLog(s.Name)
		if log != nil && log.wholeTraces == 0 && !slices.Contains(s.Sources, report.SourceAudit) &&
			(w.report.Input.Traces == 0 || kube.Minor(s.Version) >= kube.FirstSilentMinor) {
			blind, version = append(blind, s.Name), cmp.Or(version, s.Version)
		}
	}
	if len(blind) == 0 && len(w.report.Servers) > 0 {
		return
	}
	f := w.add(report.KindNoTraces, report.Info, 0)
	f.Title, f.Servers = "There are no traces here, so slow requests and their causes cannot be seen.", append(f.Servers, blind...)
	if len(blind) < len(w.report.Servers) {
		f.Title = "There are no traces of " + someOf(blind) + ", so its slow requests and their causes cannot be seen."
	}
	switch minor := kube.Minor(version); {
	case len(blind) == 0:
		f.Title, f.Next = "No line here is an API server's, so its requests cannot be seen.", advice[report.KindUnreadable]
	case minor >= kube.FirstSilentMinor:
		f.Severity = report.Warning
		f.show("This is %s. From 1.31 on, kube-apiserver prints no traces at its default verbosity.", version)
	case minor > 0:
		f.show("This is %s, which traces every request over 500 ms: there was none, or its lines were filtered out.", version)
		f.Next = oldServerAdvice
	default:
		f.show("Up to 1.30, that means no request took over 500 ms. From 1.31 on, kube-apiserver prints no traces at its default verbosity.")
	}
}

// witnesses are the logs and flags that show where a request's time went.
var witnesses = []struct {
	lacks  func(report.Server, *logRow) bool
	advice string // with the servers that lack it
}{
	{func(_ report.Server, log *logRow) bool { return log == nil },
		"Give the API server's own log beside the audit log (%s)."},
	{func(s report.Server, log *logRow) bool {
		return log == nil || log.wholeTraces == 0 && cmp.Or(kube.Minor(s.Version), kube.FirstSilentMinor) >= kube.FirstSilentMinor
	}, "Add " + kube.TraceFlag + " (%s): traces show the time in etcd and in each slow webhook."},
	{func(s report.Server, _ *logRow) bool { return !slices.Contains(s.Sources, report.SourceAudit) },
		"Give the audit log (%s): it shows whether the server stood still and the time in each layer (on 1.34 from 1.34.7, and on 1.35 from 1.35.4)."},
	{func(_ report.Server, log *logRow) bool { return log == nil || !log.requestLines },
		"Add -v=3 (%s): request lines show the time in authentication, authorization and the queue."},
	{func(s report.Server, _ *logRow) bool { return !slices.Contains(s.Sources, report.SourceEtcd) },
		"Give etcd's log (%s): it shows a slow disk and each slow key."},
}

const wholeAuditAdvice = "Give the audit log with its quick requests too: only they show whether the server stood still."

// whatWouldTell names what each of these servers lacks.
func (w *writer) whatWouldTell(servers []string) (next []string) {
	for _, witness := range witnesses {
		var lacking []string
		for _, s := range w.report.Servers {
			if slices.Contains(servers, s.Name) && witness.lacks(s, w.servers.ownLog(s.Name)) {
				lacking = append(lacking, s.Name)
			}
		}
		switch {
		case len(lacking) == 0:
		case len(w.report.Servers) == 1:
			next = append(next, strings.Replace(witness.advice, " (%s)", "", 1))
		default:
			next = append(next, fmt.Sprintf(witness.advice, "for "+someOf(lacking)))
		}
	}
	if w.has(report.SourceAudit, servers) && !w.servers.quickAudit {
		next = append(next, wholeAuditAdvice)
	}
	return next
}

// has reports whether a log of this kind was given for any of the servers.
func (w *writer) has(source report.Source, servers []string) bool {
	return slices.ContainsFunc(w.report.Servers, func(s report.Server) bool {
		return slices.Contains(servers, s.Name) && slices.Contains(s.Sources, source)
	})
}

func someOf(names []string) string {
	if len(names) > namesShown {
		return strings.Join(names[:namesShown], ", ") + " and " + display.Number(len(names)-namesShown) + " more"
	}
	return strings.Join(names, ", ")
}
