// Prefixes: journald, syslog, kubectl's --timestamps and --prefix, and any
// other steady text before a line. This file finds where one ends.

package stitch

import (
	"time"

	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/parser/internal/klog"
)

const (
	maxPrefixBytes = 400
	maxPrefixWords = 16
)

// prefixWrapper finds a prefix by the entry that follows it. Before other text,
// such as a stack, it knows a prefix from earlier lines or by a common form.
func (st *Stitcher) prefixWrapper(s *Stream, line []byte) wrapped {
	if scan.HasPrefix(line, `{"`) || startsLogfmt(line) && scan.Contains(line, " msg=") || klog.HeaderlessStarts.Begin(line) || klog.StartsDatastoreLine(line) {
		return wrapped{}
	}
	var buffer [maxPrefixBytes]byte
	end := entryOffset(line)
	if end > 0 && st.quotesEntry(s, line[end:]) {
		return wrapped{}
	}
	words, isBare := countWords(line[:end]), end == 0
	if end == 0 || words > s.prefixWords { // the text after a known prefix may quote an entry
		if known := wordsEnd(line, s.prefixWords); known > 0 && st.isKnownPrefix(s, line[:known], buffer[:0]) {
			end, words = known, s.prefixWords
		}
	}
	if end > 0 {
		s.prefixWords = words
	} else if end = st.guessPrefix(s, line); end == 0 {
		return wrapped{}
	}
	name, at, zoned := readPrefix(line[:end], buffer[:0], st.opts.Location)
	writer := st.streams.writer(s, name, false)
	writer.prefixShape = shapeOf(line[:end])
	w := wrapped{writer: writer, text: line[end:], time: at, zoned: zoned}
	if isBare {
		w.date = syslogDate(line)
	}
	return w
}

// quotesEntry reports whether an entry inside a program's own line is only its
// text. CoreDNS does put a prefix before its traces.
func (st *Stitcher) quotesEntry(s *Stream, entry []byte) bool {
	return st.isDelivered(s) && st.line.offered || (st.isDelivered(s) || s.depth > 0) && s.speaksKlog && klog.TraceIDSize(entry) == 0
}

// guessPrefix goes by the common forms. Other programs start their own lines in
// these ways too, so the stream or the line must be known for the control plane's.
func (st *Stitcher) guessPrefix(s *Stream, line []byte) int {
	if !st.line.offered && !st.isDelivered(s) { // an offered line of this kind is to stay as it came
		if end := taggedPrefixEnd(line); end > 0 {
			return end
		}
	}
	end := commonPrefixEnd(line)
	switch text := scan.TrimLeft(line[end:]); {
	case end == 0 || len(text) == 0 || st.isDelivered(s):
		return 0
	case klog.StartsKnownLine(text) || klog.StartsStack(text) || scan.Contains(line[:end], " etcd["):
		s.prefixWords = countWords(line[:end])
	case s.prefixWords == 0 && !scan.HasPrefix(line, "[pod/"):
		return 0
	}
	return end
}

// isKnownPrefix asks for the shape too, since any number or sign would pass for
// the prefix of a writer that has no name.
func (st *Stitcher) isKnownPrefix(s *Stream, prefix, buffer []byte) bool {
	name, _, _ := readPrefix(prefix, buffer, time.UTC)
	writer := st.streams.knownWriter(s, name)
	return writer != nil && writer.prefixShape == shapeOf(prefix)
}

// shapeOf hashes a prefix with each run of digits, letters or blanks as one sign.
func shapeOf(prefix []byte) (hash uint64) {
	var last byte
	for _, c := range scan.TrimRight(scan.TrimLeft(prefix)) {
		switch {
		case c == '.': // after a month, or before a fraction
			continue
		case scan.IsDigit(c):
			c = '0'
		case scan.IsLetter(c) || c >= 0x80:
			c = 'a'
		case scan.IsBlank(c):
			c = ' '
		}
		if c != last {
			hash, last = hash*131+uint64(c), c
		}
	}
	return hash
}

// entryOffset finds an entry or another wrapper near the start of line, outside
// quotes, or returns 0.
func entryOffset(line []byte) int {
	quoted := false
	for i := 1; i < min(len(line), maxPrefixBytes); i++ {
		before := line[i-1]
		if before == '"' && (i < 2 || line[i-2] != '\\') {
			quoted = !quoted
		}
		if quoted || scan.IsLetter(before) || scan.IsDigit(before) {
			continue
		}
		if rest := line[i:]; klog.StartsEntry(rest) || startsWrapper(rest) || klog.StartsDatastoreLine(rest) {
			return i
		}
	}
	return 0
}

func startsWrapper(s []byte) bool {
	switch c := s[0]; {
	case c == '{':
		return scan.HasPrefix(s, klog.DockerStart)
	case scan.IsDigit(c):
		_, _, _, _, isCRI := cutCRI(s)
		return isCRI
	}
	return startsLogfmt(s) && scan.Contains(s, " stream=")
}

// commonPrefixEnd measures the prefixes that need no entry after them to be
// sure: syslog's, kubectl's [pod/…], and a timestamp.
func commonPrefixEnd(line []byte) int {
	if scan.HasPrefix(line, "[pod/") {
		return wordsEnd(line, 1)
	}
	timed := false
	for n, rest := 1, line; n <= syslogWords && len(rest) > 0; n++ {
		var word []byte
		word, rest = nextWord(rest)
		if timed && len(word) > 3 && scan.HasSuffix(word, "]:") && scan.IsDigit(word[len(word)-3]) && !scan.HasPrefix(word, "Trace[") {
			return wordsEnd(line, n)
		}
		timed = timed || hasClock(word)
	}
	if scan.Fits(line, "0000-00-00T00:00:00") {
		return wordsEnd(line, 1)
	}
	return 0
}

// repeatedPrefix returns where text ends in a prefix of the same shape, or 0.
func repeatedPrefix(prefix, text []byte) int {
	from, limit := len(text), max(0, len(text)-maxPrefixBytes)
	for range countWords(prefix) {
		for from > limit && scan.IsBlank(text[from-1]) {
			from--
		}
		for from > limit && !scan.IsBlank(text[from-1]) {
			from--
		}
	}
	if from > 0 && from < len(text) && text[from-1] == ' ' && shapeOf(text[from:]) == shapeOf(prefix) {
		return from
	}
	return 0
}

func nextWord(s []byte) (word, rest []byte) {
	s = scan.TrimLeft(s)
	end := 0
	for end < len(s) && end < maxPrefixBytes && !scan.IsBlank(s[end]) {
		end++
	}
	return s[:end], s[end:]
}

func countWords(s []byte) int {
	n := 0
	for word, rest := nextWord(s); len(word) > 0; word, rest = nextWord(rest) {
		n++
	}
	return n
}

// wordsEnd returns the index after n words and one blank, or 0 if a prefix
// cannot end there.
func wordsEnd(line []byte, n int) int {
	if n == 0 || n > maxPrefixWords {
		return 0
	}
	word, rest := line, line
	for range n {
		word, rest = nextWord(rest)
	}
	if end := min(len(line)-len(rest)+1, len(line)); len(word) > 0 && end <= maxPrefixBytes {
		return end
	}
	return 0
}
