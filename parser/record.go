// The record: what the parser gives for one log entry. docs/fields.md names
// each field as it appears in JSON.

package parser

import (
	"bytes"
	"slices"
	"time"
)

// Type says what kind of entry a record holds.
type Type string

// The record types.
const (
	TypeTrace      Type = "trace"       // a Trace[…] block
	TypeWebhook    Type = "webhook"     // a failed or refused webhook call
	TypeRequest    Type = "request"     // an httplog line
	TypeTimeout    Type = "timeout"     // a request that ran out of time
	TypeAudit      Type = "audit"       // an audit event
	TypeEtcdClient Type = "etcd_client" // a line of the etcd client
	TypeStack      Type = "stack"       // a panic or a goroutine dump
	TypeLog        Type = "log"         // any other klog entry
	TypeText       Type = "text"        // not klog
)

// The values of Trace.Bottleneck, which audit events and request lines have too.
const (
	BottleneckStorage        = "storage"        // etcd, or the watch cache's wait for it
	BottleneckWebhook        = "webhook"        // admission webhooks
	BottleneckConversion     = "conversion"     // a CRD's conversion webhook
	BottleneckResponse       = "response"       // encoding the answer and writing it to the client
	BottleneckQueue          = "queue"          // waiting in API Priority and Fairness
	BottleneckAuthentication = "authentication" // finding out who asks
	BottleneckAuthorization  = "authorization"  // finding out whether they may
	BottleneckOther          = "other"          // anything else, or the log does not tell
)

// Record is one stitched and enriched log entry. A field that does not apply
// has its zero value. All text is valid UTF-8.
//
// A Record and every slice in it belong to the Parser and are valid only until
// the emit function returns, which must not change them. Clone keeps one longer.
type Record struct {
	Type      Type
	Time      time.Time // from the entry's header, else from its wrapper
	Level     string    // debug, info, warning, error or fatal
	Caller    []byte    // trace.go:236
	PID       int
	Writer    []byte // the prefix that named the line's writer, less its timestamps
	Component string // kube-apiserver, etcd, …, where the log tells
	Message   []byte
	Fields    []Field // the entry's own pairs; no key occurs twice
	Err       []byte
	Topic     string
	Lines     int    // how many lines the record holds
	Raw       []byte // with Options.KeepRaw

	Condition        string // the class of trouble that the entry states
	ConditionSubject []byte // whom it concerns

	Ambiguous   bool // text that a client chose allows two readings; what is in doubt is left out
	Incomplete  bool // the entry lacks its start or its end
	Truncated   bool // the record is one piece of a longer entry
	InvalidUTF8 bool // bytes that were not UTF-8 are written as \xNN

	Latency Optional[time.Duration] // of a trace or a request
	Trace   Trace
	Request Request
	Etcd    Etcd
	Webhook Webhook

	WrapperTime time.Time // from the wrapper of the entry's first line, if that has one

	Stream []byte // Line.Stream of the entry's first line
	Origin []byte // Line.Origin of the entry's first line
}

// Optional is a value for which zero is not the same as absent.
type Optional[T any] struct {
	Value T
	Valid bool
}

func some[T any](value T) Optional[T] { return Optional[T]{Value: value, Valid: true} }

// Field is a key-value pair as the log entry printed it, unquoted.
type Field struct {
	Key, Value []byte
}

// Trace holds what only a trace has.
type Trace struct {
	ID              []byte
	Name            []byte
	Start           time.Time
	Steps           []Step
	SlowestStep     []byte
	SlowestStepTime time.Duration
	Bottleneck      string // one of the Bottleneck constants
}

// Step is a step or a nested span of a trace.
type Step struct {
	Name   []byte
	Depth  int  // 0 directly under the trace, one more inside each span
	Span   bool // a nested span, whose children follow it
	Fields []Field

	// Start is the time from the start of the trace to the start of the step.
	Start time.Duration
	// Duration is as printed. For a span that is the time from its start to
	// the end of the whole trace, even if the span ended long before.
	Duration time.Duration
	// Elapsed equals Duration unless the trace shows that the span ended earlier.
	Elapsed time.Duration
}

// Request describes the API request that an entry is about.
type Request struct {
	Verb        []byte
	URI         []byte
	Resource    []byte
	Subresource []byte
	APIGroup    []byte
	APIVersion  []byte
	Namespace   []byte
	ObjectName  []byte
	Scope       []byte
	Status      int
	ClientIP    []byte
	UserAgent   []byte
	ClientName  []byte
	AuditID     []byte

	// Only audit events tell these. A request has one event for each stage.
	AuditStage           []byte
	Username             []byte
	ImpersonatedUsername []byte

	Deprecated     bool   // the API that it asked for
	RemovedRelease []byte // in which that is gone

	PriorityLevel []byte
	FlowSchema    []byte

	QueueLatency          Optional[time.Duration]
	AuthenticationLatency Optional[time.Duration]
	AuthorizationLatency  Optional[time.Duration]
}

// Etcd describes the slowest storage span of a trace, or the call that an
// etcd client line is about.
type Etcd struct {
	Key      []byte
	Op       []byte
	Latency  Optional[time.Duration]
	Endpoint []byte
	GRPCCode []byte
}

// Webhook describes the slowest webhook call of a trace, or a failed call.
type Webhook struct {
	Name      []byte
	Type      string // mutating, validating or conversion
	Latency   Optional[time.Duration]
	URL       []byte
	Service   []byte // namespace/name
	Failure   string // timeout, connection_refused, …
	FailOpen  Optional[bool]
	Mutating  []byte // all the mutating webhooks that an audit event names, with commas between them
	Duplicate bool   // an earlier record reported the same failure
}

// Clone returns a copy of r that shares no memory with it or with the Parser.
func (r *Record) Clone() *Record {
	c := *r
	c.detach()
	c.Stream, c.Origin = bytes.Clone(r.Stream), bytes.Clone(r.Origin)
	return &c
}

func cloneFields(fields []Field) []Field {
	fields = slices.Clone(fields)
	for i, f := range fields {
		fields[i] = Field{bytes.Clone(f.Key), bytes.Clone(f.Value)}
	}
	return fields
}

func cloneSteps(steps []Step) []Step {
	steps = slices.Clone(steps)
	for i := range steps {
		steps[i].detach()
	}
	return steps
}
