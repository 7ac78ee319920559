// Records that nest_under has put in a map, beside their event's own keys.

package ndjson

import (
	"slices"

	jsoniter "github.com/json-iterator/go"

	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/parser"
)

// findNested returns the first top-level key of line that holds a record.
//
// A log's own entries hold maps that a client has chosen, such as an audit
// event's requestObject. Those must not pass for records, so such an entry
// counts only with the time that a shipper adds.
func findNested(line []byte) (key string, found bool) {
	iter := jsoniter.ConfigDefault.BorrowIterator(line)
	defer jsoniter.ConfigDefault.ReturnIterator(iter)
	var isEntry, shipped bool
	iter.ReadMapCB(func(iter *jsoniter.Iterator, name string) bool {
		isEntry = isEntry || name == "ts" || name == "auditID"
		shipped = shipped || name == "@timestamp" || name == "date"
		if found || name == "requestObject" || name == "responseObject" || iter.WhatIsNext() != jsoniter.ObjectValue {
			iter.Skip()
			return true
		}
		return iter.ReadMapCB(func(iter *jsoniter.Iterator, inner string) bool {
			if inner != TypeKey || iter.WhatIsNext() != jsoniter.StringValue {
				iter.Skip()
			} else if isKnownType(iter.ReadString()) {
				key, found = name, true
			}
			return true
		})
	})
	return key, found && (shipped || !isEntry)
}

func isKnownType[T ~string](name T) bool {
	return slices.Contains(options.RecordTypes, parser.Type(name))
}

// readNested takes from the event's own keys only its time and who wrote it.
func (d *Decoder) readNested(line []byte, nest string) bool {
	ok := d.read(line, func(key string) {
		if key == nest {
			d.object(d.member)
		} else if !d.eventMember(key) {
			d.iter.Skip()
		}
	})
	d.nestedUnder = nest
	return ok
}

// NestedUnder returns the key under which the latest record stood, if it was nested.
func (d *Decoder) NestedUnder() string { return d.nestedUnder }
