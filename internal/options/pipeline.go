// The options of the pipeline that all front ends share.

package options

import (
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // container images often have no zone files

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/redact"
	"klogstitch.example/klogstitch/internal/shape"
	"klogstitch.example/klogstitch/parser"
)

// Pipeline holds the settings of one plugin instance or one run of the CLI.
type Pipeline struct {
	Parser        parser.Options
	LogKeys       []string // the first that a record has holds its line
	StreamKeys    []string
	RecordTypes   []parser.Type // nil for all
	MinLatency    time.Duration
	Incidents     bool
	UsageInterval time.Duration
	MetricsListen string
	Shape         shape.Config
	Redact        redact.Config
	PreserveKey   bool
	PassUnknown   bool // unknown_lines is pass
	SplitBatches  bool // audit_batches is split
	LogTime       bool // event_time is log
}

// The types of the records that no line gives.
const (
	TypeIncident parser.Type = "incident"
	TypeUsage    parser.Type = "usage"
)

// RecordTypes lists every record type.
var RecordTypes = []parser.Type{
	parser.TypeTrace, parser.TypeWebhook, parser.TypeRequest, parser.TypeAudit, parser.TypeTimeout,
	parser.TypeEtcdClient, parser.TypeStack, parser.TypeLog, parser.TypeText, TypeIncident, TypeUsage,
}

// Keeps reports whether r is emitted.
func (p *Pipeline) Keeps(r *parser.Record) bool {
	return p.KeepsType(r.Type) && (p.MinLatency == 0 || p.passesMinLatency(r))
}

// KeepsType reports whether record_types has a type.
func (p *Pipeline) KeepsType(t parser.Type) bool {
	return p.RecordTypes == nil || slices.Contains(p.RecordTypes, t)
}

// passesMinLatency is true of a record whose latency is not known. Of audit
// events it leaves one for each request that was slow or that the server failed.
func (p *Pipeline) passesMinLatency(r *parser.Record) bool {
	slow := !r.Latency.Valid || r.Latency.Value >= p.MinLatency
	if r.Type != parser.TypeAudit {
		return slow
	}
	q := &r.Request
	return kube.EndsRequest(q.AuditStage, q.Status, q.Username) && (kube.IsServerFailure(q.Status) || slow && !kube.IsLongRunning(r.Trace.Name, q.Verb, q.URI, q.Subresource))
}

// ParserOptions decide how lines become records.
func (p *Pipeline) ParserOptions() []Option {
	return []Option{
		{
			Name: "flush_timeout", Default: "2s", Value: Duration(&p.Parser.FlushTimeout, time.Millisecond),
			Help: "How long an unfinished trace waits for its next line",
		},
		{
			Name: "max_record_bytes", Default: "1M", Value: Size(&p.Parser.MaxRecordBytes),
			Help: "A longer record is split into pieces, marked truncated",
		},
		{
			Name: "max_pending_bytes", Default: "32M", Value: Size(&p.Parser.MaxPendingBytes),
			Help: "How much may wait, over all streams; past it the oldest is emitted, marked incomplete",
		},
		{
			Name: "timezone", Default: "UTC", Value: zone(&p.Parser.Location),
			Help: "The zone of the times in the log",
		},
	}
}

// RecordOptions decide which records are emitted, and what is in them.
func (p *Pipeline) RecordOptions() []Option {
	return slices.Concat([]Option{
		{Name: "keep_raw", Default: "off", Value: Bool(&p.Parser.KeepRaw), Help: "Keep the original text in raw"},
		{Name: "record_types", Default: "all", Value: recordTypes(&p.RecordTypes), Help: "Which record types are emitted"},
		{
			Name: "min_latency", Default: "0", Value: Duration(&p.MinLatency, 0),
			Help: "Leave out traces, requests and audit events faster than this",
		},
		{Name: "incidents", Default: "off", Value: Bool(&p.Incidents), Help: "Emit incident records: what is wrong, where, and who did it"},
		{
			Name: "usage_interval", Default: "0", Value: interval(&p.UsageInterval),
			Help: "Emit usage records, which count the audit log's requests by client, for each such period",
		},
	}, p.shapeOptions(), p.RedactOptions())
}

// PluginOptions are all the options that both plugins have.
func (p *Pipeline) PluginOptions() []Option {
	return slices.Concat([]Option{
		{
			Name: "log_key", Default: "log,message,MESSAGE", Value: recordKeys(&p.LogKeys),
			Help: "The key that holds the line; of several, the first that the record has",
		},
		{
			Name: "stream_keys", Value: recordKeys(&p.StreamKeys),
			Help: "Record keys that, with the tag, tell one writer from another",
		},
		{Name: "preserve_key", Default: "off", Value: Bool(&p.PreserveKey), Help: "Keep the log key, with all the entry's lines"},
		{
			Name: "unknown_lines", Default: "text", Value: either(&p.PassUnknown, "text", "pass"),
			Help: "What becomes of another program's line: a text record, or it passes untouched",
		},
		{
			Name: "event_time", Default: "input", Value: either(&p.LogTime, "input", "log"),
			Help: "The event keeps the input's time, or gets that of its wrapper or header",
		},
		{
			Name: "audit_batches", Default: "pass", Value: either(&p.SplitBatches, "pass", "split"),
			Help: "A batch of the audit webhook passes unread, or is split into a record for each event",
		},
		{Name: "metrics_listen", Value: listenAddress(&p.MetricsListen), Help: "Serve Prometheus metrics on this host:port"},
	}, p.ParserOptions(), p.RecordOptions())
}

// YearOption is the CLI's alone: a plugin's records keep their event's time.
func (p *Pipeline) YearOption() Option {
	return Option{
		Name: "year", Value: Int(&p.Parser.Year, 1970, 2200),
		Help: "The year in which the log starts, where it does not tell (default: the nearest past year)",
	}
}

func interval(target *time.Duration) Value {
	duration := Duration(target, 0)
	return Value{duration.Kind, "0, or a duration from 1s to 24h, such as 1m", func(text string) bool {
		return duration.Parse(text) && (*target == 0 || time.Second <= *target && *target <= 24*time.Hour)
	}}
}

func recordTypes(target *[]parser.Type) Value {
	names := make([]string, len(RecordTypes))
	for i, t := range RecordTypes {
		names[i] = string(t)
	}
	return Value{"list", "all, or any of " + strings.Join(names, ", "), func(text string) bool {
		*target = nil
		if text = strings.ToLower(text); text == "all" {
			return true
		}
		for _, name := range splitList(text) {
			if !slices.Contains(names, name) {
				return false
			}
			*target = append(*target, parser.Type(name))
		}
		return *target != nil
	}}
}

// recordKeys refuses Fluent Bit's record accessors, which would match nothing.
func recordKeys(target *[]string) Value {
	list := List(target)
	return Value{list.Kind, "top-level keys separated by commas, such as stream,kubernetes", func(text string) bool {
		return list.Parse(text) && !slices.ContainsFunc(*target, func(key string) bool { return key[0] == '$' })
	}}
}
