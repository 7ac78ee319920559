// Stitching the entries whose lines are joined only by their position:
// multi-line values and messages, stacks, health checks, and old request lines
// with a stack under them.

package stitch

import (
	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/parser/internal/klog"
)

// maxPanicMessageLines is how many lines of any form may stand between a panic
// and its first goroutine.
const maxPanicMessageLines = 20

// blockState belongs to a held entry that is joined by position.
type blockState struct {
	needsEnd  bool // without a closing line it is incomplete
	freeLines int  // how many lines before the first goroutine need not look like a stack
	hasFrames bool
	isRace    bool
}

// opensBlock reports whether more lines may belong to the entry that starts with text.
func opensBlock(hdr *klog.Header, text []byte) (heldKind, bool) {
	switch {
	case hdr.Size == 0:
		return heldStack, klog.StartsStack(text)
	case scan.HasSuffix(text, "=<"):
		return heldValue, true
	case hdr.Level == klog.LevelFatal || klog.StartsLoggedPanic(text):
		return heldStack, true
	case klog.StartsHealthChecks(text):
		return heldChecks, true
	case hdr.Level == klog.LevelError && klog.StartsLostAuditEvents(text):
		return heldAuditEvents, true
	case klog.OpensBraces(text):
		return heldBraces, true
	case hdr.Level != klog.LevelInfo && klog.OpensResponse(text):
		return heldResponse, true
	}
	return heldRequest, klog.RequestHasMoreLines(text)
}

func (h *held) open(firstLine []byte) {
	switch h.kind {
	case heldValue, heldResponse:
		h.needsEnd = true
	case heldStack:
		h.isRace, h.hasFrames = klog.StartsRace(firstLine), klog.StartsGoroutine(firstLine)
		if h.IsStack = h.Header.Size == 0 || klog.StartsLoggedPanic(firstLine); h.IsStack && !h.hasFrames && !h.isRace {
			h.freeLines = maxPanicMessageLines
		}
	}
}

// continueBlock adds line to the stream's current entry if it belongs there.
// original is the same line before it was cleaned.
func (st *Stitcher) continueBlock(s *Stream, line, original []byte) bool {
	return st.offerLine(s.block, line, original) || st.endDoubt(s) && s.block != nil && st.continueBlock(s, line, original)
}

func (st *Stitcher) offerLine(h *held, line, original []byte) bool {
	if h.kind == heldTrace && !h.lineOpen || len(line) > st.opts.MaxRecordBytes {
		return false
	}
	indented := line
	line = h.Stream.unindent(line)
	inValue := h.kind == heldValue && scan.HasPrefix(line, "\t")
	line = scan.TrimRight(line)
	if len(line) == 0 {
		if inValue && len(h.Text) < st.opts.MaxRecordBytes {
			h.Text = append(h.Text, '\n') // a blank line of the value itself
			st.line.kept = true
		}
		st.line.skipped = true
		return true
	}
	switch {
	case h.kind == heldTrace:
		return st.continueTraceLine(h, indented, original)
	case !inValue && klog.StartsEntry(scan.TrimLeft(line)):
		return false
	case h.freeLines > 0 && klog.StartsGoroutine(line):
		st.adoptDoubtful(h)
	case h.freeLines > 0 && (len(h.doubtful.lines) > 0 || !klog.IsStackLine(line)):
		return len(h.doubtful.lines) < h.freeLines && st.holdDoubtful(h, indented, original)
	}
	belongs, last := true, false
	switch h.kind {
	case heldValue:
		last = klog.ClosesValue(line) && !scan.HasSuffix(line, "=<")
	case heldStack:
		belongs, last = h.takesStackLine(line)
	case heldChecks:
		belongs = klog.IsHealthCheck(line) || scan.HasSuffix(line, "z check failed")
	case heldAuditEvents:
		belongs = klog.IsLostAuditEvent(line)
	case heldBraces:
		last = line[0] == '}' && !klog.OpensBraces(line)
		belongs = scan.IsBlank(line[0]) || line[0] == '"' || line[0] == '}'
	case heldResponse:
		last = scan.Contains(line, klog.ResponseEnd)
	case heldRequest:
		last = scan.HasPrefix(scan.TrimLeft(line), "[") && scan.HasSuffix(line, "]")
		belongs = last || klog.IsStackLine(line) || scan.HasPrefix(line, "logging error output: ")
	}
	if belongs {
		st.extend(h, line)
	}
	if last {
		h.needsEnd = false
		st.release(h)
	}
	return belongs
}

func (h *held) takesStackLine(line []byte) (belongs, last bool) {
	switch {
	case h.isRace:
		return klog.IsStackLine(line) || klog.IsRaceLine(line), scan.HasPrefix(line, klog.RaceRule)
	case h.hasFrames && h.Header.Size == 0 && klog.StartsCrash(line):
		return false, false
	case klog.StartsGoroutine(line):
		h.IsStack, h.hasFrames, h.freeLines = true, true, 0
		return true, false
	}
	return h.IsStack && (klog.IsStackLine(line) || klog.StartsCrash(line)), false
}
