// Package signal says what a record means: that a request was slow or failed,
// or that a line is a sign of trouble. The engine and the metrics both ask here.
package signal

//go:generate go run github.com/tinylib/msgp@v1.6.5 -io=false -tests=false -unexported
//msgp:tuple Signal period step
//msgp:timezone utc
//msgp:ignore Role Flags
//msgp:replace Role with:int
//msgp:replace Flags with:int
//msgp:replace report.Period with:period
//msgp:replace report.Step with:step
//msgp:replace report.Millis with:float64
//msgp:replace report.Cause with:string
//msgp:replace report.Source with:string

import (
	"cmp"
	"strings"
	"time"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/redact"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/parser"
)

// Role says what a signal is.
type Role int

// The roles; those before FailedRequest are slow requests or calls.
const (
	RequestTrace Role = iota
	Answer            // a request line or an audit event
	StorageCall       // a trace of its own, perhaps part of a request
	WebhookCall       // the same
	OtherTrace

	FailedRequest // answered at once, with 429 or 5xx
	TimeoutLine
	EtcdError
	WebhookFailure
	ConditionLine
	Standstill // a silence in a log of all requests
	Load       // a stretch of one client's requests
	Start      // of an API server
	Stop       // an orderly one
	Crash
	Panic // that the server recovered from
)

// Flags are facts about a signal. Those of a request's records add up.
type Flags int

// The flags.
const (
	// The records that a request has left, the one that tells most first.
	HasTrace Flags = 1 << iota
	HasAuditEvent
	HasRequestLine

	ServerRan      // its log shows other requests in the middle of this one
	Background     // a call that says it serves no request
	HasStorage     // a request whose storage call is known
	BlindCreate    // its slow step holds both admission and storage
	OutsideStorage // a write whose trace would show a slow storage call, and does not
	ClearsStorage  // it needs no etcd, or etcd was timed and was quick
	Failed         // with 5xx, or with 429 from API Priority and Fairness
	Repeated       // etcd's second line about one request
	FailedOpen
	FailedClosed
	ByEtcdClient // an etcd error, as the client library logs it
	ByHandler    // the same, as the request's handler logs it
	Restart      // the same server logged before this start
	Unconfirmed  // a standstill that lost lines would feign
	ManyUsers    // a Load of others besides its user
	Needless     // a Load of requests that had been answered already
	Stored       // from an incident record, and no log

	AnyRecord = HasTrace | HasAuditEvent | HasRequestLine
)

// Signal is the part of a record that must outlive it until it is analysed.
// Its text has passed through Name or Text.
type Signal struct {
	report.Period
	Role  Role
	Flags Flags

	Server string
	Source report.Source
	Log    string // the log of all requests or of an etcd member that holds it, if one does

	Latency report.Millis
	Cause   report.Cause  // as far as its own records tell
	Wait    report.Millis // the part of the latency that the cause explains

	Verb, Resource, URI         string
	Object                      string // namespace/name, where the request names one
	Client, UserAgent, ClientIP string
	Username, PriorityLevel     string
	AuditID, TraceID, TraceName string
	Status                      int
	Items                       int    // in the response to a LIST, or the requests of a Load
	APIService                  string // that answered 503: v1beta1.metrics.k8s.io
	Steps                       []report.Step
	StepsCut                    int

	EtcdKey              string
	GoType               string // of a storage call: *core.ConfigMap
	Webhook, WebhookType string
	Called               string // the mutating webhooks, however fast

	Err       string
	Class     string // of an etcd error, a webhook's failure or a Load
	Condition string
	Subject   string // of the condition, or a failed webhook's Service
}

// period and step are their namesakes in package report, for the generator.
type (
	period struct{ Start, End time.Time }
	step   struct {
		Name           string
		Depth          int
		Span           bool
		Start, Elapsed report.Millis
		Detail         string
	}
)

// From says whose s is. log names the one that it was read from.
func (s *Signal) From(server, log string) {
	s.Server = server
	if s.Is(HasAuditEvent|HasRequestLine) || s.Role == Standstill || s.Source == report.SourceEtcd {
		s.Log = log
	}
}

// Redacted is for a signal that a watcher made of records that were not.
func (s *Signal) Redacted(x *redact.Redactor) *Signal {
	if x != nil {
		namespace, name, _ := strings.Cut(s.Object, "/")
		q := &x.Record(&parser.Record{Request: parser.Request{
			Username: []byte(s.Username), ClientName: []byte(s.Client), Resource: []byte(s.Resource), URI: []byte(s.URI), ObjectName: []byte(name),
		}}, nil).Request
		s.Username, s.Client, s.URI = string(q.Username), string(q.ClientName), string(q.URI)
		s.ClientIP, s.UserAgent = "", "" // no finding shows them
		if name != "" {
			s.Object = namespace + "/" + string(q.ObjectName)
		}
	}
	return s
}

// Is reports whether s has any of the flags.
func (s *Signal) Is(flags Flags) bool { return s.Flags&flags != 0 }

// FlagIf sets a flag if the condition holds.
func (s *Signal) FlagIf(flag Flags, holds bool) {
	if holds {
		s.Flags |= flag
	}
}

// IsSlow reports whether s counts as a slow request.
func (s *Signal) IsSlow() bool { return s.Role < FailedRequest }

// IsCall is true of a slow trace that is no whole request.
func (s *Signal) IsCall() bool { return s.IsSlow() && s.Role > Answer }

// IsWrite is true of a request that passes through admission.
func (s *Signal) IsWrite() bool { return s.Verb != "GET" && s.Verb != "LIST" }

// IsWebhookTimeout is true of a failed call that held its request up.
func (s *Signal) IsWebhookTimeout() bool {
	return s.Role == WebhookFailure && s.Class == kube.FailureTimeout
}

// Operation is the verb and the resource.
func (s *Signal) Operation() string {
	return strings.TrimSpace(cmp.Or(s.Verb, s.TraceName) + " " + s.Resource)
}

// Flow is as near as the logs come to the queue that a request waits in.
func (s *Signal) Flow() string { return cmp.Or(s.Username, s.PriorityLevel) }

// MaxSteps bounds one waterfall.
const MaxSteps = 48
