// Package elasticsearch is the sink for the bulk API of Elasticsearch and OpenSearch.
package elasticsearch

import (
	"context"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"time"

	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/sink"
	"klogstitch.example/klogstitch/internal/sink/network"
)

// Config is the settings of the sink.
type Config struct {
	http  network.HTTPConfig
	index string
	daily bool
}

var indexName = regexp.MustCompile(`^[a-z0-9][a-z0-9._+-]{0,254}$`)

// Options implements sink.Config.
func (c *Config) Options() []options.Option {
	return slices.Concat(c.http.Options(), c.http.APIKeyOptions(), []options.Option{{
		Name: "index", Default: "klogstitch", Help: "The index, alias or data stream to write to",
		Value: network.Matching(&c.index, indexName, "a name of lower-case letters, digits and . _ + - that starts with a letter or digit"),
	}, {
		Name: "index_daily", Default: "off", Value: options.Bool(&c.daily), Help: "Add the record's day in UTC to that name, as in klogstitch-2026.04.20",
	}})
}

// Open implements sink.Config.
func (c *Config) Open(timeout time.Duration) (sink.Sink, error) {
	client, err := c.http.Client("application/x-ndjson", timeout)
	if err != nil {
		return nil, err
	}
	return &bulkSink{
		Client: client,
		path:   strings.TrimSuffix(client.Path(), "/_bulk") + "/_bulk",
		// Unlike index, create suits data streams too, and tells of a repeat by a 409.
		action: `{"create":{"_index":"` + c.index,
		daily:  c.daily,
	}, nil
}

type bulkSink struct {
	*network.Client
	path   string
	action string // up to the end of the index's name
	daily  bool
}

func (s *bulkSink) Encode(dst []byte, doc *sink.Document) []byte {
	if dst = append(dst, s.action...); s.daily {
		dst = time.Unix(0, sink.UnixNano(doc.Time)).UTC().AppendFormat(dst, "-2006.01.02")
	}
	dst = base64.RawURLEncoding.AppendEncode(append(dst, `","_id":"`...), doc.ID[:])
	return append(appendSource(append(dst, "\"}}\n"...), doc.JSON), '\n')
}

func (s *bulkSink) Send(ctx context.Context, items [][]byte) sink.Result {
	return s.Limits.Send(ctx, items, s.request)
}

func (s *bulkSink) request(ctx context.Context, items [][]byte) sink.Result {
	answer := s.Post(ctx, s.path, "filter_path=items.*.status,items.*.error,items.*.failure_store", items)
	if !answer.OK() {
		// Even after a 400: the bulk API blames a document only in its own item.
		return answer.RetryAll(len(items))
	}
	return readItems(&answer, len(items))
}
