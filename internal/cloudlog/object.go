// A JSON object whose values are decoded on demand.

package cloudlog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	jsoniter "github.com/json-iterator/go"

	"klogstitch.example/klogstitch/internal/ndjson"
)

type object []member

type member struct {
	key   string
	value []byte // JSON text
}

func (o *object) readMember(d *jsontext.Decoder, key string) error {
	value, err := d.ReadValue()
	*o = append(*o, member{key, bytes.Clone(value)})
	return err
}

// readInsightsField reads one {"field": …, "value": …} of a Logs Insights row.
func (o *object) readInsightsField(d *jsontext.Decoder) error {
	var pair object
	err := eachMember(d, pair.readMember)
	if err == nil {
		*o = append(*o, member{pair.text("field"), pair.raw("value")})
	}
	return err
}

// isLogLine tells an export from the logs that are JSON themselves, whose keys
// may be anything: klog's JSON format, zap, and klogstitch's own records.
func (o object) isLogLine() bool { return o.has("msg", ndjson.TypeKey) }

// has reports whether any of the keys is present.
func (o object) has(keys ...string) bool {
	return slices.ContainsFunc(o, func(m member) bool { return slices.Contains(keys, m.key) })
}

// raw returns the JSON text of the first of the keys that is present and not null.
func (o object) raw(keys ...string) []byte {
	for _, key := range keys {
		for _, m := range o {
			if m.key == key && string(m.value) != "null" {
				return m.value
			}
		}
	}
	return nil
}

// text returns a string's content, and any other value as JSON on one line.
func (o object) text(keys ...string) string {
	value := o.raw(keys...)
	if !bytes.HasPrefix(value, []byte(`"`)) {
		return oneLine(value)
	}
	if text, err := jsontext.AppendUnquote(make([]byte, 0, len(value)), value); err == nil {
		return string(text)
	}
	// This one is slower, but keeps bytes that are not UTF-8, for the parser to mark.
	iter := jsoniter.ConfigDefault.BorrowIterator(value)
	defer jsoniter.ConfigDefault.ReturnIterator(iter)
	return iter.ReadString()
}

// object returns a nested object, which Azure at times writes into a string, and
// a CSV as columns named key.NAME.
func (o object) object(key string) (nested object) {
	value := o.raw(key)
	if value == nil {
		for _, m := range o {
			if rest, found := strings.CutPrefix(m.key, key); found && strings.HasPrefix(rest, ".") {
				nested = append(nested, member{rest[1:], m.value})
			}
		}
		return nested
	}
	if bytes.HasPrefix(value, []byte(`"`)) {
		value = []byte(o.text(key))
	}
	nested, _ = parseObject(value)
	return nested
}

// first returns the first object of a list.
func (o object) first(key string) object {
	first, _ := parseObject(bytes.TrimLeft(o.raw(key), "[ \t\r\n"))
	return first
}

// number returns 0 for a value that is no whole number.
func (o object) number(key string) int {
	n, _ := strconv.Atoi(o.text(key))
	return n
}

// parseObject returns the members of text, as far as they can be read.
func parseObject(text []byte) (o object, whole bool) {
	if !bytes.HasPrefix(text, []byte("{")) {
		return nil, false
	}
	d := jsontext.NewDecoder(bytes.NewBuffer(slices.Clip(text)), lenient...)
	err := eachMember(d, o.readMember)
	_, end := d.ReadToken()
	return o, err == nil && errors.Is(end, io.EOF)
}

// quote returns text as a JSON string. Unlike encoding/json, it keeps bytes that are not UTF-8.
func quote(text string) []byte {
	stream := jsoniter.NewStream(jsoniter.ConfigFastest, nil, len(text)+16)
	stream.WriteString(text)
	return stream.Buffer()
}

// time returns the zero time for a value that is absent or not a time.
func (o object) time(keys ...string) time.Time {
	text := o.text(keys...)
	if millis, err := json.Number(text).Int64(); err == nil {
		return time.UnixMilli(millis).UTC()
	}
	return parseTime(text, time.UTC)
}

// String returns the object as JSON on one line.
func (o object) String() string {
	members := make([]string, len(o))
	for i, m := range o {
		key, _ := json.Marshal(m.key) // a string always encodes
		members[i] = string(key) + ":" + cmp.Or(oneLine(m.value), "null")
	}
	return "{" + strings.Join(members, ",") + "}"
}

func oneLine(value []byte) string {
	var compact bytes.Buffer
	if !bytes.ContainsAny(value, " \t\r\n") || json.Compact(&compact, value) != nil {
		return string(value)
	}
	return compact.String()
}
