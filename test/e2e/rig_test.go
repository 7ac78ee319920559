// Package e2e runs the built plugins in a real Fluent Bit.
package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"klogstitch.example/klogstitch/test/internal/fluentbit"
	"klogstitch.example/klogstitch/test/internal/project"
	"klogstitch.example/klogstitch/test/internal/records"
)

func traceStart(id int) string {
	return fmt.Sprintf(`I0420 14:09:35.524359       1 trace.go:236] Trace[%d]: "Get" url:/api/v1/namespaces/a/pods/b (20-Apr-2026 14:09:34.913) (total time: 611ms):`+"\n", id)
}

func traceRest(id int) string {
	return fmt.Sprintf("Trace[%d]: ---\"About to write a response\" 611ms (14:09:35.524)\nTrace[%[1]d]: [611.191501ms] [611.191501ms] END\n", id)
}

const plainLine = "I0420 14:09:36.000000       1 main.go:1] a plain line\n"

// placement is one way to put klogstitch into a pipeline.
type placement struct {
	name     string
	threaded bool
	as       string // filter, processor or output
	workers  int
}

var placements = []placement{
	{name: "filter", as: "filter"},
	{name: "filter behind a threaded input", as: "filter", threaded: true},
	{name: "processor", as: "processor"},
	{name: "processor of a threaded input", as: "processor", threaded: true},
	{name: "output", as: "output"},
	{name: "output with workers", as: "output", workers: 3},
}

func eachPlacement(t *testing.T, test func(*testing.T, placement)) {
	fluentbit.Binary(t)
	t.Parallel()
	for _, p := range placements {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			test(t, p)
		})
	}
}

// rig is a Fluent Bit that tails a folder and prints records.
type rig struct {
	*fluentbit.Process
	t   *testing.T
	dir string
}

// start runs klogstitch with options, given as YAML members: "a: 1, b: 2".
func (p placement) start(t *testing.T, options string, files map[string]string) *rig {
	plugin := "{name: klogstitch, " + options
	var processors, filters string
	output := "{name: stdout, match: '*', format: json_lines}"
	switch p.as {
	case "filter":
		filters = plugin + ", match: '*'}"
	case "processor":
		processors = ", processors: {logs: [" + plugin + "}]}"
	case "output":
		output = fmt.Sprintf("%s, match: '*', workers: %d}", plugin, p.workers)
	}
	return startRig(t, files, fmt.Sprintf("threaded: %v%s", p.threaded, processors), filters, output)
}

func startRig(t *testing.T, files map[string]string, tailOptions, filters, outputs string) *rig {
	r := &rig{t: t, dir: t.TempDir()}
	for name, text := range files {
		r.write(name, text)
	}
	if filters != "" {
		filters = "  filters: [" + filters + "]\n"
	}
	config := fmt.Sprintf(`service: {flush: 0.2, grace: 5, hot_reload: on}
parsers: [{name: json, format: json}]
plugins: [%s, %s]
pipeline:
  inputs: [{name: tail, path: %s/*.log, db: %[3]s/positions, tag: 'logs.*', path_key: file, read_from_head: true, buffer_max_size: 8M, %s}]
%s  outputs: [%s]
`, project.Filter(t), project.Output(t), r.dir, tailOptions, filters, outputs)
	r.Process = fluentbit.StartYAML(t, config)
	return r
}

func (r *rig) write(name, text string) {
	file, err := os.OpenFile(filepath.Join(r.dir, name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		r.t.Fatal(err)
	}
	defer file.Close()
	if _, err := file.WriteString(text); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) records() []records.Record { return records.Decode(r.t, r.Stdout()) }

func (r *rig) waitFor(count int) []records.Record {
	r.t.Helper()
	project.Eventually(r.t, fmt.Sprintf("%d records", count), fluentbit.Patience, func() bool {
		return r.Exited() || strings.Count(r.Stdout(), "}\n") >= count
	})
	return r.records()
}

// finish stops Fluent Bit and returns all its records, which must be so many.
func (r *rig) finish(count int) []records.Record {
	r.t.Helper()
	if status := r.Stop(); status != 0 {
		r.t.Fatalf("Fluent Bit ended with status %d", status)
	}
	list := r.records()
	if len(list) != count || strings.Contains(r.Stdout(), "wake_up") {
		r.t.Fatalf("want %d records, got:\n%.3000s", count, r.Stdout())
	}
	return list
}

func requireTrace(t *testing.T, list []records.Record, id string, lines float64, incomplete bool) records.Record {
	t.Helper()
	found := records.Where(list, "klog_trace_id", id)
	if len(found) != 1 {
		t.Fatalf("%d records of trace %s in %v", len(found), id, list)
	}
	count, _ := found[0]["line_count"].(float64)
	if max(count, 1) != lines || (found[0]["incomplete"] == true) != incomplete {
		t.Fatalf("want %v lines and incomplete=%v: %v", lines, incomplete, found[0])
	}
	return found[0]
}
