package cloudlog

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"klogstitch.example/klogstitch/internal/disksort"
)

var trace = []string{
	`I0420 14:09:08.939553       1 trace.go:236] Trace[16]: "Update" verb:PUT (20-Apr-2026 14:09:08.247) (total time: 691ms):`,
	`Trace[16]: ["GuaranteedUpdate etcd3" key:/leases/a 691ms (14:09:08.248)`,
	`Trace[16]:  ---"Txn call completed" 690ms (14:09:08.939)]`,
	`Trace[16]: [691.503907ms] [691.503907ms] END`,
}

// read returns each line as "stream|time|text".
func read(r io.Reader) (lines []string, err error) {
	_, err = Reader{Warn: func(string) {}, Emit: func(line Line) error {
		lines = append(lines, line.Writer+"|"+line.Time.Format(time.RFC3339Nano)+"|"+string(line.Text))
		return nil
	}}.ReadJSON(r)
	return lines, err
}

// texts returns the lines of an export without their stream and time.
func texts(t *testing.T, export string) []string {
	t.Helper()
	lines, err := read(strings.NewReader(export))
	if err != nil {
		t.Fatal(err)
	}
	for i, line := range lines {
		lines[i] = strings.SplitN(line, "|", 3)[2]
	}
	return lines
}

func event(stream string, millis int, message string) string {
	quoted, _ := json.Marshal(message)
	return fmt.Sprintf(`{"logStreamName":%q,"timestamp":%d,"message":%s}`, stream, millis, quoted)
}

func events(list ...string) string { return `{"events":[` + strings.Join(list, ",") + `]}` }

func TestIsJSON(t *testing.T) {
	f := func(head string, want bool) {
		t.Helper()
		if got := isJSON([]byte(head)); got != want {
			t.Errorf("isJSON(%q) = %v, want %v", head, got, want)
		}
	}
	f("{\n", true)
	f("[\r\n", true)
	f("[]\n", true)
	f(byteOrderMark+"[\n  {\n", true)
	f(`{"events": [], "searchedLogStreams": []}`, true)
	f(`{"nextToken": "x", "events": [{"timestamp": 1, "message": "m"}]}`, true)
	f(`{"events": [{"logStreamName": "kube-apiserver-audit-1", "timestamp": 1, "message": "{\"kind`, true)
	f(`[{"insertId": "a", "labels": {"authorization`, true)
	f(`{"category": "kube-audit", "properties": {"log": "{\"kind\":\"Event\"}"}}`, true)
	f(`{"records": [{"operationName": "Microsoft.ContainerService/managedClusters/diagnosticLogs/Read", "prop`, true)

	f("", false)
	f("\n \n", false)
	f(trace[0], false)
	f("{}\n", false)
	f("[]\nI0420 and a log", false)
	f("[pod/kube-apiserver-a/kube-apiserver] "+trace[0], false)
	f("[2026-04-20 14:09:08] text", false)
	f(`["a", "b"]`, false)
	f("{not JSON}\n", false)
	f("{\n  \"kind\": \"Pod\",\n", false)
	f(`{"ts":1776694148939.553,"caller":"trace/trace.go:236","msg":"m","v":0}`, false)
	f(`{"ts":1776694148939.553,"msg":"m","events":[],"logName":"x"}`, false)
	f(`{"log":"I0420 x\n","stream":"stderr","time":"2026-04-20T14:09:08.9Z"}`, false)
	f(`{"level":"warn","ts":"2026-04-20T14:09:08.9Z","logger":"etcd-client","msg":"retrying"}`, false)
	f(`{"@timestamp":"2026-04-20T14:09:08.9Z","record_type":"log","message":"m"}`, false)
	f(`{"timestamp":"2026-04-20T14:09:08.9Z","message":"an application's line"}`, false)
	f(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata"}`, false)
	f(`{"__REALTIME_TIMESTAMP":"1776694148939553","MESSAGE":"m"}`, false)
}

func TestFormats(t *testing.T) {
	f := func(export string, want ...string) {
		t.Helper()
		if !isJSON([]byte(export)) {
			t.Errorf("not detected: %s", export)
		}
		for _, r := range []io.Reader{strings.NewReader(export), iotest.OneByteReader(strings.NewReader(export)), iotest.DataErrReader(strings.NewReader(export))} {
			if got, err := read(r); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s\n got %q, %v\nwant %q", export, got, err, want)
			}
		}
	}
	const at = "|2026-04-20T14:09:08.939Z|"

	// EKS: pages, get-log-events, Logs Insights, an event of several lines, bytes that are not UTF-8.
	f(`{"events":[{"logStreamName":"a","timestamp":1776694148939,"message":"one","ingestionTime":1,"eventId":"2"}],"nextToken":"t"}
	   {"events":[], "searchedLogStreams":[{"logStreamName":"a"}]}
	   {"events":[{"logStreamName":"b","timestamp":1776694148939,"message":"two\r\nthree \u00e9`+"\xff"+`\n"}]}`,
		"a"+at+"one", "b"+at+"two", "b"+at+"three é\xff")
	f(`{"events":[{"timestamp":1776694148939,"message":""}]}`, at)
	f(`{"results":[[{"field":"@timestamp","value":"2026-04-20 14:09:08.939"},{"field":"@logStream","value":"a"},{"field":"@message","value":"one"}]],"status":"Complete"}`,
		"a"+at+"one")

	// GKE.
	gke := func(fields string) string {
		return `[{"insertId":"x",` + fields + `,"logName":"projects/p/logs/container.googleapis.com%2Fapiserver",
		  "resource":{"labels":{"cluster_name":"c","component_location":"z"}},"timestamp":"2026-04-20T16:09:08.939+02:00"}]`
	}
	const server, location = "c/apiserver/z" + at, `"sourceLocation":{"file":"a.go","line":"7"}`
	f(gke(`"jsonPayload":{"message":"m","pid":"11"},"severity":"WARNING",`+location), server+"W0420 14:09:08.939000      11 a.go:7] m")
	f(gke(`"jsonPayload":{"message":"m","pid":11},"severity":"CRITICAL",`+location), server+"F0420 14:09:08.939000      11 a.go:7] m")
	f(gke(`"textPayload":"m",`+location), server+"I0420 14:09:08.939000       0 a.go:7] m")
	f(gke(`"textPayload":"E0420 14:09:08.939000 1 a.go:7] m",`+location), server+"E0420 14:09:08.939000 1 a.go:7] m")
	f(gke(`"jsonPayload":{"message":"Trace[1]: [1s] [1s] END","pid":"11"},`+location), server+"Trace[1]: [1s] [1s] END")
	f(gke(`"jsonPayload":{"message":"no header"}`), server+"no header")
	f(gke(`"jsonPayload":{"message": "m", "user": "u"}`), server+`{"message":"m","user":"u"}`)
	f(gke(`"protoPayload":{`+"\n"+`"methodName": "io.k8s.core.v1.pods.get"}`), server+`{"methodName":"io.k8s.core.v1.pods.get"}`)
	f(`{"entries":[{"insertId":"x"}]}`, `|0001-01-01T00:00:00Z|{"insertId":"x"}`)

	// AKS: a storage account's lines, an event hub's batch, both Log Analytics tables.
	const record = `{"category":"kube-apiserver","time":"2026-04-20T14:09:08.9390000Z","properties":{"log":"one\n","stream":"stderr","pod":"p"}}`
	f(record+"\r\n"+record, "kube-apiserver/p"+at+"one", "kube-apiserver/p"+at+"one")
	f(`{"records":[`+record+`,{"category":"kube-audit","time":"2026-04-20T14:09:08.939Z","properties":{"log":{"kind": "Event"},"pod":"p"}}]}`,
		"kube-apiserver/p"+at+"one", "kube-audit/p"+at+`{"kind":"Event"}`)
	f(`{"category":"guard","time":"2026-04-20T14:09:08.939Z","properties":"{\"log\":\"one\",\"pod\":\"p\"}"}`, "guard/p"+at+"one")
	f(`[{"Category":"kube-apiserver","Message":"one","PodName":"p","TimeGenerated":"2026-04-20T14:09:08.939Z"}]`, "kube-apiserver/p"+at+"one")
	f(`[{"Category":"kube-apiserver","TimeGenerated":"2026-04-20T14:09:08.939Z","log_s":"one","pod_s":"p"}]`, "kube-apiserver/p"+at+"one")
	f(`[{"TimeGenerated":"2026-04-20T14:09:08.939Z","Verb":"get"}]`, at+`{"TimeGenerated":"2026-04-20T14:09:08.939Z","Verb":"get"}`)

	// Audit events come out on one line, however they were kept.
	f(events(event("a", 1776694148939, "{\n  \"kind\": \"Event\"\n}")), "a"+at+`{"kind":"Event"}`)
	f(`[{"Annotations":"{\"a\": \"b\"}","AuditId":"1","ObjectRef":"None","PodName":"p","SourceIps":["::1"],"TimeGenerated":"2026-04-20T14:09:08.939Z","Verb":"get"}]`,
		"p"+at+`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"1","verb":"get","sourceIPs":["::1"],"annotations":{"a":"b"}}`)

	// A shipper's document inside an event, and a hit that has fields for its source.
	f(events(event("a", 1776694148939, `{"log":"one","stream":"stderr"}`)), "a"+at+"one")
	f(`{"hits":{"hits":[{"_index":"i","fields":{"@timestamp":["2026-04-20T14:09:08.939Z"],"log":["one"]}}]}}`, at+"one")

	// An entry of no known shape, or without a time, keeps its place.
	f(events(event("", 1776694148939, "one"), `{"other": [1, 2]}`, `{"timestamp":"soon","message":"two"}`),
		at+"one", at+`{"other":[1,2]}`, at+"two")
}

func TestOrderDoesNotDependOnDirection(t *testing.T) {
	want := slices.Concat([]string{"a", "b"}, trace, []string{"c", "d", "e"})
	for _, times := range [][]int{
		{1, 2, 3, 4, 5, 6, 7, 8, 9},
		{1, 1, 2, 2, 2, 2, 3, 3, 3},
		{1, 1, 1, 2, 2, 3, 3, 4, 4},
		{1, 1, 1, 1, 1, 1, 1, 1, 1},
	} {
		var list []string
		for i, line := range want {
			list = append(list, event("s", times[i], line))
		}
		for range 2 {
			if got := texts(t, events(list...)); !slices.Equal(got, want) {
				t.Errorf("%s\ngot %q", list, got)
			}
			slices.Reverse(list)
		}
	}
}

func TestShuffledTiesKeepTracesWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	list := []string{event("s", 1, "plain")}
	for _, line := range trace {
		list = append(list, event("s", 1, line), event("s", 1, strings.Replace(line, "[16]", "[17]", 1)))
	}
	for range 50 {
		random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
		got := texts(t, events(list...))
		header := slices.Index(got, trace[0])
		if len(got) != len(list) || slices.Index(got, trace[3]) != header+3 ||
			!slices.Contains(got[header:header+3], trace[1]) || !slices.Contains(got[header:header+3], trace[2]) {
			t.Fatalf("got %q", got)
		}
	}
}

// largeExport is newest first, three entries to a timestamp, and too large for one run.
func largeExport() (export string, count int) {
	list := make([]string, 2*disksort.InMemory+7)
	for i := range list {
		list[len(list)-1-i] = event("s", 1+i/3, fmt.Sprint(i))
	}
	return events(list...), len(list)
}

func TestLargeExportIsSortedOnDisk(t *testing.T) {
	export, count := largeExport()
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	got := texts(t, export)
	if len(got) != count {
		t.Fatalf("got %d lines, want %d", len(got), count)
	}
	for i, line := range got {
		if line != fmt.Sprint(i) {
			t.Fatalf("line %d is %s", i, line)
		}
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}

	file := filepath.Join(dir, "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", filepath.Join(file, "dir"))
	if _, err := read(strings.NewReader(export)); err == nil || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("with no room to sort in: %v", err)
	}
}

func TestBrokenExport(t *testing.T) {
	f := func(r io.Reader, wantLines int, want string) {
		t.Helper()
		got, err := read(r)
		if len(got) != wantLines || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %q, %v; want %d lines and %q", got, err, wantLines, want)
		}
	}
	good := event("s", 1, "one")
	f(strings.NewReader(`{"events":[`+good+`,{"timestamp":2,"mess`), 1, "after 1 whole entries: the JSON is cut off")
	f(strings.NewReader(`[`+good+`,{"timestamp":oops},`+good+`]`), 1, "after 1 whole entries: invalid JSON")
	f(strings.NewReader(`[`+good+`,7]`), 1, "not a JSON object")
	f(strings.NewReader(events(good)+"\nAn error occurred (ThrottlingException)\n"), 1, "not a JSON object")
	f(io.MultiReader(strings.NewReader(`[`+good+`,`), iotest.ErrReader(errors.New("disk on fire"))), 1, "disk on fire")
	f(io.MultiReader(strings.NewReader(good), iotest.ErrReader(errors.New("disk on fire"))), 1, "disk on fire")

	whole := `{"events": [` + good + `, ` + good + `], "nextToken": "t"}`
	for cut := 1; cut < len(whole); cut++ {
		f(strings.NewReader(whole[:cut]), strings.Count(whole[:cut], good), "cut off")
	}
}

func TestBadLineDoesNotEndAnExportOfLines(t *testing.T) {
	record := func(text string) string {
		return `{"category":"kube-apiserver","time":"2026-04-20T14:09:08Z","properties":{"log":"` + text + `"}}` + "\n"
	}
	for _, bad := range []string{record("x")[:40], `{"category":oops}`, "not JSON", strings.Repeat("[", 200)} {
		got, err := read(strings.NewReader(byteOrderMark + record("one") + bad + "\n\n" + record("two") + bad))
		const at = "|2026-04-20T14:09:08Z|"
		if want := []string{at + bad, at + bad, "kube-apiserver" + at + "one", "kube-apiserver" + at + "two"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		if err == nil || !strings.Contains(err.Error(), "after 1 whole entries") || !strings.Contains(err.Error(), "as text: 2") {
			t.Errorf("%s: got %v", bad, err)
		}
	}
	fire := errors.New("disk on fire")
	if got, err := read(io.MultiReader(strings.NewReader(record("one")+record("two")), iotest.ErrReader(fire))); len(got) != 2 || !errors.Is(err, fire) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestHugeEntry(t *testing.T) {
	for pad := range 8 { // the cut meets each byte of an escape
		huge := event("s", 1, strings.Repeat("x", maxTextBytes-8+pad)+strings.Repeat("<\"", 100))
		got, err := read(strings.NewReader(events(huge, event("s", 2, "next"))))
		if len(got) != 2 || len(got[0]) > maxTextBytes+50 || !strings.HasSuffix(got[1], "next") || !strings.Contains(fmt.Sprint(err), "left out: 1") {
			t.Fatalf("%d lines, %v", len(got), err)
		}
	}
	good := event("s", 1, "one")
	got, err := read(strings.NewReader(events(good, `{"a":[`+strings.Repeat(`"xxxxxxxxxxxxxxx",`, maxEntryBytes/16)+`1]}`)))
	if len(got) != 1 || !errors.Is(err, errTooLarge) {
		t.Errorf("%d lines, %v", len(got), err)
	}
	got, err = read(strings.NewReader(good + "\n" + event("s", 1, strings.Repeat("x", maxTextBytes)) + "\n" + good))
	if len(got) != 4 || !strings.Contains(fmt.Sprint(err), "a line is over") {
		t.Errorf("%d lines, %v", len(got), err)
	}
}

func TestCloudsInCSV(t *testing.T) {
	f := func(text, want string) {
		t.Helper()
		in := bufio.NewReader(strings.NewReader(text))
		head, _ := in.Peek(len(text))
		var got string
		err := Reader{Emit: func(line Line) error {
			got += line.Writer + "|" + line.Container + "|" + string(line.Text)
			return nil
		}}.ReadCSV(in)
		if !IsCSV(head) || got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	const stream = "kube-scheduler-0123456789abcdef0123456789abcdef"
	f("timestamp,message,logStreamName\n1776694148939,one,"+stream, stream+"|kube-scheduler|one")
	f("insertId,jsonPayload.message,resource.labels.component_name,severity,sourceLocation.file,textPayload,timestamp\nx,m,apiserver,ERROR,a.go,,2026-04-20T14:09:08.9Z",
		"apiserver|apiserver|E0420 14:09:08.900000       0 a.go:0] m")
	f("TimeGenerated [UTC],Category,Message,PodName\n2026-04-20T14:09:08.9Z,guard,one,p", "guard/p|guard|one")
}

func TestEmitErrorStopsRead(t *testing.T) {
	export, _ := largeExport()
	stop, calls := errors.New("stop"), 0
	_, err := Reader{Emit: func(Line) error { calls++; return stop }}.ReadJSON(strings.NewReader(export))
	if !errors.Is(err, stop) || calls != 1 {
		t.Errorf("got %v after %d calls", err, calls)
	}
}

// No input makes Read panic or hang, and whole JSON is never called cut off.
func FuzzRead(f *testing.F) {
	f.Add(events(event("s", 1, trace[0]), event("s", 1, trace[3])))
	f.Add(`[{"insertId":"x","jsonPayload":{"message":"m","pid":"1"},"sourceLocation":{"file":"a.go"}}]`)
	f.Add(`{"results":[[{"field":"@message","value":"m"}]]}`)
	f.Add("Time,record_type,latency_ms,log\n1,trace,\"1,301.5\",\n2,,,m\n")
	f.Add(`{"hits":{"hits":[{"_source":{"log":"m","kubernetes":{"pod_name":"a"}}}]}}`)
	f.Fuzz(func(t *testing.T, export string) {
		JSONStart([]byte(export))
		rows := bufio.NewReader(strings.NewReader(export))
		if head, _ := rows.Peek(rows.Size()); IsCSV(head) {
			_ = Reader{Emit: func(Line) error { return nil }}.ReadCSV(rows) // bad rows are an error, not a fault
		}
		_, err := read(strings.NewReader(export))
		if json.Valid([]byte(export)) && strings.HasSuffix(export, "}") && errors.Is(err, errCutOff) {
			t.Errorf("whole JSON is called cut off: %v", err)
		}
	})
}
