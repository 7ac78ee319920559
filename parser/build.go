// From a stitched entry to a record: what every entry has, whatever its kind.

package parser

import (
	"bytes"
	"cmp"
	"unicode/utf8"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/parser/internal/klog"
	"klogstitch.example/klogstitch/parser/internal/stitch"
)

// builder makes records. It reuses one Record and all its buffers.
type builder struct {
	arena
	emit     func(*Record)
	entry    *stitch.Entry
	record   Record
	calendar klog.Calendar

	trace    traceReader
	blamer   blamer
	failures failureMemory
	applies  applyMemory
	said     kube.Statement

	mutations        []mutation
	received, staged scan.Timestamps
}

func newBuilder(calendar klog.Calendar, emit func(*Record)) *builder {
	b := &builder{emit: emit, calendar: calendar}
	b.trace = traceReader{record: &b.record, arena: &b.arena}
	b.blamer = blamer{record: &b.record, arena: &b.arena, trace: &b.trace}
	return b
}

func (b *builder) build(e *stitch.Entry) {
	b.entry, b.text, b.fields = e, b.text[:0], b.fields[:0]
	b.record = Record{}
	r := &b.record
	r.Stream, r.Origin, r.Writer = e.Stream.Source, e.Origin, e.Stream.Writer
	r.Component, r.WrapperTime = e.Stream.Component, e.Hint
	r.Lines, r.Incomplete, r.Truncated = e.Lines, e.Incomplete, e.Truncated
	if len(e.Raw) > 0 {
		r.Raw = b.valid(e.Raw)
	}
	b.trace.zone = b.calendar.ZoneOf(e.Header.Date, e.ZonedHint(), e.Stream.Known)
	if e.JSON != nil {
		b.readJSON(e.JSON)
	} else {
		b.readText(e)
	}
	if err := fieldValue(r.Fields, "err"); err != nil && string(err) != "<nil>" {
		r.Err = err
	}
	r.Type = readKind(b)
	if e.Offered && r.Type != TypeEtcdClient && r.Component != kube.ComponentEtcd {
		e.Declined = true
		return
	}
	b.setTime()
	b.notePhase()
	b.emit(r)
}

func (b *builder) readText(e *stitch.Entry) {
	r := &b.record
	r.Level, r.Caller, r.PID, r.Message = e.Header.Level, e.Header.Caller, e.Header.PID, e.Text
	if !e.Plain {
		r.Message = b.valid(e.Text)
	}
	if scan.HasPrefix(r.Message, `"`) && formOf(e) == formKlog {
		b.readStructured(r)
	}
}

func (b *builder) readJSON(j *klog.JSONEntry) {
	r := &b.record
	r.Level, r.Message, r.Caller = j.Level(), b.valid(bytes.TrimRight(j.Message, "\n ")), b.valid(j.Caller)
	for _, m := range j.Others {
		if len(m.Key) > 0 {
			b.addField(b.valid(m.Key), b.valid(m.Value))
		} else if len(m.Value) > 0 {
			b.addField(b.concat([]byte("_")), b.valid(m.Value)) // Elasticsearch refuses an empty key
		}
	}
	r.Fields = b.fields
	for line := range bytes.Lines(r.Message[len(scan.Until(r.Message, '\n')):]) {
		if len(bytes.TrimSpace(line)) > 0 {
			r.Lines++
		}
	}
}

func (b *builder) setTime() {
	r, e := &b.record, b.entry
	switch {
	case !r.Time.IsZero(): // its kind has a time of its own
	case e.Header.Date.Month > 0 && r.Trace.Start.IsZero():
		r.Time = b.calendar.Resolve(e.Header.Date, b.trace.zone, e.Hint, e.Stream.Known)
	case e.Header.Date.Month > 0:
		r.Time = b.calendar.Resolve(e.Header.Date, b.trace.zone, r.Trace.Start, e.Stream.Known)
	case e.JSON != nil:
		r.Time = cmp.Or(klog.ParseJSONTime(e.JSON.Time, b.calendar.Zone), e.Hint)
	case e.Hint.IsZero() && !r.Trace.Start.IsZero():
		r.Time = r.Trace.Start.Add(r.Latency.Value)
	case e.Hint.IsZero() && e.SyslogDate.Month > 0 && r.Type == TypeLog:
		r.Time = b.calendar.Resolve(e.SyslogDate, b.trace.zone, e.Hint, e.Stream.Known)
	default:
		r.Time = e.Hint
	}
}

// valid returns s as valid UTF-8, and marks the record if it was not.
func (b *builder) valid(s []byte) []byte {
	if utf8.Valid(s) {
		return s
	}
	b.record.InvalidUTF8 = true
	start := len(b.text)
	b.text = scan.AppendValidUTF8(b.text, s)
	return b.text[start:]
}
