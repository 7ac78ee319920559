package output

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"klogstitch.example/klogstitch/internal/event"
	"klogstitch.example/klogstitch/internal/event/eventtest"
)

// parsed is the event that Fluent Bit's json parser makes of a line.
func parsed(t *testing.T, line string) []byte {
	e, ok := event.AppendFromJSON(eventtest.Header(eventtest.Seconds), []byte(line))
	if !ok {
		t.Fatalf("no JSON: %s", line)
	}
	return e
}

func quoted(text string) string {
	out, _ := json.Marshal(text)
	return string(out)
}

// forms returns the events in which a line may arrive. Its pieces have the given size.
func forms(t *testing.T, line string, size int) map[string][]byte {
	all := map[string][]byte{"raw": eventtest.Lines(line)}
	for rest := line; rest != ""; {
		piece, flag, end := rest[:min(size, len(rest))], "P", ""
		if rest = rest[len(piece):]; rest == "" {
			flag, end = "F", "\n"
		}
		all["cri"] = append(all["cri"], eventtest.Lines(cri+flag+" "+piece)...)
		all["parsed cri"] = append(all["parsed cri"], eventtest.Event("logtag", flag, "log", piece)...)
		all["docker"] = append(all["docker"], eventtest.Lines(`{"log":`+quoted(piece+end)+`,"stream":"stderr","time":"2026-04-20T14:09:35Z"}`)...)
	}
	if line[0] == '{' {
		all["parsed"] = parsed(t, line)
		all["merged"] = parsed(t, `{"log":`+quoted(line)+","+line[1:])
		all["merged under a key"] = parsed(t, `{"merged":`+line+"}")
		all["batch"] = parsed(t, `{"kind":"EventList","items":[`+line+"]}")
	}
	return all
}

var layouts = []map[string]string{
	{}, {"keep_raw": "on", "preserve_key": "on"}, {"nest_under": "k", "preserve_key": "on", "keep_raw": "on"},
	{"nest_under": "k", "preserve_key": "on", "record_fields": "compact"},
}

func with(layout map[string]string, name, value string) map[string]string {
	layout = maps.Clone(layout)
	layout[name] = value
	return layout
}

// eachRedaction shows what both plugins make of a line: in every form and layout, at once and after an earlier hop.
func eachRedaction(t *testing.T, line, redact string, size int, check func(how, out string)) {
	for form, events := range forms(t, line, size) {
		for _, layout := range layouts {
			var hopped []byte
			for record := range strings.Lines(plugins["filter"](t, layout, events)) {
				hopped = append(hopped, parsed(t, record)...)
			}
			for name, run := range plugins {
				how := fmt.Sprintf("the %s, of the %s form with %v", name, form, layout)
				check(how, run(t, with(layout, "redact", redact), events))
				check(how+" on an earlier hop", run(t, map[string]string{"redact": redact}, hopped))
			}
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
		eachRedaction(t, strings.TrimSpace(c.Input), c.Redact, 300, func(how, out string) {
			has := func(word string) bool { return strings.Contains(out, word) }
			isWhole := has("4c450333-cd4c") || has(".go:")
			if !isWhole || slices.ContainsFunc(c.Gone, has) || slices.ContainsFunc(c.Kept, func(word string) bool { return !has(word) }) {
				t.Fatalf("%s: %s gives %s", c.Case, how, out)
			}
			if strings.Contains(c.Redact, "audit_objects") == has("requestObject") && strings.Contains(c.Input, "requestObject") {
				t.Fatalf("%s: %s keeps the object: %s", c.Case, how, out)
			}
		})
	}
}

func TestValuesThatARuntimeCutInTwo(t *testing.T) {
	const line = header + `"HTTP" verb="GET" URI="/api/v1/namespaces/a/secrets/zzsecretzz?token=zz\\nqueryzz" srcIP="10.77.77.1:1" user="zzuserzz"`
	for size := len(header); size < len(line); size++ {
		eachRedaction(t, line, "client_ip,secret_names,url_query,usernames", size, func(how, out string) {
			if strings.Contains(out, "zz") || strings.Contains(out, ".77") || !strings.Contains(out, "redacted-") {
				t.Fatalf("in pieces of %d bytes, %s gives %s", size, how, out)
			}
		})
	}
}

func TestObjectsOfAnEventLongerThanARecord(t *testing.T) {
	const head = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"a","stage":"ResponseComplete","requestURI":"/x","user":{"groups":["g"]}`
	f := func(tail string, objectSize, wantRecords int) {
		t.Helper()
		object := `{"data":[` + strings.Repeat(`"zz\"}",`, objectSize/8) + `{}]}`
		line := head + `,"requestObject":` + object + `,"responseObject":` + object + tail
		for _, form := range []string{"raw", "cri", "parsed cri", "docker"} {
			for name, run := range plugins {
				out := run(t, map[string]string{"redact": "audit_objects", "max_record_bytes": "1K", "keep_raw": "on"}, forms(t, line, 16<<10)[form])
				var message string
				var last struct {
					Type      string `json:"record_type"`
					Message   string
					Truncated bool
				}
				for record := range strings.Lines(out) {
					if err := json.Unmarshal([]byte(record), &last); err != nil || len(last.Message) > 1024 {
						t.Fatalf("%v in %s", err, record)
					}
					message += last.Message
				}
				if strings.Contains(out, "zz") || message != head+tail || last.Type != "audit" || last.Truncated != (wantRecords > 1) ||
					strings.Count(out, "\n") != wantRecords {
					t.Fatalf("with objects of %d bytes, the %s makes of the %s form: %.3000s", objectSize, name, form, out)
				}
			}
		}
	}
	for size := 800; size < 1000; size += 8 { // the limit falls on each part of the second key
		f(`,"annotations":{"a":"b"}}`, size, 1)
	}
	f(`}`, 400_000, 1)
	f(`,"annotations":{"a":"`+strings.Repeat("b", 1200)+`"}}`, 5000, 2)
}
