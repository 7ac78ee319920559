// From input to whole lines, and from a line to the code that reads its kind.

package stitch

import (
	"bytes"
	"time"

	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/parser/internal/klog"
)

// lineContext is what the outer layers know about the line being read.
type lineContext struct {
	origin       []byte
	raw          []byte    // the line as it came, until a record takes it
	hint         time.Time // from a wrapper
	syslogDate   scan.Date
	incomplete   bool // the line's end never came
	plain        bool // its UTF-8 needs no check
	hintZoned    bool
	event, whole bool // as in Line
	offered      bool // it may be declined
	kept         bool // it is in a record, or waits to be
	skipped      bool // it is a blank line within an entry
}

// layer holds the buffers of one level of wrapping, which must outlive the
// reading of the levels inside it.
type layer struct {
	uncoloured, respaced, unquoted []byte
}

// readLines reads what a wrapper holds: maybe several lines, the last of them partial.
func (st *Stitcher) readLines(s *Stream, text []byte, partial bool) {
	for more, later := true, false; more; later = true {
		first, rest := scan.Cut(text, '\n')
		if more = len(rest) > 0; more && !later && st.keepTogether(s, text) {
			return
		}
		text, st.line.offered = rest, st.line.offered && !more
		st.readPiece(s, first, partial && text == nil)
	}
}

// readPiece reads a line, or with more a part of one.
func (st *Stitcher) readPiece(s *Stream, piece []byte, more bool) {
	// Only a container runtime continues a line that it has split.
	continues := s.line != nil && (!s.line.whole || st.line.whole || !st.line.event)
	switch {
	case !continues && !s.declining && !more && len(piece) <= st.longLine():
		st.readLine(s, piece)
	case s.line == nil && st.line.offered && (s.declining || !s.speaksKlog && !st.startsOurs(s, piece)):
		s.declining = more
	default:
		s.declining = false
		st.join(s, piece, more)
	}
}

// readLine reads one whole line.
func (st *Stitcher) readLine(s *Stream, original []byte) {
	if s.cri.writer != nil && st.readRepeatedCRI(s, original) {
		return
	}
	line := original
	st.line.plain = scan.IsPlain(line)
	if !st.line.plain {
		buffers := &st.layers[s.depth]
		original, _ = scan.CutPrefix(original, scan.ByteOrderMark)
		line = scan.WithPlainSpaces(scan.WithoutColours(original, &buffers.uncoloured), &buffers.respaced)
	}
	if s.block != nil && st.continueBlock(s, line, original) {
		return
	}
	untrimmed := bytes.TrimSuffix(line, []byte("\r")) // a piece of a line may end in a space
	line = scan.TrimRight(line)
	body := scan.TrimLeft(line)
	if len(body) == 0 {
		return
	}
	var hdr klog.Header
	hdr.Parse(body)
	text := body[hdr.Size:]
	switch id := klog.TraceIDSize(text); {
	case hdr.Size+id == 0:
		if !st.readJSON(s, body) && !st.readCopied(s, body) && !st.unwrap(s, scan.TrimLeft(untrimmed)) {
			st.readBare(s, s.unindent(line), bytes.TrimSuffix(original, []byte("\r")))
		}
	case len(body) <= st.opts.MaxRecordBytes && st.isOneLine(s, &hdr, text[id:], id > 0):
		s.indent, s.speaksKlog, s.flattened = len(line)-len(body), true, false
		st.stitch(s, &hdr, text, id)
	default:
		s.indent = len(line) - len(body)
		st.splitLine(s, body)
		s.speaksKlog = true
	}
}

// readLate reads a line that has waited. An event can no longer be declined
// then, so one that holds nothing becomes text.
func (st *Stitcher) readLate(s *Stream, line []byte) {
	st.line.kept = false
	st.readLine(s, line)
	if st.line.event && !st.line.kept {
		st.emitText(s, line)
	}
}

// readCopied reads an entry whose header a log viewer has replaced.
func (st *Stitcher) readCopied(s *Stream, line []byte) bool {
	var hdr klog.Header
	if st.isDelivered(s) || len(line) > st.opts.MaxRecordBytes {
		return false
	}
	at, ok := hdr.ParseSeverity(line, s.speaksKlog)
	if ok {
		st.line.hint, s.speaksKlog = at, true
		st.stitch(s, &hdr, line[hdr.Size:], 0)
	}
	return ok
}

// readSegment reads a line that was cut out of a flattened one.
func (st *Stitcher) readSegment(s *Stream, segment []byte) {
	st.line.plain = false // an earlier segment may have set it, from inside a wrapper
	segment = scan.TrimRight(segment)
	body := scan.TrimLeft(segment)
	var hdr klog.Header
	hdr.Parse(body)
	switch id := klog.TraceIDSize(body[hdr.Size:]); {
	case hdr.Size+id > 0:
		st.stitch(s, &hdr, body[hdr.Size:], id)
	case len(body) > 0 && !st.readJSON(s, body):
		st.stitch(s, &hdr, segment, 0)
	}
}

// unindent removes as much indentation as the stream's entries have.
func (s *Stream) unindent(line []byte) []byte {
	for n := s.indent; n > 0 && len(line) > 0 && scan.IsBlank(line[0]); n-- {
		line = line[1:]
	}
	return line
}

// takeRaw returns the original of the current line for Record.Raw. A line that
// gives several records gives each its own part, which is passed in.
func (st *Stitcher) takeRaw(part []byte) []byte {
	if !st.opts.KeepRaw {
		return nil
	}
	raw := st.line.raw
	if st.line.raw = nil; raw == nil {
		return part
	}
	return bytes.TrimSuffix(raw, []byte("\r"))
}

// readJSON reads line if it is a JSON entry or Docker's wrapper.
func (st *Stitcher) readJSON(s *Stream, line []byte) bool {
	if line[0] != '{' {
		return false
	}
	if klog.StartsAuditEvent(line) {
		if !st.readAudit(s, line) {
			st.split(s, line, &splitState{}, false)
		}
		return true
	}
	scratch := &st.layers[s.depth].unquoted
	*scratch = (*scratch)[:0]
	j := &st.json
	if !j.Parse(line, scratch) {
		return false
	}
	if !j.IsEntry() {
		if scan.FindMember(j.Others, "auditID").Quoted { // a shipper's keys stand before the event's
			return st.readAudit(s, line)
		}
		return j.HasOnlyOthers() && (st.readWrapped(st.dockerWrapper(s, j.Others)) || st.readWrapped(st.journalWrapper(s, j.Others)))
	}
	st.endBlock(s)
	s.speaksKlog = s.speaksKlog || j.IsKlog()
	if len(line) > st.opts.MaxRecordBytes {
		st.line.raw = nil
		return false
	}
	e := st.wholeEntry(s, &klog.Header{}, line)
	e.JSON, e.Offered = j, st.line.offered && !j.IsKlog()
	st.emit(e)
	st.line.kept = !e.Declined
	return true
}
