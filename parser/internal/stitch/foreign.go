// Other programs' lines, which stay as they came.

package stitch

import (
	"bytes"

	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/parser/internal/klog"
)

// readBare reads a line that is no entry and has no wrapper. original is the
// same line before it was cleaned.
func (st *Stitcher) readBare(s *Stream, line, original []byte) {
	isOurs := klog.StartsKnownLine(scan.TrimLeft(line)) || klog.StartsStack(line) && (s.speaksKlog || !st.line.offered)
	switch state := st.newSplit(s); {
	case !isOurs && st.line.offered:
		st.endBlock(s)
	case !isOurs && st.line.event && !s.speaksKlog && state.lineEnd(line) == len(line):
		st.emitText(s, original)
	default:
		st.splitLine(s, line)
	}
}

// keepTogether takes a value of several lines as one, unless it holds entries.
func (st *Stitcher) keepTogether(s *Stream, value []byte) bool {
	if s.line != nil || klog.StartsStack(scan.Until(value, '\n')) && (s.speaksKlog || !st.line.offered) {
		return false
	}
	for line := range bytes.Lines(value) {
		if st.startsOurs(s, line) {
			return false
		}
	}
	st.line.raw = nil
	if !st.line.offered && len(bytes.TrimSpace(value)) > 0 {
		st.emitText(s, bytes.TrimRight(value, "\r\n"))
	}
	return true
}

// startsOurs judges a line by its start, behind the wrappers that stand there.
func (st *Stitcher) startsOurs(s *Stream, line []byte) bool {
	if w := st.leadingWrapper(s, line); w.writer != nil {
		return w.writer.speaksKlog || st.startsOurs(w.writer, w.text)
	}
	line = scan.TrimLeft(line)
	return klog.StartsEntry(line) && !scan.HasPrefix(line, `{"level":`) || klog.StartsKnownLine(line)
}

// emitText emits text untouched, in pieces if it is too long.
func (st *Stitcher) emitText(s *Stream, text []byte) {
	st.endBlock(s)
	for limit, first := st.opts.MaxRecordBytes, true; first || len(text) > 0; first = false {
		end := len(text)
		if end > limit {
			end, st.line.raw = scan.RuneBoundary(text, limit), nil
		}
		e := st.wholeEntry(s, &klog.Header{}, text[:end])
		e.Lines, e.Plain = 1+bytes.Count(e.Text, []byte("\n")), false
		e.Truncated, e.Fragment = !first || end < len(text), !first
		st.emit(e)
		text = text[end:]
	}
}
