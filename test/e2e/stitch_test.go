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

var tracesInSamples = map[string]int{
	"v1.28-flat-a.log": 36, "v1.28-flat-b.log": 10, "v1.28-flat-c.log": 26, "v1.28-plain-a.log": 6, "v1.28-plain-b.log": 3,
}

func TestSamplesGiveTheRecordsOfTheCLI(t *testing.T) {
	eachPlacement(t, func(t *testing.T, p placement) {
		files, want, total := map[string]string{}, map[string][]records.Record{}, 0
		for name := range tracesInSamples {
			path := project.Path("testdata", "samples", name)
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			files[name], want[name] = string(text), records.OfCLI(t, path)
			total += len(want[name])
		}
		r := p.start(t, "keep_raw: off", files)
		r.waitFor(total)
		all := r.finish(total)
		for name, traces := range tracesInSamples {
			got := records.Where(all, "file", filepath.Join(r.dir, name))
			records.RequireSame(t, got, want[name], "@timestamp", "date", "file")
			counts := fmt.Sprint(len(records.Where(got, "record_type", "trace")), len(records.Where(got, "record_type", "webhook")), len(records.Where(got, "duplicate", true)))
			if counts != fmt.Sprint(traces, 4, 2) {
				t.Errorf("%s: traces, webhook records and duplicates are %s", name, counts)
			}
		}
	})
}

func TestShippedConfigsStitchTheSamples(t *testing.T) {
	for _, config := range []string{"conf/filter.yaml", "conf/filter.conf"} {
		t.Run(config, func(t *testing.T) {
			t.Parallel()
			r := &rig{Process: fluentbit.Start(t, nil, "-c", config), t: t}
			const ofLines = 922
			project.Eventually(t, "an incident", fluentbit.Patience, func() bool { return strings.Contains(r.Stdout(), `"record_type":"incident"`) })
			r.Stop()
			list := r.finish(ofLines + len(records.Where(r.records(), "record_type", "incident")))
			trace := requireTrace(t, list, "1649419609", 4, false)
			if len(records.Where(list, "record_type", "trace")) != 81 || trace["latency_ms"] != 691.503907 ||
				trace["etcd_key"] != "/leases/kube-node-lease/instance" || trace["bottleneck"] != "storage" {
				t.Errorf("wrong records; the trace is %v", trace)
			}
		})
	}
}

func TestTraceAcrossChunksIsStitchedAndStreamsDoNotMix(t *testing.T) {
	eachPlacement(t, func(t *testing.T, p placement) {
		r := p.start(t, "flush_timeout: 1h", map[string]string{"a.log": plainLine + traceStart(7), "b.log": plainLine + traceStart(7)})
		r.waitFor(2)
		r.write("b.log", traceRest(7))
		trace := requireTrace(t, r.waitFor(3), "7", 3, false)
		if trace["file"] != filepath.Join(r.dir, "b.log") {
			t.Errorf("the end in b.log was joined to %v", trace["file"])
		}
		r.write("a.log", traceRest(7))
		r.waitFor(4)
		if list := r.finish(4); len(records.Where(list, "line_count", 3.0)) != 2 {
			t.Errorf("want two whole traces: %v", list)
		}
	})
}

// Small buffers and flushes cut many traces, and workers take the chunks in any order.
func TestNoTraceIsSplitUnderLoad(t *testing.T) {
	eachPlacement(t, func(t *testing.T, p placement) {
		const traces = 30000
		var log strings.Builder
		for id := range traces {
			log.WriteString(traceStart(id) + traceRest(id))
		}
		r := p.start(t, "flush_timeout: 1h", map[string]string{"a.log": log.String()})
		r.waitFor(traces)
		r.Stop()
		if out := r.Stdout(); strings.Count(out, `"line_count":3`) != traces || strings.Count(out, "\n") != traces {
			t.Errorf("%d whole traces in %d records, want %d", strings.Count(out, `"line_count":3`), strings.Count(out, "\n"), traces)
		}
	})
}

func TestUnfinishedTraceIsEmittedAfterTheTimeout(t *testing.T) {
	eachPlacement(t, func(t *testing.T, p placement) {
		r := p.start(t, "flush_timeout: 300ms", map[string]string{"a.log": traceStart(1)})
		trace := requireTrace(t, r.waitFor(1), "1", 1, true)
		if trace["latency_ms"] != 611.0 || trace["original_message"] != nil || trace["file"] == nil {
			t.Errorf("not enriched exactly once: %v", trace)
		}
		r.finish(1)
	})
}

func TestUnfinishedTraceIsEmittedAtShutdown(t *testing.T) {
	eachPlacement(t, func(t *testing.T, p placement) {
		r := p.start(t, "flush_timeout: 1h", map[string]string{"a.log": plainLine + traceStart(1)})
		r.waitFor(1)
		requireTrace(t, r.finish(2), "1", 1, true)
	})
}

func TestHotReloadLosesNothing(t *testing.T) {
	eachPlacement(t, func(t *testing.T, p placement) {
		r := p.start(t, "flush_timeout: 1h", map[string]string{"a.log": plainLine + traceStart(1)})
		r.waitFor(1)
		if p.workers > 0 { // the host's fault: see plugin/output/reload.go
			r.WaitForLog("can crash on a hot reload", 1)
			return
		}
		for reload := 1; reload <= 2; reload++ {
			r.Reload()
			r.WaitForLog("inotify_fs_add", reload+1)
			requireTrace(t, r.waitFor(2*reload), fmt.Sprint(reload), 1, true)
			r.write("a.log", traceStart(10*reload)+traceRest(10*reload)+traceStart(reload+1))
			requireTrace(t, r.waitFor(2*reload+1), fmt.Sprint(10*reload), 3, false)
		}
		requireTrace(t, r.finish(6), "3", 1, true)
	})
}

func TestWrongOptionStopsTheStart(t *testing.T) {
	eachPlacement(t, func(t *testing.T, p placement) {
		r := p.start(t, "flush_timeout: soon", nil)
		r.WaitForLog(`option flush_timeout is "soon": it takes a duration`, 1)
		if status := r.Wait(); status == 0 {
			t.Error("Fluent Bit ended with status 0")
		}
	})
}

func TestUnknownOptionStopsTheStart(t *testing.T) {
	eachPlacement(t, func(t *testing.T, p placement) {
		r := p.start(t, "flush_timout: 1s", nil)
		r.WaitForLog("there is no option flush_timout", 1)
		if status := r.Wait(); status == 0 {
			t.Error("Fluent Bit ended with status 0")
		}
	})
}

func TestOptionAsAYAMLList(t *testing.T) {
	eachPlacement(t, func(t *testing.T, p placement) {
		r := p.start(t, "record_types: [trace, text]", map[string]string{"a.log": plainLine + traceStart(1) + traceRest(1) + "text\n"})
		r.waitFor(2)
		requireTrace(t, r.finish(2), "1", 3, false)
	})
}

func TestJunkPassesMarked(t *testing.T) {
	eachPlacement(t, func(t *testing.T, p placement) {
		r := p.start(t, "keep_raw: off", map[string]string{"a.log": "caf\xe9 \x01\x02\xff\n" + traceRest(5) + plainLine})
		r.waitFor(3)
		list := r.finish(3)
		if list[0]["message"] != `caf\xe9 `+"\x01\x02"+`\xff` || list[0]["invalid_utf8"] != true {
			t.Errorf("junk gave %v", list[0])
		}
		requireTrace(t, list, "5", 2, true)
	})
}
