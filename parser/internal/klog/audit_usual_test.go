package klog

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
)

// TestTheUsualWayGivesWhatTheGeneralOneDoes reads real events, whole and damaged.
func TestTheUsualWayGivesWhatTheGeneralOneDoes(t *testing.T) {
	compare := func(line []byte) bool {
		var usual, general AuditEvent
		took := usual.parseUsual(line, new([]byte))
		if took && (!general.parseAny(line, new([]byte)) || !reflect.DeepEqual(usual, general)) {
			t.Fatalf("%s\ngives %+v\nand in general %+v", line, usual, general)
		}
		return took
	}
	pieces := []string{``, `"`, `\`, `\"`, `\\`, `\u0022`, `,`, `:`, ` `, `{`, `}`, `[`, `]`, `""`, `null`, `,"verb":"x"`, `,"name":"x"`, `,"":""`, `,"1.2.3.4"`}
	random := rand.New(rand.NewPCG(1, 2))
	paths, _ := filepath.Glob("../../../testdata/audit/*.log")
	var events, usual int
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for line := range bytes.Lines(text) {
			events++
			if compare(line) {
				usual++
			}
			for range 200 {
				from := random.IntN(len(line))
				if quote := bytes.IndexByte(line[from:], '"'); quote >= 0 && random.IntN(2) == 0 {
					from += quote + random.IntN(2) // where the structure is
				}
				to := min(from+random.IntN(3)*random.IntN(20), len(line))
				compare(slices.Concat(line[:from], []byte(pieces[random.IntN(len(pieces))]), line[to:]))
			}
		}
	}
	if usual <= events*9/10 {
		t.Errorf("only %d of %d real events are read the usual way", usual, events)
	}
}
