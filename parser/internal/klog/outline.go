// The outline of a JSON object that is too long to hold.

package klog

import (
	"bytes"
	"slices"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/scan"
)

const (
	outlineDepth     = 2
	maxOutlineString = 4 << 10
	maxOutlineMember = 64 << 10
	maxOutline       = 256 << 10
)

// Outline is a JSON object with null for every value that lies deep or is
// large, and with long strings cut short. That leaves all that AuditEvent reads.
type Outline struct {
	Text []byte
	// Piece is the text as it came, since the last TakePiece.
	Piece []byte

	skipObjects, inObject, taken bool

	nesting     scan.Nesting
	skipping    bool
	skipTo      int // the depth at which skipping ends
	stringStart int
	memberStart int // of the object or array that is open at outlineDepth
}

// Reset starts another object. With skipObjects, Piece has null for an audit event's objects.
func (o *Outline) Reset(skipObjects bool) {
	*o = Outline{Text: o.Text[:0], Piece: o.Piece[:0], skipObjects: skipObjects}
}

// TakePiece returns Piece, valid until the next Add, and whether it is the first.
func (o *Outline) TakePiece() (piece []byte, first bool) {
	piece, first = o.Piece, !o.taken
	o.Piece, o.taken = o.Piece[:0], true
	return piece, first
}

// Open reports whether the object has begun and not ended.
func (o *Outline) Open() bool { return o.nesting.Depth > 0 }

// Add reads the next piece, or as much of it as belongs to the object, and
// returns how much that is. The first piece starts with the object's brace.
func (o *Outline) Add(piece []byte) int {
	read := 0
	for read < len(piece) && (read == 0 || o.Open()) {
		start := read
		switch rest := piece[read:]; {
		case o.skipping:
			read += o.nesting.SkipTo(o.skipTo, rest)
			o.skipping = o.nesting.Depth > o.skipTo
		case o.nesting.InString:
			read += o.addString(rest)
		default:
			o.addByte(rest[0])
			read++
		}
		if !o.inObject {
			o.Piece = append(o.Piece, piece[start:read]...)
		}
		o.inObject = o.inObject && o.skipping
	}
	return read
}

func (o *Outline) addString(s []byte) int {
	size := o.nesting.SkipString(s)
	limit := o.stringStart + maxOutlineString
	o.Text = append(o.Text, s[:min(size, limit+2-len(o.Text))]...)
	if !o.nesting.InString && len(o.Text) > limit+1 {
		o.Text = append(bytes.TrimRight(o.Text[:scan.RuneBoundary(o.Text, limit)], `\`), '"')
	}
	return size
}

func (o *Outline) addByte(c byte) {
	switch c {
	case ' ', '\t':
		return
	case '"':
		o.nesting.InString, o.stringStart = true, len(o.Text)+1
	case '{', '[':
		o.nesting.Depth++
		if o.nesting.Depth == outlineDepth {
			o.memberStart = len(o.Text)
		}
	case '}', ']':
		o.nesting.Depth--
	}
	switch depth := o.nesting.Depth; {
	case len(o.Text) > maxOutline && depth > 0:
		o.replace(0, 0)
	case o.skipObjects && depth == outlineDepth && o.startsObject():
		o.replace(len(o.Text), outlineDepth-1)
		o.Piece, o.inObject = append(o.Piece, "null"...), true
	case depth > outlineDepth:
		o.replace(len(o.Text), outlineDepth)
	case depth == outlineDepth && len(o.Text)-o.memberStart > maxOutlineMember:
		o.replace(o.memberStart, outlineDepth-1)
	default:
		o.Text = append(o.Text, c)
	}
}

func (o *Outline) startsObject() bool {
	return o.memberStart == len(o.Text) &&
		slices.ContainsFunc(kube.AuditObjects, func(key string) bool { return scan.HasSuffix(o.Text, `"`+key+`":`) })
}

// replace puts null for the value that began at start, and skips the rest of it.
func (o *Outline) replace(start, depth int) {
	o.Text = append(o.Text[:start], "null"...)
	o.skipping, o.skipTo = true, depth
}
