// Package pipeline runs Fluent Bit's events through the parser. It is the part
// that the filter and the output have in common.
package pipeline

import (
	"fmt"
	"iter"
	"runtime/debug"
	"time"

	"klogstitch.example/klogstitch/internal/event"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/live"
	"klogstitch.example/klogstitch/internal/metrics"
	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/redact"
	"klogstitch.example/klogstitch/internal/shape"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/parser"
)

// Consumer takes what a Pipeline gives. Its arguments are valid only during the call.
type Consumer interface {
	// Record takes a finished record, maybe of an earlier chunk or another tag.
	Record(r *parser.Record, origin *Origin)
	// Pass takes an event that holds no line, or a group marker.
	Pass(e *event.Event)
	// Claim may take an event for itself, which then goes nowhere else.
	Claim(e *event.Event) bool
}

// Logger writes to the host's log.
type Logger = live.Logger

// Chunk is events as Fluent Bit hands them over.
type Chunk struct {
	Tag    []byte
	Events []byte
	Input  uintptr // the filter's handle on where they came from
}

// Pipeline is not safe for concurrent use.
type Pipeline struct {
	config   *options.Pipeline
	consumer Consumer
	recorder *metrics.Recorder
	log      Logger
	parser   *parser.Parser
	redactor *redact.Redactor // nil for none
	shaper   *shape.Shaper
	live     *live.Instance // nil for none
	wall     time.Time      // when the current call began; the parser's own time may stand still

	event   event.Event // the current one, less its line
	logKey  []byte
	line    parser.Line
	group   []byte      // the marker that started the current group
	earlier event.Event // the first of an entry that the parser held
	origin  Origin
	counts  counts

	warnedOfBatch bool

	// Buffers, reused for each event or record.
	parsed, shortened, ends, header, preserved []byte
	keys                                       []event.Member
}

// counts are added to the recorder's once per chunk.
type counts struct{ lines, records, leftOut, incomplete, truncated int64 }

// New returns a Pipeline that counts in recorder.
func New(config *options.Pipeline, consumer Consumer, recorder *metrics.Recorder, log Logger) *Pipeline {
	p := &Pipeline{config: config, consumer: consumer, recorder: recorder, log: log}
	p.redactor, p.shaper = redact.New(config.Redact), config.Shaper(config.PreserveKey)
	p.parser, p.line.Event = p.newParser(), true
	return p
}

func (p *Pipeline) newParser() *parser.Parser { return parser.New(p.config.NeededParser(), p.emit) }

// Process reads a chunk. If it meets something that is not an event, it returns
// the chunk from there on.
func (p *Pipeline) Process(chunk Chunk, now time.Time) (unread []byte) {
	defer p.publish()
	defer p.leaveChunk()
	p.wall = time.Now()
	p.enterGroup(nil)
	for events, done := chunk.Events, false; ; {
		if events, done = p.processUntilPanic(&chunk, events, now); done {
			unread = events
			break
		}
	}
	p.leaveChunk()
	if p.live.Full() {
		p.Tick(p.wall, false)
	}
	return unread
}

// leaveChunk forgets the current event, whose memory is the host's.
func (p *Pipeline) leaveChunk() { p.line.Text, p.line.Origin, p.logKey = nil, nil, nil }

// processUntilPanic turns a bug into one event that goes on unchanged.
func (p *Pipeline) processUntilPanic(chunk *Chunk, events []byte, now time.Time) (rest []byte, done bool) {
	defer func() {
		if cause := recover(); cause != nil {
			p.restart(cause)
			if done = len(rest) == len(events); !done {
				p.consumer.Pass(&p.event)
			}
		}
	}()
	for rest = events; len(events) > 0; events = rest {
		var err error
		if rest, err = p.event.Read(events); err != nil {
			p.log.Error(fmt.Sprintf("the last %d bytes of a chunk with tag %q are not log events: %v", len(events), chunk.Tag, err))
			break
		}
		p.processEvent(chunk, now)
	}
	return rest, true
}

func (p *Pipeline) processEvent(chunk *Chunk, now time.Time) {
	e := &p.event
	switch e.Kind {
	case event.GroupStart:
		p.enterGroup(e.Bytes)
	case event.GroupEnd:
		p.enterGroup(nil)
	}
	if p.consumer.Claim(e) {
		return
	}
	key, text, found := p.findLine(e)
	if isBatch(e, text, found) {
		if p.splitBatch(chunk, key, text, now) {
			return
		}
		p.warnOfBatch()
	}
	if !found && !p.rebuildParsed(e) {
		p.pass(e)
		return
	}
	p.line.Whole, p.line.Partial = runtimeKeys(e.Members, text)
	if !found {
		text = p.parsed
	}
	p.setLine(chunk, key, text)
	isBlankWithKeys := len(e.Members) > 0 && p.isBlank(text)
	if p.config.PassUnknown || isBlankWithKeys {
		p.parser.Offer(p.line, now)
	} else {
		p.parser.Feed(p.line, now)
	}
	mustPass := !p.parser.Kept() && (p.config.PassUnknown || holdsMoreThan(e, text))
	if mustPass {
		p.consumer.Pass(e)
		return
	}
	p.counts.lines++
}

// setLine makes text, which is the current event's, the parser's next line.
func (p *Pipeline) setLine(chunk *Chunk, key, text []byte) {
	p.line.Text = text
	if len(p.line.Stream) == 0 || len(p.config.StreamKeys) > 0 {
		p.line.Stream = appendStream(p.line.Stream[:0], chunk, p.group, &p.event, p.config.StreamKeys)
	}
	p.logKey, p.line.Origin = key, p.originOf(&p.event, key, text)
}

// enterGroup also forgets the stream's name, which is otherwise built once.
func (p *Pipeline) enterGroup(marker []byte) { p.group, p.line.Stream = marker, p.line.Stream[:0] }

func (p *Pipeline) emit(r *parser.Record) {
	if r.Type == parser.TypeText && kube.MayBeAuditBatch(r.Message) { // it came in a wrapper
		p.warnOfBatch()
	}
	var o *Origin
	if p.live != nil {
		o = p.readOrigin(r.Stream, r.Origin)
		p.live.Observe(r, o.Tag, o.Members, p.wall)
	}
	if !p.config.Keeps(r) {
		p.leaveOut(r)
		return
	}
	if o == nil {
		o = p.readOrigin(r.Stream, r.Origin)
	}
	r, keys := p.redactor.Event(r, o.Members)
	p.recorder.Observe(r)
	p.counts.records++
	if r.Incomplete {
		p.counts.incomplete++
	}
	if r.Truncated {
		p.counts.truncated++
	}
	var wrapper shape.Wrapper
	if p.config.LogTime {
		wrapper = p.takeLogTime(r, o)
	}
	o.Document = p.shaper.Shape(r, p.withLogKey(keys, r, o), wrapper)
	p.consumer.Record(r, o)
}

// leaveOut still counts r in the metrics, whose labels must be redacted too. Those of a
// quick audit event, as nearly all are, hold none of its text.
func (p *Pipeline) leaveOut(r *parser.Record) {
	if p.redactor != nil && p.config.MetricsListen != "" && (r.Type != parser.TypeAudit || signal.IsSlowAnswer(r)) {
		r, _ = p.redactor.Event(r, p.readOrigin(r.Stream, r.Origin).Members)
	}
	p.recorder.Observe(r)
	p.counts.leftOut++
}

// Expire releases what has waited for the flush timeout.
func (p *Pipeline) Expire(now time.Time) { p.guarded(func() { p.parser.Expire(now) }) }

// ExpireTag is Expire for one tag.
func (p *Pipeline) ExpireTag(now time.Time, tag []byte) {
	p.guarded(func() {
		p.parser.ExpireStreams(now, func(stream []byte) bool { return string(tagOf(stream)) == string(tag) })
	})
}

// Flush releases everything that waits.
func (p *Pipeline) Flush() { p.guarded(p.parser.Flush) }

// Gap is parser.Parser.Gap.
func (p *Pipeline) Gap() { p.guarded(p.parser.Gap) }

// Waiting reports whether any line waits for more.
func (p *Pipeline) Waiting() bool { return p.parser.PendingBytes() > 0 }

// Overdue yields the origin of each entry that Expire would release.
func (p *Pipeline) Overdue(now time.Time) iter.Seq[*Origin] {
	return func(yield func(*Origin) bool) {
		for line := range p.parser.Overdue(now) {
			if !yield(p.readOrigin(line.Stream, line.Origin)) {
				return
			}
		}
	}
}

func (p *Pipeline) guarded(release func()) {
	p.wall = time.Now()
	defer p.publish()
	defer func() {
		if cause := recover(); cause != nil {
			p.restart(cause)
		}
	}()
	release()
}

// restart replaces a parser that has panicked, after saving what it can.
func (p *Pipeline) restart(cause any) {
	p.log.Error(fmt.Sprintf("a bug in klogstitch, please report it: %v\n%s", cause, debug.Stack()))
	broken := p.parser
	p.parser = p.newParser()
	defer func() {
		if recover() == nil {
			return
		}
		for line := range broken.Overdue(Forever) {
			p.log.Error("could not send on: " + string(p.redactor.Line(line.Text)))
		}
	}()
	broken.Flush()
}

// Forever is a time at which everything is overdue.
var Forever = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)

func (p *Pipeline) publish() {
	health := &p.recorder.Health
	health.LinesIn.Add(p.counts.lines)
	health.RecordsOut.Add(p.counts.records)
	health.LeftOut.Add(p.counts.leftOut)
	health.Incomplete.Add(p.counts.incomplete)
	health.Truncated.Add(p.counts.truncated)
	health.PendingBytes.Store(int64(p.parser.PendingBytes()))
	p.counts = counts{}
}
