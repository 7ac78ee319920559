// Findings about the input: what it cannot show, and what would.

package summary

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"klogstitch.example/klogstitch/internal/cloudlog"
	"klogstitch.example/klogstitch/internal/incident/rules"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/report/display"
	"klogstitch.example/klogstitch/internal/report/wording"
	"klogstitch.example/klogstitch/internal/signal"
)

func (w *writer) cutShort(err error) {
	if err == nil {
		return
	}
	f := w.add(report.KindUnreadable, report.Critical)
	f.Title, f.Next = "Some of the input could not be read, and this report lacks it.", advice[report.KindEmpty]
	if errors.Is(err, cloudlog.ErrSearchFailed) {
		f.Next = searchAdvice
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		f.show("%s", signal.Text([]byte(line)))
	}
}

func (w *writer) partialSearch(reasons []string) {
	if len(reasons) == 0 {
		return
	}
	f := w.add(report.KindUnreadable, report.Warning)
	f.Title = "A search gave only a part of the log, and this report lacks the rest."
	f.Next = []string{"Search again, over a shorter time or page by page, and give all the pages."}
	for _, reason := range reasons {
		f.show("%s", signal.Text([]byte(reason)))
	}
}

func (w *writer) input(unread string, unreadAudit int) {
	in := &w.report.Input
	switch {
	case in.Lines == 0:
		w.add(report.KindEmpty, report.Critical).Title = "The input is empty."
		return
	case !in.Readable() && unreadAudit > in.UnreadLines:
		f := w.add(report.KindUnreadable, report.Critical)
		f.Title, f.Next = "This is an audit log in a form that the report does not read.", auditAdvice
		f.show("It holds %s.", display.Plural(unreadAudit, "audit event"))
		return
	case !in.Readable() && in.UnreadLines == 0:
		w.add(report.KindUnreadable, report.Critical).Title = "The input holds no klog entry."
		return
	case !in.Readable() || 2*in.UnreadLines > in.Lines-unreadAudit:
		f := w.add(report.KindUnreadable, report.Warning)
		f.Title = fmt.Sprintf("%s of %s could not be read as an API server's log.",
			display.Number(in.UnreadLines), display.Plural(in.Lines-unreadAudit, "line"))
		f.show("The first: %s", unread)
		if !in.Readable() {
			f.Severity = report.Critical
			return
		}
	}
	if 2*unreadAudit > in.AuditEvents {
		f := w.add(report.KindUnreadable, report.Warning)
		f.Title, f.Next = "The audit log is in a form that the report does not read, so this report lacks its requests.", auditAdvice
		f.show("Left out: %s.", display.Plural(unreadAudit, "line"))
	}
	switch {
	case in.Records == 0:
		f := w.add(report.KindEmpty, report.Warning)
		f.Title, f.Next = "No record is within --since and --until.", windowAdvice
		f.show("Outside them: %s.", display.Plural(in.OutsideWindow, "record"))
	case in.TracePieces > rules.Several*in.Traces:
		f := w.add(report.KindUnreadable, report.Warning)
		f.Title, f.Next = "Traces could be read only in pieces, so this report lacks their slow requests.", piecesAdvice
		f.show("Read: %s. Left out: %s without a name or a total time.", display.Plural(in.Traces, "trace"), display.Plural(in.TracePieces, "piece"))
	default:
		w.noTraces()
	}
}

// fitToProvider also reaches the findings that have no server, and those that a plugin worded without knowing of one.
func (w *writer) fitToProvider(managed bool) {
	for _, f := range w.findings {
		if managed || slices.ContainsFunc(w.report.Servers, func(s report.Server) bool { return s.Managed && s.Cluster == f.Cluster }) {
			f.Next = wording.ForManaged(f.Next)
		}
	}
}

func (w *writer) restamped() {
	if slices.ContainsFunc(w.report.Servers, func(s report.Server) bool { log := w.servers.ownLog(s.Name); return log != nil && log.restamped }) {
		f := w.add(report.KindTimesDiffer, report.Info)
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
	f := w.add(report.KindNoTraces, report.Info)
	f.Title, f.Servers = "There are no traces here, so slow requests and their causes cannot be seen.", append(f.Servers, blind...)
	if len(blind) < len(w.report.Servers) {
		f.Title = "There are no traces of " + display.SomeOf(blind) + ", so its slow requests and their causes cannot be seen."
	}
	if slices.ContainsFunc(w.report.Servers, func(s report.Server) bool { return s.Managed }) {
		f.Next = []string{"Turn on the cluster's audit log and give that too: on EKS and AKS it times every request."}
		return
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

var advice = map[report.Kind][]string{
	report.KindNoTraces: {
		"Add " + kube.TraceFlag + " to kube-apiserver's flags, to turn traces on without raising its verbosity.",
		"Or give its audit log too, which times every request.",
	},
	report.KindUnreadable: {
		"Give the log of kube-apiserver as it was written, or the records of klogstitch parse.",
	},
	report.KindTimesDiffer: {
		"Fluent Bit stamps a saved log as it reads it: report on that log itself. If it was live, check the plugin's timezone.",
	},
	report.KindEmpty: {"Check the file, or the command that feeds the pipe."},
}

var (
	windowAdvice    = []string{"Run without them to see which times the log covers. Times without a zone are UTC."}
	searchAdvice    = []string{"Check the back end's health and the search's options, and search again, if need be over a shorter time."}
	oldServerAdvice = []string{"After an upgrade to 1.31 or later, add " + kube.TraceFlag + " to keep the traces."}
	auditAdvice     = []string{
		"Give the API server's own log, and the audit log as the server writes it, with one whole event or batch to a line.",
	}
	piecesAdvice = []string{
		"Give the lines whole and in order, without a prefix or suffix that differs from line to line. Export a cloud's log as JSON.",
	}
)
