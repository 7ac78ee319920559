// Package ndjson reads the JSON records that klogstitch wrote back into
// parser.Record. It undoes internal/encode, for this and every earlier release.
package ndjson

import (
	"bytes"
	"math"
	"strings"
	"time"

	jsoniter "github.com/json-iterator/go"

	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/parser"
)

// Decoder decodes one line at a time. The zero value is ready. It is not safe
// for concurrent use.
type Decoder struct {
	iter   *jsoniter.Iterator
	record parser.Record
	date   time.Time // Fluent Bit's time of the event
	pod    []byte
	node   []byte
	host   []byte

	cluster []byte
	content []byte // the member incident or usage

	nestedUnder string
}

// Decode returns the record that line holds, valid until the next call, or nil
// if line is not a well-formed JSON object with a record_type, at its top or in a
// map under one of its keys.
//
// Keys that it does not know are the user's or a later release's, and are skipped.
func (d *Decoder) Decode(line []byte) *parser.Record {
	line = bytes.TrimSpace(line)
	if len(line) == 0 || line[0] != '{' || !bytes.Contains(line, quotedTypeKey) {
		return nil
	}
	ok := d.read(line, d.member)
	if ok && !isKnownType(d.record.Type) {
		if key, found := findNested(line); found {
			ok = d.readNested(line, key)
		}
	}
	if !ok || d.record.Type == "" {
		return nil
	}
	r := &d.record
	r.Lines = max(1, r.Lines)
	if r.Time.IsZero() {
		r.Time = d.date
	}
	return r
}

// Server tells apart the servers of decoded records: it is the last one's writer,
// else a pod, node or host name among its other keys.
func (d *Decoder) Server() []byte {
	for _, name := range [][]byte{d.record.Writer, d.pod, d.node} {
		if len(name) > 0 {
			return name
		}
	}
	return d.host
}

// Place returns the latest record's cluster and node, as far as its keys name them.
func (d *Decoder) Place() (cluster, node []byte) {
	if d.node == nil {
		return d.cluster, d.host
	}
	return d.cluster, d.node
}

// Content returns the JSON of the member that an incident or a usage record has beside its fields.
func (d *Decoder) Content() []byte { return d.content }

// read reports whether line is one well-formed object.
func (d *Decoder) read(line []byte, member func(key string)) bool {
	if d.iter == nil {
		d.iter = jsoniter.NewIterator(jsoniter.ConfigDefault)
	}
	*d = Decoder{iter: d.iter.ResetBytes(line)}
	d.iter.Error = nil
	d.object(member)
	// The iterator reports the end of the input as an error, so look before it does.
	if d.iter.Error != nil {
		d.iter = nil // a failed iterator remembers how deep it was
		return false
	}
	d.iter.WhatIsNext()
	return d.iter.Error != nil
}

func (d *Decoder) member(key string) {
	if key == "hints" {
		d.object(d.hint)
	} else if !d.eventMember(key) {
		d.readRecordField(&d.record, key)
	}
}

// hint reads what a compact record has kept of its fields and steps.
func (d *Decoder) hint(key string) {
	if r := &d.record; key == "fields" && r.Fields == nil || key == "steps" && r.Trace.Steps == nil {
		d.readRecordField(r, key)
	} else {
		d.iter.Skip()
	}
}

// eventMember reads the value if the key is one that a shipper adds.
func (d *Decoder) eventMember(key string) bool {
	switch key {
	case "@timestamp":
		d.record.Time = d.time()
	case "date":
		d.date = d.time()
	case "cluster":
		d.cluster = d.text()
	case string(options.TypeIncident), string(options.TypeUsage):
		d.iter.WhatIsNext() // skips blanks
		d.content = d.iter.SkipAndReturnBytes()
	case "node":
		d.node = d.text()
	case "host", "hostname", "_HOSTNAME":
		d.host = d.text()
	case "kubernetes":
		d.object(func(key string) {
			switch {
			case key == "pod_name":
				d.pod = d.text()
			case key == "host" && d.node == nil:
				d.node = d.text()
			default:
				d.iter.Skip()
			}
		})
	default:
		return false
	}
	return true
}

func (d *Decoder) pairs() (fields []parser.Field) {
	d.object(func(key string) {
		fields = append(fields, parser.Field{Key: []byte(key), Value: d.text()})
	})
	return fields
}

func (d *Decoder) steps() (steps []parser.Step) {
	if d.next(jsoniter.ArrayValue) {
		d.iter.ReadArrayCB(func(*jsoniter.Iterator) bool {
			steps = append(steps, d.step())
			return true
		})
	}
	return steps
}

func (d *Decoder) step() parser.Step {
	const absent = math.MinInt64
	s := parser.Step{Elapsed: absent}
	d.object(func(key string) { d.readStepField(&s, key) })
	if s.Elapsed == absent {
		s.Elapsed = s.Duration
	}
	return s
}

// A value of the wrong type or size reads as absent.

// next reports whether the next value has the wanted type, and skips it if not:
// a user's key may share the name of a field that the record does not have.
func (d *Decoder) next(wanted jsoniter.ValueType) bool {
	if d.iter.WhatIsNext() == wanted {
		return true
	}
	d.iter.Skip()
	return false
}

func (d *Decoder) object(member func(key string)) {
	if d.next(jsoniter.ObjectValue) {
		d.iter.ReadMapCB(func(_ *jsoniter.Iterator, key string) bool {
			member(key)
			return true
		})
	}
}

// word reads one of our constants, which the encoders write without escaping.
func (d *Decoder) word() string {
	if s := d.string(); strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789_") == "" {
		return s
	}
	return ""
}

func (d *Decoder) string() string {
	if !d.next(jsoniter.StringValue) {
		return ""
	}
	return d.iter.ReadString()
}

func (d *Decoder) text() []byte {
	if s := d.string(); s != "" {
		return []byte(s)
	}
	return nil
}

func (d *Decoder) boolean() (b parser.Optional[bool]) {
	if b.Valid = d.next(jsoniter.BoolValue); b.Valid {
		b.Value = d.iter.ReadBool()
	}
	return b
}

// number reads a number whose size is below limit.
func (d *Decoder) number(limit float64) (float64, bool) {
	if d.next(jsoniter.NumberValue) {
		if n := d.iter.ReadFloat64(); math.Abs(n) < limit {
			return n, true
		}
	}
	return 0, false
}

func (d *Decoder) count() int {
	n, _ := d.number(math.MaxInt32)
	return int(n)
}

func (d *Decoder) millis() parser.Optional[time.Duration] {
	n, ok := d.number(float64(math.MaxInt64 / time.Millisecond))
	return parser.Optional[time.Duration]{Value: time.Duration(math.Round(n * 1e6)), Valid: ok}
}

// time reads our RFC 3339, and each json_date_format of Fluent Bit.
func (d *Decoder) time() time.Time {
	if d.iter.WhatIsNext() == jsoniter.StringValue {
		text := d.string()
		t, err := time.Parse(time.RFC3339Nano, text)
		if err != nil {
			t, _ = time.Parse(time.DateTime, text)
		}
		return t.UTC()
	}
	const year5138 = 1e11 // in seconds; a larger number is milliseconds
	n, _ := d.number(year5138 * 1e3)
	switch {
	case n <= 0:
		return time.Time{}
	case n < year5138:
		n *= 1e3
	}
	return time.UnixMicro(int64(math.Round(n * 1e3))).UTC()
}
