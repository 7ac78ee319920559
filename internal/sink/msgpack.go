// A document as msgpack, for the protocols that have types of their own.

package sink

import (
	"github.com/tinylib/msgp/msgp"

	"klogstitch.example/klogstitch/internal/event"
)

// AppendMsgpack appends a map with the keys, values and types of JSON, less a
// @timestamp that only repeats Time. It parses JSON only where Shaped cannot give that.
func (d *Document) AppendMsgpack(dst []byte) []byte {
	if d.Shaped != nil && d.Shaped.IsPlain() {
		return d.Shaped.AppendMsgpack(dst)
	}
	var except []string
	if d.repeatsTime() {
		except = []string{TimestampKey}
	}
	record, ok := event.AppendFromJSON(dst, d.JSON, except...)
	if !ok { // half a map would corrupt the whole request
		return msgp.AppendStringFromBytes(msgp.AppendString(msgp.AppendMapHeader(dst, 1), "message"), d.JSON)
	}
	return record
}
