// Package chost loads the built plugins in a small C host of our own.
package chost

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"klogstitch.example/klogstitch/internal/event/eventtest"
	"klogstitch.example/klogstitch/internal/version"
	"klogstitch.example/klogstitch/test/internal/project"
	"klogstitch.example/klogstitch/test/internal/records"
)

// host is a run of testdata/host.c.
type host struct {
	plugin  string // filter or output
	library string // by default, the one that make built
	cflags  []string
	options []string
	script  []string // log text for a chunk, or a command
}

func compile(binary string, cflags []string) (output []byte, err error) {
	compiler := strings.Fields(cmp.Or(os.Getenv("CC"), "cc"))
	args := slices.Concat(compiler[1:], cflags, []string{"-Wall", "-rdynamic", "-pthread", "-o", binary, "testdata/host.c", "testdata/input.c", "-ldl"})
	return exec.Command(compiler[0], args...).CombinedOutput()
}

func (h host) run(t *testing.T) (list []records.Record, log string, err error) {
	t.Helper()
	dir := t.TempDir()
	binary := filepath.Join(dir, "host")
	if out, err := compile(binary, h.cflags); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	var script, stderr strings.Builder
	for i, step := range h.script {
		if !slices.Contains([]string{"wait", "stop", "reload"}, step) {
			path := filepath.Join(dir, fmt.Sprint(i))
			if err := os.WriteFile(path, eventtest.Lines(step), 0o600); err != nil {
				t.Fatal(err)
			}
			step = "chunk " + path
		}
		fmt.Fprintln(&script, step)
	}
	library := project.Filter(t)
	if h.plugin == "output" {
		library = project.Output(t)
	}
	cmd := exec.Command(binary, append([]string{h.plugin, cmp.Or(h.library, library)}, h.options...)...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(script.String()), &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, stderr.String(), err
	}
	if h.plugin == "output" {
		return records.Decode(t, string(out)), stderr.String(), err
	}
	for _, e := range eventtest.Decode(t, out) {
		list = append(list, e.Body)
	}
	return list, stderr.String(), err
}

func (h host) records(t *testing.T) []records.Record {
	t.Helper()
	list, log, err := h.run(t)
	onlyStarts := strings.Count(log, "] version "+version.Version+"\n") == strings.Count(log, "\n")
	if err != nil || !onlyStarts {
		t.Fatalf("%v: %s", err, log)
	}
	return list
}

func TestSamplesGiveTheRecordsOfTheCLI(t *testing.T) {
	paths, _ := filepath.Glob(project.Path("testdata", "samples", "*.log"))
	var script []string
	var want []records.Record
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for lines := range slices.Chunk(slices.Collect(strings.Lines(string(text))), 3) {
			script = append(script, strings.Join(lines, ""))
		}
		want = append(want, records.OfCLI(t, path)...)
	}
	for _, plugin := range []string{"filter", "output"} {
		records.RequireSame(t, host{plugin: plugin, script: script}.records(t), want, "@timestamp")
	}
}

func TestUnfinishedTraceIsEmitted(t *testing.T) {
	for _, h := range []host{
		{plugin: "filter", options: []string{"flush_timeout=20ms"}, script: []string{eventtest.TraceStart, "wait"}},
		{plugin: "filter", script: []string{eventtest.TraceStart, "stop"}},
		{plugin: "filter", cflags: []string{"-DTHREADED", "-DFULL_QUEUE"}, script: []string{eventtest.TraceStart, "stop"}},
		{plugin: "output", script: []string{eventtest.TraceStart}},
	} {
		if list := h.records(t); len(list) != 1 || list[0]["incomplete"] != true || list[0]["latency_ms"] != 611.0 {
			t.Errorf("%v gave %v", h, list)
		}
	}
}

func TestTraceAtAnEndWithoutAStopIsInTheLog(t *testing.T) {
	list, log, err := host{plugin: "filter", script: []string{eventtest.TraceStart}}.run(t)
	if err != nil || len(list) != 0 || !strings.Contains(log, `Trace[1]: \"Get\" url:/api/v1/nodes/a`) {
		t.Errorf("%v, %v: %s", list, err, log)
	}
}

// The result outgrows the capacity that the C side guesses from the chunk's size.
func TestSmallChunkEndsALargeTrace(t *testing.T) {
	steps := strings.Repeat(`Trace[1]: ---"step" 1ms (14:09:34.914)`+"\n", 2000)
	list := host{plugin: "filter", script: []string{eventtest.TraceStart + steps, eventtest.TraceEnd}}.records(t)
	if len(list) != 1 || list[0]["line_count"] != 2002.0 {
		text, _ := json.Marshal(list)
		t.Errorf("got %.500s", text)
	}
}

func TestRefusalSaysWhy(t *testing.T) {
	f := func(h host, want string) {
		t.Helper()
		if _, log, err := h.run(t); err == nil || !strings.Contains(log, want) || !strings.Contains(log, "did not start") {
			t.Errorf("want a refusal with %q, got %v: %s", want, err, log)
		}
	}
	f(host{plugin: "filter", cflags: []string{"-DLACKS_APPEND"}}, "does not export flb_input_log_append")
	f(host{plugin: "filter", options: []string{"keep_rwa=on"}}, "there is no option keep_rwa")
	f(host{plugin: "filter", options: []string{"keep_raw=maybe"}}, `option keep_raw is "maybe": it takes on or off`)
	f(host{plugin: "output", options: []string{"endpont=x"}}, "there is no option endpont")
	f(host{plugin: "output", options: []string{"sink=pigeon"}}, `option sink is "pigeon"`)
}
