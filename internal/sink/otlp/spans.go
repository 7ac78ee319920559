// A trace as a tree of spans: one for the trace, and one for each of its steps.

package otlp

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"time"

	"github.com/zeebo/xxh3"

	"klogstitch.example/klogstitch/internal/sink"
	"klogstitch.example/klogstitch/parser"
)

const (
	kindInternal = 1
	kindServer   = 2
	kindClient   = 3

	statusError = 2

	rootSpan = 0 // the steps are numbered from 1
)

type span struct {
	id, parent []byte
	name       []byte
	start      time.Time
	length     time.Duration
	kind       uint64
	attributes []byte
	err        []byte
}

func (e *encoder) appendSpans(dst []byte) []byte {
	r := e.doc.Record
	trace, root := traceID(e.doc), e.root()
	dst = root.append(dst, trace)
	parents := []span{root} // by depth
	for i := range r.Trace.Steps {
		step := &r.Trace.Steps[i]
		// A trace that lost lines may skip a level, and a stored one may say anything.
		parents = parents[:min(max(step.Depth, 0)+1, len(parents))]
		child := e.stepSpan(step, root.start)
		child.id = newSpanID(e.doc, i+1)
		child.putUnder(&parents[len(parents)-1])
		if dst = child.append(dst, trace); step.Span {
			parents = append(parents, child)
		}
	}
	return dst
}

// putUnder also trims what stands out of the parent only because the log prints
// whole milliseconds. Jaeger would take it for clock skew, and warn or move the span.
func (s *span) putUnder(parent *span) {
	const rounding = 2 * time.Millisecond
	from, to := s.start.Sub(parent.start), s.start.Sub(parent.start)+s.length
	if from >= -rounding && to <= parent.length+rounding {
		from, to = min(max(from, 0), parent.length), min(max(to, 0), parent.length)
	}
	s.parent, s.start, s.length = parent.id, parent.start.Add(from), to-from
}

func (e *encoder) root() span {
	r := e.doc.Record
	s := span{
		id: newSpanID(e.doc, rootSpan), name: r.Trace.Name, err: r.Err,
		start: r.Trace.Start, length: r.Latency.Value, kind: kindInternal,
	}
	if len(s.name) == 0 {
		s.name = []byte("Trace")
	}
	if !r.Latency.Valid {
		for _, step := range r.Trace.Steps {
			s.length = max(s.length, step.Start+step.Elapsed)
		}
	}
	if s.start.IsZero() { // a trace is logged as it ends
		s.start = e.doc.Time.Add(-s.length)
	}
	list := attributes{
		e.appendMembers(e.ofSpan[:0], spanAttributes, "message", "raw", "steps", "fields", "start_time"),
		spanAttributes,
	}
	list.fields(r.Fields)
	list.request(&r.Request)
	switch {
	case list.call(s.name):
		s.kind = kindClient
	case len(r.Request.URI) > 0:
		s.kind = kindServer
	}
	s.attributes, e.ofSpan = list.buf, list.buf
	return s
}

func (e *encoder) stepSpan(step *parser.Step, traceStart time.Time) span {
	s := span{name: step.Name, start: traceStart.Add(step.Start), length: step.Elapsed, kind: kindInternal}
	list := attributes{e.ofSpan[:0], spanAttributes}
	list.fields(step.Fields)
	if step.Span && list.call(step.Name) {
		s.kind = kindClient
	}
	s.attributes, e.ofSpan = list.buf, list.buf
	for _, field := range step.Fields {
		if string(field.Key) == "err" && string(field.Value) != "<nil>" {
			s.err = field.Value
		}
	}
	return s
}

// fields writes each pair as an attribute of its own: trace viewers cannot search in a map.
func (a *attributes) fields(fields []parser.Field) {
	for _, field := range fields {
		a.text("fields."+string(field.Key), field.Value)
	}
}

func (s *span) append(dst, trace []byte) []byte {
	return appendMessage(dst, scopeMember, func(b []byte) []byte {
		b = appendBytes(appendBytes(b, spanTraceID, trace), spanID, s.id)
		if s.parent != nil {
			b = appendBytes(b, spanParentID, s.parent)
		}
		b = appendVarint(appendBytes(b, spanName, s.name), spanKind, s.kind)
		b = appendFixed64(b, spanStart, uint64(sink.UnixNano(s.start)))
		b = appendFixed64(b, spanEnd, uint64(sink.UnixNano(s.start.Add(max(0, s.length)))))
		b = append(b, s.attributes...)
		if len(s.err) > 0 {
			b = appendMessage(b, spanStatus, func(b []byte) []byte {
				return appendVarint(appendBytes(b, statusMessage, s.err), statusCode, statusError)
			})
		}
		return b
	})
}

// traceID is the audit id itself where that is a UUID, so that it can be pasted
// into a trace viewer. A client may choose any other text, which is hashed.
func traceID(doc *sink.Document) []byte {
	source := doc.Record.Request.AuditID
	id, err := hex.AppendDecode(nil, bytes.ReplaceAll(source, []byte("-"), nil))
	if err == nil && len(id) == 16 && [16]byte(id) != [16]byte{} {
		return id
	}
	if len(source) == 0 {
		source = doc.ID[:]
	}
	hash := xxh3.Hash128(source).Bytes()
	return hash[:]
}

func newSpanID(doc *sink.Document, number int) []byte {
	const nonZero = 1 // zero is not a valid id
	return binary.BigEndian.AppendUint64(nil, xxh3.HashSeed(doc.ID[:], uint64(number))|nonZero)
}
