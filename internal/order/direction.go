// Package order tells which way a log runs, and turns one that runs newest first.
package order

import (
	"bytes"
	"cmp"
	"regexp"

	"klogstitch.example/klogstitch/internal/ndjson"
)

// TracePart is a line's place in its trace.
type TracePart int

// The parts, in the order in which they are written.
const (
	NotInTrace TracePart = iota
	TraceHeader
	TraceStep
	TraceEnd
)

// maxLead is how far into a line its wrappers and its header may reach.
const maxLead = 512

var (
	klogTime = regexp.MustCompile(`\b[IWEF](\d{4} \d\d:\d\d:\d\d\.\d+) `)
	// timeKeys are those of klog's and etcd's JSON, and of an audit event.
	timeKeys = [...]string{`"ts`, `"stageTimestamp`}
	jsonTime = regexp.MustCompile(`^\\?": ?\\?"?(\d[\d.:T-]+)`)
)

// TracePartOf looks no further into a line than its order needs.
func TracePartOf(line []byte) (trace string, part TracePart) {
	line, _, _ = bytes.Cut(line, []byte("\n"))
	start := bytes.Index(line[:min(len(line), maxLead)], []byte("Trace["))
	if start < 0 {
		return "", NotInTrace
	}
	id, rest, hasID := bytes.Cut(line[start+len("Trace["):], []byte("]: "))
	switch {
	case !hasID || len(bytes.Trim(id, "0123456789")) > 0:
		return "", NotInTrace
	case bytes.HasPrefix(bytes.TrimLeft(rest, `\`), []byte(`"`)):
		return string(id), TraceHeader
	case bytes.Contains(rest, []byte("] END")):
		return string(id), TraceEnd
	}
	return string(id), TraceStep
}

// timeOf returns the time that an entry's first line shows, as text that sorts
// among its kind. A wrapper's time, which every line has, does not count.
func timeOf(line []byte) (at string, kind int) {
	if match := klogTime.FindSubmatch(line[:min(len(line), maxLead)]); match != nil {
		return string(match[1]), len(timeKeys)
	}
	for kind, key := range timeKeys {
		_, value, _ := bytes.Cut(line, []byte(key))
		if match := jsonTime.FindSubmatch(value); match != nil {
			return string(match[1]), kind
		}
	}
	return "", 0
}

// IsLogLine reports whether line is one that Survey counts among its LogLines.
func IsLogLine(line []byte) bool {
	var s Survey
	s.Add(line)
	return s.LogLines > 0
}

// Survey weighs the signs of a log's direction. The zero value is ready.
type Survey struct {
	// Lines counts the lines, and LogLines those with an entry's time or a trace's id.
	Lines, LogLines int

	times, traces votes
	lastTime      [len(timeKeys) + 1]string // of each kind
	lastPart      map[string]TracePart
}

type votes struct{ forward, back int }

func (v *votes) add(step int) {
	if step > 0 {
		v.forward++
	} else if step < 0 {
		v.back++
	}
}

// SurveyLines is how many lines are enough to tell.
const SurveyLines = 500

// SurveyOf weighs the first lines of a log.
func SurveyOf(head []byte) *Survey {
	var s Survey
	for line := range bytes.Lines(head) {
		if s.Add(line); s.Lines == SurveyLines {
			break
		}
	}
	return &s
}

// Add takes the next line.
func (s *Survey) Add(line []byte) {
	if len(bytes.TrimSpace(line)) == 0 {
		return
	}
	s.Lines++
	if ndjson.MayHoldRecords(line) {
		s.LogLines++ // a stored record is whole, in any order
		return
	}
	at, kind := timeOf(line)
	trace, part := TracePartOf(line)
	if at != "" || part != NotInTrace {
		s.LogLines++
	}
	if at != "" {
		if last := s.lastTime[kind]; last != "" {
			s.times.add(cmp.Compare(at, last))
		}
		s.lastTime[kind] = at
	}
	if part == NotInTrace {
		return
	}
	if s.lastPart == nil {
		s.lastPart = map[string]TracePart{}
	}
	if last, seen := s.lastPart[trace]; seen {
		s.traces.add(cmp.Compare(part, last))
	}
	s.lastPart[trace] = part
}

// Direction is the way in which a log runs.
type Direction int

// The directions.
const (
	OldestFirst Direction = iota
	// NewestLineFirst has every line in reverse, as tac or a log viewer gives them.
	NewestLineFirst
	// NewestEntryFirst keeps the lines of each entry in their order.
	NewestEntryFirst
)

// Direction asks for clear signs, since the lines of a busy server are a little
// out of order, and a pipe that is taken to run backwards gives nothing until it ends.
func (s *Survey) Direction() Direction {
	timesRunBack := s.times.back >= 3 && s.times.back > 3*s.times.forward
	switch {
	case s.traces.back > 3*s.traces.forward && s.times.back >= s.times.forward:
		return NewestLineFirst
	case timesRunBack && s.traces.forward > s.traces.back:
		return NewestEntryFirst
	case timesRunBack:
		return NewestLineFirst
	}
	return OldestFirst
}
