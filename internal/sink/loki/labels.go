// Stream labels. Each distinct set is a stream, and many streams bring Loki down.

package loki

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	jsoniter "github.com/json-iterator/go"

	"klogstitch.example/klogstitch/internal/encode"
	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/sink"
	"klogstitch.example/klogstitch/internal/sink/network"
	"klogstitch.example/klogstitch/parser"
)

// labelFields are the fields that take their values from a short list of ours.
var labelFields = map[string]func(*parser.Record) string{
	"record_type":     func(r *parser.Record) string { return string(r.Type) },
	"level":           func(r *parser.Record) string { return r.Level },
	"topic":           func(r *parser.Record) string { return r.Topic },
	"bottleneck":      func(r *parser.Record) string { return r.Trace.Bottleneck },
	"webhook_type":    func(r *parser.Record) string { return r.Webhook.Type },
	"webhook_failure": func(r *parser.Record) string { return r.Webhook.Failure },
}

// hourLabel gives each hour a stream. Loki refuses an entry that is over an hour
// behind the newest of its stream, and Fluent Bit retries chunks in any order.
const hourLabel = "hour"

// Names that start with two underscores are Loki's own.
var labelName = regexp.MustCompile(`^_?[a-zA-Z][a-zA-Z0-9_]*$`)

type labels struct {
	fixed  []network.Pair
	fields []string
}

func (l *labels) options() []options.Option {
	allowed := strings.Join(append(slices.Sorted(maps.Keys(labelFields)), hourLabel), ", ")
	return []options.Option{
		{Name: "labels", Default: "job=klogstitch", Value: network.Pairs(&l.fixed, labelName.MatchString),
			Help: "Labels of every stream, as NAME=VALUE pairs separated by commas"},
		{Name: "label_fields", Default: "record_type,level", Help: "Fields that become labels: none, or some of " + allowed,
			Value: options.Value{Kind: "list", Takes: "none, or some of the fields with few values: " + allowed, Parse: l.parseFields}},
	}
}

func (l *labels) parseFields(text string) bool {
	l.fields = nil
	if text == "none" {
		return true
	}
	ok := options.List(&l.fields).Parse(text)
	slices.Sort(l.fields)
	l.fields = slices.Compact(l.fields)
	return ok && !slices.ContainsFunc(l.fields, func(name string) bool { return labelFields[name] == nil && name != hourLabel })
}

func (l *labels) check() error {
	for _, label := range l.fixed {
		if slices.Contains(l.fields, label.Name) {
			return fmt.Errorf("options labels and label_fields both name %s", label.Name)
		}
	}
	return nil
}

// append writes the labels of a document as a JSON object.
func (l *labels) append(dst []byte, doc *sink.Document) []byte {
	dst = append(dst, '{')
	for _, label := range l.fixed {
		dst = appendLabel(dst, label.Name, label.Value)
	}
	for _, name := range l.fields {
		dst = appendLabel(dst, name, labelValue(name, doc))
	}
	return append(dst[:len(dst)-1], '}') // there is always a fixed label
}

func labelValue(name string, doc *sink.Document) string {
	switch {
	case name == hourLabel:
		return doc.Time.UTC().Format("2006-01-02T15")
	case doc.Record != nil:
		return labelFields[name](doc.Record)
	case name == "record_type": // of a record that the filter made
		if value := jsoniter.Get(doc.JSON, name).ToString(); slices.Contains(options.RecordTypes, parser.Type(value)) {
			return value
		}
	}
	return ""
}

func appendLabel(dst []byte, name, value string) []byte {
	if value == "" {
		return dst
	}
	dst = append(append(append(dst, '"'), name...), `":`...)
	return append(encode.AppendString(dst, []byte(value)), ',')
}
