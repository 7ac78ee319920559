// Lines that belong to the entry before them only if a later line says so: the
// rest of a value with a newline, in which a client can imitate any entry, and
// the rest of a panic's message. If not, they are read again on their own.

package stitch

import (
	"bytes"

	"klogstitch.example/klogstitch/internal/scan"
)

type doubtfulLines struct {
	lines     []doubtfulLine
	textBytes int
	allBytes  int
}

type doubtfulLine struct {
	context  lineContext
	text     []byte
	original []byte // before it was cleaned
}

// holdDoubtful reports whether h had room for the line. Its wait does not restart.
func (st *Stitcher) holdDoubtful(h *held, text, original []byte) bool {
	const overhead = 200
	d := &h.doubtful
	if st.replaying || len(h.Text)+d.textBytes+1+len(text) > st.opts.MaxRecordBytes {
		return false
	}
	st.line.kept = true
	line := doubtfulLine{st.line, bytes.Clone(text), bytes.Clone(original)}
	line.context.origin, line.context.raw, line.context.offered = bytes.Clone(st.line.origin), bytes.Clone(st.takeRaw(text)), false
	d.lines, d.textBytes = append(d.lines, line), d.textBytes+1+len(text)
	d.allBytes += overhead + len(text) + len(original) + len(line.context.origin) + len(line.context.raw)
	st.pending.count(h)
	return true
}

// takeDoubtful returns the doubtful lines of h, which no longer has them.
func (st *Stitcher) takeDoubtful(h *held) doubtfulLines {
	d := h.doubtful
	h.doubtful = doubtfulLines{}
	st.pending.count(h)
	return d
}

// adoptDoubtful makes the doubtful lines part of h.
func (st *Stitcher) adoptDoubtful(h *held) {
	outer := st.line
	for _, line := range st.takeDoubtful(h).lines {
		st.line = line.context
		st.extend(h, scan.TrimRight(h.Stream.unindent(line.text)))
	}
	st.line = outer
}

// replay reads lines on their own. None of them becomes doubtful again, which
// keeps the work linear.
func (st *Stitcher) replay(s *Stream, d doubtfulLines) {
	if len(d.lines) == 0 {
		return
	}
	outer, layers, replaying := st.line, st.layers, st.replaying
	st.layers, st.replaying = [maxWrappers + 1]layer{}, true // the current line may be in those buffers
	for _, line := range d.lines {
		st.line = line.context
		st.readLate(s, line.original)
	}
	st.line, st.layers, st.replaying = outer, layers, replaying
}

// dropDoubtful ends the doubt: the lines are not part of h.
func (st *Stitcher) dropDoubtful(h *held) {
	if h.kind == heldTrace {
		h.lineOpen = false
		st.replay(h.Stream, st.takeDoubtful(h))
	} else {
		st.release(h)
	}
}

func (st *Stitcher) replayAll() {
	var streams []*Stream
	for h := st.pending.oldest; h != nil; h = h.newer {
		if len(h.doubtful.lines) > 0 {
			streams = append(streams, h.Stream)
		}
	}
	for _, s := range streams {
		st.endDoubt(s)
	}
}

// endDoubt reports whether the stream had doubtful lines.
func (st *Stitcher) endDoubt(s *Stream) bool {
	had := s.block != nil && len(s.block.doubtful.lines) > 0
	if had {
		st.dropDoubtful(s.block)
	}
	return had
}
