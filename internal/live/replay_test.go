// Real nodes, replayed at the pace at which they were written.

package live_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"klogstitch.example/klogstitch/internal/input"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/report/summary"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/parser"
)

var captures = flag.String("captures", "../report/summary/testdata", "a folder with nodes/ and clusters/")

type fault struct {
	Fault, Node, User, Client string
	Harmless                  bool
	report.Period
}

// capture is one node's logs.
type capture struct {
	name     string
	lines    []line
	signs    []time.Time // when each line that tells of trouble was written
	findings []report.Finding
}

func readFaults(t *testing.T, path string) (faults []fault) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for row := range strings.Lines(string(text)) {
		faults = append(faults, fault{})
		if err := json.Unmarshal([]byte(row), &faults[len(faults)-1]); err != nil {
			t.Fatal(err)
		}
	}
	return faults
}

func readCapture(t *testing.T, folder string) capture {
	c, builder, last := capture{name: filepath.Base(folder)}, summary.New(summary.Window{}), map[string]time.Time{}
	err := input.Read(t.Context(), input.Source{Names: []string{folder}, Parser: parser.Options{KeepRaw: true, Year: 2026}}, func(r *parser.Record) error {
		file := strings.TrimSuffix(filepath.Base(string(r.Stream)), ".gz")
		last[file] = cmp.Or(r.Time, last[file])
		if !last[file].IsZero() {
			c.lines = append(c.lines, line{at: last[file], tag: file, text: string(r.Raw), keys: []any{"node", c.name}})
		}
		if len(signal.Append(nil, r, signal.SourceOf(r), r.Time)) > 0 {
			c.signs = append(c.signs, r.Time)
		}
		builder.Add(r)
		return nil
	})
	whole, err := builder.Report(err)
	if err != nil {
		t.Fatal(err)
	}
	c.findings = whole.Findings
	slices.SortFunc(c.signs, time.Time.Compare)
	return c
}

// replay has the audit log in an instance of its own, as the DaemonSet has. It returns the last record of each incident.
func (h *host) replay(c capture) (opened map[string]time.Time, last []*report.Incident) {
	logs, audit := h.start("logs", on), h.start("audit", on, "min_latency 500ms")
	for i := range c.lines {
		if c.lines[i].to = logs; c.lines[i].tag == "audit.log" {
			c.lines[i].to = audit
		}
	}
	h.play(c.lines)
	h.wait(time.Minute)
	h.end(true)
	opened, byID := map[string]time.Time{}, map[string]*report.Incident{}
	for _, e := range h.emitted {
		opened[e.Incident.ID], byID[e.Incident.ID] = cmp.Or(opened[e.Incident.ID], e.at), e.Incident
	}
	return opened, slices.SortedFunc(maps.Values(byID), func(x, y *report.Incident) int { return x.Start.Compare(y.Start) })
}

func stands(p *report.Incident) bool { return p.MergedInto == "" && p.Severity != report.Info }

func TestNodesGiveTheReportsFindingsWithinTenSeconds(t *testing.T) {
	truths, _ := filepath.Glob(filepath.Join(*captures, "nodes", "*.incidents.jsonl"))
	var announced, takenBack int
	for _, truth := range truths {
		c, faults := readCapture(t, strings.TrimSuffix(truth, ".incidents.jsonl")), readFaults(t, truth)
		run(t, c.name, func(h *host) {
			opened, last := h.replay(c)
			standing := slices.DeleteFunc(slices.Clone(last), func(p *report.Incident) bool { return !stands(p) })
			announced, takenBack = announced+len(last), takenBack+len(last)-len(standing)
			var slowest time.Duration
			for _, f := range faults {
				want := c.findings[slices.IndexFunc(c.findings, func(found report.Finding) bool { return found.Meets(f.Period) })]
				i := slices.IndexFunc(standing, func(p *report.Incident) bool { return p.Meets(f.Period) })
				if i < 0 {
					h.t.Errorf("%s is not announced", f.Fault)
					continue
				}
				got := standing[i]
				if isNode := got.Subject == c.name; got.Cause != want.Cause || got.Subject != want.Subject && !isNode {
					h.t.Errorf("%s ends as %s, and the report has %s", f.Fault, got.Title, want.Title)
				}
				first, _ := slices.BinarySearchFunc(c.signs, f.Start, time.Time.Compare)
				slowest = max(slowest, opened[got.ID].Sub(c.signs[first]))
			}
			h.t.Logf("%d opened, %d stand; open after at most %v", len(last), len(standing), slowest)
			if slowest > 10*time.Second || len(standing) != len(faults) {
				h.t.Fail()
			}
		})
	}
	if announced == 0 || 10*takenBack > announced {
		t.Errorf("%d of %d were merged or withdrawn", takenBack, announced)
	}
}

// TestEachNodeOfACluster prints the table in docs/incidents.md.
func TestEachNodeOfACluster(t *testing.T) {
	truths, _ := filepath.Glob(filepath.Join(*captures, "clusters", "*.incidents.jsonl"))
	if len(truths) == 0 {
		t.Fatalf("no clusters in %s", *captures)
	}
	for _, truth := range truths {
		folders, _ := filepath.Glob(strings.TrimSuffix(truth, ".incidents.jsonl") + "/*")
		faults := readFaults(t, truth)
		named := make([]bool, len(faults))
		for _, folder := range folders {
			c := readCapture(t, folder)
			run(t, filepath.Base(filepath.Dir(folder))+" "+c.name, func(h *host) {
				opened, last := h.replay(c)
				for _, p := range slices.DeleteFunc(last, func(p *report.Incident) bool { return !stands(p) }) {
					explained := false
					for i, f := range faults {
						if culprit := cmp.Or(f.User, f.Client, f.Node); !f.Harmless && p.Meets(f.Period) {
							explained, named[i] = explained || p.Subject == "" || p.Subject == culprit, named[i] || p.Subject == culprit
							h.t.Logf("%s %s, after %.0f s: %s", f.Fault, culprit, opened[p.ID].Sub(f.Start).Seconds(), p.Title)
						}
					}
					if !explained {
						h.t.Errorf("not planted: %s", p.Title)
					}
				}
			})
		}
		for i, f := range faults {
			if !named[i] && !f.Harmless {
				t.Errorf("%s: no node names the culprit of %s", truth, f.Fault)
			}
		}
	}
}
