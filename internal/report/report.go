// Package report defines the answer to "why was the API server slow?". The
// summary package fills it in; text and page render it, and this package
// writes it as JSON.
//
// The JSON names are a promise (docs/report.md): fields may be added, and none
// may change. Every string is already free of control characters.
package report

import "time"

// FormatVersion changes only if a field has to change its meaning.
const FormatVersion = 1

// Report is the whole answer. Lists come most important first, unless they say
// otherwise.
type Report struct {
	FormatVersion int           `json:"format_version"`
	Summary       string        `json:"summary"`
	Findings      []Finding     `json:"findings"`
	Input         Input         `json:"input"`
	Capped        []string      `json:"capped"` // what a limit left out, in words
	Doubts        []string      `json:"-"`      // those of Capped that bear on the findings
	Stalls        []Stall       `json:"stalls"`
	Latency       []Operation   `json:"latency"`
	KeyPrefixes   []KeyPrefix   `json:"etcd_key_prefixes"`
	Clients       []Client      `json:"clients"`
	Load          []ClusterLoad `json:"load"` // by cluster
	Webhooks      []Webhook     `json:"webhooks"`
	Timeouts      Timeouts      `json:"timeouts"`
	EtcdErrors    []Count       `json:"etcd_errors"`
	Servers       []Server      `json:"servers"` // by name
	Starts        []Start       `json:"starts"`  // by time
	Topics        []Count       `json:"topics"`
	Timeline      Timeline      `json:"timeline"`
	SlowRequests  []Request     `json:"slow_requests"`
}

// Cause is where the time went: a record's bottleneck.
type Cause string

// The causes.
const (
	Storage    Cause = "storage"
	Admission  Cause = "webhook"
	Conversion Cause = "conversion"
	Response   Cause = "response"
	Other      Cause = "other" // the log does not tell

	Queue          Cause = "queue"
	Authentication Cause = "authentication"
	Authorization  Cause = "authorization"
	ServerItself   Cause = "server" // the process stood still
	ClientItself   Cause = "client" // its requests are the trouble
)

// Source is a kind of log.
type Source string

// The sources.
const (
	SourceAPIServer Source = "kube-apiserver" // its traces, request lines and other lines
	SourceAudit     Source = "audit"
	SourceEtcd      Source = "etcd"  // or kine, which stands in for it
	SourceOther     Source = "other" // a scheduler or any other client of the API server
)

// Sources is the order in which they are listed.
var Sources = []Source{SourceAPIServer, SourceAudit, SourceEtcd, SourceOther}

// Severity ranks findings.
type Severity string

// The severities.
const (
	Critical Severity = "critical" // several requests failed, or one waited five seconds
	Warning  Severity = "warning"
	Info     Severity = "info"
)

// Kind says what a finding is about.
type Kind string

// The kinds of finding.
const (
	KindStorageStall Kind = "storage_stall"
	KindSlowStorage  Kind = "slow_storage"
	KindEtcdErrors   Kind = "etcd_errors"
	KindClientLists  Kind = "client_lists"
	KindWebhook      Kind = "webhook"
	KindSlowResponse Kind = "slow_response"
	KindTimeouts     Kind = "timeouts"
	KindUnexplained  Kind = "unexplained"
	KindQueue        Kind = "queue"
	KindSlowAuth     Kind = "slow_auth"
	KindServerStall  Kind = "server_stall"
	KindClientLoad   Kind = "client_load"
	KindCondition    Kind = "condition"
	KindServerErrors Kind = "server_errors"
	KindRestart      Kind = "restart"
	KindCrash        Kind = "crash"
	KindNoTraces     Kind = "no_traces"
	KindUnreadable   Kind = "unreadable"
	KindTimesDiffer  Kind = "times_differ"
	KindEmpty        Kind = "empty"
)

// Period is a stretch of time; both ends are zero where the log gave none.
type Period struct {
	Start time.Time `json:"start,omitzero"`
	End   time.Time `json:"end,omitzero"`
}

// Instant is the period of one moment.
func Instant(t time.Time) Period { return Period{Start: t, End: t} }

// Length is how long p lasts.
func (p Period) Length() time.Duration { return p.End.Sub(p.Start) }

// Overlap is how long both periods last.
func (p Period) Overlap(q Period) time.Duration {
	return max(0, min(p.Length(), q.Length(), p.End.Sub(q.Start), q.End.Sub(p.Start)))
}

// Meets reports whether the periods share a moment, if only their ends.
func (p Period) Meets(q Period) bool { return !p.End.Before(q.Start) && !q.End.Before(p.Start) }

// Widen makes p cover q.
func (p *Period) Widen(q Period) {
	if !q.End.IsZero() && (p.End.IsZero() || q.Start.Before(p.Start)) {
		p.Start = q.Start
	}
	if q.End.After(p.End) {
		p.End = q.End
	}
}

// Finding is one thing that the log shows, in plain words.
type Finding struct {
	ID       int      `json:"id"` // 1 is the first of the report
	Kind     Kind     `json:"kind"`
	Severity Severity `json:"severity"`
	Cause    Cause    `json:"cause,omitempty"`
	Subject  string   `json:"subject,omitempty"` // the webhook, client or server
	Rule     string   `json:"rule,omitempty"`    // that gave the cause
	Pattern  string   `json:"pattern,omitempty"` // of a client's load
	Cluster  string   `json:"cluster,omitempty"`
	Period
	Requests      int      `json:"requests,omitempty"`
	LikelyVictims int      `json:"likely_victims,omitempty"`
	Failures      int      `json:"failures,omitempty"`
	Stall         int      `json:"stall,omitempty"`
	Title         string   `json:"title"`
	Evidence      []string `json:"evidence"`
	Next          []string `json:"next"`

	Conditions []string         `json:"conditions"`
	Sources    []SourceEvidence `json:"sources"`
	Servers    []string         `json:"servers"`
	Victims    Victims          `json:"victims"`
	// Load and Standstills are what only a log of all requests shows.
	Load        *Load    `json:"load,omitempty"`
	Standstills []Period `json:"standstills,omitempty"`
	// RequestIDs are its own requests among Report.SlowRequests, slowest first.
	RequestIDs []int `json:"request_ids"`
	// RequestsLeftOut is how many of its Requests and LikelyVictims a limit kept out of that list.
	RequestsLeftOut int `json:"requests_left_out,omitempty"`
}

// Incident is a finding as an incident record has it.
type Incident struct {
	ID         string `json:"id"`
	State      string `json:"state"`
	MergedInto string `json:"merged_into,omitempty"`
	Finding
	RequestIDs []int `json:"request_ids,omitempty"` // hides the finding's
}

// Load is the requests of the client at fault, and one of them as an example.
type Load struct {
	Period
	Requests int    `json:"requests"`
	Username string `json:"username,omitempty"`
	Client   string `json:"client_name,omitempty"`
	Verb     string `json:"verb,omitempty"`
	Resource string `json:"resource,omitempty"`
	Object   string `json:"object,omitempty"`
	URI      string `json:"request_uri,omitempty"`
}

// Usage counts requests, as a usage record has it.
type Usage struct {
	Seconds        float64 `json:"seconds,omitempty"`
	Requests       int     `json:"requests"`
	Total          Millis  `json:"total_ms,omitempty"`
	Max            Millis  `json:"max_ms,omitempty"`
	Slow           int     `json:"slow,omitempty"`
	Denied         int     `json:"denied,omitempty"`
	Conflicts      int     `json:"conflicts,omitempty"`
	Rejected       int     `json:"rejected,omitempty"`
	Failed         int     `json:"failed,omitempty"`
	Unpaged        int     `json:"unpaged,omitempty"`
	Deprecated     int     `json:"deprecated,omitempty"`
	RemovedRelease string  `json:"removed_release,omitempty"`
	Addresses      int     `json:"addresses,omitempty"`
	Other          bool    `json:"other,omitempty"` // it sums up the smallest
}

// SourceEvidence is what one kind of log shows of a finding.
type SourceEvidence struct {
	Source  Source `json:"source"`
	Records int    `json:"records"`
	Says    string `json:"says"` // one sentence
}

// Victims says whose requests were slow or failed.
type Victims struct {
	Clients   []Count `json:"clients"`
	Users     []Count `json:"users"`
	Resources []Count `json:"resources"`
}

// Input says what was read.
type Input struct {
	Period
	Since         string `json:"since,omitempty"`
	Until         string `json:"until,omitempty"`
	Lines         int    `json:"lines"`
	UnreadLines   int    `json:"unread_lines"`
	AuditEvents   int    `json:"audit_events"`
	Records       int    `json:"records"` // understood, and within the window
	OutsideWindow int    `json:"records_outside_window"`
	Repeats       int    `json:"repeated_records"` // left out, since the input held them before
	Incomplete    int    `json:"incomplete_records"`
	Traces        int    `json:"traces"`
	TracePieces   int    `json:"trace_pieces"` // left out, since they lack a name or a total time
	LongRunning   int    `json:"long_running_traces"`
	SlowRequests  int    `json:"slow_requests"`
	Stalls        int    `json:"stalls"`
}

// Readable reports whether any of the input was understood.
func (in Input) Readable() bool { return in.Records+in.OutsideWindow > 0 }

// Stall is slow requests that overlap and share a cause.
type Stall struct {
	ID      int    `json:"id"`
	Finding int    `json:"finding,omitempty"`
	Cause   Cause  `json:"cause"`
	Subject string `json:"subject,omitempty"`
	Period
	Length        Millis  `json:"length_ms"`
	Requests      int     `json:"requests"`
	LikelyVictims int     `json:"likely_victims"`
	Keys          int     `json:"keys"`
	MaxWait       Millis  `json:"max_wait_ms"`
	TotalWait     Millis  `json:"total_wait_ms"`
	EndedTogether bool    `json:"ended_together"`
	Timeouts      int     `json:"timeouts"`
	EtcdErrors    int     `json:"etcd_errors"`
	Clients       []Count `json:"clients"`
	Resources     []Count `json:"resources"`
	Servers       []Count `json:"servers"`
}

// Count is how often a name occurred.
type Count struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
}

// Stats describes durations. Percentiles are within 1% of the true value.
type Stats struct {
	Count int    `json:"count"`
	P50   Millis `json:"p50_ms,omitempty"`
	P90   Millis `json:"p90_ms,omitempty"`
	P99   Millis `json:"p99_ms,omitempty"`
	Max   Millis `json:"max_ms,omitempty"`
	Total Millis `json:"total_ms,omitempty"`
}

// Operation is the slow requests of one verb and resource.
type Operation struct {
	Verb     string `json:"verb"`
	Resource string `json:"resource,omitempty"`
	Stats
	Causes []Count `json:"causes"`
}

// KeyPrefix is the time that slow requests waited for keys under one prefix.
type KeyPrefix struct {
	Prefix string `json:"prefix"`
	Stats
}

// Client is the slow requests of one client name.
type Client struct {
	Name string `json:"name"`
	Stats
	Lists     int     `json:"lists"`
	Addresses []Count `json:"addresses"`
}

// ClusterLoad is all the requests that a cluster's audit logs or usage records count.
type ClusterLoad struct {
	Cluster    string        `json:"cluster,omitempty"`
	Requests   int           `json:"requests"`
	Total      Millis        `json:"total_ms"`
	Partial    bool          `json:"partial"` // the audit policy omits requests, so no share of the whole is known
	Clients    []ClientUsage `json:"clients"`
	Deprecated []ClientUsage `json:"deprecated_apis"`
	Width      Millis        `json:"bucket_ms"`
	Buckets    []LoadBucket  `json:"buckets"` // by time
}

// ClientUsage is the requests of one user's program, or those for one deprecated API.
type ClientUsage struct {
	Username string `json:"username,omitempty"`
	Client   string `json:"client_name,omitempty"`
	Verb     string `json:"verb,omitempty"`
	Resource string `json:"resource,omitempty"`
	Usage
}

// LoadBucket is the requests of one stretch of time, and its busiest clients.
type LoadBucket struct {
	Time     time.Time `json:"time"`
	Requests int       `json:"requests"`
	Clients  []Count   `json:"clients"`
}

// Webhook is all that the log says of one webhook.
type Webhook struct {
	Name    string `json:"name"`
	Type    string `json:"type,omitempty"`
	Service string `json:"service,omitempty"`
	Period
	Calls          Stats   `json:"calls"`
	Delayed        int     `json:"requests_delayed"`
	Failures       int     `json:"failures"`
	FailureClasses []Count `json:"failure_classes"`
	FailedOpen     int     `json:"failed_open"`
	FailedClosed   int     `json:"failed_closed"`
	Denials        int     `json:"denials"`
	LastError      string  `json:"last_error,omitempty"`
}

// Timeouts counts requests that ran out of time. One leaves several lines.
type Timeouts struct {
	Requests   int     `json:"requests"`
	Lines      int     `json:"lines"`
	Operations []Count `json:"operations"`
}

// Server is one file, or one pod or host within a file.
type Server struct {
	Name    string `json:"name"`
	Cluster string `json:"cluster,omitempty"`
	Node    string `json:"node,omitempty"`
	Version string `json:"version,omitempty"`
	Period
	Records int      `json:"records"`
	Traces  int      `json:"traces"`
	Sources []Source `json:"sources"` // which of its logs were given

	// What those logs can show, for the advice.
	Traced       bool    `json:"-"`
	RequestLines bool    `json:"-"`
	QuickAudit   bool    `json:"-"` // the audit log has more than slow and failed requests
	Managed      bool    `json:"-"` // by a cloud, so that its user can set no flag
	Etcd         Members `json:"-"`
}

// Members is what the log of a server's etcd says of its cluster.
type Members struct {
	ID, Name string            // its own
	Peers    map[string]string // names by id, and by peer URL
	Several  bool              // the log has more than one member's lines, and so no Name
}

// Start is a start of an API server.
type Start struct {
	Time    time.Time `json:"time"`
	Server  string    `json:"server"`
	Version string    `json:"version"`
	Restart bool      `json:"restart"` // the same server logged before it
}

// Timeline counts events in buckets of one width. Empty buckets are left out.
type Timeline struct {
	Width   Millis   `json:"bucket_ms"`
	Buckets []Bucket `json:"buckets"` // by time
	Lanes   []Lane   `json:"lanes"`   // by server and source; they add up to Buckets
}

// Lane is the part of the timeline that one log of one server gave.
type Lane struct {
	Server  string   `json:"server"`
	Cluster string   `json:"cluster,omitempty"`
	Source  Source   `json:"source"`
	Buckets []Bucket `json:"buckets"`
}

// Bucket is what ended within one stretch of the timeline.
type Bucket struct {
	Time            time.Time      `json:"time"`
	Slow            map[Cause]Peak `json:"slow,omitempty"`
	WebhookFailures int            `json:"webhook_failures,omitempty"`
	TimeoutLines    int            `json:"timeout_lines,omitempty"`
	EtcdErrors      int            `json:"etcd_errors,omitempty"`
	FailedRequests  int            `json:"failed_requests,omitempty"` // answered at once with 429 or 5xx
	Conditions      map[string]int `json:"conditions,omitempty"`      // lines that state a trouble
}

// Peak is how many requests were slow, and the slowest.
type Peak struct {
	Count int    `json:"count"`
	Max   Millis `json:"max_ms"`
}

// Request is one slow request, with the traces of its calls folded in.
type Request struct {
	ID      int      `json:"id"` // 1 is the slowest
	Finding int      `json:"finding,omitempty"`
	Source  Source   `json:"source"`  // the lane that it is in
	Sources []Source `json:"sources"` // every log that tells of it
	Period
	Latency   Millis `json:"latency_ms"`
	Cause     Cause  `json:"cause"`
	Stall     int    `json:"stall,omitempty"`
	Likely    bool   `json:"likely_victim,omitempty"`
	Inferred  bool   `json:"cause_inferred,omitempty"` // from what other records show at the time
	Server    string `json:"server"`
	TraceName string `json:"trace_name,omitempty"`
	TraceID   string `json:"klog_trace_id,omitempty"`
	Verb      string `json:"verb,omitempty"`
	Resource  string `json:"resource,omitempty"`
	URI       string `json:"request_uri,omitempty"`
	Status    int    `json:"status,omitempty"`
	Client    string `json:"client_name,omitempty"`
	UserAgent string `json:"client_user_agent,omitempty"`
	ClientIP  string `json:"client_ip,omitempty"`
	Username  string `json:"username,omitempty"`
	Err       string `json:"error,omitempty"`
	AuditID   string `json:"audit_id,omitempty"`
	EtcdKey   string `json:"etcd_key,omitempty"`
	Webhook   string `json:"webhook_name,omitempty"`
	Steps     []Step `json:"steps"`
	StepsCut  int    `json:"steps_left_out,omitempty"`
}

// Step is one bar of a request's waterfall.
type Step struct {
	Name    string `json:"name"`
	Depth   int    `json:"depth"`
	Span    bool   `json:"span,omitempty"`
	Start   Millis `json:"start_ms"`
	Elapsed Millis `json:"elapsed_ms"`
	Detail  string `json:"detail,omitempty"`
}
