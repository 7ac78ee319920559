// Package redact replaces sensitive values in a record with hashes, and removes
// the objects of audit events.
//
// It works in two passes. The first finds names where the text says what they
// are, and the second replaces those wherever they stand, along with what shows
// by its own form: addresses and queries.
package redact

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"slices"

	"klogstitch.example/klogstitch/internal/encode"
	"klogstitch.example/klogstitch/internal/event"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/parser"
)

// Config is the options redact and redact_key.
type Config struct {
	AuditObjects, ClientIP, SecretNames, URLQuery, Usernames bool

	Key string
}

// IsOn reports whether anything is redacted.
func (c Config) IsOn() bool { return c != Config{Key: c.Key} }

// Or returns a Config that redacts what either does, with the first key.
func (c Config) Or(d Config) Config {
	return Config{
		c.AuditObjects || d.AuditObjects, c.ClientIP || d.ClientIP, c.SecretNames || d.SecretNames,
		c.URLQuery || d.URLQuery, c.Usernames || d.Usernames, cmp.Or(c.Key, d.Key),
	}
}

// ownValues are the fields that never hold a user's or a Secret's name, even
// where a Secret is named like its namespace.
var ownValues = []string{
	"record_type", "level", "caller", "writer", "component", "topic", "condition", "klog_trace_id", "trace_name", "bottleneck",
	"verb", "resource", "subresource", "api_group", "api_version", "namespace", "namespace_name", "scope",
	"audit_stage", "etcd_op", "grpc_code", "webhook_type", "webhook_failure", "start_time", "@timestamp", "time", "stream",
}

// Redactor is not safe for concurrent use. A nil Redactor changes nothing.
type Redactor struct {
	config Config
	mac    hash.Hash
	sum    []byte

	// Of the current record.
	values                 valueSet
	starts                 [256]bool // the first bytes of all that may be replaced
	objectNames            [][]byte  // they count only if the record is about Secrets
	aboutSecrets           bool
	dropsObjects           bool
	record                 parser.Record
	text, members, related []byte
	keys                   []event.Member
	fields                 []parser.Field
	steps                  []parser.Step
}

// New returns nil if there is nothing to redact.
func New(config Config) *Redactor {
	if !config.IsOn() {
		return nil
	}
	return &Redactor{config: config, mac: hmac.New(sha256.New, []byte(config.Key))}
}

// Record returns a redacted copy. related is further text about the same
// entry, in which to look for names. Whatever a method returns is valid until
// the next record, which every method but Text and AppendJSON starts.
func (x *Redactor) Record(original *parser.Record, related []byte) *parser.Record {
	if x == nil {
		return original
	}
	x.record = *original
	r := &x.record
	x.text, x.fields = x.text[:0], x.fields[:0]
	x.dropsObjects = x.config.AuditObjects && isAboutAudit(r, related)
	r.Message, r.Raw = x.prepare(r.Message), x.prepare(r.Raw)
	x.findValues(r, related)
	x.values.finish()
	x.starts = x.values.starts
	x.starts['?'], x.starts[tokenPrefix[0]] = true, true
	for _, c := range []byte("0123456789abcdefABCDEF:") {
		x.starts[c] = x.starts[c] || x.config.ClientIP
	}

	encode.Texts(r, func(name string, text *[]byte) { *text = x.Text(name, *text) })
	r.Fields = x.pairs(r.Fields)
	x.steps = append(x.steps[:0], r.Trace.Steps...)
	for i := range x.steps {
		step := &x.steps[i]
		step.Name, step.Fields = x.Text("", step.Name), x.pairs(step.Fields)
	}
	r.Trace.Steps = x.steps
	return r
}

// isAboutAudit leaves other programs' keys alone, whatever they are called.
func isAboutAudit(r *parser.Record, related []byte) bool {
	return r.Type == parser.TypeAudit || scan.Contains(r.Message, "auditID") || scan.Contains(related, "auditID")
}

// prepare is for a text that may hold whole lines, in their wrappers.
func (x *Redactor) prepare(text []byte) []byte {
	text = joinPieces(text)
	if x.dropsObjects {
		for _, key := range kube.AuditObjects {
			text = withoutMember(text, key)
		}
	}
	return text
}

// Line redacts a text that belongs to no record.
func (x *Redactor) Line(text []byte) []byte {
	return x.Record(&parser.Record{Message: text}, nil).Message
}

func (x *Redactor) pairs(fields []parser.Field) []parser.Field {
	start := len(x.fields)
	for _, f := range fields {
		x.fields = append(x.fields, parser.Field{Key: f.Key, Value: x.Text(string(f.Key), f.Value)})
	}
	return x.fields[start:]
}

// Text redacts the value of a key that belongs to the latest record.
func (x *Redactor) Text(key string, text []byte) []byte {
	if x == nil || len(text) == 0 {
		return text
	}
	names := len(x.values.spellings) > 0 && !slices.Contains(ownValues, key)
	start, copied := len(x.text), 0
	for i := nextWith(&x.starts, text, 0); i < len(text); i = nextWith(&x.starts, text, i) {
		from, size := x.sensitiveAt(text, i, names)
		if size == 0 {
			i = max(from, nextStart(text, i))
			continue
		}
		x.text = append(x.text, text[copied:from]...)
		if from > i {
			x.appendQuery(text[from : from+size])
		} else {
			x.appendToken(x.values.valueOf(text[from : from+size]))
		}
		i, copied = from+size, from+size
	}
	if copied == 0 {
		return text
	}
	x.text = append(x.text, text[copied:]...)
	return x.text[start:len(x.text):len(x.text)]
}

// sensitiveAt returns the part of text to replace at i, where a word or a sign
// starts. A query starts after its sign. With a size of 0, from may say how far to skip.
func (x *Redactor) sensitiveAt(text []byte, i int, names bool) (from, size int) {
	switch {
	case text[i] == tokenPrefix[0] && startsToken(text[i:]):
		return i + tokenSize, 0
	case text[i] == '?' && x.config.URLQuery:
		return i + 1, querySize(text, i)
	case names && x.values.starts[text[i]]:
		size = x.values.longestAt(text[:i], text[i:])
	}
	if x.config.ClientIP {
		size = max(size, addressSize(text[:i], text[i:]))
	}
	return i, size
}

// A token is also a valid object name, and needs no escaping in JSON or a URL.
const (
	tokenPrefix = "redacted-"
	tokenBytes  = 6
	tokenSize   = len(tokenPrefix) + 2*tokenBytes
)

func (x *Redactor) appendToken(value []byte) {
	x.mac.Reset()
	x.mac.Write(value)
	x.sum = x.mac.Sum(x.sum[:0])
	x.text = hex.AppendEncode(append(x.text, tokenPrefix...), x.sum[:tokenBytes])
}

// startsToken keeps a record the same when it is redacted twice.
func startsToken(s []byte) bool {
	return len(s) >= tokenSize && scan.HasPrefix(s, tokenPrefix) && wordSize(s[len(tokenPrefix):]) == 2*tokenBytes &&
		!slices.ContainsFunc(s[len(tokenPrefix):tokenSize], func(c byte) bool { return !isHex(c) })
}
