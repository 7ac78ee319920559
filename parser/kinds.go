// The kinds of entry. A new one is a row here, and a file with its function.

package parser

import (
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/parser/internal/klog"
	"klogstitch.example/klogstitch/parser/internal/stitch"
)

// form is what stitching has found out about an entry.
type form uint8

const (
	formKlog  form = 1 << iota // text with a header
	formPiece                  // a later piece of that
	formBare                   // text without a header
	formStack                  // text that was joined as a stack
	formJSON                   // klog's JSON
	formAudit                  // an audit event
	formZap                    // JSON with a level

	anyMessage = formKlog | formJSON | formZap
)

// kinds are tried in order. A function fills in the record if the entry is of
// its kind, and leaves it alone if not.
var kinds = [...]struct {
	forms      form
	recordType Type
	read       func(*builder) bool
}{
	{formAudit, TypeAudit, readAudit},
	{anyMessage | formBare, TypeTrace, readTrace},
	{formKlog, TypeLog, readRoutineLine},
	{formZap, TypeEtcdClient, readEtcdClient},
	{formZap, TypeLog, readEtcdEntry},
	{formStack, TypeStack, readFatalStack},
	{formStack | formJSON | formZap, TypeStack, readStack},
	{anyMessage, TypeRequest, readRequestLine},
	{anyMessage, TypeStack, readLoggedPanic},
	{anyMessage, TypeLog, readStatement},
	{anyMessage, TypeWebhook, readWebhookFailure},
	{anyMessage, TypeTimeout, readTimeout},
	{anyMessage, TypeLog, readOtherLine},
	{formBare, TypeLog, readEtcdText},
	{formBare, TypeLog, readKineLine},
	{formBare, TypeLog, readK3sEnding},
	{formBare, TypeLog, readExitError},
	{formBare, TypeLog, readKernelKill},
	{formBare, TypeText, readBareLine},
}

func readKind(b *builder) Type {
	form := formOf(b.entry)
	for i := range kinds {
		if kind := &kinds[i]; kind.forms&form != 0 && kind.read(b) {
			return kind.recordType
		}
	}
	return TypeLog
}

func formOf(e *stitch.Entry) form {
	switch {
	case e.JSON != nil && e.JSON.ZapLevel != "":
		return formZap
	case e.JSON != nil:
		return formJSON
	case e.Audit != nil:
		return formAudit
	case e.IsStack:
		return formStack
	case e.Header.Size == 0:
		return formBare
	case e.Fragment:
		return formPiece
	}
	return formKlog
}

// readRoutineLine spares the most frequent lines the rows below it.
func readRoutineLine(b *builder) bool {
	return !b.record.mayBeProblem() && readOtherLine(b) && b.record.Topic != ""
}

func readOtherLine(b *builder) bool {
	r := &b.record
	r.Topic = kube.TopicOf(r.Message)
	switch {
	case r.Topic != "":
	case r.Condition == kube.WatchersTooSlow:
		r.Topic = "watch"
	case string(r.Message) == "Unhandled Error":
		r.Topic = kube.TopicOf(r.problem())
	case klog.StartsHealthChecks(scan.Until(r.Message, '\n')):
		readHealthChecks(r)
	}
	return true
}

// readBareLine gives few lines a topic: other programs' start with the same common words.
func readBareLine(b *builder) bool {
	if r := &b.record; klog.HeaderlessStarts.Begin(r.Message) || scan.HasPrefix(r.Message, "http: ") {
		r.Topic = kube.TopicOf(r.Message)
	}
	return true
}

// mayBeProblem spares most lines a search. JSON entries, which have no pid,
// call warnings info, and up to 1.21 errors too.
func (r *Record) mayBeProblem() bool { return r.Level != klog.LevelInfo || r.PID == 0 }

// problem returns the text that says what went wrong. From 1.31 on, what were
// plain error lines are the err of an "Unhandled Error".
func (r *Record) problem() []byte {
	if len(r.Err) > 0 {
		return r.Err
	}
	return r.Message
}
