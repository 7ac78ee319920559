// Package otlp is the sink for OTLP over HTTP with protobuf. Every record
// becomes a log record, and every trace also a tree of spans.
package otlp

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/sink"
	"klogstitch.example/klogstitch/internal/sink/network"
	"klogstitch.example/klogstitch/internal/version"
	"klogstitch.example/klogstitch/parser"
)

const (
	logs   = "logs"
	traces = "traces"
)

// Config is the settings of the sink.
type Config struct {
	http     network.HTTPConfig
	signals  []string
	resource []network.Pair
}

// Options implements sink.Config.
func (c *Config) Options() []options.Option {
	parseSignals := func(text string) bool {
		return options.List(&c.signals).Parse(strings.ToLower(text)) &&
			!slices.ContainsFunc(c.signals, func(name string) bool { return name != logs && name != traces })
	}
	return append(c.http.Options(),
		options.Option{Name: "signals", Default: "logs,traces",
			Value: options.Value{Kind: "list", Takes: "logs, traces or both, separated by a comma", Parse: parseSignals},
			Help:  "What to send: logs, traces or both; with traces alone, other records are left out"},
		options.Option{Name: "resource_attributes", Value: network.Pairs(&c.resource, utf8.ValidString),
			Help: "NAME=VALUE pairs separated by commas; unless set here, service.name is the record's component, else kube-apiserver"},
	)
}

// Open implements sink.Config.
func (c *Config) Open(timeout time.Duration) (sink.Sink, error) {
	client, err := c.http.Client("application/x-protobuf", timeout)
	if err != nil {
		return nil, err
	}
	return &exportSink{
		Client:     client,
		base:       strings.TrimSuffix(strings.TrimSuffix(client.Path(), "/v1/"+logs), "/v1/"+traces),
		sendsLogs:  slices.Contains(c.signals, logs),
		sendsSpans: slices.Contains(c.signals, traces),
		encoder:    encoder{fixedResource: c.resource},
		exported:   exportedSpans{refusals: map[uint64]string{}},
	}, nil
}

type exportSink struct {
	*network.Client
	base                  string // the path before /v1/SIGNAL
	sendsLogs, sendsSpans bool
	encoder               encoder
	scratch               []byte
	exported              exportedSpans
}

// Encode writes the resource as the item's key, the spans as a part, and then the log record.
func (s *exportSink) Encode(dst []byte, doc *sink.Document) []byte {
	withSpans := s.sendsSpans && doc.Record != nil && doc.Record.Type == parser.TypeTrace
	if !withSpans && !s.sendsLogs {
		return dst
	}
	s.encoder.load(doc)
	s.scratch = s.encoder.appendResource(s.scratch[:0])
	dst = sink.AppendPart(dst, s.scratch)
	s.scratch = s.scratch[:0]
	if withSpans {
		s.scratch = s.encoder.appendSpans(s.scratch)
	}
	dst = sink.AppendPart(dst, s.scratch)
	if s.sendsLogs {
		dst = s.encoder.appendLogRecord(dst)
	}
	return dst
}

func (s *exportSink) Send(ctx context.Context, items [][]byte) sink.Result {
	return s.Limits.Send(ctx, items, s.request)
}

// request sends the spans first. Few records have any, so there is little to
// remember if the logs then fail.
func (s *exportSink) request(ctx context.Context, items [][]byte) sink.Result {
	ofSpans := s.export(ctx, traces, items)
	if len(ofSpans.Retry) > 0 {
		return ofSpans
	}
	// The spans are in, so a 413 must split the logs alone.
	ofLogs := s.Limits.Send(ctx, items, func(ctx context.Context, items [][]byte) sink.Result {
		return s.export(ctx, logs, items)
	})
	return s.exported.settle(items, ofSpans, ofLogs)
}

func (s *exportSink) export(ctx context.Context, signal string, items [][]byte) (result sink.Result) {
	body, count := s.body(signal, items)
	if count == 0 {
		return result
	}
	answer := s.Post(ctx, s.base+"/v1/"+signal, "", body)
	if answer.OK() {
		// A message without a number is only a warning. Spans outnumber their records.
		if rejected, why := partialSuccess(answer.Body); rejected > 0 {
			result.Refuse(int(min(rejected, uint64(count))), fmt.Sprintf("%s were rejected in part: %s", signal, answer.Quote(why)))
		}
		return result
	}
	switch status := takeStatus(&answer); {
	case status.isTooLarge():
		return sink.RetryAll(len(items), fmt.Errorf("%w: %w", sink.ErrTooLarge, answer.Err()))
	case answer.BadRecords(), answer.Status == http.StatusInternalServerError && status.isPermanent():
		refused, _ := network.CountRefused(status.message, count) // Loki takes OTLP too
		result.Refuse(refused, answer.Err().Error())
	default:
		result = answer.RetryAll(len(items))
		if answer.NoSuchPath() && s.sendsLogs && s.sendsSpans {
			result.Err = fmt.Errorf("%w (if the back end takes no %s, set option signals)", result.Err, signal)
		}
	}
	return result
}

// body returns the request for one signal, and how many records are in it.
func (s *exportSink) body(signal string, items [][]byte) (body [][]byte, count int) {
	scope := appendMessage(nil, scopeIdentity, func(b []byte) []byte {
		return appendBytes(appendBytes(b, scopeName, "klogstitch"), scopeVersion, version.Version)
	})
	for _, resource := range sink.GroupItems(items) {
		var parts [][]byte
		for _, member := range resource.Members {
			switch spans, log := sink.CutPart(member); {
			case signal == logs && len(log) > 0:
				parts = append(parts, log)
			case signal == traces && len(spans) > 0 && !s.exported.has(spans):
				parts = append(parts, spans)
			}
		}
		if len(parts) == 0 {
			continue
		}
		count += len(parts)
		size := len(scope) + sink.Size(parts)
		inner := appendHead(nil, resourceScope, size)
		body = append(append(body, appendHead(nil, exportResource, len(resource.Key)+len(inner)+size), resource.Key, inner, scope), parts...)
	}
	return body, count
}
