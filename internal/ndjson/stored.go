// Telling a stored record from a line of a log.

package ndjson

import (
	"bytes"
	"regexp"

	"klogstitch.example/klogstitch/parser"
)

// TypeKey is the key that every stored record has.
const TypeKey = "record_type"

var (
	quotedTypeKey = []byte(`"` + TypeKey + `"`)
	// typeMember is that key on a line of JSON, which may be indented or wrapped. A klog
	// line that quotes a record does not match: the ] of its header comes before any {.
	typeMember = regexp.MustCompile(`(?m)^(\s*|\s*\[.*|[^\]\n]*\{.*)"` + TypeKey + `"\s*:`)
)

// MayHoldRecords is for text that cannot be decoded yet, such as the start of a file.
func MayHoldRecords(text []byte) bool {
	return bytes.Contains(text, quotedTypeKey) && typeMember.Match(text)
}

// Unpack returns the stored record that the parser has read as r, and its JSON,
// or nil if r is an entry of a log. The record is valid as that of Decode.
func (d *Decoder) Unpack(r *parser.Record) (stored *parser.Record, line []byte) {
	if r.Type == parser.TypeAudit {
		return nil, nil // no record starts as an event does, and a search of each would slow a report by a tenth
	}
	// Raw comes first: with a user's key msg, the parser takes the line for klog's JSON.
	if stored = d.Decode(r.Raw); stored != nil {
		return stored, r.Raw
	}
	// Message lacks the wrapper that a container's output has.
	if r.Type == parser.TypeText {
		if stored = d.Decode(r.Message); stored != nil {
			return stored, r.Message
		}
	}
	return nil, nil
}
