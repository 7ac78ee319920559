// Small logs modelled on public reports. What each must give is model-labelled.

package main

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
)

type reportedCase struct {
	Case, Input string
	Want        []map[string]any // null for a field that must be absent
	Finding     map[string]string
	NoFinding   map[string]string `json:"no_finding"`
}

func TestReportedCases(t *testing.T) {
	for _, name := range []string{"reported.jsonl", "reported-2.jsonl"} {
		content, err := os.ReadFile("../../testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range decodeLines[reportedCase](t, content) {
			t.Run(c.Case, c.check)
		}
	}
}

func (c reportedCase) check(t *testing.T) {
	var out, diagnostics bytes.Buffer
	run(t.Context(), []string{"parse"}, strings.NewReader(c.Input), &out, &diagnostics)
	records := decodeLines[map[string]any](t, out.Bytes())
	for _, want := range c.Want {
		if !slices.ContainsFunc(records, func(r map[string]any) bool { return hasFields(r, want) }) {
			t.Errorf("no record has %v:\n%s%s", want, &out, &diagnostics)
		}
	}
	stdout, stderr, _ := runReport(t, c.Input, "--format", "json")
	var report struct{ Findings []map[string]any }
	if err := json.Unmarshal([]byte(stdout), &report); err != nil {
		t.Fatalf("%v: %s", err, stderr)
	}
	has := func(want map[string]string) bool {
		return slices.ContainsFunc(report.Findings, func(f map[string]any) bool { return fitsFinding(f, want) })
	}
	if c.Finding != nil && !has(c.Finding) || c.NoFinding != nil && has(c.NoFinding) {
		t.Errorf("want a finding with %v and none with %v:\n%v", c.Finding, c.NoFinding, report.Findings)
	}
}

func decodeLines[T any](t *testing.T, lines []byte) (all []T) {
	t.Helper()
	for line := range bytes.Lines(lines) {
		var value T
		if err := json.Unmarshal(line, &value); err != nil {
			t.Fatal(err)
		}
		all = append(all, value)
	}
	return all
}

func hasFields(record, want map[string]any) bool {
	for name, value := range want {
		if record[name] != value {
			return false
		}
	}
	return true
}

func fitsFinding(finding map[string]any, want map[string]string) bool {
	text, _ := json.Marshal(finding)
	conditions, _ := finding["conditions"].([]any)
	for name, value := range want {
		fits := finding[name] == value
		switch name {
		case "mentions":
			fits = bytes.Contains(text, []byte(value))
		case "condition":
			fits = slices.Contains(conditions, any(value))
		}
		if !fits {
			return false
		}
	}
	return true
}
