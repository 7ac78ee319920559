// Package shape decides what is written for a record: which of its fields, which
// keys beside them, and where. The plugins and the CLI share it.
package shape

import (
	"slices"

	"github.com/tinylib/msgp/msgp"

	"klogstitch.example/klogstitch/internal/encode"
	"klogstitch.example/klogstitch/internal/event"
	"klogstitch.example/klogstitch/parser"
)

// Config is the options record_fields, add_fields and nest_under.
type Config struct {
	Fields    Selection
	Added     []Pair
	NestUnder string
}

// Pair is a key with a fixed value.
type Pair struct{ Name, Value string }

// Value returns "" unless add_fields has this name.
func (c *Config) Value(name string) string {
	if i := slices.IndexFunc(c.Added, func(p Pair) bool { return p.Name == name }); i >= 0 {
		return c.Added[i].Value
	}
	return ""
}

// IsDefault reports whether records are written as the parser gives them.
func (c *Config) IsDefault() bool {
	return c.Fields == Selection{} && len(c.Added) == 0 && c.NestUnder == ""
}

// WithoutRaw is for a caller that needs Record.Raw itself, and must not write it.
func (c Config) WithoutRaw() Config {
	c.Fields.choose("raw", false)
	return c
}

// Wrapper is what a container runtime wrote around a line, as it wrote it.
type Wrapper struct{ Time, Stream []byte }

// Shaper is not safe for concurrent use.
type Shaper struct {
	config    Config
	selector  *selector // nil for all fields
	fixed     []event.Member
	mayRepeat bool // one of fixed has the name of a key of ours
	document  Document
	hints     parser.Record
	buffer    []byte // of the encoded hints
}

// New returns a Shaper.
func New(config Config) *Shaper {
	s := &Shaper{config: config, document: Document{NestedUnder: config.NestUnder}}
	if config.Fields.leftOut != (Selection{}).leftOut {
		s.selector = newSelector(&config.Fields)
	}
	for _, pair := range config.Added {
		var m event.Member
		_, _ = m.Read(msgp.AppendString(msgp.AppendString(nil, pair.Name), pair.Value)) // two strings are a member
		s.fixed = append(s.fixed, m)
		s.mayRepeat = s.mayRepeat || slices.Contains(append(encode.Names(), timeKey, streamKey, hintsKey), pair.Name)
	}
	return s
}

// Shape returns what to write for r, valid until the next call. keys are its
// event's, and wrapper may be empty.
func (s *Shaper) Shape(r *parser.Record, keys []event.Member, wrapper Wrapper) *Document {
	d := &s.document
	d.Record, d.keys, d.added = r, keys, d.added[:0]
	if s.selector != nil {
		d.Record = s.selector.apply(r)
	}
	if s.config.Fields.hints {
		s.addHints(r)
	}
	d.wrapper = wrapper
	if s.config.Fields.noTime || d.clashes([]byte(timeKey)) {
		d.wrapper.Time = nil
	}
	if s.config.Fields.noStream || d.clashes([]byte(streamKey)) {
		d.wrapper.Stream = nil
	}
	for i := range s.fixed {
		if m := &s.fixed[i]; !d.clashes(m.Key) && (!s.mayRepeat || !d.has(m.Key)) {
			d.added = append(d.added, *m)
		}
	}
	return d
}

// ShapeOwn is Shape for a record that no line gave, with a member that is no field of parser.Record.
// Of its keys, it leaves out those that add_fields writes anyway.
func (s *Shaper) ShapeOwn(r *parser.Record, own event.Member, keys []event.Member) *Document {
	keys = slices.DeleteFunc(slices.Clone(keys), func(m event.Member) bool {
		text, _ := m.Text()
		return len(text) > 0 && s.config.Value(string(m.Key)) == string(text)
	})
	d := s.Shape(r, keys, Wrapper{})
	d.added = append(slices.DeleteFunc(d.added, func(m event.Member) bool { return string(m.Key) == string(own.Key) }), own)
	return d
}

func hasKey(members []event.Member, key []byte) bool {
	for i := range members {
		if string(members[i].Key) == string(key) {
			return true
		}
	}
	return false
}
