package summary

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"klogstitch.example/klogstitch/internal/disksort"
	"klogstitch.example/klogstitch/parser"
)

// Each stall has a request in each of several files, far more than fit in memory.
func TestFilesAreMergedByTime(t *testing.T) {
	const files, stalls = 3, disksort.InMemory
	f := func(folder string, wantInOrder bool) {
		t.Helper()
		t.Setenv("TMPDIR", folder)
		b := New(Window{})
		for i := range files * stalls {
			b.Add(&parser.Record{
				Type: parser.TypeTrace, Latency: parser.Optional[time.Duration]{Value: time.Second, Valid: true},
				Trace: parser.Trace{Name: []byte("Get"), Start: noon.Add(time.Duration(i%stalls) * time.Minute), Bottleneck: "storage"},
			})
		}
		r := finish(b, nil)
		inOrder := !strings.Contains(strings.Join(r.Doubts, ""), "TMPDIR")
		if inOrder != wantInOrder || r.Input.SlowRequests != files*stalls || inOrder && r.Input.Stalls != stalls {
			t.Errorf("%d requests in %d stalls, in order: %v", r.Input.SlowRequests, r.Input.Stalls, inOrder)
		}
	}
	folder := t.TempDir()
	f(folder, true)
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	f(filepath.Join(folder, "missing"), false)
}
