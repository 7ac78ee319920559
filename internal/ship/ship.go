// Package ship delivers the records of saved logs to a sink, and counts what
// became of each.
package ship

import (
	"bytes"
	"context"
	"time"

	"github.com/zeebo/xxh3"

	"klogstitch.example/klogstitch/internal/derived"
	"klogstitch.example/klogstitch/internal/encode"
	"klogstitch.example/klogstitch/internal/ndjson"
	"klogstitch.example/klogstitch/internal/redact"
	"klogstitch.example/klogstitch/internal/shape"
	"klogstitch.example/klogstitch/internal/sink"
	"klogstitch.example/klogstitch/parser"
)

const (
	tag = "klogstitch"
	// sendBytes is how much is encoded before it is sent, and so bounds memory.
	sendBytes = 4 << 20
)

// Totals count records. Each one that was added and flushed is in exactly one.
type Totals struct {
	Delivered int
	Refused   int // by the back end, for good
	Abandoned int // not confirmed when the Shipper gave up on them or on all, or added later
	LeftOut   int // by Config.Keeps or by the sink
}

// Config says how to ship.
type Config struct {
	// RetryFor is how long the back end may take nothing before the Shipper gives up.
	RetryFor time.Duration
	// Keeps chooses the records to send. The choice does not change their ids.
	Keeps func(*parser.Record) bool
	// KeepRaw sends Record.Raw. The parser should fill it anyway, for stored records.
	KeepRaw bool
	// Shape does not apply to stored records, and Redact does.
	Shape  shape.Config
	Redact redact.Config
	// Warn is told of retries and refusals.
	Warn func(message string)
}

// Shipper sends records in the order that it gets them. Once it has given up
// it only counts them, so that the user learns how much is missing.
type Shipper struct {
	sink   sink.Sink
	config Config

	file     fileState
	record   record
	decoder  ndjson.Decoder
	compact  bytes.Buffer
	json     encode.JSON
	shaper   *shape.Shaper
	redactor *redact.Redactor
	redacted []byte
	document sink.Document
	encoded  []byte
	ends     []int // of each item in encoded
	items    [][]byte

	totals  Totals
	warned  map[string]bool
	stalled bool // items were given up on, and none was taken since
	err     error

	warnedOfShape bool
}

// New returns a Shipper. The caller closes the sink.
func New(to sink.Sink, config Config) *Shipper {
	return &Shipper{sink: to, config: config, warned: map[string]bool{}, shaper: shape.New(config.Shape), redactor: redact.New(config.Redact)}
}

// Add takes the next record. Each Stream is a file, and its records come together.
func (s *Shipper) Add(ctx context.Context, parsed *parser.Record) {
	if string(parsed.Stream) != s.file.name {
		s.release()
		s.file = fileState{name: string(parsed.Stream)}
	}
	r := s.unpack(parsed)
	if !r.Time.IsZero() {
		s.file.time = r.Time
	}
	if !s.file.hold(r) {
		s.release()
		s.encode(r, s.file.nextID(&r.Record))
	}
	if len(s.encoded) >= sendBytes {
		s.send(ctx)
	}
}

// AddDerived takes a record that no line gave. Its content is its id, so a second run stores no second copy.
func (s *Shipper) AddDerived(ctx context.Context, r *derived.Record) {
	shaped := s.shaper.ShapeOwn(&r.Record, r.Own, r.Keys)
	doc := sink.Document{Time: r.Time, Tag: []byte(tag), JSON: shaped.AppendJSON(nil, r.Time), Record: shaped.Record, NestedUnder: shaped.NestedUnder, Shaped: shaped}
	doc.ID = xxh3.Hash128(doc.JSON).Bytes()
	s.queue(&doc)
	if len(s.encoded) >= sendBytes {
		s.send(ctx)
	}
}

// Idle is Flush for a pause in the input: lines that wait for a time wait a little longer.
func (s *Shipper) Idle(ctx context.Context) {
	if len(s.file.held) > 0 && time.Since(s.file.heldSince) >= maxHeldTime {
		s.release()
	}
	s.send(ctx)
}

// Flush sends all that was added.
func (s *Shipper) Flush(ctx context.Context) {
	s.release()
	s.send(ctx)
}

// Totals returns the counts so far.
func (s *Shipper) Totals() Totals { return s.totals }

// Err returns why the Shipper gave up, or nil.
func (s *Shipper) Err() error { return s.err }

func (s *Shipper) release() {
	for i := range s.file.held {
		r := &s.file.held[i]
		s.encode(r, s.file.heldID(&r.Record))
	}
	s.file.held, s.file.released = nil, true
}

func (s *Shipper) encode(r *record, id sink.ID) {
	if !s.config.Keeps(&r.Record) {
		s.totals.LeftOut++
		return
	}
	doc := &s.document
	doc.ID, doc.Time = id, s.file.time
	if doc.Time.IsZero() {
		doc.Time = time.Now()
	}
	doc.Tag = append(doc.Tag[:0], tag...)
	s.fill(doc, r)
	s.queue(doc)
}

func (s *Shipper) queue(doc *sink.Document) {
	switch encoded := s.sink.Encode(s.encoded, doc); {
	case len(encoded) == len(s.encoded):
		s.totals.LeftOut++
	case s.err != nil:
		s.totals.Abandoned++
	default:
		s.encoded, s.ends = encoded, append(s.ends, len(encoded))
	}
}

func (s *Shipper) send(ctx context.Context) {
	s.items = s.items[:0]
	start := 0
	for _, end := range s.ends {
		s.items, start = append(s.items, s.encoded[start:end]), end
	}
	s.deliver(ctx, s.items)
	s.encoded, s.ends = s.encoded[:0], s.ends[:0]
}
