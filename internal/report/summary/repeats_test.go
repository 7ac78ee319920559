package summary

import (
	"testing"
	"time"

	"klogstitch.example/klogstitch/parser"
)

func TestRepeatsAreRememberedWithinBounds(t *testing.T) {
	var s repeats
	log := new(logRow)
	seen := func(i int) bool {
		return s.seen(&parser.Record{
			Type: parser.TypeTrace, Latency: parser.Optional[time.Duration]{Valid: true},
			Trace: parser.Trace{ID: []byte("1"), Name: []byte("Get"), Start: time.UnixMilli(int64(i))},
		}, log)
	}
	for i := range 2*remembered + 1 {
		if seen(i) {
			t.Fatalf("trace %d is called a repeat", i)
		}
	}
	if held := len(s.newer) + len(s.older); held != remembered+1 {
		t.Errorf("%d hashes are held", held)
	}
	if !seen(remembered) || seen(0) {
		t.Error("a recent trace is forgotten, or the oldest is not")
	}
}
