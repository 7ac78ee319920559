package pipeline

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"klogstitch.example/klogstitch/internal/event"
	"klogstitch.example/klogstitch/internal/event/eventtest"
	"klogstitch.example/klogstitch/internal/live"
	"klogstitch.example/klogstitch/parser"
)

const (
	eventStart = `{"kind":"Event","apiVersion":"audit.k8s.io/v1",`
	auditItem  = `{"auditID":"a","stage":"ResponseComplete","requestURI":"/","user":{"username":"ann"}}`
)

// batchOf leaves out what the server does: each event's kind and version.
func batchOf(items ...string) string {
	list := strings.ReplaceAll(strings.Join(items, ","), eventStart, "{")
	return `{"kind":"EventList","apiVersion":"audit.k8s.io/v1","metadata":{},"items":[` + list + "]}"
}

func parsedEvent(t *testing.T, json string) []byte {
	t.Helper()
	e, ok := event.AppendFromJSON(eventtest.Header(eventtest.Seconds), []byte(json))
	if !ok {
		t.Fatalf("no JSON: %s", json)
	}
	return e
}

func auditLines(t *testing.T) []string {
	text, err := os.ReadFile("../../testdata/audit/v1.33.log")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

func loggingRig(t *testing.T, settings ...string) (*rig, *eventtest.Log) {
	r, log := newRig(t, settings...), new(eventtest.Log)
	r.log = log
	return r, log
}

func TestSplitItemsAreLikeTheLinesOfTheAuditLog(t *testing.T) {
	lines := auditLines(t)
	batch := batchOf(lines...)
	var single [][]byte
	for _, line := range lines {
		single = append(single, eventtest.Event("log", line, "node", "cp-1"))
	}
	forms := map[string][]byte{
		"a line":             eventtest.Event("log", batch, "node", "cp-1"),
		"parsed":             parsedEvent(t, `{"node":"cp-1",`+batch[1:]),
		"merged":             parsedEvent(t, `{"log":`+toJSON(batch)+`,"node":"cp-1",`+batch[1:]),
		"merged under a key": parsedEvent(t, `{"log":`+toJSON(batch)+`,"node":"cp-1","merged":`+batch+"}"),
	}
	for _, settings := range [][]string{
		// Fluent Bit's parser does not keep how a string was escaped, so the text is compared only for a line.
		{"record_fields all,-message"},
		{"record_fields compact", "redact usernames,client_ip,audit_objects", "event_time log", "nest_under k", "unknown_lines pass"},
		{"record_fields compact", "min_latency 500ms", "stream_keys node"},
	} {
		want := newRig(t, settings...).run(single...)
		for name, e := range forms {
			if got := newRig(t, append(settings, "audit_batches split")...).run(e); len(got) == 0 || !reflect.DeepEqual(got, want) {
				t.Errorf("%s with %q: got %d records, want %d; the first:\n%.1v\n%.1v", name, settings, len(got), len(want), got, want)
			}
		}
	}
	for _, setting := range []string{"preserve_key on", "max_record_bytes 1K"} {
		if !reflect.DeepEqual(newRig(t, setting, "audit_batches split").run(forms["a line"]), newRig(t, setting).run(single...)) {
			t.Errorf("the records differ with %s", setting)
		}
	}
}

func TestSplitItemsGiveIncidentsAndUsage(t *testing.T) {
	lines := auditLines(t)
	derive := func(events []byte) (derived []eventtest.Decoded) {
		r := newRig(t, "audit_batches split", "incidents on", "usage_interval 1m", "record_types incident,usage")
		r.JoinHub(new(live.Hub), "test")
		defer r.LeaveHub()
		r.feed(events)
		r.Tick(time.Now(), true)
		return r.run()
	}
	got, want := derive(parsedEvent(t, batchOf(lines...))), derive(eventtest.Lines(strings.Join(lines, "\n")))
	text := fmt.Sprint(got)
	if !reflect.DeepEqual(got, want) || !strings.Contains(text, "record_type:incident") || !strings.Contains(text, "record_type:usage") {
		t.Errorf("got %d records, want %d: %.1000s", len(got), len(want), text)
	}
}

func TestNoItemIsLost(t *testing.T) {
	batch := batchOf(`null`, `7`, `"x"`, `{}`, `{"user":{"username":"ann"}}`, auditItem)
	for _, e := range [][]byte{parsedEvent(t, batch), eventtest.Event("log", batch)} {
		got := newRig(t, "audit_batches split", "unknown_lines pass", "redact usernames").run(e)
		if len(got) != 6 || got[1].Body["message"] != "7" || got[5].Body["record_type"] != "audit" || strings.Contains(fmt.Sprint(got), "ann") {
			t.Errorf("got %v", got)
		}
	}
}

func TestABatchThatPassesIsWarnedOfOnce(t *testing.T) {
	f := func(e []byte, want string, settings ...string) {
		t.Helper()
		r, log := loggingRig(t, settings...)
		if got := r.run(e, e); len(got) != 2 || strings.Count(log.String(), "\n") != 1 || !strings.Contains(log.String(), want) {
			t.Errorf("got %d events and the log %q", len(got), log.String())
		}
	}
	batch := batchOf(auditItem, auditItem)
	f(parsedEvent(t, batch), "set audit_batches")
	f(eventtest.Event("log", batch), "set audit_batches")
	f(eventtest.Event("log", batch), "set audit_batches", "unknown_lines pass")
	f(eventtest.Event("log", batch[:len(batch)-9]), "broken", "audit_batches split")
	f(eventtest.Event("log", "2026-04-20T14:09:08.9Z stdout F "+batch), "wrapper", "audit_batches split")
	f(parsedEvent(t, batchOf()), "empty", "audit_batches split")
	f(parsedEvent(t, `{"a":"`+strings.Repeat("a", 1<<20)+`",`+batchOf(strings.Repeat("0,", 100) + "0")[1:]), "too large", "audit_batches split")

	r, _ := loggingRig(t)
	if r.feed(parsedEvent(t, batch)); string(r.out) != string(parsedEvent(t, batch)) {
		t.Error("by default a batch must stay as it is")
	}
}

func TestOtherListsAreNoBatches(t *testing.T) {
	const events = `{"kind":"EventList","apiVersion":"v1","items":[{"reason":"Pulled"}]}`
	requireBodies(t, newRig(t, "audit_batches split").run(parsedEvent(t, events)), events)
	inObject := eventStart + `"requestObject":` + batchOf(auditItem, auditItem) + "," + auditItem[1:]
	if got := newRig(t, "audit_batches split").run(eventtest.Event("log", inObject)); len(got) != 1 {
		t.Errorf("a client's object was split: %v", got)
	}
}

type panicky struct{ *rig }

func (panicky) Record(*parser.Record, *Origin) { panic("planted") }

func TestAfterAPanicTheWholeBatchGoesOn(t *testing.T) {
	r, log := loggingRig(t, "audit_batches split")
	r.consumer = panicky{r}
	batch := parsedEvent(t, batchOf(auditItem, auditItem))
	if r.feed(batch); string(r.out) != string(batch) || !strings.Contains(log.String(), "planted") {
		t.Errorf("got %q", r.out)
	}
}
