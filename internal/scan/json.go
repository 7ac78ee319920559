// The members of a one-line JSON object. Hand-written, since json-iterator
// allocates for each key and string: see BenchmarkJSONMembers.

package scan

import "slices"

// Member is a member of an object. A value that is not a string stays JSON text.
type Member struct {
	Key, Value []byte
	Quoted     bool
}

// MaxFields bounds the members or pairs of one entry, and so the check for
// repeated keys. An entry with more stays whole in its message.
const MaxFields = 128

// AppendMembers reads an object that is all of s.
func AppendMembers(members []Member, s []byte, scratch *[]byte) ([]Member, bool) {
	s, ok := CutPrefix(s, "{")
	for ok && len(members) < MaxFields {
		var m Member
		if m.Key, s, ok = CutQuoted(TrimLeft(s), scratch); !ok {
			break
		}
		if s, ok = CutPrefix(TrimLeft(s), ":"); !ok {
			break
		}
		if s = TrimLeft(s); HasPrefix(s, `"`) {
			m.Value, s, ok = CutQuoted(s, scratch)
			m.Quoted = true
		} else {
			end := jsonValueEnd(s)
			m.Value, s, ok = TrimRight(s[:end]), s[end:], end > 0
		}
		members = append(members, m)
		if s = TrimLeft(s); !ok || string(s) == "}" {
			return members, ok
		}
		s, ok = CutPrefix(s, ",")
	}
	return members, false
}

// jsonValueEnd finds the comma or brace after a value, or returns 0.
func jsonValueEnd(s []byte) int {
	w := Walk(s, nil)
	for c := w.Peek(); c != ',' && c != '}' && c != ']'; c = w.Peek() {
		if w.Skip() == nil {
			return 0
		}
	}
	return w.at
}

// FindMember returns the first member with this key, or an empty one.
func FindMember(members []Member, key string) Member {
	if i := slices.IndexFunc(members, func(m Member) bool { return string(m.Key) == key }); i >= 0 {
		return members[i]
	}
	return Member{}
}
