// Entries that wait for more lines, in the order of their last line.

package stitch

import (
	"time"

	"klogstitch.example/klogstitch/parser/internal/klog"
)

// heldKind says what a held entry waits for.
type heldKind uint8

const (
	heldLine        heldKind = iota // the rest of one line
	heldTrace                       // lines with the same trace id
	heldValue                       // the rest of a key=< … > value
	heldStack                       // a goroutine dump
	heldRequest                     // the stack that old servers print under a 5xx
	heldChecks                      // the list under a failed health check
	heldAuditEvents                 // the events that an audit back end did not get
	heldBraces                      // the rest of indented JSON
	heldResponse                    // the rest of a quoted HTTP response
)

const (
	// heldOverhead stands for the held entry and its stream themselves, so that
	// MaxPendingBytes bounds a million tiny entries as well as a few large ones.
	heldOverhead = 700
	// Entries are reused, unless there are many or they have grown large.
	maxSpares     = 64
	maxSpareBytes = 16 << 10
)

// held is an entry that owns its bytes.
type held struct {
	Entry
	kind    heldKind
	touched time.Time
	cost    int
	older   *held
	newer   *held

	traceState
	blockState
	lineState
	doubtful doubtfulLines
}

type pendingList struct {
	oldest, newest *held
	bytes          int
	spares         []*held
}

// add starts an empty entry for the current line.
func (l *pendingList) add(s *Stream, kind heldKind, hdr *klog.Header, line *lineContext) *held {
	var h *held
	if last := len(l.spares) - 1; last >= 0 {
		h, l.spares = l.spares[last], l.spares[:last]
	} else {
		h = new(held)
	}
	caller := append(h.Header.Caller, hdr.Caller...)
	h.Header = *hdr
	h.Header.Caller = caller
	h.Stream, h.kind, h.Hint, h.HintZoned, h.Incomplete = s, kind, line.hint, line.hintZoned, line.incomplete
	h.Origin = append(h.Origin, line.origin...)
	s.waiting++
	l.link(h)
	return h
}

// touch restarts the entry's wait and counts its size anew.
func (l *pendingList) touch(h *held, now time.Time) {
	if l.newest != h {
		l.unlink(h)
		l.link(h)
	}
	h.touched = now
	l.count(h)
}

func (l *pendingList) count(h *held) {
	cost := heldOverhead + 2*len(h.Stream.key) + len(h.Text) + len(h.Raw) + len(h.Origin) + len(h.split.audit.Text) + len(h.split.audit.Piece) + h.doubtful.allBytes
	l.bytes += cost - h.cost
	h.cost = cost
}

// remove takes h out of the list. Its bytes stay valid until recycle.
func (l *pendingList) remove(h *held) {
	l.unlink(h)
	l.bytes -= h.cost
}

func (l *pendingList) recycle(h *held) {
	h.Stream.waiting--
	if len(l.spares) == maxSpares || cap(h.Text)+cap(h.Raw)+cap(h.Origin) > maxSpareBytes {
		return
	}
	text, raw, origin, caller := h.Text[:0], h.Raw[:0], h.Origin[:0], h.Header.Caller[:0]
	*h = held{}
	h.Text, h.Raw, h.Origin, h.Header.Caller = text, raw, origin, caller
	l.spares = append(l.spares, h)
}

func (l *pendingList) link(h *held) {
	h.older, h.newer = l.newest, nil
	if l.newest != nil {
		l.newest.newer = h
	} else {
		l.oldest = h
	}
	l.newest = h
}

func (l *pendingList) unlink(h *held) {
	if h.older != nil {
		h.older.newer = h.newer
	} else {
		l.oldest = h.newer
	}
	if h.newer != nil {
		h.newer.older = h.older
	} else {
		l.newest = h.older
	}
}
