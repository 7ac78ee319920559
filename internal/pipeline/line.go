// Finding the log line in an event.

package pipeline

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/tinylib/msgp/msgp"

	"klogstitch.example/klogstitch/internal/event"
	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/parser"
)

// findLine returns the line in e and its key, and takes that member out of e.
func (p *Pipeline) findLine(e *event.Event) (key, line []byte, found bool) {
	if e.Kind != event.Log {
		return nil, nil, false
	}
	for _, name := range p.config.LogKeys {
		i := indexOf(e, name)
		if i < 0 {
			continue
		}
		line, found = e.Members[i].Text()
		if !found {
			continue
		}
		if len(e.Members) > 1 && p.mustStay(e, name) {
			return nil, nil, false
		}
		key = e.Members[i].Key
		e.Remove(i)
		return key, line, true
	}
	return nil, nil, false
}

// isEnriched recognises a record that klogstitch made, here or on an earlier
// hop. Its message must not be read as a line again.
func isEnriched(e *event.Event) bool {
	i := indexOf(e, "record_type")
	return i >= 0 && isRecordType(e.Members[i])
}

func isRecordType(m event.Member) bool {
	name, _ := m.Text()
	return string(m.Key) == "record_type" && slices.Contains(options.RecordTypes, parser.Type(name))
}

// holdsRecord reports whether m is a record that nest_under has written.
func holdsRecord(m event.Member) bool {
	if msgp.NextType(m.Value) != msgp.MapType {
		return false
	}
	count, rest, _ := msgp.ReadMapHeaderBytes(m.Value)
	var first event.Member
	_, err := first.Read(rest)
	return count > 0 && err == nil && isRecordType(first)
}

// startsWithRecord goes by the order in which we write keys. A key that an
// application has logged stands after its line.
func startsWithRecord(members []event.Member) bool {
	if len(members) > 1 && (string(members[0].Key) == "@timestamp" || string(members[0].Key) == "date") {
		members = members[1:]
	}
	return len(members) > 0 && (isRecordType(members[0]) || holdsRecord(members[0]))
}

// mustStay reports whether e is enriched already, or has no room for a record.
func (p *Pipeline) mustStay(e *event.Event, logKey string) bool {
	nest := p.config.Shape.NestUnder
	return startsWithRecord(e.Members) || nest != "" && nest != logKey && indexOf(e, nest) >= 0 ||
		(logKey == "message" || p.config.PreserveKey) && isEnriched(e)
}

// isBlank reports whether the parser would find nothing in line.
func (p *Pipeline) isBlank(line []byte) bool {
	if len(line) > 0 && line[0] > ' ' && line[0] < utf8.RuneSelf {
		return false
	}
	return len(bytes.TrimFunc(scan.WithoutColours(line, &p.ends), func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })) == 0
}

// holdsMoreThan reports whether e has something that must not vanish with a
// blank line. Beside one that is still in its runtime's wrapper, all is the shipper's.
func holdsMoreThan(e *event.Event, line []byte) bool {
	hasMore := len(e.Members) > 0 || e.HasMetadata()
	return hasMore && wrapperOf(line).Stream == nil
}

// withLogKey adds the key that preserve_key keeps.
func (p *Pipeline) withLogKey(keys []event.Member, r *parser.Record, o *Origin) []event.Member {
	if !p.config.PreserveKey || len(o.LogKey) == 0 || string(o.LogKey) == p.config.Shape.NestUnder {
		return keys
	}
	lines := r.Raw
	if len(lines) < len(o.line) && bytes.Equal(bytes.TrimRight(o.line, "\r\n"), lines) {
		lines = o.line // with the line end that Docker's parser leaves
	}
	p.keys = append(append(p.keys[:0], keys...), event.Member{})
	p.preserved = p.keys[len(keys)].SetText(p.preserved[:0], o.LogKey, lines)
	return p.keys
}

func indexOf(e *event.Event, key string) int {
	for i := range e.Members {
		if string(e.Members[i].Key) == key {
			return i
		}
	}
	return -1
}
