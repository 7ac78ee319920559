// What a record takes from its place in the file: its id, and a time if it has none.

package ship

import (
	"bytes"
	"encoding/binary"
	"time"

	"github.com/zeebo/xxh3"

	"klogstitch.example/klogstitch/internal/sink"
	"klogstitch.example/klogstitch/parser"
)

const (
	maxHeldRecords = 1000
	maxHeldBytes   = 1 << 20
	maxHeldTime    = 5 * time.Second // in a pipe that pauses
)

type fileState struct {
	name    string
	time    time.Time // of the last record that had one
	id      sink.ID   // of the last record
	content []byte

	// The lines of text before the file's first time wait for it. An API server
	// prints its flag warnings there, and they belong to the incident, not to today.
	held      []record
	heldSince time.Time
	heldBytes int
	released  bool
}

// hold keeps a copy of r if it should wait for a time, and reports whether it did.
func (f *fileState) hold(r *record) bool {
	if f.released || !f.time.IsZero() || r.Type != parser.TypeText ||
		len(f.held) >= maxHeldRecords || f.heldBytes >= maxHeldBytes {
		return false
	}
	if len(f.held) == 0 {
		f.heldSince = time.Now()
	}
	f.held = append(f.held, record{*r.Clone(), bytes.Clone(r.stored), r.nestedUnder})
	f.heldBytes += len(r.Message) + len(r.Raw) + len(r.Writer) + len(r.Caller) + len(r.Err) + len(r.stored)
	for _, field := range r.Fields {
		f.heldBytes += len(field.Key) + len(field.Value)
	}
	return true
}

// nextID hashes r with the id before it. So two equal lines differ, while a
// renamed, compressed or grown copy of the file repeats the same ids. The year
// stays out because it is a guess that depends on the day of the run, and the
// enriched fields because they improve between versions. A borrowed time stays
// out because it depends on where a pipe paused.
func (f *fileState) nextID(r *parser.Record) sink.ID {
	b := binary.AppendUvarint(appendYearless(append(f.content[:0], f.id[:]...), r.Time), uint64(r.PID))
	for _, part := range [][]byte{r.Writer, r.Caller, r.Message} {
		b = sink.AppendPart(b, part)
	}
	if r.Type != parser.TypeTrace { // whose message holds its fields
		for _, field := range r.Fields {
			b = sink.AppendPart(sink.AppendPart(b, field.Key), field.Value)
		}
	}
	f.content, f.id = b, xxh3.Hash128(b).Bytes()
	return f.id
}

// heldID adds the file's first time to a held record's id, and to no later one.
// Many logs start with the same warning, and a back end would keep only one of them.
func (f *fileState) heldID(r *parser.Record) sink.ID {
	id := f.nextID(r)
	return xxh3.Hash128(appendYearless(id[:], f.time)).Bytes()
}

func appendYearless(dst []byte, t time.Time) []byte {
	t = t.UTC()
	_, month, day := t.Date()
	hour, minute, second := t.Clock()
	return binary.AppendUvarint(append(dst, byte(month), byte(day), byte(hour), byte(minute), byte(second)), uint64(t.Nanosecond()))
}
