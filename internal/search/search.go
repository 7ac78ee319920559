// Package search reads stored records back from Elasticsearch or OpenSearch.
//
// It scrolls. A point in time would be newer, but the two products have
// different APIs for it, and the same one for a scroll.
package search

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"klogstitch.example/klogstitch/internal/ndjson"
	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/sink"
	"klogstitch.example/klogstitch/internal/sink/network"
)

const (
	// pageSize lets records average 128 KiB within the 64 MiB of an answer.
	pageSize = 500
	// lateRecords is how far past Until the search goes: a request is logged when
	// it ends, and an incident is closed up to five minutes after its last event.
	lateRecords = 10 * time.Minute
)

// Config is where to search. Its options are those of the elasticsearch sink.
type Config struct {
	http    network.HTTPConfig
	index   string
	daily   bool
	timeout time.Duration
}

// Query chooses records. A zero member is no bound.
type Query struct {
	Since, Until time.Time
	Cluster      string
}

var indexPattern = regexp.MustCompile(`^[a-z0-9*][a-z0-9._+*,-]*$`)

// Options lists the options that fill c.
func (c *Config) Options() []options.Option {
	shared := slices.DeleteFunc(c.http.Options(), func(o options.Option) bool {
		return slices.Contains([]string{"endpoint", "max_batch_bytes", "compress"}, o.Name)
	})
	endpoint := sink.Endpoint(&c.http.Endpoint)
	endpoint.Help = "Read the records in the Elasticsearch or OpenSearch at this URL"
	return slices.Concat([]options.Option{endpoint, {
		// The manifests write an index for each day.
		Name: "index", Default: "klogstitch*", Help: "The indexes, aliases or data streams to read",
		Value: network.Matching(&c.index, indexPattern, "names of lower-case letters, digits and . _ + - *, separated by commas"),
	}, {
		Name: "index_daily", Default: "off", Value: options.Bool(&c.daily), Help: "Add -* to those names, for all days",
	}, {
		Name: "timeout", Default: "1m", Value: options.Duration(&c.timeout, time.Millisecond), Help: "How long one page may take",
	}}, shared, c.http.APIKeyOptions())
}

// Index returns the pattern that is searched.
func (c *Config) Index() string {
	if c.daily {
		return strings.ReplaceAll(c.index, ",", "-*,") + "-*"
	}
	return c.index
}

type object = map[string]any

// body asks for records alone, flat or under any key, since other programs may share the index.
func (q Query) body() object {
	filters := []object{{"bool": object{"minimum_should_match": 1, "should": []object{
		{"exists": object{"field": ndjson.TypeKey}},
		{"exists": object{"field": "*." + ndjson.TypeKey}},
	}}}}
	period := object{}
	if !q.Since.IsZero() {
		period["gte"] = q.Since.UTC().Format(millis)
	}
	if !q.Until.IsZero() {
		period["lte"] = q.Until.Add(lateRecords).UTC().Format(millis)
	}
	if len(period) > 0 {
		period["format"] = "strict_date_optional_time" // whatever the mapping's own is
		filters = append(filters, object{"range": object{sink.TimestampKey: period}})
	}
	if q.Cluster != "" {
		// A phrase fits a keyword, and the text of a default mapping. There it finds prod-eu for prod too, which the report leaves out.
		filters = append(filters, object{"multi_match": object{"query": q.Cluster, "type": "phrase", "fields": []string{"cluster", "*.cluster"}, "lenient": true}})
	}
	return object{
		"size": pageSize, "query": object{"bool": object{"filter": filters}},
		// Oldest first, so that a failed page leaves no holes that would pass for a silent server.
		// Without the second key, OpenSearch 2.19 skips hits that have the time of a page's last.
		"sort": []any{object{sink.TimestampKey: object{"order": "asc", "unmapped_type": "date"}}, "_doc"},
	}
}

const millis = "2006-01-02T15:04:05.000Z"
