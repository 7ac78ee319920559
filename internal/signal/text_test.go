package signal

import (
	"strings"
	"testing"
	"unicode"
)

func TestSafe(t *testing.T) {
	f := func(got, want string) {
		t.Helper()
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	f(Safe([]byte(`kubectl "é" 日本 \`), 99), `kubectl "é" 日本 \`)
	f(Safe([]byte("a\x1b[2J\r\n\x7f\u009b\u202e\u2066\u200b\u2028\xff"), 99), `a\x1b[2J\r\n\x7f\u009b\u202e\u2066\u200b\u2028\xff`)
	f(Safe([]byte("abcdef"), 6), "abcdef")
	f(Safe([]byte("abcdefg"), 6), "abcdef…")
	f(Safe([]byte("日本語"), 4), "日本…")
}

func TestSafeOverAllRunes(t *testing.T) {
	acts := func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) }
	for r := range rune(unicode.MaxRune + 1) {
		if acts(r) && strings.ContainsFunc(Safe([]byte(string(r)), 99), acts) {
			t.Errorf("%U passes", r)
		}
	}
}
