package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"klogstitch.example/klogstitch/internal/report"
)

const klogLine = "I0420 14:09:08.939553       1 a.go:1] x\n"

func reportOf(t *testing.T, stdin string, names ...string) (r report.Report) {
	t.Helper()
	stdout, stderr, _ := runReport(t, stdin, append(names, "--format", "json")...)
	if err := json.Unmarshal([]byte(stdout), &r); err != nil {
		t.Fatal(err, stderr)
	}
	return r
}

func savedAs(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func slowAuditEvent(size int) string {
	return `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"RequestResponse","auditID":"1","stage":"ResponseComplete",` +
		`"requestURI":"/api/v1/pods","verb":"list","responseStatus":{"code":200},"responseObject":{"a":"` + strings.Repeat("x", size) + `"},` +
		`"requestReceivedTimestamp":"2026-04-20T14:00:00.000001Z","stageTimestamp":"2026-04-20T14:00:09.000001Z"}` + "\n"
}

func inCRI(text string) string {
	const start, piece = "2026-04-20T14:00:09Z stdout ", 16 << 10
	var out strings.Builder
	for line := range strings.Lines(text) {
		for ; len(line) > piece; line = line[piece:] {
			out.WriteString(start + "P " + line[:piece] + "\n")
		}
		out.WriteString(start + "F " + line)
	}
	return out.String()
}

func TestLongAuditEventCountsOnce(t *testing.T) {
	f := func(name string, size int, form func(event string) string) {
		t.Helper()
		want, got := reportOf(t, form(slowAuditEvent(1))), reportOf(t, form(slowAuditEvent(size)))
		if got.Input.SlowRequests != 1 || got.Input.AuditEvents != 1 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v, %q\nwant %+v", name, got.Input, got.Capped, want.Input)
		}
	}
	log := strings.Repeat(klogLine, 4000) // longer than what a file's form is told from
	f("alone", 3<<20, func(event string) string { return event })
	f("in a container", 3<<20, inCRI)
	f("after a log", 3<<20, func(event string) string { return log + event })
	f("after a log, in a container", 34<<20, func(event string) string { return inCRI(log + event) })
	f("stored", 3<<20, func(event string) string { return outputOf(t, event, "parse") })

	cut := reportOf(t, slowAuditEvent(3 << 20)[:5<<19]+"\nno log line\n")
	if in := cut.Input; in.AuditEvents != 1 || in.Lines != 2 || in.UnreadLines != 1 || in.Records != 0 {
		t.Errorf("an event without its end: %+v", in)
	}
}

func TestLongStoredRecordIsWholeAnywhere(t *testing.T) {
	record := `{"record_type":"log","level":"info","message":"` + strings.Repeat("x", 3<<20) + "\"}\n"
	for _, before := range []string{"", slowAuditEvent(1) + strings.Repeat(klogLine, 4000)} {
		if !strings.HasSuffix(outputOf(t, before+record, "parse"), record) || reportOf(t, before+record).Input.UnreadLines > 0 {
			t.Errorf("it is split after %d bytes", len(before))
		}
	}
}

func TestCompactRecordsRepeatTheirLog(t *testing.T) {
	want := reportOf(t, "", reportSample)
	got := reportOf(t, outputOf(t, "", "parse", "--record_fields", "compact", reportSample), reportSample, "-")
	if len(want.Webhooks) == 0 || want.Webhooks[0].Failures == 0 || !reflect.DeepEqual(got.Webhooks, want.Webhooks) || got.Summary != want.Summary {
		t.Errorf(" got %s %+v\nwant %s %+v", got.Summary, got.Webhooks, want.Summary, want.Webhooks)
	}
}

// searchPage is the answer to a search, with one hit.
func searchPage(before, total string) string {
	return fmt.Sprintf(`{"took":1,%s"hits":{"total":%s,"hits":[{"_index":"i","_source":{"log":%q}}]}}`+"\n", before, total, klogLine)
}

func TestReportTellsWhatASearchLacks(t *testing.T) {
	f := func(answer string, wantStatus int, want string) {
		t.Helper()
		var indented bytes.Buffer
		forms := []string{answer}
		if json.Indent(&indented, []byte(answer), "", "  ") == nil {
			forms = append(forms, indented.String())
		}
		for _, answer := range forms {
			for format := range reportFormats {
				stdout, stderr, status := runReport(t, answer, "--format", format)
				words := strings.Join(strings.Fields(strings.ReplaceAll(stdout, "`", "")), " ")
				if status != wantStatus || !strings.Contains(words, want) || !strings.Contains(stderr, want) ||
					strings.Contains(words, "could not be read as") || strings.Contains(words, "is empty") {
					t.Errorf("%s, %s: status %d, want %d and %q in:\n%.1500s%s", answer, format, status, wantStatus, want, stdout, stderr)
				}
			}
		}
	}
	f(searchPage("", `{"value":4506,"relation":"eq"}`), exitOK, "4506 hits")
	f(searchPage("", "4506"), exitOK, "4506 hits")
	f(searchPage("", `{"value":1,"relation":"gte"}`), exitOK, "more than 1 hits")
	f(searchPage(`"timed_out":true,`, "1"), exitOK, "the search timed out")
	const shards = `"_shards":{"total":5,"failed":2,"failures":[{"shard":0,"reason":{"type":"t","reason":"Data too large"}}]},`
	f(searchPage(shards, "1"), exitOK, "2 of 5 shards failed")
	f(searchPage(shards, "1"), exitOK, "Data too large")
	f(`{"_shards":{"failed":0},"hits":{"hits":[],"total":{"value":7}},"timed_out":false}`, exitFailure, "7 hits")
	f(`{"hits":{"hits":[{"_source":{"log":"`+strings.TrimSpace(klogLine)+`"}}],"total":1},"timed_out":true}`, exitOK, "the search timed out")

	const failure = `{"error":{"root_cause":[{"type":"t","reason":"Result window is too large\u001b"}],"type":"u","reason":"all shards failed"},"status":400}`
	f(failure, exitFailure, "Result window is too large")
	f(searchPage("", "1")+failure, exitFailure, "Result window is too large")
	f(failure+"\n"+searchPage("", "1"), exitFailure, "Result window is too large")
	f(`{"error":{"root_cause":[],"type":"search_phase_execution_exception"},"status":503}`, exitFailure, "search_phase_execution_exception")
	f(`{"error":"Incorrect HTTP method","status":405}`, exitFailure, "Incorrect HTTP method")

	if got := outputOf(t, `{"error":"of a program","status":500}`+"\n"+klogLine, "parse"); strings.Count(got, "\n") != 2 {
		t.Errorf("a program's log: %s", got)
	}
}

func TestPagesInSeveralFilesAreOneAnswer(t *testing.T) {
	f := func(want string, totals ...string) {
		t.Helper()
		var names []string
		for _, total := range totals {
			names = append(names, savedAs(t, "page.json", searchPage("", total)))
		}
		got := ""
		if first := reportOf(t, "", names...).Findings[0]; first.Kind == report.KindUnreadable {
			got = strings.Join(first.Evidence, "\n")
		}
		if !strings.Contains(got, want) || (got == "") != (want == "") || strings.Contains(got, "\n") {
			t.Errorf("%s: got %q, want %q", totals, got, want)
		}
	}
	f("", "2", "2")
	f("2 of the search's 3 hits", "3", "3")
	f("1 of the search's 2 hits", "1", "2")
}
