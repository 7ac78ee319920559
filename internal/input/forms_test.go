package input

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"klogstitch.example/klogstitch/parser"
)

type fields = map[string]any

func jsonOf(value any) string {
	text, err := json.Marshal(value)
	must(err)
	return string(text)
}

// same checks that text, as a file and from a pipe, gives want as one stream.
func same(t *testing.T, name, text string, want []string) {
	t.Helper()
	for _, source := range []Source{{Names: []string{saved(t, []byte(text))}}, {Stdin: strings.NewReader(text)}} {
		got := readAll(t, source)
		stream := "none"
		for stream = range got.records {
			break
		}
		got.check(t, name, map[string][]string{stream: want})
		if got.warnings != "" || strings.Contains(got.labels[stream], " ") {
			t.Errorf("%s: warnings %q, labels %q", name, got.warnings, got.labels)
		}
	}
}

func TestCompressions(t *testing.T) {
	lines, _ := sample(t)
	for format := range compressors {
		same(t, format, compress(format, joined(lines)), recordsOf(t, joined(lines)))
	}
	if got := recordsOf(t, "x^ starts like zlib\n"); !strings.Contains(got[0], "x^ starts") {
		t.Errorf("got %q", got)
	}
}

func TestNewestFirst(t *testing.T) {
	lines, times := sample(t)
	want := recordsOf(t, joined(lines))
	for name, wrap := range map[string]func(i int) string{
		"bare": func(i int) string { return lines[i] },
		"CRI":  func(i int) string { return times[i].Format(time.RFC3339Nano) + " stderr F " + lines[i] },
		"Docker": func(i int) string {
			return fmt.Sprintf(`{"log":%s,"stream":"stderr","time":%s}`, jsonOf(lines[i]+"\n"), jsonOf(times[i]))
		},
	} {
		var wrapped []string
		for i := range lines {
			wrapped = append(wrapped, wrap(i))
		}
		same(t, name, joined(reversed(wrapped)), want)
	}

	var entries []string
	for _, line := range lines {
		if strings.HasPrefix(line, "Trace[") {
			entries[len(entries)-1] += "\n" + line
		} else if strings.ContainsAny(line[:1], "IWE") {
			entries = append(entries, line)
		}
	}
	same(t, "whole entries", joined(reversed(entries)), recordsOf(t, joined(entries)))

	header := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "(total time") })
	trace := lines[header : header+1+slices.IndexFunc(lines[header:], func(line string) bool { return strings.HasSuffix(line, "END") })]
	same(t, "one trace", joined(reversed(trace)), recordsOf(t, joined(trace)))
}

func TestLinesALittleOutOfOrderStayAsTheyAre(t *testing.T) {
	got := recordsOf(t, "I0420 14:00:00.000003       1 a.go:1] a\nI0420 14:00:00.000002       1 a.go:1] b\nI0420 14:00:00.000001       1 a.go:1] c\n")
	if !strings.Contains(got[0], `"message":"a"`) {
		t.Errorf("got %q", got)
	}
}

func TestDump(t *testing.T) {
	lines, _ := sample(t)
	const api, dns = "kube-apiserver [bbbb33334444]", "coredns [aaaa11112222]"
	sections := []member{{"Audit", "| start | minikube |"}, {dns, lines[20]}, {api, strings.Join(lines, "\n")}, {"kubelet", "a line"}}
	want := map[string][]string{}
	for _, s := range sections {
		want[s.name] = append([]string{strings.Replace(recordsOf(t, "HEADER")[0], "HEADER", "==> "+s.name+" <==", 1)}, recordsOf(t, s.content)...)
	}
	for name, layout := range map[string]string{"new": "\n==> %s <==\n%s\n\n", "with bullets": "* \n* ==> %s <==\n* %s\n\n"} {
		dump := ""
		for _, s := range sections {
			dump += fmt.Sprintf(layout, s.name, s.content)
		}
		for _, text := range []string{dump, strings.ReplaceAll(dump, "\n", "\r\n")} {
			got := readAll(t, Source{Stdin: strings.NewReader(text)})
			got.check(t, name, want)
			if labels := fmt.Sprint(got.labels); labels != "map[Audit:minikube "+dns+":coredns "+api+":kube-apiserver kubelet:kubelet]" {
				t.Errorf("%s: %s", name, labels)
			}
		}
	}
	if got := readAll(t, Source{Stdin: strings.NewReader(joined(lines) + "==> etcd [1] <==\n" + lines[20])}); len(got.records) != 1 {
		t.Errorf("a line in a log starts a section: %q", got.labels)
	}
}

func searchAnswer(total int, sources []any) string {
	var hits []fields
	for i, source := range sources {
		hits = append(hits, fields{"_index": "logs", "_id": i, "_source": source})
	}
	return fmt.Sprintf(`{"took":3,"timed_out":false,"_shards":{"total":1,"failed":0},"hits":{"total":{"value":%d,"relation":"eq"},"max_score":null,"hits":%s}}`, total, jsonOf(hits))
}

func TestDocuments(t *testing.T) {
	lines, times := sample(t)
	want := recordsOf(t, joined(lines))
	pod := fields{"pod_name": "kube-apiserver-cp-1", "container_name": "kube-apiserver"}
	for name, document := range map[string]func(line string, at time.Time) []any{
		"Fluent Bit": func(line string, at time.Time) []any {
			return []any{fields{"date": float64(at.UnixMicro()) / 1e6, "log": line, "kubernetes": pod}}
		},
		"like Docker's": func(line string, at time.Time) []any {
			return []any{fields{"time": at, "stream": "stderr", "log": line}}
		},
		"in pieces": func(line string, at time.Time) []any {
			if len(line) < 300 {
				return []any{fields{"time": at, "_p": "F", "log": line}}
			}
			return []any{fields{"time": at, "_p": "P", "log": line[:280]}, fields{"time": at, "_p": "F", "log": line[280:]}}
		},
		"Filebeat": func(line string, at time.Time) []any {
			return []any{fields{"@timestamp": at, "message": line, "log": fields{"offset": 1}, "kubernetes": fields{"pod": fields{"name": "a"}}}}
		},
	} {
		var documents []any
		for i, line := range lines {
			documents = append(documents, document(line, times[i])...)
		}
		for _, documents := range [][]any{documents, reversed(documents)} {
			var oneToALine, indented []string
			for _, d := range documents {
				text, _ := json.MarshalIndent(d, "", "  ")
				oneToALine, indented = append(oneToALine, jsonOf(d)), append(indented, string(text))
			}
			same(t, name+", lines", joined(oneToALine), want)
			same(t, name+", indented", joined(indented), want)
			same(t, name+", array", jsonOf(documents), want)
			same(t, name+", search", searchAnswer(len(documents), documents), want)
			same(t, name+", in Markdown", "```json\n"+searchAnswer(len(documents), documents)+"\n```\n", want)
			same(t, name+", pages", searchAnswer(len(documents), documents[:50])+"\n"+searchAnswer(len(documents), documents[50:]), want)
		}
	}
}

func TestLinesAboveAnExport(t *testing.T) {
	got := recordsOf(t, "$ curl localhost:9200/_search\n"+searchAnswer(1, []any{fields{"log": "one"}})+"\n")
	if want := recordsOf(t, "$ curl localhost:9200/_search\none"); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestDocumentsOfSeveralPods(t *testing.T) {
	var documents []any
	for _, source := range [][2]string{{"api-1", "kube-apiserver"}, {"api-2", "kube-apiserver"}, {"etcd-1", "etcd"}} {
		documents = append(documents, fields{"log": "x", "kubernetes": fields{"pod_name": source[0], "container_name": source[1]}})
	}
	got := readAll(t, Source{Stdin: strings.NewReader(searchAnswer(900, documents))})
	if want := "map[-/api-1/kube-apiserver:kube-apiserver api-1 -/api-2/kube-apiserver:kube-apiserver api-2 -/etcd-1/etcd:etcd]"; fmt.Sprint(got.labels) != want {
		t.Errorf("got %q", got.labels)
	}
	if !strings.Contains(got.warnings, "3 of the search's 900 hits") {
		t.Errorf("got %q", got.warnings)
	}
}

func TestKeysThatAreLeftOutAreNamed(t *testing.T) {
	documents := []any{fields{"log": "one", "message": "one", "cluster": "prod"}, fields{"log": "two", "message": "other", "stream": "stderr"}}
	if got := readAll(t, Source{Stdin: strings.NewReader(searchAnswer(2, documents))}); !strings.Contains(got.warnings, `such as ["cluster" "message"]`) {
		t.Errorf("got %q", got.warnings)
	}
}

func TestPlainLogThatStartsLikeAnExport(t *testing.T) {
	lines, _ := sample(t)
	want := recordsOf(t, joined(lines))
	same(t, "under a title", "Log\n"+joined(lines), want)
	if got := recordsOf(t, `{"level":"info","log":"started","port":80}`+"\n"+joined(lines)); !strings.Contains(got[0], "port") || !slices.Equal(got[1:], want) {
		t.Errorf("under a program's own JSON: %.200q", got)
	}
}

func TestSentenceIsNoHeader(t *testing.T) {
	const entry = "E0420 14:09:02.000001       1 b.go:2] timed out, possibly due to a failure, or not\n"
	for _, start := range []string{
		"W0420 14:09:00.000001       1 strict.go:10] dropped unknown fields: name, message, reason\n",
		"W0420 14:09:00.000001       1 strict.go:10] a,message,time\n",
		"Apr 20 14:09:00 cp-1 k3s[1]: W0420 14:09:00.000001       1 strict.go:10] a;log;b\n",
		"I0420 14:09:00.000001       1 a.go:1] columns:\ntime,message\n",
		"Trace[1]: ---fields a|line|b\n",
		"dropped unknown fields: name, message, reason\n",
		"Warning: unknown fields\nname, time, message\n",
		"message, name, time\nand one more line\n",
		"name,message,reason\n",
	} {
		got := readAll(t, Source{Stdin: strings.NewReader(start + entry)})
		records := got.records[StdinName]
		if got.err != nil || got.warnings != "" || len(records) != strings.Count(start, "\n")+1 || !slices.Contains(records, recordsOf(t, entry)[0]) {
			t.Errorf("%q: got %q, %v %s", start, records, got.err, got.warnings)
		}
	}
}

func csvOf(delimiter rune, header string, rows [][]string) string {
	var out strings.Builder
	w := csv.NewWriter(&out)
	w.Comma, w.UseCRLF = delimiter, true
	must(w.WriteAll(rows))
	return header + "\r\n" + out.String()
}

func TestCSV(t *testing.T) {
	lines, times := sample(t)
	want := recordsOf(t, joined(lines))
	f := func(delimiter rune, header string, row func(line string, at time.Time) []string) {
		t.Helper()
		var rows [][]string
		for i, line := range lines {
			rows = append(rows, row(line, times[i]))
		}
		same(t, header, csvOf(delimiter, header, rows), want)
		same(t, header+", newest first", csvOf(delimiter, header, reversed(rows)), want)
	}
	const plain = "2006-01-02 15:04:05.000"
	f(',', `"@timestamp","_id","kubernetes.pod_name",log,message`, func(line string, at time.Time) []string {
		return []string{at.Format("Jan 2, 2006 @ 15:04:05.000"), "x", "api-1", line, "-"}
	})
	f(',', "log", func(line string, _ time.Time) []string { return []string{line} })
	f(',', "\ufeff"+`"labels","Time","Line","tsNs","id"`, func(line string, at time.Time) []string {
		return []string{`{"pod":"api-1"}`, at.Format(time.DateTime), line, fmt.Sprint(at.UnixNano()), "x"}
	})
	f(';', "sep=;\r\nTime;Line", func(line string, at time.Time) []string {
		return []string{at.Format(plain), jsonOf(fields{"log": line, "kubernetes": fields{"pod_name": "a"}})}
	})
	f(',', "Time, Line", func(line string, at time.Time) []string { return []string{at.Format(plain), line} })
	f(',', "_id,message", func(line string, _ time.Time) []string { return []string{"x", line} })
	f(',', "@timestamp,@message", func(line string, at time.Time) []string { return []string{at.Format(plain), line} })
	f('\t', "timestamp\tmessage", func(line string, at time.Time) []string { return []string{fmt.Sprint(at.UnixMilli()), line} })
	f(',', "Time,_source", func(line string, at time.Time) []string {
		return []string{at.Format(plain), jsonOf(fields{"log": line, "@timestamp": at})}
	})
}

func TestBadRowIsEmittedAndNamed(t *testing.T) {
	got := readAll(t, Source{Stdin: strings.NewReader("Time,Line\n1,one\n2,a \"bare\" quote\n3,too,many\n4,two\n5,\"cut of")})
	if len(got.records[StdinName]) != 5 || !strings.Contains(fmt.Sprint(got.err), "row 2") || !strings.Contains(fmt.Sprint(got.err), "as text: 3") {
		t.Errorf("got %q, %v", got.records, got.err)
	}
}

// BenchmarkAuditEvents compares an export, which is sorted, with the plain log.
func BenchmarkAuditEvents(b *testing.B) {
	const event = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"0b6f1c52-7d0e-4a51-9f39-1f7f0d8c2a11",` +
		`"stage":"ResponseComplete","requestURI":"/api/v1/pods","verb":"list","user":{"username":"a"},"responseStatus":{"code":200},` +
		`"requestReceivedTimestamp":"2026-04-20T14:00:00.000000Z","stageTimestamp":"2026-04-20T14:00:00.001000Z"}`
	const events = 100_000
	for name, line := range map[string]string{"plain": event, "export": jsonOf(fields{"logStreamName": "a", "timestamp": 1, "message": event})} {
		text := strings.Repeat(line+"\n", events)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(events * int64(len(event)))
			for b.Loop() {
				must(Read(b.Context(), Source{Stdin: strings.NewReader(text)}, func(*parser.Record) error { return nil }))
			}
		})
	}
}
