package main

import (
	"context"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
)

const plainSample = "../../testdata/samples/v1.28-plain-a.log"

func TestParseCalls(t *testing.T) {
	f := func(args string, wantStatus, wantLines int, inStdout, inStderr string) {
		t.Helper()
		var stdout, stderr strings.Builder
		status := run(context.Background(), strings.Fields(args), strings.NewReader("I0420 14:09:08.939553       1 a.go:1] x"), &stdout, &stderr)
		if status != wantStatus || wantLines >= 0 && strings.Count(stdout.String(), "\n") != wantLines ||
			!strings.Contains(stdout.String(), inStdout) || !strings.Contains(stderr.String(), inStderr) || inStderr == "" && stderr.Len() > 0 {
			t.Errorf("%s: status %d\nstdout: %.300s\nstderr: %s", args, status, stdout.String(), stderr.String())
		}
	}
	f("parse "+plainSample, 0, 176, `"latency_ms":691.503907`, "")
	f("parse --year 2019 --timezone Asia/Tokyo --keep-raw", 0, 1, `"2019-04-20T05:09:08.939553Z"`, "")
	f("parse --record_types trace --min_latency 1s "+plainSample, 0, 2, "", "left out, as asked: 174")
	f("parse nowhere.log -", 1, 1, "", "nowhere.log: no such file")
	f("parse --flush_timeout 2", 2, 0, "", `"--flush_timeout" flag: it takes a duration`)
	f("parse --nonsense", 2, 0, "", "klogstitch parse --help")
	f("nonsense", 2, 0, "", "unknown command")
	f("", 2, 0, "", "Usage:")
	f("parse --help", 0, -1, "Examples:", "")
	f("--version", 0, 1, "klogstitch 1.0.0", "")
	f("completion bash", 0, -1, "klogstitch", "")
}

type failingWriter struct{ err error }

func (w failingWriter) Write([]byte) (int, error) {
	return 0, &os.PathError{Op: "write", Path: "/dev/stdout", Err: w.err}
}

func TestOnlyAClosedPipeEndsQuietly(t *testing.T) {
	for err, want := range map[error]int{syscall.EPIPE: 0, syscall.ENOSPC: 1} {
		var stderr strings.Builder
		status := run(context.Background(), []string{"parse", plainSample}, io.MultiReader(), failingWriter{err}, &stderr)
		if status != want || (stderr.Len() == 0) != (want == 0) {
			t.Errorf("%v: status %d, stderr %q", err, status, stderr.String())
		}
	}
}

func TestProgressText(t *testing.T) {
	if got := progressText(1e6, 3e6); got != "[##########....................]  33%  1.0 of 3.0 MB" {
		t.Error(got)
	}
}

func TestInterruptedFileIsAFailure(t *testing.T) {
	ctx, interrupt := context.WithCancel(context.Background())
	interrupt()
	var stderr strings.Builder
	if status := run(ctx, []string{"parse", plainSample}, io.MultiReader(), io.Discard, &stderr); status != 1 || !strings.Contains(stderr.String(), "interrupted") {
		t.Errorf("status %d, stderr %q", status, stderr.String())
	}
}
