// Package loki is the sink for Loki's push API, in its JSON form.
package loki

import (
	"context"
	"encoding/hex"
	"regexp"
	"strconv"
	"strings"
	"time"

	"klogstitch.example/klogstitch/internal/encode"
	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/sink"
	"klogstitch.example/klogstitch/internal/sink/network"
)

const pushPath = "/loki/api/v1/push"

// Config is the settings of the sink.
type Config struct {
	http   network.HTTPConfig
	tenant string
	labels labels
}

var tenantName = regexp.MustCompile(`^[-!_.*'():0-9A-Za-z]{1,150}$`)

// Options implements sink.Config.
func (c *Config) Options() []options.Option {
	return append(append(c.http.Options(), options.Option{
		Name: "tenant", Help: "The tenant, sent as X-Scope-OrgID",
		Value: network.Matching(&c.tenant, tenantName, "up to 150 letters, digits and - ! _ . * ' ( ) :"),
	}), c.labels.options()...)
}

// Open implements sink.Config.
func (c *Config) Open(timeout time.Duration) (sink.Sink, error) {
	if err := c.labels.check(); err != nil {
		return nil, err
	}
	client, err := c.http.Client("application/json", timeout)
	if err != nil {
		return nil, err
	}
	if c.tenant != "" {
		client.Header.Set("X-Scope-OrgID", c.tenant)
	}
	path := client.Path()
	if !strings.HasSuffix(path, "/push") {
		path += pushPath
	}
	return &pushSink{Client: client, path: path, labels: c.labels}, nil
}

type pushSink struct {
	*network.Client
	path    string
	labels  labels
	scratch []byte
}

// Encode writes the stream's labels as the item's key, then ["TIME","LINE"].
func (s *pushSink) Encode(dst []byte, doc *sink.Document) []byte {
	s.scratch = s.labels.append(s.scratch[:0], doc)
	dst = sink.AppendPart(dst, s.scratch)
	dst = strconv.AppendInt(append(dst, `["`...), sink.UnixNano(doc.Time), 10)
	s.scratch = appendLine(s.scratch[:0], doc)
	return append(encode.AppendString(append(dst, `",`...), s.scratch), ']')
}

// appendLine adds the id to the record. Loki keeps only one of the entries that
// have the same stream, time and line: right for a retry, wrong for two equal lines.
func appendLine(dst []byte, doc *sink.Document) []byte {
	dst = append(dst, doc.JSON[:len(doc.JSON)-1]...)
	if len(doc.JSON) > len("{}") {
		dst = append(dst, ',')
	}
	return append(hex.AppendEncode(append(dst, `"klogstitch_id":"`...), doc.ID[:]), `"}`...)
}

func (s *pushSink) Send(ctx context.Context, items [][]byte) sink.Result {
	return s.Limits.Send(ctx, items, s.request)
}

func (s *pushSink) request(ctx context.Context, items [][]byte) (result sink.Result) {
	switch answer := s.Post(ctx, s.path, "", pushBody(items)); {
	case answer.OK():
	case answer.BadRecords():
		refused, exact := network.CountRefused(string(answer.Body), len(items))
		reason := answer.Err().Error()
		if !exact {
			reason += " (Loki keeps the valid entries of such a request, so the count may be too high)"
		}
		result.Refuse(refused, reason)
	default:
		return answer.RetryAll(len(items))
	}
	return result
}

func pushBody(items [][]byte) [][]byte {
	body, comma := append(make([][]byte, 0, 2*len(items)+8), []byte(`{"streams":[`)), []byte(",")
	for _, stream := range sink.GroupItems(items) {
		body = append(body, []byte(`{"stream":`+string(stream.Key)+`,"values":[`))
		for _, entry := range stream.Members {
			body = append(body, entry, comma)
		}
		body = append(body[:len(body)-1], []byte("]}"), comma)
	}
	return append(body[:len(body)-1], []byte("]}"))
}
