// Walking JSON text in one pass, for objects of which only a few members are wanted.

package scan

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// Walker reads JSON values from left to right. After an error it reads nothing more.
type Walker struct {
	text    []byte
	at      int
	failed  bool
	scratch *[]byte
	escape  int // for TextAfter: the next backslash, if it is not before at
}

// Walk starts at the start of text. Strings with escapes go into scratch, or
// stay as they are written if that is nil.
func Walk(text []byte, scratch *[]byte) Walker { return Walker{text: text, scratch: scratch} }

// Failed reports whether the text was cut off or is not JSON.
func (w *Walker) Failed() bool { return w.failed }

// Done reports whether all of the text was read.
func (w *Walker) Done() bool { return w.Peek() == 0 && w.at == len(w.text) && !w.failed }

// Enter steps into the next value if that starts with bracket and has
// something in it. It skips any other value.
func (w *Walker) Enter(bracket byte) bool {
	if w.Peek() != bracket {
		w.Skip()
		return false
	}
	w.at++
	if c := w.Peek(); c == '}' || c == ']' {
		w.at++
		return false
	}
	return true
}

// Next goes on to the next member or element, or steps out after the last.
func (w *Walker) Next() bool {
	c := w.Peek()
	if c != ',' && c != '}' && c != ']' {
		w.fail()
		return false
	}
	w.at++
	return c == ','
}

// Key reads a member's key and its colon.
func (w *Walker) Key() []byte {
	if s, start := w.text, w.at+1; start < len(s) && s[start-1] == '"' { // the usual key has no space or escape
		if end := quoteOrBackslash(s, start); end+1 < len(s) && s[end] == '"' && s[end+1] == ':' {
			w.at = end + len(`":`)
			return s[start:end]
		}
	}
	key := w.Text()
	if key == nil || w.Peek() != ':' {
		w.fail()
		return nil
	}
	w.at++
	return key
}

// Text reads a string. It skips any other value, and returns nil for it.
func (w *Walker) Text() []byte {
	if w.Peek() != '"' {
		w.Skip()
		return nil
	}
	start := w.at + 1
	end := quoteOrBackslash(w.text, start)
	escaped := end < len(w.text) && w.text[end] == '\\'
	if escaped {
		end = closingQuote(w.text, end)
	}
	if end >= len(w.text) {
		w.fail()
		return nil
	}
	w.at = end + 1
	if !escaped || w.scratch == nil {
		return w.text[start:end]
	}
	from := len(*w.scratch)
	*w.scratch = appendUnescaped(*w.scratch, w.text[start:end])
	return (*w.scratch)[from:]
}

// Take steps over a text if exactly that comes next.
func (w *Walker) Take(text string) bool {
	if !HasPrefix(w.text[w.at:], text) {
		return false
	}
	w.at += len(text)
	return true
}

// TextAfter reads a string if exactly prefix, which ends in its opening quote, comes next.
// If not, it returns nil and reads nothing. One search for a backslash serves many strings.
func (w *Walker) TextAfter(prefix string) []byte {
	s, start := w.text, w.at+len(prefix)
	if start > len(s) || s[start-1] != '"' || string(s[w.at:start]) != prefix {
		return nil
	}
	if w.escape < start {
		w.escape = start + len(Until(s[start:], '\\'))
	}
	size := bytes.IndexByte(s[start:w.escape], '"')
	if size < 0 {
		w.at = start - 1
		return w.Text()
	}
	w.at = start + size + 1
	return s[start : start+size]
}

// Skip steps over a value, and returns it as it is written. Inside an object
// or an array it minds only strings and brackets.
func (w *Walker) Skip() []byte {
	c := w.Peek()
	start, end := w.at, w.at
	switch c {
	case '"':
		end = closingQuote(w.text, start+1) + 1
	case '{', '[':
		nesting := Nesting{Depth: 1}
		if end += 1 + nesting.SkipTo(0, w.text[start+1:]); nesting.Depth > 0 {
			end = start
		}
	default:
		for end < len(w.text) && w.text[end] > ' ' && w.text[end] != ',' && !structural[w.text[end]] {
			end++
		}
	}
	if end == start || end > len(w.text) {
		w.fail()
		return nil
	}
	w.at = end
	return w.text[start:end]
}

// Peek returns the next byte that is no white space, or 0 at the end.
func (w *Walker) Peek() byte {
	for uint(w.at) < uint(len(w.text)) {
		if c := w.text[w.at]; c > ' ' {
			return c
		}
		w.at++
	}
	return 0
}

func (w *Walker) fail() { w.failed, w.at = true, len(w.text) }

// Nesting is a place in JSON text that arrives in pieces.
type Nesting struct {
	Depth    int
	InString bool
	escaped  bool // the last piece ended in a backslash
}

var structural = [256]bool{'"': true, '{': true, '}': true, '[': true, ']': true}

// SkipTo reads s until brackets have closed down to depth, and returns how much it read.
func (n *Nesting) SkipTo(depth int, s []byte) int {
	i := 0
	if n.InString {
		i = n.SkipString(s)
	}
	for ; i < len(s); i++ {
		switch c := s[i]; {
		case !structural[c]:
		case c == '"':
			if i = closingQuote(s, i+1); i >= len(s) {
				n.InString, n.escaped = true, i > len(s)
			}
		case c == '{' || c == '[':
			n.Depth++
		default:
			if n.Depth--; n.Depth == depth {
				return i + 1
			}
		}
	}
	return len(s)
}

// SkipString reads s until the string that is open has closed, and returns how much it read.
func (n *Nesting) SkipString(s []byte) int {
	start := 0
	if n.escaped {
		start = 1
	}
	end := closingQuote(s, start)
	n.InString, n.escaped = end >= len(s), end > len(s)
	return min(end+1, len(s))
}

// closingQuote returns len(s) if there is none, and one more if s ends inside an escape.
func closingQuote(s []byte, i int) int {
	for {
		if i = quoteOrBackslash(s, i); i >= len(s) || s[i] == '"' {
			return i
		}
		i += 2
	}
}

// quoteOrBackslash takes eight bytes at a time. Most strings are too short for
// two calls of bytes.IndexByte to pay.
func quoteOrBackslash(s []byte, i int) int {
	for ; i+8 <= len(s); i += 8 {
		word := binary.LittleEndian.Uint64(s[i : i+8])
		if found := ((word ^ EachByte*'"' - EachByte) | (word ^ EachByte*'\\' - EachByte)) &^ word & TopBits; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(s) && s[i] != '"' && s[i] != '\\' {
		i++
	}
	return i
}
