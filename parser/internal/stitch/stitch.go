// Deciding whether a line is a record by itself, starts one, or ends one.

package stitch

import "klogstitch.example/klogstitch/parser/internal/klog"

// stitch takes the text after a header, or a whole line and an empty header.
func (st *Stitcher) stitch(s *Stream, hdr *klog.Header, text []byte, idSize int) {
	if idSize > 0 {
		st.stitchTrace(s, hdr, text, idSize)
		return
	}
	st.endBlock(s)
	if kind, ok := opensBlock(hdr, text); ok {
		s.block = st.pending.add(s, kind, hdr, &st.line)
		s.block.open(text)
		st.extend(s.block, text)
		return
	}
	st.emit(st.wholeEntry(s, hdr, text))
}

// wholeEntry is the current line as an entry, with no text copied. It is filled
// in place, since a literal would be built and then copied for every line.
func (st *Stitcher) wholeEntry(s *Stream, hdr *klog.Header, text []byte) *Entry {
	st.line.kept = true
	e := &st.whole
	e.Stream, e.Text, e.Lines, e.Raw = s, text, 1, st.takeRaw(text)
	e.Origin, e.Hint, e.Incomplete, e.Plain = st.line.origin, st.line.hint, st.line.incomplete, st.line.plain
	e.Truncated, e.Fragment, e.JSON, e.Offered, e.Declined = false, false, nil, false, false
	e.HintZoned, e.SyslogDate = st.line.hintZoned, st.line.syslogDate
	e.Header = *hdr
	e.Audit = nil
	return e
}

// emitPiece emits a piece of a line that is longer than a record may be.
func (st *Stitcher) emitPiece(s *Stream, piece []byte, first bool) {
	st.endBlock(s)
	e := st.wholeEntry(s, &klog.Header{}, piece)
	e.Truncated, e.Fragment, e.Plain = true, !first, false
	if first && e.Header.Parse(piece) {
		e.Text = piece[e.Header.Size:]
	}
	if id := klog.TraceIDSize(e.Text); id > 0 && first {
		if h := s.findTrace(e.Text[:id]); h != nil {
			h.Truncated = true
		}
	}
	if len(piece) > 0 {
		st.emit(e)
	}
}

// endBlock is called for a line that does not continue the one before it.
func (st *Stitcher) endBlock(s *Stream) {
	s.gapsSeen = st.gaps
	st.leaveBlock(s)
}

func (st *Stitcher) leaveBlock(s *Stream) {
	st.endDoubt(s)
	if h := s.block; h != nil {
		if s.block = nil; h.kind != heldTrace || !h.waitsByID() {
			st.release(h)
		}
	}
}

// extend adds a line to h. If h is full, it is emitted as a piece first.
func (st *Stitcher) extend(h *held, line []byte) {
	if h.Lines > 0 && len(h.Text)+1+len(line) > st.opts.MaxRecordBytes {
		h.Truncated = true
		st.emit(&h.Entry)
		h.Text, h.Raw, h.Lines, h.Fragment = h.Text[:0], h.Raw[:0], 0, h.kind != heldTrace
		h.Origin = append(h.Origin[:0], st.line.origin...)
	}
	st.line.kept = true
	h.Text = appendLine(h.Text, line)
	if st.opts.KeepRaw {
		h.Raw = appendLine(h.Raw, st.takeRaw(line))
	}
	h.Plain = (h.Plain || h.Lines == 0) && st.line.plain
	h.Lines++
	h.Incomplete = h.Incomplete || st.line.incomplete
	st.pending.touch(h, st.Now)
}

// release ends the wait of h, whether or not its last line has come.
func (st *Stitcher) release(h *held) {
	if h.kind == heldLine {
		h.Incomplete = true
		st.endLine(h)
		return
	}
	h.Incomplete = h.Incomplete || h.needsEnd
	// A panic that other text follows, and no goroutine, is a program's own word.
	h.IsStack = h.IsStack && (h.Header.Size > 0 || len(h.doubtful.lines) == 0 || h.Lines > 1)
	st.emit(&h.Entry) // first: if this panics, Overdue still has the text
	s, doubtful := h.Stream, h.doubtful
	st.forget(h)
	st.pending.recycle(h)
	st.replay(s, doubtful)
}

// forget takes h out of the pending list and out of its stream.
func (st *Stitcher) forget(h *held) {
	st.pending.remove(h)
	if h.Stream.block == h {
		h.Stream.block = nil
	}
	if h.kind == heldTrace {
		h.Stream.removeTrace(h)
	}
}
