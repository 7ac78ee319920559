package main

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"testing"
)

// searchMock scrolls through records, 100 to a page.
type searchMock struct {
	records []string
	// change may replace the answer for a page, which counts from 1.
	change func(page int, answer string) (int, string)

	mu       sync.Mutex
	page     int
	requests []string
}

func (m *searchMock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	m.requests = append(m.requests, fmt.Sprint(r.Method, " ", r.URL, " ", r.Header.Get("Authorization"), " ", string(body)))
	if r.Method == http.MethodDelete {
		return
	}
	if m.page > 0 && !strings.Contains(string(body), fmt.Sprintf(`"id-%d"`, m.page)) {
		http.Error(w, "not the latest scroll id", http.StatusNotFound)
		return
	}
	var hits []string
	for _, record := range m.records[min(100*m.page, len(m.records)):min(100*(m.page+1), len(m.records))] {
		hits = append(hits, `{"_index":"i","_source":`+record+"}")
	}
	m.page++
	status, answer := http.StatusOK, fmt.Sprintf(`{"_scroll_id":"id-%d","timed_out":false,"_shards":{"total":2,"successful":2,"failed":0},`+
		`"hits":{"total":{"value":%d,"relation":"eq"},"hits":[%s]}}`, m.page, len(m.records), strings.Join(hits, ","))
	if m.change != nil {
		status, answer = m.change(m.page, answer)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, answer)
}

func (m *searchMock) start(t *testing.T) string {
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	return "--endpoint=" + server.URL
}

func storedRecords(t *testing.T, flags ...string) []string {
	args := append([]string{"parse", "../../testdata/audit/v1.33.log", "--incidents", "--usage_interval=1m"}, flags...)
	return strings.Split(strings.TrimSpace(outputOf(t, "", args...)), "\n")
}

func manyRecords() (records []string) {
	for i := range 250 {
		records = append(records, fmt.Sprintf(`{"@timestamp":"2026-04-20T14:09:08.%03dZ","record_type":"log","level":"info","message":"x"}`, i))
	}
	return records
}

func TestABackEndGivesTheReportOfAFile(t *testing.T) {
	for _, flags := range [][]string{nil, {"--nest_under=k"}, {"--record_types=incident,usage"}, {"--record_types=incident,usage", "--nest_under=k"}} {
		mock := &searchMock{records: storedRecords(t, flags...)}
		want := reportOf(t, strings.Join(mock.records, "\n"))
		got := reportOf(t, "", mock.start(t))
		renamed := strings.ReplaceAll(asJSON(got.Findings), "klogstitch*", "standard input")
		if len(got.Load) == 0 || len(got.Findings) < 2 || renamed != asJSON(want.Findings) || got.Input != want.Input || !reflect.DeepEqual(got.Load, want.Load) {
			t.Errorf("%q:\n got %s %+v\nwant %s %+v", flags, got.Summary, got.Input, want.Summary, want.Input)
		}
	}
}

func TestTheSearchHasTheFlags(t *testing.T) {
	mock := &searchMock{records: manyRecords()}
	server := httptest.NewTLSServer(mock)
	defer server.Close()
	ca := savedAs(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	runReport(t, "", "--endpoint", server.URL+"/es/_bulk", "--tls_ca_file", ca, "--api_key=secret", "--index=logs", "--index_daily",
		"--since=2026-04-20T16:00:00+02:00", "--until=2026-04-20T15:00", "--cluster", `pr"od`)
	want := [][]string{
		{"POST /es/logs-%2A/_search?", `"gte":"2026-04-20T14:00:00.000Z"`, `"lte":"2026-04-20T15:10:00.000Z"`, `"query":"pr\"od"`},
		{"POST /es/_search/scroll ", "id-1"}, {"POST /es/_search/scroll ", "id-2"}, {"DELETE /es/_search/scroll ", "id-3"},
	}
	if len(mock.requests) != len(want) {
		t.Fatalf("got %q", mock.requests)
	}
	for i, parts := range want {
		for _, part := range append(parts, " ApiKey secret ") {
			if !strings.Contains(mock.requests[i], part) {
				t.Errorf("no %s in %s", part, mock.requests[i])
			}
		}
	}
}

func TestWhatABackEndLacksIsInTheReportAndTheStatus(t *testing.T) {
	f := func(page, status int, old, replacement string, records int, want string) {
		t.Helper()
		change := func(n int, answer string) (int, string) {
			if n != page {
				return http.StatusOK, answer
			}
			if old == "" {
				return status, replacement
			}
			return status, strings.Replace(answer, old, replacement, 1)
		}
		args := func() []string {
			return []string{(&searchMock{records: manyRecords(), change: change}).start(t), "--bearer_token=hunter2"}
		}
		stdout, stderr, exit := runReport(t, "", args()...)
		if exit != exitFailure || !strings.Contains(stderr, want) || strings.Contains(stdout+stderr, "hunter2") {
			t.Errorf("%s: exit %d: %s", want, exit, stderr)
		}
		if r := reportOf(t, "", args()...); r.Input.Records != records || !strings.Contains(asJSON(r.Findings[0].Evidence), want) {
			t.Errorf("%s: %d records, and %+v", want, r.Input.Records, r.Findings[0])
		}
	}
	f(1, 401, "", `{"error":"bad token hunter2"}`, 0, "401 Unauthorized")
	f(1, 200, "", `{"version":{}}`, 0, "not a search")
	f(2, 503, "", "busy", 100, "on page 2")
	f(2, 404, "", `{"error":{"reason":"No search context found"}}`, 100, "100 of its 250 hits")
	f(3, 200, `}]}}`, "", 200, "cut off")
	f(2, 200, "", `{"_scroll_id":"id-2","hits":{"hits":[]}}`, 100, "100 of its 250 hits")
	f(1, 200, `"_scroll_id":"id-1",`, "", 100, "no _scroll_id")
	f(2, 200, `"timed_out":false`, `"timed_out":true`, 250, "timed out")
	f(1, 200, `"successful":2`, `"successful":1`, 250, "1 of 2 shards failed")
	f(3, 200, `"failed":0`, `"failed":1,"failures":[{"reason":{"type":"t","reason":"Data too large"}}]`, 250, "Data too large")
}

func TestWrongUsesOfABackEnd(t *testing.T) {
	f := func(wantStatus int, want string, args ...string) {
		t.Helper()
		if _, stderr, status := runReport(t, klogLine, args...); status != wantStatus || !strings.Contains(stderr, want) {
			t.Errorf("%q: status %d: %s", args, status, stderr)
		}
	}
	empty := new(searchMock).start(t)
	f(exitFailure, "found no record", empty)
	f(exitUsage, "either files or --endpoint", empty, "a.log")
	f(exitUsage, "--index needs --endpoint", "--index=a")
	f(exitUsage, "endpoint is missing", "--endpoint=")
	f(exitUsage, "lower-case", empty, "--index=a/_doc")
}
