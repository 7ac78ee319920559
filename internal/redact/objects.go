// Removing an audit event's objects, in which no search for names can be complete.

package redact

import (
	"bytes"
	"slices"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/scan"
)

// keeps reports whether a key beside the latest record stays.
func (x *Redactor) keeps(key []byte) bool {
	return !x.dropsObjects || !slices.Contains(kube.AuditObjects, string(key))
}

// withoutMember removes the JSON members with this key from text, however often
// a wrapper has quoted them, and also one that is cut off.
func withoutMember(text []byte, key string) []byte {
	var kept []byte
	for {
		before, after, found := bytes.Cut(text, []byte(key))
		if !found && kept == nil {
			return text
		}
		if kept = append(kept, before...); !found {
			return kept
		}
		quote := after[:quoteSize(after)]
		value, isKey := scan.CutPrefix(scan.TrimLeft(after[len(quote):]), ":")
		if len(quote) == 0 || !isKey || !bytes.HasSuffix(before, quote) {
			kept, text = append(kept, key...), after
			continue
		}
		kept, text = kept[:len(kept)-len(quote)], value[valueSize(value, len(quote)):]
		if rest, hasNext := scan.CutPrefix(text, ","); hasNext {
			text = rest
		} else {
			kept = bytes.TrimSuffix(scan.TrimRight(kept), []byte(","))
		}
	}
}

// valueSize measures a JSON value whose quotes have quote bytes: each quoting
// doubles them. A quote that does not fit ends the string around the value.
func valueSize(s []byte, quote int) int {
	depth, inString := 0, false
	for i, c := range s {
		switch {
		case c == '"':
			size := backslashesAtEnd(s[:i]) + 1
			if size%quote != 0 {
				return i + 1 - size
			}
			inString = inString != (size/quote%2 == 1)
		case inString:
		case c == '{' || c == '[':
			depth++
		case depth == 0 && (c == ',' || c == '}'):
			return i
		case c == '}' || c == ']':
			depth--
		}
	}
	return len(s)
}
