//go:build linux

// The pipelines under test, in the groups that are compared.

package main

import (
	"slices"
	"strings"

	"klogstitch.example/klogstitch/test/bench/load"
)

// group is one table: pipelines that read the same files.
type group struct {
	name, title string
	mixes       []load.Mix
	cri         bool
	scale       float64 // of its loads' size, unless that is 1
	lingers     bool    // its pipelines run on after the last line, since an engine waits for late ones
	floor, unit string  // the pipelines that the others are set against
	pipelines   []pipeline
}

type pipeline struct {
	name, title string
	args        []string // of Fluent Bit, without the output
	sink        string   // makes klogstitch the output
	command     []string // runs in place of Fluent Bit
	gives       gives
	metrics     bool
	live        bool // it also gives incident or usage records
	watched     bool // also measured at ten times the input, and idle
}

// gives says what a pipeline's records must hold.
type gives int

const (
	entries   gives = iota // each entry with its text and the stock pipeline's fields
	latencies              // each entry with its latency
	lines                  // a record for each line
	troubled               // the audit events that were slow or failed, and the last line
)

var (
	klogMixes = []load.Mix{load.Ordinary, load.Incident}

	tail      = []string{"-c", "tail.yaml"}
	filter    = slices.Concat(tail, []string{"-e", "bin/flb-filter_klogstitch.so", "-F", "klogstitch", "-m", "*"})
	output    = slices.Concat(tail, []string{"-e", "bin/out_klogstitch.so"})
	criFilter = with(filter, criOptions...)
	slowAudit = with(filter, "min_latency=500ms")

	criOptions = []string{"event_time=log", "add_fields=node=" + nodeName}
)

const nodeName = "control-plane-1"

// with adds options to the plugin that args name last.
func with(args []string, options ...string) []string {
	for _, option := range options {
		args = slices.Concat(args, []string{"-p", option})
	}
	return args
}

// Pipelines that are compared stand side by side, and so run one after the other.
var groups = []group{
	{name: "daemonset", title: "The DaemonSet", mixes: klogMixes, cri: true, lingers: true, floor: "base-floor", unit: "unwrap", pipelines: []pipeline{
		{name: "base-floor", title: "tail alone", args: []string{"-c", "base-floor.yaml"}, gives: lines},
		{name: "unwrap", title: "only unwraps CRI and adds the node", args: []string{"-c", "unwrap.yaml"}, gives: lines},
		{name: "shipped", title: "`deploy/base`, all fields", args: []string{"-c", "shipped.yaml"}, live: true},
		{name: "compact", title: "`deploy/base`, `record_fields: compact`", args: []string{"-c", "compact.yaml"}, gives: latencies, live: true},
	}},
	{name: "incidents", title: "Incidents on and off", mixes: klogMixes, cri: true, lingers: true, floor: "off", unit: "off", pipelines: []pipeline{
		{name: "off", title: "`deploy/base`, `incidents: off`", args: []string{"-c", "off.yaml"}},
		{name: "on", title: "`deploy/base`, `incidents: on`", args: []string{"-c", "on.yaml"}, live: true},
	}},
	{name: "tenfold", title: "Incidents on and off, at ten times the input", mixes: klogMixes, cri: true, scale: 10, lingers: true, floor: "off-10", unit: "off-10", pipelines: []pipeline{
		{name: "off-10", title: "`deploy/base`, `incidents: off`", args: []string{"-c", "off.yaml"}},
		{name: "on-10", title: "`deploy/base`, `incidents: on`", args: []string{"-c", "on.yaml"}, live: true},
	}},
	{name: "stock", title: "Beside the stock pipeline", mixes: klogMixes, floor: "floor", unit: "stock", pipelines: []pipeline{
		{name: "floor", title: "tail alone", args: tail, gives: lines},
		{name: "fields", title: "filter, the same fields", args: with(filter, "record_fields="+strings.Join(stockFields, ","))},
		{name: "stock", title: "multiline, regex, Lua", args: []string{"-c", "stock.yaml"}},
		{name: "all", title: "filter, all fields", args: filter},
		{name: "lua", title: "multiline, Lua", args: []string{"-c", "lua.yaml"}},
	}},
	{name: "plugins", title: "Both plugins and each sink", mixes: klogMixes, cri: true, scale: 0.5, floor: "cri-floor", unit: "filter", pipelines: []pipeline{
		{name: "cri-floor", title: "tail alone", args: tail, gives: lines, watched: true},
		{name: "filter", title: "filter, all fields", args: criFilter},
		{name: "metrics", title: "filter with metrics", args: with(criFilter, "metrics_listen=127.0.0.1:${METRICS_PORT}"), metrics: true, watched: true},
		{name: "file", title: "output, to /dev/null", args: output, sink: "file", watched: true},
		{name: "elasticsearch", title: "output, to a mock", args: output, sink: "elasticsearch"},
		{name: "loki", title: "output, to a mock", args: output, sink: "loki"},
		{name: "otlp", title: "output, to a mock", args: output, sink: "otlp", watched: true},
		{name: "forward", title: "output, to a mock", args: output, sink: "forward"},
	}},
	{name: "audit", title: "The audit log", mixes: []load.Mix{load.Audit}, floor: "floor", unit: "floor", pipelines: []pipeline{
		{name: "floor", title: "tail alone", args: tail, gives: lines},
		{name: "audit", title: "filter, all fields", args: filter, gives: latencies},
		{name: "audit-compact", title: "filter, `record_fields: compact`", args: with(filter, "record_fields=compact"), gives: latencies},
	}},
	{name: "usage", title: "The audit log, for its slow requests, incidents and usage", mixes: []load.Mix{load.Quick}, scale: 4, lingers: true, floor: "tail", unit: "json", pipelines: []pipeline{
		{name: "tail", title: "tail alone", args: tail, gives: lines},
		{name: "json", title: "tail with the JSON parser", args: []string{"-c", "json.yaml"}, gives: lines},
		{name: "live", title: "filter, `min_latency`, `incidents`, `usage_interval`", args: with(slowAudit, "incidents=on", "usage_interval=1m"), gives: troubled, live: true},
		{name: "slow", title: "filter, `min_latency`", args: slowAudit, gives: troubled},
	}},
	{name: "cli", title: "The CLI on one core", mixes: []load.Mix{load.Ordinary, load.Incident, load.Audit}, unit: "floor", pipelines: []pipeline{
		{name: "parse", title: "`klogstitch parse`", command: []string{"bin/klogstitch", "parse"}, gives: latencies},
	}},
}

// stockFields has message, because the stock pipeline keeps the text too.
var stockFields = []string{"level", "caller", "latency_ms", "etcd_key", "webhook_name", "message"}

func (g gives) records(f load.File) int64 {
	switch g {
	case lines:
		return f.Want.Lines
	case troubled:
		return f.Troubled + 1
	default:
		return f.Want.Records
	}
}

func (g gives) holds(got load.Tally, f load.File) bool {
	switch g {
	case entries:
		return got == f.Want
	case latencies:
		return got.Records == g.records(f) && got.LatencyNanos == f.Want.LatencyNanos
	default:
		return got.Records == g.records(f)
	}
}
