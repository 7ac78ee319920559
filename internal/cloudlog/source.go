// Bounds on the JSON that the decoder gets to see, since it holds a value whole.

package cloudlog

import (
	"fmt"
	"io"
)

const (
	// maxTextBytes is beyond the largest line that a cloud takes.
	maxTextBytes  = 4 << 20
	maxEntryBytes = 3 * maxTextBytes
)

var errTooLarge = fmt.Errorf("an entry is over %d MiB; the rest was not read", maxEntryBytes>>20)

// source cuts strings at maxTextBytes, and ends at an entry that is still too large.
type source struct {
	reader     io.Reader
	cut        int // strings so far
	entryBytes int // since its reader last set it to 0

	quoted    bool
	textBytes int // of the current string
	escape    int // its bytes that may belong to the last escape, from 5 after the backslash down
	cutting   bool
}

func (s *source) Read(p []byte) (n int, err error) {
	if s.entryBytes > maxEntryBytes {
		return 0, errTooLarge
	}
	for n == 0 && err == nil && len(p) > 0 {
		n, err = s.reader.Read(p[:min(len(p), 64<<10)])
		n = s.follow(p[:n])
	}
	s.entryBytes += n
	return n, err
}

// follow moves what is kept to the start of text, and returns its length. No
// cut falls inside an escape.
func (s *source) follow(text []byte) (kept int) {
	const afterBackslash = len("u0000")
	quoted, size, escape, cutting := s.quoted, s.textBytes, s.escape, s.cutting
	for _, c := range text {
		escaped := escape == afterBackslash
		starts := c == '\\' && quoted && !escaped
		size++
		if c == '"' && !escaped {
			quoted, size, cutting = !quoted, 0, false
		} else if size > maxTextBytes && quoted && !cutting && (starts || escape <= 0) {
			cutting = true
			s.cut++
		}
		if escape--; starts {
			escape = afterBackslash
		}
		if !cutting {
			text[kept] = c
			kept++
		}
	}
	s.quoted, s.textBytes, s.escape, s.cutting = quoted, size, escape, cutting
	return kept
}
