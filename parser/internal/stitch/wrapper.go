// Wrappers: what container runtimes and supervisors put around a line.

package stitch

import (
	"bytes"
	"time"

	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/parser/internal/klog"
)

// wrapped is a line with one wrapper taken off. Without a writer there was none.
type wrapped struct {
	writer  *Stream
	text    []byte
	time    time.Time
	zoned   bool      // time names its zone
	date    scan.Date // in its place, from syslog
	partial bool
}

// unwrap reads line if it is wrapped, and reports whether it was. In a
// flattened log, each of its lines has a wrapper of its own.
func (st *Stitcher) unwrap(s *Stream, line []byte) bool {
	state := splitState{whole: st.isDelivered(s)}
	for first := true; ; first = false {
		w, rest := st.cutWrapped(s, line, &state)
		if w.writer == nil {
			if !first {
				st.line.raw, st.line.plain = line, false
				st.split(s, line, &splitState{flattened: true}, false)
			}
			return !first
		}
		if !first || len(rest) > 0 {
			st.line.raw, st.line.offered = scan.TrimRight(line[:len(line)-len(rest)]), false
		}
		st.readWrapped(w)
		w.writer.flattened = w.writer.flattened || state.flattened
		if first && len(rest) == 0 && !w.writer.flattened {
			s.cri.remember(state.prefix, &w)
		}
		if len(rest) == 0 {
			return true
		}
		line = rest
	}
}

func (st *Stitcher) cutWrapped(s *Stream, line []byte, state *splitState) (w wrapped, rest []byte) {
	if w = st.leadingWrapper(s, line); w.writer == nil {
		return st.logfmtWrapper(s, line)
	}
	state.prefix, state.first = line[:len(line)-len(w.text)], !w.writer.speaksKlog || w.writer.flattened
	// Only a saved log can have been flattened after the runtime wrote it.
	isDelivered := w.writer.inContainer && (!state.first || st.line.event)
	// A piece of a line may start anywhere, and an audit event holds whole objects.
	if isDelivered || w.partial || w.writer.line != nil || klog.StartsAuditEvent(w.text) || !mayBeFlattened(afterHeaders(w.text)) {
		return w, nil
	}
	if end := state.lineEnd(w.text); end < len(w.text) {
		w.text, rest = w.text[:end], w.text[end+1:]
	}
	return w, rest
}

// afterHeaders skips a line's klog header and trace id.
func afterHeaders(line []byte) []byte {
	var hdr klog.Header
	hdr.Parse(line)
	return line[hdr.Size+klog.TraceIDSize(line[hdr.Size:]):]
}

func (st *Stitcher) readWrapped(w wrapped) bool {
	if w.writer == nil {
		return false
	}
	if !w.time.IsZero() {
		st.line.hint, st.line.hintZoned = w.time, w.zoned
	}
	st.line.syslogDate = w.date
	st.readLines(w.writer, w.text, w.partial)
	return true
}

// leadingWrapper finds the wrappers that only stand before a line, and so need
// not see its end.
func (st *Stitcher) leadingWrapper(s *Stream, line []byte) wrapped {
	if s.depth == maxWrappers || klog.StartsEntry(scan.TrimLeft(line)) {
		return wrapped{}
	}
	if at, output, text, partial, ok := cutCRI(line); ok {
		return wrapped{writer: st.streams.writer(s, output, true), text: text, time: at, zoned: true, partial: partial}
	}
	return st.prefixWrapper(s, line)
}

// dockerWrapper reads the members of {"log":"text\n","stream":"stderr","time":"…"}.
// Docker splits a long line, and only the last piece ends in a newline.
func (st *Stitcher) dockerWrapper(s *Stream, members []scan.Member) wrapped {
	var w wrapped
	var name []byte
	found := false
	for _, m := range members {
		switch string(m.Key) {
		case "log":
			w.text, found = m.Value, m.Quoted
		case "stream":
			name = m.Value
		case "time":
			w.time, w.zoned = readTime(m.Value, time.UTC)
		case "attrs":
		default:
			return wrapped{}
		}
	}
	isOutput := string(name) == "stdout" || string(name) == "stderr"
	if found && s.depth < maxWrappers && (isOutput || name == nil && !st.isDelivered(s)) {
		w.writer, w.partial = st.streams.writer(s, name, true), name != nil && !scan.HasSuffix(w.text, "\n")
	}
	return w
}

// journalWrapper reads the members of a line of journalctl -o json.
func (st *Stitcher) journalWrapper(s *Stream, members []scan.Member) wrapped {
	message, micros := scan.FindMember(members, "MESSAGE"), scan.FindMember(members, "__REALTIME_TIMESTAMP")
	if !message.Quoted || micros.Value == nil || s.depth == maxWrappers {
		return wrapped{}
	}
	var buffer [maxPrefixBytes]byte
	name := append(append(buffer[:0], scan.FindMember(members, "_HOSTNAME").Value...), ' ')
	name = append(append(name, scan.FindMember(members, "SYSLOG_IDENTIFIER").Value...), '[')
	name = append(append(name, scan.FindMember(members, "_PID").Value...), ']')
	w := wrapped{writer: st.streams.writer(s, scan.TrimLeft(name), false), text: message.Value}
	if since, _ := scan.LeadingNumber(micros.Value); scan.PlausibleYear(time.UnixMicro(since).UTC().Year()) {
		w.time, w.zoned = time.UnixMicro(since).UTC(), true
	}
	return w
}

// logfmtWrapper reads k0s's: time="…" level=info msg="text" component=kube-apiserver stream=stderr
//
// A supervisor's own messages look alike, but name no stream and hold no entry,
// or have further keys. They stay whole.
func (st *Stitcher) logfmtWrapper(s *Stream, line []byte) (w wrapped, rest []byte) {
	if s.depth == maxWrappers || !startsLogfmt(line) {
		return wrapped{}, nil
	}
	scratch := &st.layers[s.depth].unquoted
	*scratch = (*scratch)[:0]
	var component, output []byte
	for start := line[:len("time=")]; len(line) > 0 && (w.text == nil || !bytes.HasPrefix(line, start)); {
		key, value, next, ok := klog.CutPair(line, scratch)
		switch string(key) {
		case "time":
			w.time, w.zoned = readTime(value, st.opts.Location)
		case "msg":
			w.text, ok = value, ok && w.text == nil
		case "component":
			component = value
		case "stream":
			output = value
		default:
			ok = ok && string(key) == "level"
		}
		if line = scan.TrimLeft(next); !ok {
			return wrapped{}, nil
		}
	}
	if w.text == nil || (output == nil || component == nil) && !klog.StartsEntry(w.text) {
		return wrapped{}, nil
	}
	if w.writer = st.streams.writer(s, component, false); string(output) == "stdout" {
		w.writer = st.otherOutput(w.writer, output)
	}
	return w, line
}

// otherOutput keeps a program's stdout apart from the stderr that klog writes to.
func (st *Stitcher) otherOutput(writer *Stream, name []byte) *Stream {
	if writer.depth == maxWrappers {
		return writer
	}
	return st.streams.writer(writer, name, true)
}

func startsLogfmt(line []byte) bool {
	return scan.HasPrefix(line, "time=") || scan.HasPrefix(line, "level=")
}
