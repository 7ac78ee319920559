//go:build integration

// klogstitch report --endpoint, on a real OpenSearch.

package delivery

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"klogstitch.example/klogstitch/test/internal/project"
)

type reported struct {
	Summary  string
	Input    struct{ Records int }
	Findings []struct{ Kind, Severity, Cause, Subject, Start, End string }
	Load     []any
}

func reportWith(t *testing.T, wantStatus int, args ...string) (r reported, messages string) {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), project.CLI(t), append([]string{"report", "--format=json"}, args...)...)
	cmd.Stderr = &stderr
	output, _ := cmd.Output()
	if err := json.Unmarshal(output, &r); err != nil || cmd.ProcessState.ExitCode() != wantStatus {
		t.Fatalf("%q: exit %d, %v: %s", args, cmd.ProcessState.ExitCode(), err, stderr.String())
	}
	return r, stderr.String()
}

func TestReportFromOpenSearchIsThatOfTheStoredRecords(t *testing.T) {
	server := openSearch(t)
	node := project.Path("internal", "report", "summary", "testdata", "nodes", "v1.33")
	// The index shared has no template, so its cluster is text. Another program writes to it too.
	server.Do(t, http.MethodPost, "/shared/_doc", `{"@timestamp":"2026-04-20T14:09:08Z","cluster":"prod","log":"hello"}`)
	for index, flags := range map[string][]string{"klogstitch": {"--index_daily"}, "shared": {"--nest_under=k"}} {
		options := []string{node, "--incidents", "--usage_interval=1m", "--min_latency=500ms", "--record_fields=compact"}
		file := filepath.Join(t.TempDir(), "records")
		ship(t, "file", file, append(options, "--add_fields=node=cp-1,cluster=prod")...)
		for _, cluster := range []string{"prod", "prod-eu"} {
			ship(t, "elasticsearch", server.URL, append(append(flags, options...), "--index", index, "--add_fields=node=cp-1,cluster="+cluster)...)
		}
		server.Do(t, http.MethodPost, "/_refresh", "")

		want, _ := reportWith(t, 0, file)
		got, _ := reportWith(t, 0, "--endpoint", server.URL, "--index", index+"*", "--cluster=prod")
		if len(want.Findings) < 5 || len(want.Load) == 0 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", index, got, want)
		}
	}
}

func TestReportPagesPastTenThousandHits(t *testing.T) {
	const recent, old = 25_000, 300
	var log strings.Builder
	now := time.Now().UTC()
	for i := range recent + old {
		at := now.Add(-time.Minute) // one time for all, so that no order tells them apart
		if i < old {
			at = now.Add(-2 * time.Hour)
		}
		fmt.Fprintf(&log, "I%s 1 a.go:1] line %d\n", at.Format("0102 15:04:05.000000"), i)
	}
	server := openSearch(t)
	server.Do(t, http.MethodPut, "/klogstitch", `{"settings":{"number_of_shards":3}}`)
	ship(t, "elasticsearch", server.URL, write(t, filepath.Join(t.TempDir(), "log"), log.String()))
	server.Do(t, http.MethodPost, "/_refresh", "")

	if got, _ := reportWith(t, 0, "--endpoint", server.URL, "--since=1h"); got.Input.Records != recent {
		t.Errorf("the last hour has %d records", got.Input.Records)
	}
	if got, _ := reportWith(t, 0, "--endpoint", server.URL); got.Input.Records != recent+old {
		t.Errorf("all has %d records", got.Input.Records)
	}
	if stats := server.Do(t, http.MethodGet, "/_stats/search?filter_path=_all.total.search.scroll_current", ""); !strings.Contains(string(stats), ":0}") {
		t.Errorf("a scroll was left open: %s", stats)
	}

	// A shard that cannot sort by its time fails.
	server.Do(t, http.MethodPut, "/broken", `{"mappings":{"properties":{"@timestamp":{"type":"text"}}}}`)
	server.Do(t, http.MethodPost, "/broken/_doc?refresh", `{"@timestamp":"x","record_type":"log"}`)
	got, messages := reportWith(t, 1, "--endpoint", server.URL, "--index=klogstitch,broken")
	if got.Findings[0].Kind != "unreadable" || !strings.Contains(messages, "1 of 4 shards failed") || got.Input.Records != recent+old {
		t.Errorf("got %+v, and %s", got, messages)
	}
	if _, messages = reportWith(t, 1, "--endpoint", server.URL, "--index=absent*"); !strings.Contains(messages, "no such index") {
		t.Errorf("got %s", messages)
	}
}
