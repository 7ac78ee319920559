// A container runtime splits a long line at any byte, also within a value.

package redact

import (
	"bytes"
	"regexp"
)

// seam matches the wrappers between two pieces of a line, for CRI and for Docker,
// whose last piece alone ends in an escaped newline. Its groups are what stays.
var seam = regexp.MustCompile(`(?m)^(\S+ std(?:err|out) )P (.*)\n\S+ std(?:err|out) ([PF] )|([^n]|[^\\](?:\\\\)*n)","stream":"std.*\n\{"log":"`)

// joinPieces returns raw with each split line in one wrapper.
func joinPieces(raw []byte) []byte {
	for bytes.IndexByte(raw, '\n') >= 0 && (bytes.Contains(raw, []byte(" P ")) || bytes.HasPrefix(raw, []byte(`{"log":"`))) {
		joined := seam.ReplaceAll(raw, []byte("$1$3$2$4"))
		if len(joined) == len(raw) {
			break
		}
		raw = joined
	}
	return raw
}
