// Words, and the values that show by their own form: addresses and queries.

package redact

import (
	"bytes"
	"net/netip"
	"strings"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/scan"
)

func byteSet(members string) (set [256]bool) {
	for _, c := range []byte(members) {
		set[c] = true
	}
	return set
}

var wordBytes = byteSet("0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")

func isWordByte(c byte) bool { return wordBytes[c] }

func isHex(c byte) bool { return scan.IsDigit(c) || (c|0x20)-'a' < 6 }

func wordSize(s []byte) (n int) {
	for n < len(s) && isWordByte(s[n]) {
		n++
	}
	return n
}

// nextWith returns the first place from i on where a word or a sign starts with
// one of starts, or len(text). i must be such a start itself.
func nextWith(starts *[256]bool, text []byte, i int) int {
	for i < len(text) && !starts[text[i]] {
		switch c := text[i]; {
		case isWordByte(c):
			i += wordSize(text[i:])
		case c == '%' || c == '\\':
			i = nextStart(text, i)
		default:
			i++
		}
	}
	return i
}

// nextStart steps over a word, a sign or an escape, which would hide the start of the next word.
func nextStart(text []byte, i int) int {
	switch s := text[i:]; {
	case isWordByte(s[0]):
		return i + wordSize(s)
	case s[0] == '%' && len(s) > 2 && isHex(s[1]) && isHex(s[2]):
		return i + len("%2F")
	case s[0] == '\\' && len(s) > 5 && s[1] == 'u' && scan.HexNumber(s[2:], 4) >= 0:
		return i + len(`\u0026`)
	case s[0] == '\\' && len(s) > 1 && strings.IndexByte("nrt", s[1]) >= 0:
		return i + len(`\n`)
	}
	return i + 1
}

// addressSize returns the size of the IP address that s starts with, or 0. A
// line seldom says whose address it is, so every one counts.
func addressSize(before, s []byte) int {
	const longest = len("ffff:ffff:ffff:ffff:ffff:ffff:255.255.255.255")
	if n := wordSize(s[:min(len(s), 5)]); n == len(s) || s[n] != '.' && s[n] != ':' || n == 0 && !scan.HasPrefix(s, "::") {
		return 0
	}
	var n, dots, colons int
	for ; n < min(len(s), longest); n++ {
		if c := s[n]; c == '.' && dots < 3 {
			dots++
		} else if c == ':' && dots == 0 && colons < 7 {
			colons++
		} else if !scan.IsDigit(c) && (dots > 0 || !isHex(c)) {
			break
		}
	}
	if dots < 3 && colons < 2 {
		return 0
	}
	text := bytes.TrimRight(s[:n], ".")
	if dots < 3 {
		text = wholeGroups(s, scan.Until(text, '.'))
		isInName := scan.HasSuffix(before, "::") || endsInWord(before) // std::add
		isTime := colons < 7 && !scan.Contains(text, "::")
		if isInName || isTime {
			return 0
		}
	}
	if address, err := netip.ParseAddr(string(text)); err != nil || address.IsUnspecified() {
		return 0
	}
	return len(text)
}

// wholeGroups takes off what only looks like an IPv6 address's last group: the
// start of a word or a port. An address has no such thing right after its "::".
func wholeGroups(s, address []byte) []byte {
	last := bytes.LastIndexByte(address, ':') + 1
	group := wordSize(s[last:])
	isWhole := group <= len("ffff") && last+group == len(address)
	endsInGap := scan.HasSuffix(address, "::") && !scan.HasSuffix(address, ":::")
	if last == 0 || isWhole && (group > 0 || endsInGap) {
		return address
	}
	return address[:last-1]
}

// endsInWord is false of an escape that ends in a letter or a digit.
func endsInWord(s []byte) bool {
	for _, size := range []int{len(`\n`), len("%2F"), len(`\u0026`)} {
		if at := len(s) - size; at >= 0 && !isWordByte(s[at]) && nextStart(s, at) == len(s) {
			return false
		}
	}
	return len(s) > 0 && isWordByte(s[len(s)-1])
}

// afterTraceURL are the fields that can follow a trace's url, with only a comma between.
var afterTraceURL = scan.AnyOf(",user-agent:", ",verb:", ",audit-id:", ",client:")

// querySize returns the size of the query after the question mark at text[mark],
// or 0 if that ends no path.
func querySize(text []byte, mark int) int {
	path := text[bytes.LastIndexAny(text[:mark], " \t\n?")+1 : mark]
	if bytes.IndexByte(path, '/') < 0 {
		return 0
	}
	opening := bytes.LastIndexByte(path, '"')
	escapes := backslashesAtEnd(path[:max(0, opening)])
	endsURL := func(before, after []byte) bool { // a quote in the URL has more backslashes than those around it
		return opening >= 0 && backslashesAtEnd(before) == escapes && closesQuote(after)
	}
	query := text[mark+1:]
	for i, c := range query {
		if c <= ' ' || c == ',' && afterTraceURL.Begin(query[i:]) || c == '"' && endsURL(query[:i], query[i+1:]) {
			query = query[:i]
			break
		}
	}
	return len(bytes.TrimRight(query, `\:,.;)]>'`))
}

func backslashesAtEnd(s []byte) int { return len(s) - len(bytes.TrimRight(s, `\`)) }

// closesQuote tells the end of a quoted URL from a quote that a client put in it.
func closesQuote(after []byte) bool {
	return len(after) == 0 || strings.IndexByte(" \t\r\n,:;.)]}>\"\\", after[0]) >= 0
}

// appendQuery keeps only that the request is a watch, which is slow by design.
func (x *Redactor) appendQuery(query []byte) {
	const watch = "watch=true"
	const escapedAnd = `\u0026`
	if scan.Contains(query, escapedAnd) {
		query = bytes.ReplaceAll(query, []byte(escapedAnd), []byte("&"))
	}
	if rest, _ := scan.CutPrefix(query, watch+"&"); string(query) == watch || len(rest) == tokenSize && startsToken(rest) {
		x.text = append(x.text, query...)
		return
	}
	if kube.AsksToWatch(query) {
		x.text = append(x.text, watch+"&"...)
	}
	x.appendToken(query)
}
