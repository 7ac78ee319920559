//go:build integration && linux

// Package bench checks that the benchmark still runs to its end. It judges no figure.
package bench

import (
	"os/exec"
	"strings"
	"testing"

	"klogstitch.example/klogstitch/test/internal/fluentbit"
	"klogstitch.example/klogstitch/test/internal/project"
)

func TestEveryPartRuns(t *testing.T) {
	fluentbit.Binary(t)
	cmd := exec.CommandContext(t.Context(), "make", "bench", "BENCH=-mb 1 -rounds 1 -loads incident,audit,quick")
	cmd.Dir = project.Path()
	output, err := cmd.CombinedOutput()
	for _, section := range []string{"## Summary", "## Memory", "## Idle"} {
		if err != nil || !strings.Contains(string(output), section) {
			t.Fatalf("%v, want %s:\n%s", err, section, output)
		}
	}
}
