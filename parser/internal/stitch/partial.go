// Lines that arrive in pieces, and lines too long to hold whole.

package stitch

import (
	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/parser/internal/klog"
)

// joinStep is how much of a long line is copied at a time.
const joinStep = 64 << 10

// lineState belongs to a held entry of the kind heldLine.
type lineState struct {
	long         bool       // its start was emitted already
	split        splitState // of a long line
	event, whole bool       // as in Line
	inner        wrapped    // of a long line, if a wrapper stands before it
}

// longLine is the length up to which a line is read whole. It leaves room for
// a wrapper's escapes around the longest record, and for the pieces that
// container runtimes write.
func (st *Stitcher) longLine() int { return max(2*st.opts.MaxRecordBytes, 256<<10) }

// join adds a piece to the stream's unfinished line.
func (st *Stitcher) join(s *Stream, piece []byte, more bool) {
	if s.line == nil {
		s.line = st.pending.add(s, heldLine, &klog.Header{}, &st.line)
		s.line.event, s.line.whole = st.line.event, st.line.whole
	}
	h := s.line
	st.line.kept = true
	if s.depth > 0 && !h.long && len(piece) <= st.longLine() {
		h.Raw = appendLine(h.Raw, st.takeRaw(piece))
	}
	for len(piece) > 0 {
		n := min(len(piece), joinStep)
		h.Text, piece = append(h.Text, piece[:n]...), piece[n:]
		if len(h.Text) > st.longLine() {
			st.readJoined(h, true)
		}
	}
	if more {
		st.pending.touch(h, st.Now)
	} else {
		st.endLine(h)
	}
}

func (st *Stitcher) endLine(h *held) {
	st.pending.remove(h)
	h.Stream.line = nil
	st.readJoined(h, false)
	st.pending.recycle(h)
}

// readJoined reads what h holds, in the context of its first piece. With more,
// that is only the start of a long line, and h keeps what cannot be read yet.
func (st *Stitcher) readJoined(h *held, more bool) {
	outer, s := st.line, h.Stream
	st.line = lineContext{origin: h.Origin, hint: h.Hint, hintZoned: h.HintZoned, incomplete: h.Incomplete, event: h.event, whole: h.whole}
	defer func() { st.line = outer }()

	if !more && !h.long {
		if st.line.raw = h.Raw; len(h.Raw) == 0 {
			st.line.raw = h.Text
		}
		st.readLate(s, h.Text)
		return
	}
	text := h.Text
	if !h.long {
		st.endDoubt(s) // later, its replay would overwrite an entry that is half read
		h.long, h.Raw, h.split = true, h.Raw[:0], st.newSplit(s)
		text, _ = scan.CutPrefix(text, scan.ByteOrderMark)
		if h.inner = st.leadingWrapper(s, text); h.inner.writer != nil {
			text = h.inner.text
			h.inner.writer.waiting++ // keeps it in the table
		}
	}
	if h.inner.writer == nil {
		h.Text = append(h.Text[:0], st.split(s, text, &h.split, more)...)
		return
	}
	st.line.hint, st.line.hintZoned = h.inner.time, h.inner.zoned
	st.readLines(h.inner.writer, text, more || h.inner.partial)
	if h.Text = h.Text[:0]; !more {
		h.inner.writer.waiting--
	}
}

// releaseUnfinishedLines goes first wherever everything is released, since such
// a line may be the end of a waiting trace.
func (st *Stitcher) releaseUnfinishedLines() {
	for depth := 0; depth <= maxWrappers; depth++ {
		var lines []*held
		for h := st.pending.oldest; h != nil; h = h.newer {
			if h.kind == heldLine && h.Stream.depth == depth {
				lines = append(lines, h)
			}
		}
		for _, h := range lines {
			st.release(h)
		}
	}
}

func appendLine(text, line []byte) []byte {
	if len(text) > 0 && len(line) > 0 {
		text = append(text, '\n')
	}
	return append(text, line...)
}
