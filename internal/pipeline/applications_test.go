package pipeline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"klogstitch.example/klogstitch/internal/event/eventtest"
)

func eachApplication(t *testing.T, test func(t *testing.T, bodies []map[string]any, events [][]byte)) {
	text, err := os.ReadFile("../../testdata/applications.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(text) {
		var application struct {
			Name   string
			Events []map[string]any
		}
		if err := json.Unmarshal(line, &application); err != nil {
			t.Fatal(err)
		}
		var events [][]byte
		for _, body := range application.Events {
			body["stream"] = "stdout"
			events = append(events, eventOf(body))
		}
		t.Run(application.Name, func(t *testing.T) { test(t, application.Events, events) })
	}
}

func TestOtherApplicationsPassAtOnce(t *testing.T) {
	eachApplication(t, func(t *testing.T, _ []map[string]any, events [][]byte) {
		for _, others := range [][]string{
			{},
			{"record_types trace", "nest_under k", "preserve_key on", "add_fields node=a", "event_time log", "redact client_ip,usernames"},
		} {
			r := newRig(t, append(others, "unknown_lines pass")...)
			for _, e := range events {
				r.out = nil
				if r.feed(e); !bytes.Equal(r.out, e) || r.Waiting() {
					t.Errorf("with %v, %q became %q", others, e, r.out)
				}
			}
		}
	})
}

func TestOtherApplicationsLoseNothingAsText(t *testing.T) {
	eachApplication(t, func(t *testing.T, bodies []map[string]any, events [][]byte) {
		got := newRig(t).run(events...)
		if len(got) != len(bodies) {
			t.Fatalf("%d events became %v", len(bodies), got)
		}
		for i, body := range bodies {
			out := got[i].Body
			switch line := cmp.Or(body["log"], body["message"]); out["record_type"] {
			case nil:
				requireBodies(t, got[i:i+1], toJSON(body))
			case "log": // zap's JSON
				if whole := toJSON(body); !strings.Contains(whole, out["message"].(string)) || strings.Contains(whole, "debug") != (out["level"] == "debug") {
					t.Errorf("%v became %v", body, out)
				}
			default:
				if out["message"] != line || out["writer"] != nil || out["order"] != body["order"] {
					t.Errorf("%q became %q", body, out)
				}
			}
		}
	})
}

func TestBlankLineKeepsItsEvent(t *testing.T) {
	for _, blank := range []string{"", " \t", "\r\n", "\n\n", "\u00a0", "\ufeff", "\x1b[0m"} {
		e := eventtest.Event("message", blank, "order", 991)
		r := newRig(t)
		if r.run(e, eventtest.Event("log", blank)); !bytes.Equal(r.out, e) {
			t.Errorf("%q became %q", blank, r.out)
		}
	}
}

func TestBlankPieceEndsItsLine(t *testing.T) {
	got := newRig(t, "record_fields message,incomplete").run(eventtest.Event("logtag", "P", "log", plainLine), eventtest.Event("logtag", "F", "log", ""))
	requireBodies(t, got, `{"record_type":"log","message":"plain","logtag":"P"}`)
}

func TestLineFromARuntimeIsNeverSplit(t *testing.T) {
	line := plainLine + " " + strings.Replace(plainLine, "I0420", "F0420", 1)
	for key, value := range map[string]string{"_p": "F", "logtag": "F", "stream": "stderr"} {
		if got := newRig(t).run(eventtest.Event(key, value, "log", line)); len(got) != 1 {
			t.Errorf("with %s: %v", key, got)
		}
	}
}

func TestDockersPiecesAreJoined(t *testing.T) {
	piece, rest := plainLine+strings.Repeat("x", dockerPiece-len(plainLine)), strings.Replace(plainLine, "I0420", "F0420", 1)+"\n"
	got := newRig(t, "record_fields level").run(eventtest.Event("log", piece, "stream", "stderr"), eventtest.Event("log", rest, "stream", "stderr"))
	requireBodies(t, got, `{"record_type":"log","level":"info","stream":"stderr"}`)
}

func TestBlankLineKeepsItsMetadata(t *testing.T) {
	e := append(eventtest.Header(eventtest.Seconds, "order", 991), eventtest.Map("log", "")...)
	r := newRig(t)
	if r.run(e); !bytes.Equal(r.out, e) {
		t.Errorf("%q became %q", e, r.out)
	}
}

func TestBlankLineInPiecesKeepsItsEvent(t *testing.T) {
	piece := func(flag string) []byte { return eventtest.Event("logtag", flag, "log", "", "order", 991) }
	got := newRig(t, "record_fields level").run(eventtest.Event("log", plainLine), piece("P"), piece("F"))
	requireBodies(t, got[1:], `{"record_type":"text","logtag":"P","order":991}`)
}

func TestBlankLineDoesNotEndAStack(t *testing.T) {
	line := func(text string) []byte { return eventtest.Event("log", text, "stream", "stderr") }
	got := newRig(t, "record_fields line_count").run(line("panic: boom"), line(""), line("goroutine 1 [running]:"))
	requireBodies(t, got, `{"log":"","stream":"stderr"}`, `{"record_type":"stack","line_count":2,"stream":"stderr"}`)
}
