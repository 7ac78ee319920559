// Package summary turns records into a report, in memory that does not grow with
// the log: it keeps the tables, and ranks the incidents that the engine finds.
package summary

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/ndjson"
	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/redact"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/report/display"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/internal/top"
	"klogstitch.example/klogstitch/parser"
)

// Limits that bound memory and the size of a report. docs/report.md lists them.
const (
	maxIncidents = 2000
	maxRows      = 1000 // of each table while reading
	listedRows   = 200  // of each list in the report
	keptRequests = 1000 // the slowest, with their steps
	maxBuckets   = 720

	// engineBytes is shared by the engines, of which each gets at least minEngineBytes.
	engineBytes, minEngineBytes = 16 << 20, 1 << 20
)

// Builder builds one report. It is not safe for concurrent use.
type Builder struct {
	// Redactor, if set, changes each record before it counts.
	Redactor *redact.Redactor
	// Cluster, if set, leaves out the records of any other.
	Cluster string
	// Derive, if set, takes the place of the report.
	Derive *Derive
	// Managed says that a cloud runs the servers.
	Managed bool

	window        Window
	decoder       ndjson.Decoder
	otherClusters top.Tally
	input         report.Input
	unread        string // the first line that was not understood
	unreadAudit   int
	splitAudit    int // events whose last piece is still to come
	lacks         []string
	years         years
	zones         zones
	repeats       repeats
	skews         skews
	stored        storedIncidents
	loads         loads
	incidents     incidents
	totals        totals
	webhooks      webhooks
	servers       servers
	timeline      timeline
	detector
}

// New returns a Builder of the records within window.
func New(window Window) *Builder {
	b := &Builder{window: window, timeline: newTimeline(0)}
	b.years.next, b.repeats.onCopy = b.addDated, b.servers.noteCopy
	b.servers.files = firstFiles{}
	b.logs, b.engines, b.loads, b.stored.byID = map[origin]*watched{}, map[string]*clocked{}, loads{}, map[string]*storedIncident{}
	return b
}

// Add takes in one record, and keeps no reference to it. A line of text that is
// itself a stored record counts as that record.
func (b *Builder) Add(r *parser.Record) {
	r = b.unpack(r)
	if b.Cluster != "" {
		if cluster, _, _ := placeOf(r); cluster != b.Cluster {
			b.otherClusters.Add(cmp.Or(cluster, "(none)"), 1)
			return
		}
	}
	if b.skipsAuditPiece(r) {
		return
	}
	b.input.Lines += max(1, r.Lines)
	switch {
	case r.Type == options.TypeIncident || r.Type == options.TypeUsage:
		b.addDerived(r, b.decoder.Content())
	case r.Type != parser.TypeText:
		b.years.add(r)
	case kube.IsAuditEvent(r.Message):
		b.input.AuditEvents++
		b.unreadAudit++
	case r.Topic == "": // text with a topic is known: the server prints some lines without klog
		b.noteUnread(r, r.Message)
	}
}

func (b *Builder) noteUnread(r *parser.Record, text []byte) {
	b.input.UnreadLines += max(1, r.Lines)
	if b.unread == "" {
		b.unread = signal.Text(b.Redactor.Line(text))
	}
}

// skipsAuditPiece makes a long audit event count once. Its first piece counts as
// an unread event until the last, which has the fields, takes its place.
func (b *Builder) skipsAuditPiece(r *parser.Record) bool {
	switch {
	case !r.Truncated:
	case r.Type == parser.TypeText && bytes.HasPrefix(r.Message, []byte("{")) && kube.IsAuditEvent(r.Message):
		b.splitAudit++
	case b.splitAudit == 0:
	case r.Type == parser.TypeAudit:
		b.splitAudit--
		b.input.Lines--
		b.input.AuditEvents--
		b.unreadAudit--
	case r.Type == parser.TypeText:
		if r.Incomplete { // it has no end
			b.splitAudit--
		}
		return true
	}
	return false
}

// Lacks notes that a search has left out some of the log, and why.
func (b *Builder) Lacks(reason string) { b.lacks = append(b.lacks, reason) }

// unpack returns the stored record that r's line holds, or else r.
func (b *Builder) unpack(r *parser.Record) *parser.Record {
	stored, _ := b.decoder.Unpack(r)
	if stored == nil {
		return r
	}
	writer := b.decoder.Server()
	if len(writer) == 0 {
		writer = r.Writer
	}
	cluster, node := b.decoder.Place()
	stored.Writer = withPlace(cluster, node, writer)
	stored.Stream = r.Stream
	if stored.Condition == "" && stored.Type == parser.TypeLog && stored.Component != kube.ComponentEtcd && stored.Level != "info" {
		var said kube.Statement // the first release stored no conditions
		said.Read(stored.Message, stored.Err, kube.VoiceProblem)
		stored.Condition, stored.ConditionSubject = said.Condition, said.Subject
	}
	return stored
}

func (b *Builder) addDated(unredacted *parser.Record) {
	r := b.Redactor.Record(unredacted, nil)
	period := signal.PeriodOf(r)
	log := b.servers.see(r, period.End)
	log.Managed = log.Managed || b.Managed
	if !b.window.overlaps(period) {
		b.input.OutsideWindow++
		b.watch(unredacted, log, nil)
		return
	}
	if b.repeats.seen(r, log) {
		b.input.Repeats++
		b.watch(unredacted, log, nil) // or its log would seem silent then
		return
	}
	b.input.Records++
	if r.Incomplete || r.Truncated && r.Type != parser.TypeAudit { // whose last piece has all its fields
		b.input.Incomplete++
	}
	b.input.Widen(period)
	b.servers.count(log, r, period)
	if r.Topic != "" {
		*b.totals.topics.Row(signal.Name([]byte(r.Topic)), maxRows)++
	}
	switch {
	case r.Type == parser.TypeAudit:
		b.input.AuditEvents++
	case r.Type != parser.TypeTrace || log.source != report.SourceAPIServer:
	case signal.IsTracePiece(r):
		b.input.TracePieces++
	case signal.IsLongRunning(r):
		log.wholeTraces++
		b.input.LongRunning++
	default:
		log.wholeTraces++
		b.webhooks.addCalls(r, period)
	}
	b.zones.see(r, period.End)
	b.detect(r, unredacted, log)
}

func (b *Builder) addEvent(e *incident.Event) {
	b.totals.add(e)
	b.webhooks.add(e)
	b.timeline.add(e)
}

// Report ends the analysis; the Builder must not be used after it. readErr, if
// not nil, is why some of the input is missing. The error that it returns is
// readErr, and whatever else the report lacks records for.
func (b *Builder) Report(readErr error) (*report.Report, error) {
	err := errors.Join(readErr, b.Finish(), b.checkCluster())
	b.incidents.finish()
	r := &report.Report{FormatVersion: report.FormatVersion, Input: b.input, Capped: []string{}}
	r.Input.Since, r.Input.Until = b.window.since.text, b.window.until.text
	if b.years.late {
		r.Doubts = append(r.Doubts, "The year was guessed wrong for the lines before the first trace: give --year.")
	}
	if b.disordered {
		r.Doubts = append(r.Doubts, "No temporary file could be written, so the logs were joined only in part, "+
			"and a request or an incident may count twice: set TMPDIR.")
	}
	if b.unreadAudit > 0 {
		r.Doubts = append(r.Doubts, "Left out as audit events in a form that is not read: "+display.Plural(b.unreadAudit, "line")+".")
	}
	if n := b.otherClusters.Total(); n > 0 {
		r.Doubts = append(r.Doubts, "Left out by --cluster: "+display.Plural(n, "record")+" whose cluster is "+display.SomeOf(b.otherClusters.Names())+".")
	}
	if b.stored.cutOff {
		r.Doubts = append(r.Doubts, "Only the first "+display.Number(maxStored)+" stored incidents were read.")
	}
	if joined := b.servers.ofSeveralNodes(); len(joined) > 0 {
		r.Doubts = append(r.Doubts, "The lines of several etcd members are in "+display.SomeOf(joined)+", so findings cannot name the node: "+
			"give each node its own files, or its records a node key, as with --add_fields node=NAME.")
	}
	r.Capped = append(r.Capped, r.Doubts...)
	b.totals.fill(r)
	b.loads.fill(r, b.Redactor)
	b.webhooks.fill(r)
	b.servers.fill(r, b.Managed)
	b.timeline.fill(r, &b.servers)
	b.fillFindings(r, err)
	b.incidents.fill(r, b.totals.slowest.Best(keptRequests))
	r.Summary = b.summary(r)
	return r, err
}

func (b *Builder) checkCluster() error {
	if b.input.Lines > 0 || b.otherClusters.Total() == 0 {
		return nil
	}
	return fmt.Errorf("no record has the cluster %q: they have %s", b.Cluster, display.SomeOf(b.otherClusters.Names()))
}
