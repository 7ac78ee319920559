// Records that klogstitch wrote earlier, and that are sent unchanged but for redaction.

package ship

import (
	"bytes"
	"encoding/json"
	"time"

	jsoniter "github.com/json-iterator/go"

	"klogstitch.example/klogstitch/internal/shape"
	"klogstitch.example/klogstitch/internal/sink"
	"klogstitch.example/klogstitch/parser"
)

// record is a parsed record, or a stored one with its JSON.
type record struct {
	parser.Record
	stored      []byte
	nestedUnder string // in stored
}

// unpack fills s.record with the stored record that r's line holds, or else with r.
func (s *Shipper) unpack(r *parser.Record) *record {
	if stored, line := s.decoder.Unpack(r); stored != nil {
		// Compact is stricter than the decoder, and one bad object could fail a whole request.
		s.compact.Reset()
		if json.Compact(&s.compact, line) == nil {
			s.record = record{*stored, s.compact.Bytes(), s.decoder.NestedUnder()}
			return &s.record
		}
	}
	s.record.Record, s.record.stored = *r, nil
	if !s.config.KeepRaw {
		s.record.Raw = nil
	}
	return &s.record
}

// fill gives doc the record r. A stored one keeps its keys and its time.
func (s *Shipper) fill(doc *sink.Document, r *record) {
	doc.Record = s.redactor.Record(&r.Record, r.stored)
	if r.stored == nil {
		doc.Shaped = s.shaper.Shape(doc.Record, nil, shape.Wrapper{})
		doc.Record, doc.NestedUnder, doc.JSON = doc.Shaped.Record, doc.Shaped.NestedUnder, doc.Shaped.AppendJSON(doc.JSON[:0], doc.Time)
		return
	}
	if !s.config.Shape.IsDefault() && !s.warnedOfShape {
		s.warnedOfShape = true
		s.config.Warn("stored records are sent as they are: to apply record_fields, add_fields or nest_under, pipe them through klogstitch parse")
	}
	stored := r.stored
	if s.redactor != nil {
		s.redacted = s.redactor.AppendJSON(s.redacted[:0], stored)
		stored = s.redacted
	}
	doc.Shaped, doc.NestedUnder, doc.JSON = nil, r.nestedUnder, s.appendTimed(doc.JSON[:0], stored, doc.Time)
}

// appendTimed appends a stored record, with the time at unless it has one.
func (s *Shipper) appendTimed(dst, stored []byte, at time.Time) []byte {
	const start = `{"` + sink.TimestampKey + `":`
	if bytes.HasPrefix(stored, []byte(start)) || jsoniter.Get(stored, sink.TimestampKey).ValueType() != jsoniter.InvalidValue {
		return append(dst, stored...)
	}
	return append(append(s.json.AppendTime(append(dst, start...), at), ','), stored[1:]...)
}
