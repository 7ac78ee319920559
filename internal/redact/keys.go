// The keys beside a record, which may repeat what it says: an event's own, and
// those of a stored record.

package redact

import (
	"slices"

	"github.com/tinylib/msgp/msgp"

	"klogstitch.example/klogstitch/internal/event"
	"klogstitch.example/klogstitch/parser"
)

// Event is Record for a record with the keys of its event, which it redacts too.
func (x *Redactor) Event(r *parser.Record, keys []event.Member) (*parser.Record, []event.Member) {
	if x == nil {
		return r, keys
	}
	x.members = event.AppendMap(x.members[:0], keys)
	x.related = event.AppendJSON(x.related[:0], x.members)
	r = x.Record(r, x.related)

	x.keys, x.members = x.keys[:0], x.members[:0]
	for _, m := range keys {
		if start := len(x.members); x.keeps(m.Key) {
			x.members = x.appendMember(x.members, &m)
			_, _ = m.Read(x.members[start:]) // it has the form that it had
			x.keys = append(x.keys, m)
		}
	}
	return r, x.keys
}

func (x *Redactor) appendMember(dst []byte, m *event.Member) []byte {
	dst, _ = x.appendMsgpack(append(dst, m.Bytes[:len(m.Bytes)-len(m.Value)]...), m.Key, m.Value)
	return dst
}

func (x *Redactor) appendMsgpack(dst, key, s []byte) (out, rest []byte) {
	switch msgp.NextType(s) {
	case msgp.ArrayType:
		count, rest, _ := msgp.ReadArrayHeaderBytes(s)
		dst = msgp.AppendArrayHeader(dst, count)
		for range count {
			dst, rest = x.appendMsgpack(dst, key, rest)
		}
		return dst, rest
	case msgp.MapType:
		count, rest, _ := msgp.ReadMapHeaderBytes(s)
		start, kept := len(dst), uint32(0)
		for range count {
			var m event.Member
			if rest, _ = m.Read(rest); x.keeps(m.Key) {
				dst, kept = x.appendMember(dst, &m), kept+1
			}
		}
		return slices.Insert(dst, start, msgp.AppendMapHeader(nil, kept)...), rest
	}
	rest, _ = msgp.Skip(s)
	value := event.Member{Value: s[:len(s)-len(rest)]}
	if text, ok := value.Text(); ok {
		return msgp.AppendStringFromBytes(dst, x.Text(string(key), x.prepare(text))), rest
	}
	return append(dst, value.Value...), rest
}

// AppendJSON appends the valid JSON that the latest record was read from, redacted.
func (x *Redactor) AppendJSON(dst, stored []byte) []byte {
	dst, _ = x.rewrite(dst, stored, func(key, text []byte) []byte { return x.Text(string(key), x.prepare(text)) })
	return dst
}

func (x *Redactor) rewrite(dst, json []byte, text func(key, text []byte) []byte) ([]byte, bool) {
	rewriter := event.Rewriter{Text: text, Key: func(_ int, key []byte) ([]byte, bool) { return key, x.keeps(key) }}
	return rewriter.Append(dst, json)
}
