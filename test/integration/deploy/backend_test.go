//go:build integration

// Takes and refuses records as Elasticsearch and Loki do by default, and can be down.

package deploy

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

type record struct {
	EventTime time.Time `json:"@timestamp"`
	CRITime   time.Time `json:"time"`
	Cluster   string
	Node      string
	Component string
	content
}

// isDerived is true of a record that no line gave.
func (r record) isDerived() bool { return r.Type == "incident" || r.Type == "usage" }

// content is what the CLI and the DaemonSet must agree on.
type content struct {
	Type                string  `json:"record_type"`
	LatencyMS           float64 `json:"latency_ms"`
	Message, Bottleneck string
	EtcdKey             string `json:"etcd_key"`
	Incomplete          bool
}

// parseRecords reads the whole JSON lines in text that are records.
func parseRecords(t *testing.T, text string) (records []record) {
	for line := range strings.Lines(text) {
		if !strings.HasSuffix(line, "\n") {
			continue
		}
		var r record
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Errorf("%v: %.200s", err, line)
		}
		records = append(records, r)
	}
	return records
}

type backend struct {
	t             *testing.T
	port          string
	down, refused atomic.Bool

	mu      sync.Mutex
	records []record
	ids     map[string]bool
	newest  map[string]time.Time // by Loki's stream
}

func startBackend(t *testing.T) *backend {
	b := &backend{t: t, ids: map[string]bool{}, newest: map[string]time.Time{}}
	server := httptest.NewServer(b)
	t.Cleanup(server.Close)
	b.port = server.URL[strings.LastIndex(server.URL, ":")+1:]
	return b
}

func (b *backend) received() []record {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.records)
}

func (b *backend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	unzipped, err := gzip.NewReader(r.Body)
	if err != nil {
		b.t.Error(err)
		return
	}
	body, err := io.ReadAll(unzipped)
	if err != nil {
		return // the sender was killed
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.down.Load():
		b.refused.Store(true)
		w.WriteHeader(http.StatusServiceUnavailable)
	case r.URL.Path == "/_bulk":
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, b.bulk(string(body)))
	case r.URL.Path == "/loki/api/v1/push":
		if refusals := b.push(body); len(refusals) > 0 {
			http.Error(w, strings.Join(refusals, "; "), http.StatusBadRequest)
		} else {
			w.WriteHeader(http.StatusNoContent)
		}
	default:
		b.t.Errorf("a request for %s", r.URL)
	}
}

// unmappable is a message that the bulk API refuses, as for a mapping conflict.
const unmappable = "does not fit the mapping"

func (b *backend) bulk(body string) (answer string) {
	var items []string
	failed := false
	for pair := range slices.Chunk(slices.Collect(strings.Lines(body)), 2) {
		action, r := pair[0], parseRecords(b.t, pair[1])[0]
		item := `"status":201`
		switch {
		case r.Message == unmappable:
			item, failed = `"status":400,"error":{"type":"mapper_parsing_exception","reason":"failed to parse field [message]"}`, true
		case b.ids[action]:
			item, failed = `"status":409,"error":{"type":"version_conflict_engine_exception","reason":"document already exists"}`, true
		default:
			b.ids[action] = strings.Contains(action, `"_id"`)
			b.records = append(b.records, r)
		}
		items = append(items, `{"create":{`+item+`}}`)
	}
	return fmt.Sprintf(`{"errors":%t,"items":[%s]}`, failed, strings.Join(items, ","))
}

// push keeps the valid entries of a request, also if it refuses others.
func (b *backend) push(body []byte) (refusals []string) {
	const maxLineSize, maxBehind = 256 << 10, time.Hour
	var request struct {
		Streams []struct {
			Stream map[string]string
			Values [][2]string
		}
	}
	if err := json.Unmarshal(body, &request); err != nil {
		b.t.Error(err)
	}
	for _, stream := range request.Streams {
		name := fmt.Sprint(stream.Stream)
		for _, value := range stream.Values {
			r := parseRecords(b.t, value[1]+"\n")[0]
			nanoseconds, _ := strconv.ParseInt(value[0], 10, 64) // a wrong one fails the test of the time
			r.EventTime, r.Node, r.Type = time.Unix(0, nanoseconds), stream.Stream["node"], stream.Stream["record_type"]
			switch id := name + value[0] + value[1]; {
			case len(value[1]) > maxLineSize:
				refusals = append(refusals, fmt.Sprintf("max entry size '%d' bytes exceeded for stream '%s'", maxLineSize, name))
			case r.EventTime.Before(b.newest[name].Add(-maxBehind)):
				refusals = append(refusals, "entry too far behind")
			case !b.ids[id]:
				b.ids[id], b.records = true, append(b.records, r)
				b.newest[name] = slices.MaxFunc([]time.Time{b.newest[name], r.EventTime}, time.Time.Compare)
			}
		}
	}
	return refusals
}
