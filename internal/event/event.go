// Package event reads Fluent Bit's log events in place, without decoding them.
//
// A chunk is events back to back, each in one of two encodings:
//
//	[[time, metadata], body]
//	[time, body]
package event

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/tinylib/msgp/msgp"

	"klogstitch.example/klogstitch/internal/scan"
)

// Kind tells a log event from the markers around a group of them.
type Kind uint8

// The kinds of event.
const (
	Log Kind = iota
	GroupStart
	GroupEnd
)

// Event points into a chunk. Its Members are reused by the next Read.
type Event struct {
	Kind    Kind
	Bytes   []byte // all of it
	Header  []byte // up to the body: the array's start, the time, any metadata
	Members []Member
}

// Member is a key and a value of an event's body.
type Member struct {
	Bytes []byte // both, encoded
	Key   []byte // nil unless the key is a string
	Value []byte // encoded
}

var errShape = errors.New("not a log event")

// Read fills e with the first event of chunk and returns the others.
func (e *Event) Read(chunk []byte) (rest []byte, err error) {
	if rest, ok := e.readTailed(chunk); ok {
		return rest, nil
	}
	body, err := skipHeader(chunk)
	if err != nil {
		return chunk, err
	}
	count, rest, err := msgp.ReadMapHeaderBytes(body)
	e.Members = e.Members[:0]
	for ; err == nil && count > 0; count-- {
		e.Members = append(e.Members, Member{})
		rest, err = e.Members[len(e.Members)-1].Read(rest)
	}
	if err != nil {
		return chunk, err
	}
	e.Bytes, e.Header = chunk[:len(chunk)-len(rest)], chunk[:len(chunk)-len(body)]
	e.Kind = kindOf(timeOf(e.Header))
	return rest, nil
}

func skipHeader(chunk []byte) (body []byte, err error) {
	if metadata := afterUsualTime(chunk); scan.HasPrefix(metadata, noMetadata) {
		return metadata[len(noMetadata):], nil
	}
	size, header, err := msgp.ReadArrayHeaderBytes(chunk)
	if err != nil || size != 2 {
		return nil, errShape
	}
	return msgp.Skip(header)
}

// Remove takes a member out of Members. Bytes stays as it is.
func (e *Event) Remove(i int) {
	if i < len(e.Members)-1 { // usually it is the last, or the only one
		copy(e.Members[i:], e.Members[i+1:])
	}
	e.Members = e.Members[:len(e.Members)-1]
}

// HasMetadata reports whether the header holds more than a time.
func (e *Event) HasMetadata() bool {
	metadata, _ := msgp.Skip(timeOf(e.Header))
	count, _, _ := msgp.ReadMapHeaderBytes(metadata)
	return count > 0
}

// AppendMap appends the members as a map.
func AppendMap(dst []byte, members []Member) []byte {
	return AppendMembers(msgp.AppendMapHeader(dst, uint32(len(members))), members)
}

// AppendMembers appends the members as they are encoded, without a map header.
func AppendMembers(dst []byte, members []Member) []byte {
	for i := range members {
		dst = append(dst, members[i].Bytes...)
	}
	return dst
}

// Read fills m with the first key and value of s and returns the others.
func (m *Member) Read(s []byte) (rest []byte, err error) {
	key, value, isText := cutText(s)
	if !isText {
		if value, err = msgp.Skip(s); err != nil {
			return s, err
		}
	}
	_, rest, isText = cutText(value)
	if !isText {
		if rest, err = msgp.Skip(value); err != nil {
			return s, err
		}
	}
	m.Bytes, m.Key, m.Value = s[:len(s)-len(rest)], key, value[:len(value)-len(rest)]
	return rest, nil
}

// Text returns the value if it is a string, or binary as some senders write strings.
func (m *Member) Text() ([]byte, bool) {
	text, _, ok := cutText(m.Value)
	return text, ok
}

// TextAt returns the string under a path of keys, or nil.
func TextAt(members []Member, path ...string) []byte {
	i := slices.IndexFunc(members, func(m Member) bool { return string(m.Key) == path[0] })
	if i < 0 {
		return nil
	}
	if len(path) == 1 {
		text, _ := members[i].Text()
		return text
	}
	count, rest, err := msgp.ReadMapHeaderBytes(members[i].Value)
	for m := new(Member); err == nil && count > 0; count-- {
		if rest, err = m.Read(rest); err == nil && string(m.Key) == path[1] {
			return TextAt([]Member{*m}, path[1:]...)
		}
	}
	return nil
}

// SetText makes m a key with a string, encoded at the end of buffer, which it returns.
func (m *Member) SetText(buffer, key, text []byte) []byte {
	start := len(buffer)
	buffer = msgp.AppendStringFromBytes(buffer, key)
	valueAt := len(buffer)
	buffer = msgp.AppendStringFromBytes(buffer, text)
	m.Bytes, m.Key, m.Value = buffer[start:], buffer[valueAt-len(key):valueAt], buffer[valueAt:]
	return buffer
}

func cutText(s []byte) (text, rest []byte, ok bool) {
	const fixstr, str8, str16, str32, bin8, bin16, bin32 = 0xa0, 0xd9, 0xda, 0xdb, 0xc4, 0xc5, 0xc6
	var start, size int
	switch {
	case len(s) == 0:
		return nil, s, false
	case s[0]&0xe0 == fixstr:
		start, size = 1, int(s[0]&0x1f)
	case (s[0] == str8 || s[0] == bin8) && len(s) >= 2:
		start, size = 2, int(s[1])
	case (s[0] == str16 || s[0] == bin16) && len(s) >= 3:
		start, size = 3, int(binary.BigEndian.Uint16(s[1:]))
	case (s[0] == str32 || s[0] == bin32) && len(s) >= 5:
		start, size = 5, int(binary.BigEndian.Uint32(s[1:]))
	}
	if start == 0 || size < 0 || size > len(s)-start {
		return nil, s, false
	}
	return s[start : start+size], s[start+size:], true
}

// timeOf returns the part of an event's header that starts with its time.
func timeOf(header []byte) []byte {
	const pair = 0x92
	if len(header) > 2 && header[0] == pair && header[1] == pair {
		return header[2:]
	}
	_, rest, _ := msgp.ReadArrayHeaderBytes(header)
	if _, inner, err := msgp.ReadArrayHeaderBytes(rest); err == nil {
		return inner
	}
	return rest
}

// cutEventTime reads Fluent Bit's extension type for a time.
func cutEventTime(s []byte) (seconds, nanos uint32, ok bool) {
	switch {
	case len(s) >= 10 && string(s[:2]) == "\xd7\x00":
		s = s[2:]
	case len(s) >= 11 && string(s[:3]) == "\xc7\x08\x00":
		s = s[3:]
	default:
		return 0, 0, false
	}
	return binary.BigEndian.Uint32(s), binary.BigEndian.Uint32(s[4:]), true
}

// kindOf recognises group markers by their times, which are -1 and -2.
func kindOf(encodedTime []byte) Kind {
	switch seconds, _, _ := cutEventTime(encodedTime); seconds {
	case math.MaxUint32:
		return GroupStart
	case math.MaxUint32 - 1:
		return GroupEnd
	}
	return Log
}

// GroupEndMarker is a whole event that ends a group.
const GroupEndMarker = "\x92\x92\xd7\x00\xff\xff\xff\xfe\x00\x00\x00\x00\x80\x80"

// Time reads the time in an event's header, or returns the epoch.
func Time(header []byte) time.Time {
	encoded := timeOf(header)
	if seconds, nanos, ok := cutEventTime(encoded); ok {
		return time.Unix(int64(seconds), int64(nanos))
	}
	if seconds, _, err := msgp.ReadUint32Bytes(encoded); err == nil {
		return time.Unix(int64(seconds), 0)
	}
	if seconds, _, err := msgp.ReadFloat64Bytes(encoded); err == nil && seconds >= 0 && seconds < math.MaxUint32 {
		return time.UnixMicro(int64(math.Round(seconds * 1e6)))
	}
	return time.Unix(0, 0)
}

// AppendHeaderStart begins an event at the time t. Its metadata and its body must follow.
func AppendHeaderStart(dst []byte, t time.Time) []byte {
	dst = binary.BigEndian.AppendUint32(append(dst, usualStart...), uint32(t.Unix()))
	return binary.BigEndian.AppendUint32(dst, uint32(t.Nanosecond()))
}

// AppendHeaderAt appends header with the time t, or as it is if an event cannot have that time.
func AppendHeaderAt(dst, header []byte, t time.Time) []byte {
	if seconds := t.Unix(); seconds <= 0 || seconds > math.MaxInt32 { // Fluent Bit reads a later one as negative
		return append(dst, header...)
	}
	dst = AppendHeaderStart(dst, t)
	if metadata := afterUsualTime(header); metadata != nil {
		return append(dst, metadata...)
	}
	if metadata, _ := msgp.Skip(timeOf(header)); len(metadata) > 0 {
		return append(dst, metadata...)
	}
	return msgp.AppendMapHeader(dst, 0)
}
