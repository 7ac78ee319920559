// The keys of a stored record that are none of its fields: those that a
// pipeline added, and those of a later release.

package ndjson

import (
	jsoniter "github.com/json-iterator/go"
	"github.com/tinylib/msgp/msgp"

	"klogstitch.example/klogstitch/internal/encode"
	"klogstitch.example/klogstitch/internal/event"
)

// OtherKeys returns the members of line that the record lacks which Decode has
// just read from it, as an event's keys.
func (d *Decoder) OtherKeys(line []byte) (keys []event.Member) {
	var collect func(object []byte, holdsRecord bool)
	collect = func(object []byte, holdsRecord bool) {
		jsoniter.ParseBytes(jsoniter.ConfigDefault, object).ReadMapCB(func(iter *jsoniter.Iterator, key string) bool {
			iter.WhatIsNext() // skips blanks
			value := iter.SkipAndReturnBytes()
			switch {
			case !holdsRecord && key == d.nestedUnder:
				collect(value, true)
			case key == "@timestamp" && !d.record.Time.IsZero():
			case !holdsRecord || !encode.Has(&d.record, []byte(key)) || key == "fields" && !holdsOnlyText(value):
				var m event.Member
				encoded, _ := event.AppendFromJSON(msgp.AppendString(nil, key), value)
				_, _ = m.Read(encoded) // a key and a value are a member
				keys = append(keys, m)
			}
			return true
		})
	}
	collect(line, d.nestedUnder == "")
	return keys
}

// holdsOnlyText is true of our fields, and need not be of a shipper's key of that name.
func holdsOnlyText(object []byte) bool {
	return jsoniter.Unmarshal(object, new(map[string]string)) == nil
}
