// The fields of a record, in the order in which they are written.

package main

type field struct {
	Name    string
	Member  string // of parser.Record or parser.Step
	Kind    kind
	Section string // of docs/fields.md
	Meaning string
}

const (
	every   = "every record"
	trace   = "traces"
	request = "the request"
	audit   = "audit events"
	webhook = "webhook failures"
	timing  = "time"
	etcd    = "etcd"
)

var recordFields = []field{
	{"record_type", "Type", recordType, every, "`trace`, `webhook`, `request`, `audit`, `timeout`, `etcd_client`, `stack`, `log` (any other known entry) or `text`; where an option asks, [`incident`](incidents.md#the-record) or [`usage`](clients.md#the-record)"},
	{"level", "Level", word, every, "`info`, `warning`, `error` or `fatal`, and from zap also `debug`. JSON logs call warnings `info`."},
	{"caller", "Caller", text, every, "`trace.go:236`; in JSON logs with its folder"},
	{"pid", "PID", number, every, "The server's process id"},
	{"writer", "Writer", text, every, "Who wrote the line, where a [prefix](input.md#wrappers) says so: `cp-1 k3s[4021]`"},
	{"component", "Component", name, every, "The program, where a pod's log file, a prefix or the line tells: `kube-apiserver`, `etcd`, `kine`, …. For `out_of_memory`, the killed one."},
	{"topic", "Topic", word, every, "The class of a recurring plain line: `api_registration`, `authentication`, `cache_sync`, `certificates`, `compaction`, `connection`, `endpoints`, `flow_control`, `grpc`, `health_check`, `lease`, `openapi`, `quota`, `service_allocation`, `shutdown`, `startup`, `throttling` or `watch`"},
	{"condition", "Condition", word, every, "The [class of trouble](kubernetes.md#conditions) that the line states, such as `etcd_full`"},
	{"condition_subject", "ConditionSubject", text, every, "Whom it concerns, such as an address or a resource"},
	{"klog_trace_id", "Trace.ID", text, trace, "The number in `Trace[…]`"},
	{"trace_name", "Trace.Name", text, trace, "`Update`, `GuaranteedUpdate etcd3`, …"},
	{"latency_ms", "Latency", latency, timing, "The total. A trace's is from its END line, else from its first line."},
	{"bottleneck", "Trace.Bottleneck", word, timing, "Where most of the time went: `storage`, `webhook`, `conversion`, `response`, `queue`, `authentication` or `authorization`. A trace that [does not tell](kubernetes.md#the-bottleneck) has `other`."},
	{"start_time", "Trace.Start", instant, timing, "When the trace began, or the audited request arrived"},
	{"slowest_step", "Trace.SlowestStep", text, trace, "The step or span with the most time, less its children's"},
	{"slowest_step_ms", "Trace.SlowestStepTime", duration.when("$ > 0 || $ == 0 && len(r.Trace.SlowestStep) > 0"), trace, "That time"},
	{"verb", "Request.Verb", text, request, "`GET`, `LIST`, `POST`, `PUT`, `PATCH`, `DELETE`, …. Timeouts, and request lines of old servers, say `GET` for a list."},
	{"resource", "Request.Resource", text, request, "`leases`"},
	{"subresource", "Request.Subresource", text, request, "`status`"},
	{"api_group", "Request.APIGroup", text, request, "`coordination.k8s.io`; absent for the core group"},
	{"api_version", "Request.APIVersion", text, request, "`v1`"},
	{"namespace", "Request.Namespace", text, request, "The object's namespace"},
	{"object_name", "Request.ObjectName", text, request, "The object's name"},
	{"scope", "Request.Scope", text, request, "`resource`, `namespace` or `cluster`"},
	{"request_uri", "Request.URI", text, request, "The URL"},
	{"status", "Request.Status", number, request, "A request's HTTP status"},
	{"client_ip", "Request.ClientIP", text, request, "The client's address, without its port. A trace prints what `X-Forwarded-For` says; the others give the peer."},
	{"client_user_agent", "Request.UserAgent", text, request, "As the client sent it"},
	{"client_name", "Request.ClientName", text, request, "The user agent up to its first `/`"},
	{"audit_id", "Request.AuditID", text, request, "Joins to the audit log"},
	{"username", "Request.Username", text, audit, "Who asked"},
	{"impersonated_username", "Request.ImpersonatedUsername", text, audit, "The user whom `username` acted as"},
	{"audit_stage", "Request.AuditStage", text, audit, "`RequestReceived`, `ResponseStarted`, `ResponseComplete` or `Panic`"},
	{"deprecated", "Request.Deprecated", mark, audit, "The request was for a deprecated API"},
	{"removed_release", "Request.RemovedRelease", text, audit, "The release in which that API is gone: `1.32`"},
	{"priority_level", "Request.PriorityLevel", text, request, "The level in API Priority and Fairness. Only request lines tell."},
	{"flow_schema", "Request.FlowSchema", text, request, "The flow schema that chose that level"},
	{"queue_latency_ms", "Request.QueueLatency", latency, timing, "The wait in API Priority and Fairness"},
	{"authentication_latency_ms", "Request.AuthenticationLatency", latency, timing, "Time in authentication"},
	{"authorization_latency_ms", "Request.AuthorizationLatency", latency, timing, "Time in authorization and impersonation"},
	{"etcd_key", "Etcd.Key", text, etcd, "The key, or a list's prefix, without `/registry`. For a trace, that of its slowest storage span, which may be the trace itself."},
	{"etcd_op", "Etcd.Op", text, etcd, "That span's name. For etcd and its client, the method: `Txn`, `Range`, …. For kine, `SELECT`, `INSERT`, …."},
	{"etcd_latency_ms", "Etcd.Latency", latency, timing, "For a trace, the slowest storage span, less what it spent in admission, conversion and encoding. For an audit event, the calls that the server timed, which leave out writes."},
	{"etcd_endpoint", "Etcd.Endpoint", text, etcd, "The etcd member that the client called"},
	{"grpc_code", "Etcd.GRPCCode", text, etcd, "The client's `DeadlineExceeded`, `Unavailable`, …"},
	{"webhook_name", "Webhook.Name", text, webhook, "The webhook. A conversion webhook has none: its traces give the CRD's name, and its failures only the URL. Nor have those that the server's flags configure."},
	{"webhook_type", "Webhook.Type", word, webhook, "`mutating`, `validating`, `conversion`, `authentication`, `authorization` or `audit`, where the text says so. For admission failures only JSON logs do."},
	{"webhook_latency_ms", "Webhook.Latency", latency, timing, "For a trace, the slowest webhook call, which `webhook_name` and `webhook_type` describe. For an audit event, all of admission's calls."},
	{"mutating_webhooks", "Webhook.Mutating", text, audit, "Every mutating webhook that was called, in order, comma-separated"},
	{"webhook_url", "Webhook.URL", text, webhook, "The URL that was called"},
	{"webhook_service", "Webhook.Service", text, webhook, "Its Service, as `namespace/name`"},
	{"webhook_failure", "Webhook.Failure", word, webhook, "`timeout`, `canceled`, `connection_refused`, `connection_reset`, `service_not_found`, `no_endpoints`, `dns`, `tls`, `http_status`, `eof`, `denied`, `match_condition` or `other`"},
	{"fail_open", "Webhook.FailOpen", boolean, webhook, "Whether the request was let through, where the entry says"},
	{"duplicate", "Webhook.Duplicate", mark, every, "The second report of one webhook failure, or of one slow request in etcd"},
	{"err", "Err", text.mapped(searchedAndGrouped), every, "The error text"},
	{"message", "Message", text.mapped(searched), every, "The text after the header. For a trace or a stack, all its lines. For structured klog, the unquoted message. For an audit event, its JSON."},
	{"fields", "Fields", pairs, every, "The entry's own pairs, or an audit event's annotations, as strings, empty ones too. A repeated key becomes `KEY_2`."},
	{"steps", "Trace.Steps", steps, trace, "Every step and nested span, in order"},
	{"line_count", "Lines", number.when("$ > 1"), every, "How many lines the record holds, where more than 1"},
	{"ambiguous", "Ambiguous", mark, every, "Text that a client chose [allows more than one reading](input.md#text-that-clients-choose). The fields in doubt are left out."},
	{"incomplete", "Incomplete", mark, every, "The entry lacks its start or its end"},
	{"truncated", "Truncated", mark, every, "One piece of an entry longer than `max_record_bytes`"},
	{"invalid_utf8", "InvalidUTF8", mark, every, "Bytes that were not UTF-8 are written as `\\xNN`"},
	{"raw", "Raw", text.mapped(stored), every, "With `keep_raw`, the lines as they came"},
}

var stepFields = []field{
	{Name: "name", Member: "Name", Kind: text},
	{Name: "depth", Member: "Depth", Kind: number.when("true")},
	{Name: "duration_ms", Member: "Duration", Kind: duration},
	{Name: "start_ms", Member: "Start", Kind: duration},
	{Name: "elapsed_ms", Member: "Elapsed", Kind: duration.when("$ != r.Duration")},
	{Name: "span", Member: "Span", Kind: mark},
	{Name: "fields", Member: "Fields", Kind: pairs},
}
