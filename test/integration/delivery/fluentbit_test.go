//go:build integration

// The configs in conf/, run by a real Fluent Bit with only their addresses changed.

package delivery

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"klogstitch.example/klogstitch/test/internal/backends"
	"klogstitch.example/klogstitch/test/internal/fluentbit"
	"klogstitch.example/klogstitch/test/internal/project"
)

// runConfig starts conf/NAME.yaml. changes is old and new texts in turn.
func runConfig(t *testing.T, name string, changes ...string) *fluentbit.Process {
	t.Helper()
	config := read(t, project.Path("conf", name+".yaml"))
	for i := 0; i < len(changes); i += 2 {
		if !strings.Contains(config, changes[i]) {
			t.Fatalf("%s no longer holds %q", name, changes[i])
		}
	}
	return fluentbit.StartYAML(t, strings.NewReplacer(changes...).Replace(config))
}

func TestConfigsForOpenSearch(t *testing.T) {
	fluentbit.Binary(t)
	for _, name := range []string{"filter-es", "filter-opensearch", "output-elasticsearch"} {
		t.Run(name, func(t *testing.T) {
			server := openSearch(t)
			runConfig(t, name, "9200", server.Port)
			expectInOpenSearch(t, server, "klogstitch")
		})
	}
}

func TestConfigsForVictoriaLogs(t *testing.T) {
	fluentbit.Binary(t)
	f := func(name string, changes func(*backends.VictoriaLogs) []string) {
		t.Run(name, func(t *testing.T) {
			server := backends.StartVictoriaLogs(t)
			runConfig(t, name, changes(server)...)
			expectInVictoriaLogs(t, server)
		})
	}
	f("filter-loki", func(s *backends.VictoriaLogs) []string {
		return []string{"3100", s.Port + "/insert?_msg_field=message"}
	})
	f("output-loki", func(s *backends.VictoriaLogs) []string {
		return []string{"3100", s.Port + "/insert?_msg_field=message"}
	})
	f("output-otlp", func(s *backends.VictoriaLogs) []string {
		return []string{"4318", s.Port + "/insert/opentelemetry", "logs,traces", "logs"}
	})
}

func TestConfigsForLines(t *testing.T) {
	want := expected(t).records
	incidents := regexp.MustCompile(`.*"record_type":"incident".*\n?`)
	expectLines := func(all func() string) {
		t.Helper()
		text := func() string { return incidents.ReplaceAllString(all(), "") }
		project.Eventually(t, "the records", fluentbit.Patience, func() bool { return strings.Count(text(), "\n") >= want })
		if got := len(records(t, text())); got != want {
			t.Errorf("%d records, want %d", got, want)
		}
	}
	expectLines(runConfig(t, "output-stdout").Stdout)

	path := write(t, filepath.Join(t.TempDir(), "out"), "")
	runConfig(t, "output-file", "/tmp/klogstitch.ndjson", path)
	expectLines(func() string { return read(t, path) })
}

// records decodes NDJSON, less the times, which each hop formats in its own way.
func records(t *testing.T, text string) (list []map[string]any) {
	t.Helper()
	for line := range strings.Lines(text) {
		var record map[string]any
		if err := json.Unmarshal([]byte(line), &record); err != nil {
			t.Fatalf("%v: %s", err, line)
		}
		delete(record, "@timestamp")
		list = append(list, record)
	}
	return list
}

func startReceiver(t *testing.T, output string) (process *fluentbit.Process, port string) {
	port = backends.FreePort(t)
	return fluentbit.StartYAML(t, fmt.Sprintf(`
service: {flush: 0.2}
pipeline:
  inputs:
    - {name: forward, listen: 127.0.0.1, port: %s}
  outputs:
    - {match: '*', %s}
`, port, output)), port
}

func TestForwardToOpenSearchIsOneHop(t *testing.T) {
	fluentbit.Binary(t)
	server := openSearch(t)
	server.Do(t, http.MethodPut, "/klogstitch", "")
	_, port := startReceiver(t, "name: opensearch, host: 127.0.0.1, port: "+server.Port+", index: klogstitch, suppress_type_name: true")
	runConfig(t, "output-forward", "24224", port)
	expectInOpenSearch(t, server, "klogstitch")
}

// The load is several requests, each larger than the receiver's buffers.
func TestForwardKeepsEveryRecordAsItIs(t *testing.T) {
	fluentbit.Binary(t)
	load, direct := filepath.Join(t.TempDir(), "load"), filepath.Join(t.TempDir(), "direct")
	writeLoad(t, load, 30_000)
	logs := append(samples(t), load)
	ship(t, "file", direct, logs...)
	want := records(t, read(t, direct))

	for _, compress := range []string{"gzip", "none"} {
		receiver, port := startReceiver(t, "name: stdout, format: json_lines, json_date_key: '@timestamp', json_date_format: iso8601, workers: 0")
		ship(t, "forward", "127.0.0.1:"+port, append(logs, "--compress", compress)...)
		project.Eventually(t, "the records", fluentbit.Patience, func() bool { return strings.Count(receiver.Stdout(), "\n") >= len(want) })
		receiver.Stop()
		if got := records(t, receiver.Stdout()); !reflect.DeepEqual(got, want) {
			t.Errorf("compress %s: the %d records differ from the %d sent", compress, len(got), len(want))
		}
		for _, text := range []string{`"@timestamp":"2026-04-20T14:09:08.939553Z"`, `"duration_ms":691.0`} {
			if !strings.Contains(receiver.Stdout(), text) {
				t.Errorf("compress %s: no record has %s", compress, text)
			}
		}
	}
}
