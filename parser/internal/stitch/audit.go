// Audit events, which are one line each, and may be far longer than a record.

package stitch

import (
	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/parser/internal/klog"
)

// readAudit reads line if it is an audit event that fits into a record.
func (st *Stitcher) readAudit(s *Stream, line []byte) bool {
	if len(line) > st.opts.MaxRecordBytes || !st.parseAudit(s, line) {
		return false
	}
	st.endBlock(s)
	e := st.wholeEntry(s, &klog.Header{}, line)
	e.Audit = &st.audit
	st.emit(e)
	return true
}

func (st *Stitcher) parseAudit(s *Stream, event []byte) bool {
	scratch := &st.layers[s.depth].unquoted
	*scratch = (*scratch)[:0]
	return st.audit.Parse(event, scratch)
}

// splitAudit emits the next piece of the event that text starts or continues,
// and returns the rest. An event's times come after its objects, so it is the
// last piece that carries what the outline of them all says.
func (st *Stitcher) splitAudit(s *Stream, text []byte, outline *klog.Outline) []byte {
	if !outline.Open() {
		text = scan.TrimLeft(text)
		outline.Reset(st.opts.SkipAuditObjects)
	}
	limit := st.opts.MaxRecordBytes
	size := len(text)
	if room := limit - len(outline.Piece); size > room {
		size = scan.RuneBoundary(text, room)
	}
	rest := text[outline.Add(text[:size]):]
	if !outline.Open() {
		rest = scan.TrimLeft(rest)
	}
	if len(rest) > 0 {
		st.line.raw = nil
	}
	goesOn := outline.Open() && len(rest) > 0
	if goesOn && len(outline.Piece) < limit/2 { // the rest of it was objects
		return rest
	}
	piece, first := outline.TakePiece()
	st.line.plain = scan.IsPlain(piece)
	if first && !outline.Open() && st.readAudit(s, piece) {
		return rest
	}
	st.endBlock(s)
	e := st.wholeEntry(s, &klog.Header{}, piece)
	e.Fragment, e.Truncated = !first, !first || goesOn
	e.Incomplete = e.Incomplete || outline.Open() && len(rest) == 0
	if !outline.Open() && st.parseAudit(s, outline.Text) {
		e.Audit = &st.audit
	}
	st.emit(e)
	return rest
}
