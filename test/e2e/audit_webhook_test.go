package e2e

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"klogstitch.example/klogstitch/test/internal/backends"
	"klogstitch.example/klogstitch/test/internal/fluentbit"
	"klogstitch.example/klogstitch/test/internal/project"
	"klogstitch.example/klogstitch/test/internal/records"
)

// postBatches starts conf/audit-webhook.yaml, and posts it an audit log as the server
// would. changes is old and new texts in turn. It returns how many batches there were.
func postBatches(t *testing.T, log string, changes ...string) (r *rig, batches int) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	config, port := read(project.Path("conf", "audit-webhook.yaml")), backends.FreePort(t)
	changes = append(changes, "port: 9880", "port: "+port, "  - bin/flb-filter_klogstitch.so", "  - "+project.Filter(t)+"\n  - "+project.Output(t))
	for change := range slices.Chunk(changes, 2) {
		if !strings.Contains(config, change[0]) {
			t.Fatalf("the config no longer holds %q", change[0])
		}
	}
	r = &rig{t: t, Process: fluentbit.StartYAML(t, strings.NewReplacer(changes...).Replace(config))}
	r.WaitForLog("stream processor started", 1) // after the input has bound its port

	items := strings.ReplaceAll(strings.TrimSpace(read(log)), `{"kind":"Event","apiVersion":"audit.k8s.io/v1",`, "{")
	for part := range slices.Chunk(strings.Split(items, "\n"), 7) {
		batch := `{"kind":"EventList","apiVersion":"audit.k8s.io/v1","metadata":{},"items":[` + strings.Join(part, ",") + "]}\n"
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://127.0.0.1:"+port+"/audit?timeout=30s", strings.NewReader(batch))
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != http.StatusCreated {
			t.Fatal(response.Status)
		}
		batches++
	}
	return r, batches
}

func TestAuditWebhook(t *testing.T) {
	fluentbit.Binary(t)
	log := project.Path("testdata", "audit", "v1.33.log")
	want := records.OfCLI(t, log)
	for name, changes := range map[string][]string{
		"filter": nil,
		"output": {"match: audit*", "match: none", "name: stdout", "name: klogstitch", "format: json_lines", "audit_batches: split"},
	} {
		t.Run(name, func(t *testing.T) {
			r, _ := postBatches(t, log, changes...)
			r.waitFor(len(want))
			// Fluent Bit's parser does not keep how the message's strings were escaped.
			records.RequireSame(t, r.finish(len(want)), want, "@timestamp", "date", "message")
		})
	}
	t.Run("usage and incidents", func(t *testing.T) {
		r, _ := postBatches(t, log, "audit_batches: split", "audit_batches: split\n      incidents: on\n      usage_interval: 1m")
		r.waitFor(len(want))
		r.Stop()
		got := r.records()
		if len(records.Where(got, "record_type", "usage")) == 0 || len(records.Where(got, "record_type", "incident")) == 0 {
			t.Errorf("none among %d records", len(got))
		}
	})
	t.Run("pass", func(t *testing.T) {
		r, batches := postBatches(t, log, "audit_batches: split", "")
		r.waitFor(batches)
		passed := records.Where(r.finish(batches), "kind", "EventList")
		if warnings := strings.Count(r.Log(), "set audit_batches"); batches < 2 || len(passed) != batches || warnings != 1 {
			t.Errorf("%d of %d batches passed, with %d warnings", len(passed), batches, warnings)
		}
	})
}
