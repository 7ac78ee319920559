// What a log shipper stores: a line under a key such as log, among keys that
// say where it came from.

package cloudlog

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"time"

	jsoniter "github.com/json-iterator/go"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/ndjson"
	"klogstitch.example/klogstitch/internal/order"
)

// The keys of Fluent Bit, Fluentd, Filebeat, Vector and Grafana, as flat gives
// them. The first of each list that a document has counts.
var (
	lineKeys      = []string{"log", "message", "line", "body"}
	timeKeys      = []string{"tsns", "time", "@timestamp", "timestamp", "date", "stagetimestamp"}
	containerKeys = []string{"kubernetes.container_name", "kubernetes.container.name", "container_name", "container"}
	serverKeys    = []string{
		"kubernetes.pod_name", "kubernetes.pod.name", "pod_name", "pod",
		"kubernetes.host", "node", "node_name", "host.name", "host", "hostname", "_hostname",
	}
	// nestedKeys hold further keys, which get the prefix.
	nestedKeys = map[string]string{
		"kubernetes": "kubernetes.", "kubernetes.pod": "kubernetes.pod.", "kubernetes.container": "kubernetes.container.",
		"host": "host.", "labels": "", "fields": "",
	}
	dockerKeys  = []string{"log", "stream", "time", "attrs"}
	shipperKeys = slices.Concat(timeKeys, containerKeys, serverKeys,
		[]string{"kubernetes", "labels", "id", "stream", "logtag", "partial_message", "partial_last"})
)

// timeLayouts are those that stores and viewers write. One that puts day and month in either order is not among them.
var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05Z07:00",
	time.DateTime, "2006-01-02T15:04:05", "2006/01/02 15:04:05", "Jan 2, 2006 @ 15:04:05",
}

// isDocument tells a shipper's document from an application's own JSON log.
func isDocument(o object, inList bool) bool {
	if o.isHit() || o.isRecord() || o.has("auditID") || o.isAuditBatch() || o.nestedAuditEvent() != nil {
		return true
	}
	flat := o.flat()
	line := flat.string(lineKeys...)
	if line == "" || o.has("__REALTIME_TIMESTAMP") {
		return false
	}
	return inList || o.has("kubernetes", "logtag") || o.has("log") && !o.has("level", "msg") || !o.has("msg") && order.SurveyOf([]byte(line)).LogLines > 0
}

// isForTheParser reports whether a file of JSON lines is one that the parser
// reads as it comes: stored records, audit events and their batches, or Docker's own.
func isForTheParser(first object, head []byte) bool {
	if first.isHit() {
		return false
	}
	isDocker := !slices.ContainsFunc(first, func(m member) bool { return !slices.Contains(dockerKeys, m.key) })
	// Docker ends a line with a newline. A shipper takes that off.
	return isDocker && (!first.has("stream") || bytes.Contains(head, []byte(`\n"`))) ||
		first.has("auditID") || first.isAuditBatch() || ndjson.MayHoldRecords(head)
}

// document takes a document apart, or the hit of a search that holds one. A
// stored record, or an entry that the shipper has parsed, stays whole.
func document(o object) entry {
	if source := o.object("_source"); len(source) > 0 && o.isHit() {
		o = source
	}
	flat := o.flat()
	e := entry{at: flat.writtenAt()}
	if o.isRecord() {
		e.text = []byte(o.String())
		return e
	}
	e.stream, e.container, e.pod = flat.string(serverKeys...), flat.string(containerKeys...), true
	e.partial = flat.string("logtag", "_p") == "P" || flat.text("partial_message") == "true" && flat.text("partial_last") != "true"
	line := flat.string(lineKeys...)
	if line == "" {
		if event := o.nestedAuditEvent(); event != nil {
			o = event
		}
		e.text = []byte(o.String())
		return e
	}
	e.text = []byte(line)
	for _, m := range o {
		key := strings.ToLower(m.key)
		if !isShippersKey(key) && (!slices.Contains(lineKeys, key) || !slices.Contains([]string{line, ""}, flat.string(key))) {
			e.leftOut = append(e.leftOut, m.key)
		}
	}
	return e
}

// isShippersKey reports whether a key only says where and when a line was written, or is a store's own.
func isShippersKey(key string) bool {
	root, _, _ := strings.Cut(key, ".")
	return strings.HasPrefix(key, "_") || slices.Contains(shipperKeys, root)
}

// isHit recognises an element of the answer to a search.
func (o object) isHit() bool { return o.has("_source", "_index") }

// isAuditBatch does without the kind, which sorted keys put after the items.
func (o object) isAuditBatch() bool {
	return o.has("items") && strings.HasPrefix(o.text("apiVersion"), kube.AuditGroup)
}

// isRecord recognises a record of klogstitch, also one nested under a key.
func (o object) isRecord() bool {
	return slices.ContainsFunc(o, func(m member) bool {
		nested := bytes.HasPrefix(m.value, []byte("{")) && bytes.Contains(m.value, []byte(ndjson.TypeKey))
		return m.key == ndjson.TypeKey || nested && o.object(m.key).has(ndjson.TypeKey)
	})
}

// nestedAuditEvent returns an event that the shipper has parsed into a map under one key, or nil.
func (o object) nestedAuditEvent() object {
	for _, m := range o {
		if bytes.HasPrefix(m.value, []byte("{")) && bytes.Contains(m.value, []byte(`"auditID"`)) {
			if event := o.object(m.key); event.has("auditID") && event.has("stage") {
				return event
			}
		}
	}
	return nil
}

// flat returns the members with keys in lower case, and those under nestedKeys among them.
func (o object) flat() object { return o.appendFlat(make(object, 0, 2*len(o)), "", 3) }

func (o object) appendFlat(flat object, prefix string, depth int) object {
	for _, m := range o {
		key, value := prefix+strings.ToLower(m.key), m.value
		if bytes.HasPrefix(value, []byte("[")) { // a hit's fields are lists of one
			if list := jsoniter.Get(value); list.Size() == 1 && list.Get(0).ValueType() == jsoniter.StringValue {
				value = bytes.TrimSpace(value[1 : len(value)-1])
			}
		}
		flat = append(flat, member{key, value})
		if inner, isNested := nestedKeys[key]; isNested && depth > 0 {
			flat = o.object(m.key).appendFlat(flat, inner, depth-1)
		}
	}
	return flat
}

// string returns the first of the keys whose value is a string. An empty one is a blank line.
func (o object) string(keys ...string) string {
	blank := ""
	for _, key := range keys {
		switch value := o.raw(key); {
		case string(value) == `""` && slices.Contains(lineKeys, key):
			blank = "\n"
		case len(value) > len(`""`) && value[0] == '"':
			return o.text(key)
		}
	}
	return blank
}

// writtenAt returns the first of the timeKeys that holds a time, or the zero time.
func (o object) writtenAt() time.Time {
	for _, key := range timeKeys {
		if at := parseTime(o.text(key), time.UTC); !at.IsZero() {
			return at
		}
	}
	return time.Time{}
}

func parseTime(text string, zone *time.Location) time.Time {
	if text == "" {
		return time.Time{}
	}
	for _, layout := range timeLayouts {
		if at, err := time.ParseInLocation(layout, text, zone); err == nil {
			return at.UTC()
		}
	}
	// A number counts from 1970, in the unit that puts it between 2001 and 2128.
	if nanos, err := strconv.ParseInt(text, 10, 64); err == nil && nanos >= 1e18 {
		return time.Unix(0, nanos).UTC()
	}
	number, _ := strconv.ParseFloat(text, 64)
	for _, micros := range []float64{number * 1e6, number * 1e3, number} {
		if micros >= 1e15 && micros < 5e15 {
			return time.UnixMicro(int64(micros + 0.5)).UTC()
		}
	}
	return time.Time{}
}
