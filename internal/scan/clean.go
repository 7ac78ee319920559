// What saving, pasting and broken writers add to a line.

package scan

import (
	"bytes"
	"encoding/binary"
	"unicode/utf8"
)

// ByteOrderMark is that of UTF-8.
const ByteOrderMark = "\xef\xbb\xbf"

const escape = 0x1b

// IsPlain reports whether line is ASCII without control characters. Nearly all
// are, and this one pass spares them the others.
func IsPlain(line []byte) bool {
	if len(line) < 8 {
		return false
	}
	word := binary.LittleEndian.Uint64(line[len(line)-8:])
	found := word - EachByte*' ' | word
	for ; len(line) > 32; line = line[32:] {
		a, b := binary.LittleEndian.Uint64(line), binary.LittleEndian.Uint64(line[8:])
		c, d := binary.LittleEndian.Uint64(line[16:]), binary.LittleEndian.Uint64(line[24:])
		found |= (a - EachByte*' ' | a) | (b - EachByte*' ' | b) | (c - EachByte*' ' | c) | (d - EachByte*' ' | d)
	}
	for ; len(line) > 8; line = line[8:] {
		word = binary.LittleEndian.Uint64(line)
		found |= word - EachByte*' ' | word
	}
	return found&TopBits == 0
}

// WithoutColours removes terminal colour codes, using scratch if there are any.
func WithoutColours(line []byte, scratch *[]byte) []byte {
	i := bytes.IndexByte(line, escape)
	if i < 0 {
		return line
	}
	out := (*scratch)[:0]
	for ; i >= 0; i = bytes.IndexByte(line, escape) {
		out, line = append(out, line[:i]...), line[i:]
		if size := colourCodeSize(line); size > 0 {
			line = line[size:]
		} else {
			out, line = append(out, escape), line[1:]
		}
	}
	*scratch = append(out, line...)
	return *scratch
}

// colourCodeSize measures ESC[…m, or the ESC[K that grep writes after it.
func colourCodeSize(s []byte) int {
	if HasPrefix(s, "\x1b(B") { // the start of tput's reset
		return len("\x1b(B")
	}
	if !HasPrefix(s, "\x1b[") {
		return 0
	}
	n := 2
	for n < len(s) && (IsDigit(s[n]) || s[n] == ';') {
		n++
	}
	if n < len(s) && (s[n] == 'm' || s[n] == 'K') {
		return n + 1
	}
	return 0
}

// WithPlainSpaces undoes what a browser does to a log's spaces. It goes by the
// line's start, where no writer puts a no-break space: its first bytes, and all
// before its first ordinary space.
func WithPlainSpaces(line []byte, scratch *[]byte) []byte {
	const noBreakSpace, start = "\u00a0", 33
	if !Contains(line[:min(len(line), max(start, len(Until(line, ' '))))], noBreakSpace) {
		return line
	}
	out := (*scratch)[:0]
	for i := Index(line, noBreakSpace); i >= 0; i = Index(line, noBreakSpace) {
		out, line = append(append(out, line[:i]...), ' '), line[i+len(noBreakSpace):]
	}
	*scratch = append(out, line...)
	return *scratch
}

// AppendValidUTF8 writes each byte that is not UTF-8 as \xNN, which back ends
// accept and which, unlike U+FFFD, loses nothing.
func AppendValidUTF8(dst, s []byte) []byte {
	const hex = "0123456789abcdef"
	for len(s) > 0 {
		r, size := utf8.DecodeRune(s)
		if r == utf8.RuneError && size == 1 {
			dst = append(dst, '\\', 'x', hex[s[0]>>4], hex[s[0]&0xf])
		} else {
			dst = append(dst, s[:size]...)
		}
		s = s[size:]
	}
	return dst
}

// RuneBoundary moves a cut at s[at] back, so that it does not split a character.
func RuneBoundary(s []byte, at int) int {
	for back := range utf8.UTFMax {
		if utf8.RuneStart(s[at-back]) {
			return at - back
		}
	}
	return at
}
