// The exported API.

package parser

import (
	"cmp"
	"iter"
	"time"

	"klogstitch.example/klogstitch/parser/internal/klog"
	"klogstitch.example/klogstitch/parser/internal/stitch"
)

// Options configure a Parser. The zero value gives the defaults.
type Options struct {
	// FlushTimeout is how long an unfinished entry waits for its next line.
	// The default is 2 s.
	FlushTimeout time.Duration
	// MaxRecordBytes limits the log text in one record. A longer entry is
	// split into pieces, marked Truncated. The default is 1 MiB, the least 256 bytes.
	MaxRecordBytes int
	// MaxPendingBytes limits what waits, over all streams. Past it the oldest
	// entry is emitted, marked Incomplete. The default is 32 MiB.
	MaxPendingBytes int
	// KeepRaw fills Record.Raw.
	KeepRaw bool
	// BareTraces saves reading a trace's pairs and steps. Its ID, Name, Start
	// and Latency are filled in, and its other enriched fields must not be used.
	BareTraces bool
	// SkipAuditObjects puts null for the objects of an audit event that exceeds
	// MaxRecordBytes. Once it is split, nothing tells which pieces hold them.
	SkipAuditObjects bool
	// Location is the zone of times that name none. The default is UTC.
	Location *time.Location
	// Year is the year in which each stream starts, for logs that do not tell.
	// The default is the nearest past year.
	Year int
}

// Line is a piece of input. The Parser copies what it needs to keep.
type Line struct {
	// Text is one line, or several with newlines between them.
	Text []byte
	// Partial says that the last line of Text continues in the stream's next Line.
	Partial bool
	// Stream names the source. Lines of different streams never mix.
	Stream []byte
	// Origin is the caller's own data, handed back in Record.Origin.
	Origin []byte

	// Writer and Time are for a caller that has taken off a wrapper itself.
	// Lines of different writers never mix, and Time tells the year.
	Writer []byte
	Time   time.Time
	// Component is the program that wrote the line, if the caller knows it.
	Component string

	// Event says that Text is one event of a log shipper. Unless it holds klog
	// entries, its lines stay one record.
	Event bool
	// Whole says that a container runtime delivered the line, so that it cannot
	// be several lines that have lost their newlines.
	Whole bool
}

// Parser stitches and enriches lines. It is not safe for concurrent use.
type Parser struct {
	stitcher *stitch.Stitcher
}

// New returns a Parser that hands each finished record to emit, from within
// its methods. emit must not call the Parser.
func New(opts Options, emit func(*Record)) *Parser {
	zone := cmp.Or(opts.Location, time.UTC)
	records := newBuilder(klog.Calendar{Zone: zone, FirstYear: opts.Year}, emit)
	records.trace.bare = opts.BareTraces
	stitcher := stitch.New(stitch.Options{
		FlushTimeout:     cmp.Or(opts.FlushTimeout, 2*time.Second),
		MaxRecordBytes:   max(cmp.Or(opts.MaxRecordBytes, 1<<20), 256),
		MaxPendingBytes:  cmp.Or(opts.MaxPendingBytes, 32<<20),
		KeepRaw:          opts.KeepRaw,
		SkipAuditObjects: opts.SkipAuditObjects,
		Location:         zone,
	}, records.build)
	records.calendar.Now = &stitcher.Now
	return &Parser{stitcher}
}

// Feed reads a line that arrived at the time now, and emits every record that
// it finishes.
func (p *Parser) Feed(line Line, now time.Time) { p.stitcher.Feed((*stitch.Line)(&line), now, false) }

// Offer is Feed for a source that other programs write to as well. It reports
// whether it took the line: one that is not klog's or the control plane's, and
// continues no entry, is declined at once, and gives no record.
func (p *Parser) Offer(line Line, now time.Time) bool {
	return p.stitcher.Feed((*stitch.Line)(&line), now, true)
}

// Kept reports whether the line of the latest Feed or Offer is in a record, or
// waits to be. A blank line is in none, even where it stands within an entry.
func (p *Parser) Kept() bool { return p.stitcher.Kept() }

// Expire emits the entries that have waited FlushTimeout for their next line.
func (p *Parser) Expire(now time.Time) { p.ExpireStreams(now, func([]byte) bool { return true }) }

// ExpireStreams is Expire for the streams that chosen accepts. The others wait on.
func (p *Parser) ExpireStreams(now time.Time, chosen func(stream []byte) bool) {
	p.stitcher.Expire(now, chosen)
}

// Overdue yields the Stream, the Origin and the Text so far of each entry that
// Expire would emit, oldest first. They are valid until the next call of the Parser.
func (p *Parser) Overdue(now time.Time) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		for e := range p.stitcher.Overdue(now) {
			if !yield(Line{Text: e.Text, Stream: e.Stream.Source, Origin: e.Origin}) {
				return
			}
		}
	}
}

// Flush emits everything that waits. The Parser can be used again afterwards.
func (p *Parser) Flush() { p.stitcher.Flush() }

// PendingBytes returns how much waits, as MaxPendingBytes counts it.
func (p *Parser) PendingBytes() int { return p.stitcher.PendingBytes() }

// Gap says that the next lines may not be the ones that follow the last, as
// when blocks of a log arrive out of order. Call it between such blocks.
//
// Traces keep waiting, since their lines carry an id, and the end of a trace
// that comes right after a gap waits for its start. What is joined only by
// position is emitted, because the next line might be the wrong one.
func (p *Parser) Gap() { p.stitcher.Gap() }
