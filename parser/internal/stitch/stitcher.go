// Package stitch finds the entries in a log. It takes off wrappers, keeps the
// writers of a log apart, and joins the lines of one entry. Package parser
// documents its options and methods, which it exports.
package stitch

import (
	"cmp"
	"iter"
	"time"

	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/parser/internal/klog"
)

// Entry is the lines of one record.
type Entry struct {
	Stream *Stream
	Header klog.Header
	Text   []byte           // after the header
	JSON   *klog.JSONEntry  // if Text is one
	Audit  *klog.AuditEvent // if Text is one, or the last piece of one
	Lines  int
	Raw    []byte
	Origin []byte
	Hint   time.Time // from a wrapper

	SyslogDate scan.Date // of a single line without a header; it has no year

	Incomplete bool
	Truncated  bool
	Fragment   bool // a later piece, which no grammar fits
	IsStack    bool
	Plain      bool // its UTF-8 needs no check
	HintZoned  bool // the wrapper named the zone of Hint

	// Offered says that the entry may be another program's. If it is, emit sets Declined.
	Offered, Declined bool
}

// ZonedHint is Hint if that is surely the right instant, else zero.
func (e *Entry) ZonedHint() time.Time {
	if e.HintZoned {
		return e.Hint
	}
	return time.Time{}
}

// Options are those of parser.Options that stitching needs, with the defaults filled in.
type Options struct {
	FlushTimeout                    time.Duration
	MaxRecordBytes, MaxPendingBytes int
	KeepRaw, SkipAuditObjects       bool
	Location                        *time.Location
}

// Line is parser.Line, which converts to it.
type Line struct {
	Text                   []byte
	Partial                bool
	Stream, Origin, Writer []byte
	Time                   time.Time
	Component              string
	Event, Whole           bool
}

// Stitcher turns lines into entries.
type Stitcher struct {
	Now time.Time // of the latest call that told it

	opts      Options
	emit      func(*Entry)
	line      lineContext
	streams   streamTable
	pending   pendingList
	gaps      int // calls of Gap so far
	replaying bool

	layers [maxWrappers + 1]layer
	json   klog.JSONEntry
	audit  klog.AuditEvent
	whole  Entry
}

// New returns a Stitcher. An entry is valid until emit returns.
func New(opts Options, emit func(*Entry)) *Stitcher {
	return &Stitcher{opts: opts, emit: emit, streams: newStreamTable()}
}

// Feed reads a line, and emits every entry that it finishes. It may decline a
// line that is only offered, and reports whether it took it.
func (st *Stitcher) Feed(line *Line, now time.Time, offered bool) bool {
	st.Now, st.line.kept = now, false
	s := st.streams.source(line.Stream)
	if len(line.Writer) > 0 {
		s = st.streams.writer(s, line.Writer, false)
	}
	s.Component = cmp.Or(line.Component, s.Component)
	for text, more := line.Text, true; more; {
		first, rest := scan.Cut(text, '\n')
		more = len(rest) > 0
		st.line = lineContext{origin: line.Origin, raw: first, hint: line.Time, event: line.Event, whole: line.Whole, offered: offered, kept: st.line.kept}
		if more && len(text) == len(line.Text) && (line.Event || offered) && st.keepTogether(s, text) {
			break
		}
		offered = offered && !more // its lines go to several records
		st.line.offered = offered
		st.readPiece(s, first, line.Partial && rest == nil)
		for text = rest; st.pending.bytes > st.opts.MaxPendingBytes; {
			st.release(st.pending.oldest)
		}
	}
	return st.line.kept || st.line.skipped
}

// Kept reports whether the line of the latest Feed is in an entry.
func (st *Stitcher) Kept() bool { return st.line.kept }

// Expire emits the overdue entries of the streams that chosen accepts.
func (st *Stitcher) Expire(now time.Time, chosen func(stream []byte) bool) {
	st.Now = now
	// Releasing an entry may end others of its stream, but never one that was passed.
	var passed *held
	for h := st.pending.oldest; st.overdue(h, now); {
		if chosen(h.Stream.Source) {
			st.release(h)
		} else {
			passed = h
		}
		if h = st.pending.oldest; passed != nil {
			h = passed.newer
		}
	}
}

// Overdue yields the entries that have waited too long, oldest first.
func (st *Stitcher) Overdue(now time.Time) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		for h := st.pending.oldest; st.overdue(h, now) && yield(&h.Entry); {
			h = h.newer
		}
	}
}

func (st *Stitcher) overdue(h *held, now time.Time) bool {
	return h != nil && now.Sub(h.touched) >= st.opts.FlushTimeout
}

// Flush emits everything that waits.
func (st *Stitcher) Flush() {
	st.releaseUnfinishedLines()
	for st.pending.oldest != nil {
		st.release(st.pending.oldest)
	}
}

// PendingBytes returns how much waits, as MaxPendingBytes counts it.
func (st *Stitcher) PendingBytes() int { return st.pending.bytes }

// Gap says that the next lines may not follow the last.
func (st *Stitcher) Gap() {
	st.releaseUnfinishedLines()
	st.replayAll()
	st.bridgeGap()
	st.gaps++
}
