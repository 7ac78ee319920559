package main

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"klogstitch.example/klogstitch/internal/event/eventtest"
)

func findingsOf(t *testing.T, records string) []any {
	t.Helper()
	var report struct{ Findings []any }
	if err := json.Unmarshal([]byte(outputOf(t, records, "report", "--format", "json")), &report); err != nil {
		t.Fatal(err)
	}
	return report.Findings
}

func TestCompactAndNestedRecordsGiveTheSameFindings(t *testing.T) {
	logs, _ := filepath.Glob("../../testdata/*/*.log")
	captures, _ := filepath.Glob("../../internal/report/summary/testdata/*/*.log")
	compared := 0
	for _, path := range append(logs, captures...) {
		whole := outputOf(t, "", "parse", path)
		if !strings.Contains(whole, `"record_type":"trace"`) {
			continue
		}
		want := findingsOf(t, whole)
		compared += len(want)
		for _, flags := range [][]string{{"--record_fields", "compact"}, {"--nest_under", "k8s"}} {
			if got := findingsOf(t, outputOf(t, "", append([]string{"parse", path}, flags...)...)); !reflect.DeepEqual(got, want) {
				t.Errorf("%s with %v:\n got %v\nwant %v", path, flags, got, want)
			}
		}
	}
	if compared == 0 {
		t.Error("no log has a finding")
	}
}

const sensitiveLog = `I0420 14:09:35.524359       1 trace.go:236] Trace[1]: "Update" user-agent:kubectl,audit-id:a1,client:10.9.8.7,url:/api/v1/namespaces/shop/secrets/db-pass,verb:PUT (20-Apr-2026 14:09:30.913) (total time: 4611ms):
Trace[1]: ["GuaranteedUpdate etcd3" audit-id:a1,key:/secrets/shop/db-pass,type:*core.Secret 4610ms (14:09:30.914)
Trace[1]:  ---"Txn call failed" err:User "alice" lost db-pass 4610ms (14:09:35.524)]
Trace[1]: [4.611191501s] [4.611191501s] END
I0420 14:09:35.600000       1 httplog.go:132] "HTTP" verb="LIST" URI="/api/v1/pods?token=hunter2" latency="4s" userAgent="curl" audit-ID="a2" srcIP="10.9.8.7:4711" resp=200
{"level":"warn","ts":"2026-04-20T14:09:35.500Z","caller":"txn/util.go:93","msg":"apply request took too long","took":"4.5s","expected-duration":"100ms","prefix":"read-only range ","request":"key:\"/registry/secrets/shop/db-pass\" limit:1 ","response":"range_response_count:1 size:9"}
time="2026-04-20T14:09:35Z" level=info msg="Slow SQL (started: 2026-04-20 14:09:31.1 +0000 UTC m=+1.0) (total time: 4.2s): SELECT * FROM kine WHERE name LIKE ? : [[/registry/secrets/shop/db-pass false]]"
{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"a3","stage":"ResponseComplete","requestURI":"/api/v1/namespaces/shop/secrets/db-pass?a=b\u0026token=hunter2","verb":"get","user":{"username":"alice"},"impersonatedUser":{"username":"bob@example.com"},"sourceIPs":["10.9.8.7"],"objectRef":{"resource":"secrets","namespace":"shop","name":"db-pass"},"responseStatus":{"message":"secrets \"db-pass\" is forbidden","code":500},"requestReceivedTimestamp":"2026-04-20T14:09:31.000000Z","stageTimestamp":"2026-04-20T14:09:35.700000Z","annotations":{"authorization.k8s.io/reason":"RBAC: allowed to User \"alice\""}}
what is this from 10.9.8.7
`

func shipped(t *testing.T, input string, flags ...string) string {
	path := filepath.Join(t.TempDir(), "out")
	status, stderr := runShip(t, input, append(flags, "--sink", "file", "--endpoint", path)...)
	text, err := os.ReadFile(path)
	if status != 0 || err != nil {
		t.Fatal(stderr, err)
	}
	return string(text)
}

func TestRedactInEveryCommand(t *testing.T) {
	const all = "--redact=client_ip,secret_names,url_query,usernames"
	values := []string{"db-pass", "hunter2", "10.9.8.7", "alice", "bob@example.com"}
	for name, input := range map[string]string{
		"log":     sensitiveLog,
		"stored":  outputOf(t, sensitiveLog, "parse", "--keep_raw"),
		"nested":  outputOf(t, sensitiveLog, "parse", "--keep_raw", "--nest_under", "k"),
		"compact": outputOf(t, sensitiveLog, "parse", "--record_fields", "compact"),
	} {
		for command, output := range map[string]string{
			"parse": outputOf(t, input, "parse", "--keep_raw", all),
			"ship":  shipped(t, input, "--keep_raw", all),
			"json":  outputOf(t, input, "report", "--format", "json", all),
			"page":  outputOf(t, input, "report", "--format", "html", all),
		} {
			for _, value := range values {
				if !strings.Contains(input, value) || strings.Contains(output, value) || !strings.Contains(output, "redacted-") {
					t.Errorf("%s of the %s input shows %s, or no hash: %.3000s", command, name, value, output)
				}
			}
		}
	}
}

func TestShipSendsNestedRecords(t *testing.T) {
	flags := []string{"--nest_under", "k", "--add_fields", "node=a", "--record_fields", "compact", "--record_types", "trace"}
	want := outputOf(t, sensitiveLog, append([]string{"parse"}, flags...)...)
	for _, input := range []string{sensitiveLog, want} {
		path := filepath.Join(t.TempDir(), "out")
		status, stderr := runShip(t, input, append(flags, "--sink", "file", "--endpoint", path)...)
		got, _ := os.ReadFile(path)
		if warned := strings.Contains(stderr, "as they are"); status != 0 || string(got) != want || warned != (input == want) {
			t.Errorf("%s\n got %s\nwant %s", stderr, got, want)
		}
	}
}

func TestPlantedNames(t *testing.T) {
	text, err := os.ReadFile("../../testdata/redaction.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		var c struct {
			Case, Input, Redact string
			Gone, Kept          []string
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		flag, stored := "--redact="+c.Redact, outputOf(t, c.Input, "parse", "--keep_raw", "--nest_under=k")
		inputs := []string{c.Input, stored}
		if c.Input[0] == '{' { // as the filter writes an event that Fluent Bit has parsed
			inputs = append(inputs, strings.TrimSuffix(stored, "}\n")+","+c.Input[1:])
		}
		for _, input := range inputs {
			records := []string{outputOf(t, input, "parse", "--keep_raw", flag), shipped(t, input, "--keep_raw", flag)}
			for i, output := range append(records, outputOf(t, input, "report", "--format=html", flag)) {
				has := func(word string) bool { return strings.Contains(output, word) }
				lacks := func(word string) bool { return i < len(records) && !has(word) }
				if slices.ContainsFunc(c.Gone, has) || slices.ContainsFunc(append(c.Kept, "record_type"), lacks) {
					t.Errorf("%s: %s became %.3000s", c.Case, input, output)
				}
			}
		}
	}
}

func TestEveryCommandRemovesObjectsThatSpanPieces(t *testing.T) {
	input := `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"a","stage":"ResponseComplete","requestURI":"/x","responseObject":{"a":"` +
		strings.Repeat("zz", 2<<20) + `"},"stageTimestamp":"2026-04-20T14:09:35.700000Z"}`
	const flag = "--redact=audit_objects"
	for _, output := range []string{outputOf(t, input, "parse", flag), shipped(t, input, flag), outputOf(t, input, "report", "--format=json", flag)} {
		if strings.Contains(output, "zz") || strings.Contains(output, "truncated") || !strings.Contains(output, "14:09:35.7") {
			t.Errorf("got %.1000s", output)
		}
	}
}

func TestReportRedactsPaths(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"192.0.2.1.log": sensitiveLog, "192.0.2.2.log": eventtest.TraceStart + eventtest.TraceEnd} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for format := range reportFormats {
		var stdout bytes.Buffer
		args := []string{"report", "--redact=client_ip", "--format", format, dir, filepath.Join(dir, "192.0.2.3", "missing.log")}
		status := run(t.Context(), args, strings.NewReader(""), &stdout, io.Discard)
		if got := stdout.String(); status != exitFailure || strings.Contains(got, "192.0.2.") || !strings.Contains(got, "missing.log") {
			t.Errorf("status %d, and as %s: %.3000s", status, format, got)
		}
	}
}
