//go:build integration

// The manual's queries, and what they must return for the samples.

package delivery

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"klogstitch.example/klogstitch/parser"
	"klogstitch.example/klogstitch/test/internal/backends"
	"klogstitch.example/klogstitch/test/internal/fluentbit"
	"klogstitch.example/klogstitch/test/internal/project"
	"klogstitch.example/klogstitch/test/internal/replay"
)

type answers struct {
	records            int // of lines
	slowByKey, failing map[string]int
}

// expected counts what the parser finds in the samples, with no back end between.
func expected(t *testing.T) answers {
	t.Helper()
	want := answers{slowByKey: map[string]int{}, failing: map[string]int{"topology.webhook.gateway.envoyproxy.io": 10}}
	slow := 0
	p := parser.New(parser.Options{}, func(r *parser.Record) {
		if want.records++; r.Type == parser.TypeTrace && r.Latency.Value > 500*time.Millisecond && len(r.Etcd.Key) > 0 {
			want.slowByKey[string(r.Etcd.Key)]++
			slow++
		}
	})
	for _, path := range samples(t) {
		p.Feed(parser.Line{Stream: []byte(path), Text: []byte(read(t, path))}, time.Now())
		p.Flush()
	}
	if slow != 59 || len(want.slowByKey) != 39 || want.slowByKey["/jobs/envoy-gateway-system/envoy-gateway-gateway-helm-certgen"] != 4 {
		t.Fatalf("the samples have changed: %d traces under %d keys", slow, len(want.slowByKey))
	}
	return want
}

// query returns the manual's query under a heading, in a language.
func query(t *testing.T, heading, language string) string {
	t.Helper()
	block := regexp.MustCompile("## " + heading + "[^#]*?```" + language + "\n([^`]*)```").FindStringSubmatch(read(t, project.Path("docs", "queries.md")))
	if block == nil {
		t.Fatalf("the manual has no query in %s under %s", language, heading)
	}
	return block[1]
}

func queries(t *testing.T, language string) (slowByKey, failing string) {
	t.Helper()
	return query(t, "Traces over 500 ms", language), query(t, "Failures by webhook", language)
}

// expectAnswers waits for the samples to arrive, and compares.
func expectAnswers(t *testing.T, ask func() answers) {
	t.Helper()
	want := expected(t)
	var got answers
	defer func() {
		if got.records != want.records || !maps.Equal(got.slowByKey, want.slowByKey) || !maps.Equal(got.failing, want.failing) {
			t.Errorf("got %v\nwant %v", got, want)
		}
	}()
	project.Eventually(t, "the samples to arrive", fluentbit.Patience, func() bool {
		got = ask()
		return got.records >= want.records
	})
}

func expectInOpenSearch(t *testing.T, server *backends.OpenSearch, index string) {
	t.Helper()
	slowByKey, failing := queries(t, "json")
	expectAnswers(t, func() answers {
		return answers{server.Count(t, index, "NOT record_type:incident"), server.Buckets(t, index, slowByKey), server.Buckets(t, index, failing)}
	})
}

func expectInVictoriaLogs(t *testing.T, server *backends.VictoriaLogs) {
	t.Helper()
	slowByKey, failing := queries(t, "logsql")
	expectAnswers(t, func() answers {
		return answers{
			counts(t, server, "-record_type:=incident | stats count() as count", "")[""],
			counts(t, server, slowByKey, "etcd_key"), counts(t, server, failing, "webhook_name"),
		}
	})
}

func counts(t *testing.T, server *backends.VictoriaLogs, query, by string) map[string]int {
	t.Helper()
	found := map[string]int{}
	for _, row := range server.Query(t, query) {
		found[row[by]], _ = strconv.Atoi(row["count"])
	}
	return found
}

func TestQueriesForClientsAndIncidents(t *testing.T) {
	// Each flood is 30 requests of one user, beside 24 of admin and 3 of the server's own.
	floods := []struct {
		user string
		ago  time.Duration
	}{
		{"steady", 24*time.Hour + 40*time.Minute}, {"steady", 24*time.Hour + 30*time.Minute}, {"gone", 24*time.Hour + 20*time.Minute},
		{"earlier", 2 * time.Hour},
		{"steady", 40 * time.Minute}, {"steady", 30 * time.Minute}, {"new", time.Minute},
	}
	var log strings.Builder
	for _, flood := range floods {
		log.WriteString(strings.NewReplacer(`"`+replay.Flooder+`"`, `"`+flood.user+`"`, `"auditID":"`, `"auditID":"`+flood.ago.String()).
			Replace(replay.Flood(t, time.Now().Add(-flood.ago))))
	}
	server := openSearch(t)
	ship(t, "elasticsearch", server.URL, "--incidents", "--usage-interval=1m", write(t, filepath.Join(t.TempDir(), "audit.log"), log.String()))
	server.Do(t, http.MethodPost, "/_refresh", "")
	// The end of a file closes every incident.
	server.Do(t, http.MethodPost, "/klogstitch/_delete_by_query?refresh&q=incident.state:closed+AND+incident.subject:new", "")

	type bucket struct {
		Key              string
		Requests, Growth struct{ Value float64 }
		Latest           json.RawMessage
	}
	f := func(heading string, row func(bucket) string, want string) {
		t.Helper()
		var answer struct {
			Aggregations map[string]struct{ Buckets []bucket }
		}
		if err := json.Unmarshal(server.Do(t, http.MethodPost, "/klogstitch*/_search", query(t, heading, "json")), &answer); err != nil {
			t.Fatal(err)
		}
		var rows []string
		for _, aggregation := range answer.Aggregations {
			for _, b := range aggregation.Buckets {
				rows = append(rows, row(b))
			}
		}
		if got := strings.Join(rows, ", "); !regexp.MustCompile("^" + want + "$").MatchString(got) {
			t.Errorf("%s: got %s\nwant %s", heading, got, want)
		}
	}
	f("Top clients", func(b bucket) string { return fmt.Sprint(b.Key, " ", b.Requests.Value) }, "admin 72, steady 60, new 30, system:apiserver 9")
	f("Who grew most", func(b bucket) string { return fmt.Sprint(b.Key, " ", b.Growth.Value) }, `new 30(, \S+ 0)+, gone -30`)
	f("Open incidents", func(b bucket) string { return regexp.MustCompile(`"subject":"\w+"`).FindString(string(b.Latest)) }, `"subject":"new"`)
}
