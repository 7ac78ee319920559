// Text from a log, made safe to show.

package signal

import (
	"bytes"
	"strconv"
	"unicode/utf8"

	"klogstitch.example/klogstitch/internal/scan"
)

// Safe returns text from a log cut to about limit bytes, with whatever a
// terminal or a browser would act on written as an escape such as \x1b or
// \u202e: control characters, bidi overrides, invisible marks, invalid UTF-8.
func Safe(text []byte, limit int) string {
	const del = 0x7f // the one control character that IsPlain lets pass
	if len(text) == 0 || len(text) <= limit && scan.IsPlain(text) && bytes.IndexByte(text, del) < 0 {
		return string(text)
	}
	plain := 0
	for plain < len(text) && plain < limit && ' ' <= text[plain] && text[plain] <= '~' {
		plain++
	}
	if plain == len(text) {
		return string(text)
	}
	out := append([]byte(nil), text[:plain]...)
	for text = text[plain:]; len(text) > 0; {
		if len(out) >= limit {
			return string(out) + "…"
		}
		r, size := utf8.DecodeRune(text)
		if strconv.IsPrint(r) && (r != utf8.RuneError || size > 1) {
			out = append(out, text[:size]...)
		} else {
			quoted := strconv.Quote(string(text[:size]))
			out = append(out, quoted[1:len(quoted)-1]...)
		}
		text = text[size:]
	}
	return string(out)
}

// Name is Safe for a name. Every string from the log passes through it or Text.
func Name(b []byte) string { return Safe(b, 128) }

// Text is Safe for a URI or an error.
func Text(b []byte) string { return Safe(b, 400) }
