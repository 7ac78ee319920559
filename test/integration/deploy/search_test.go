//go:build integration

// The pod's records in real back ends, and the manual's query for the slowest etcd keys.

package deploy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"klogstitch.example/klogstitch/test/internal/backends"
	"klogstitch.example/klogstitch/test/internal/fluentbit"
	"klogstitch.example/klogstitch/test/internal/project"
	"klogstitch.example/klogstitch/test/packaging"
)

// slowestKeys has the key, the milliseconds and the number of requests that lead
// on each node in testdata. The nodes had default flags, and a slow disk under etcd.
var slowestKeys = map[string]string{
	"v1.30": "/masterleases/192.0.2.1 1726 1, /configmaps/shop/x5b90d8 1282 1, /configmaps/shop/x21b1fb 1228 1",
	"v1.33": "/configmaps/shop/xa93a65 4827 1, /configmaps/shop/x148722 3642 1, /configmaps/shop/x04b662 3640 1",
	"v1.34": "/configmaps/shop/x796b41 3687 1, /configmaps/shop/x891bcb 3685 1, /configmaps/shop/xa5832d 3684 1",
}

func slowestKeysQuery(t *testing.T, language string) string {
	manual := packaging.ReadFile(t, project.Path("docs", "queries.md"))
	return regexp.MustCompile("(?s)## Slowest etcd keys.*?```" + language + "\n(.*?)```").FindStringSubmatch(manual)[1]
}

// One OpenSearch serves all tests, since it is slow to start.
var shared *backends.OpenSearch

func TestMain(m *testing.M) {
	m.Run()
	if shared != nil {
		shared.Close()
	}
}

// openSearch returns a running server that has no records.
func openSearch(t *testing.T) *backends.OpenSearch {
	if shared == nil {
		shared = backends.NewOpenSearch(t)
	}
	shared.Start(t)
	shared.Do(t, http.MethodDelete, "/klogstitch*", "")
	shared.Do(t, http.MethodDelete, "/_index_template/*", "")
	return shared
}

// shipNode runs the pod until its filter has read the logs, and returns the number of their lines' records. A stop delivers them.
func shipNode(t *testing.T, m manifests, port string, logs map[string]string) (p *pod, records int) {
	node, clock := t.TempDir(), time.Date(2026, 4, 20, 14, 0, 0, 0, time.UTC)
	lines := 0
	for name, text := range logs {
		log := containerLog{filepath.Join(node, "var/log/pods/kube-system_"+name+"-a"+podUID, name, "0.log"), &clock}
		log.write(t, text)
		records += len(parseWithCLI(t, text))
		lines += strings.Count(packaging.ReadFile(t, log.path), "\n")
	}
	p = startPod(t, m, node, port)
	p.waitFor(t, "metrics", "/metrics", fmt.Sprintf(`klogstitch_lines_in_total\S* %d\s`, lines))
	return p, records
}

func logsOfNode(t *testing.T, version string) map[string]string {
	logs := map[string]string{}
	for _, name := range []string{"etcd", "kube-apiserver"} {
		logs[name] = packaging.ReadFile(t, filepath.Join("testdata", version, name+".log"))
	}
	return logs
}

func TestElasticsearchOverlayFillsOpenSearch(t *testing.T) {
	fluentbit.Binary(t)
	m, server := kustomize(t, project.Path("deploy", "elasticsearch")), openSearch(t)
	template := packaging.ReadFile(t, project.Path("conf", "index-template.json"))
	f := func(name, template string, test func(*testing.T)) {
		server.Do(t, http.MethodDelete, "/klogstitch*", "")
		server.Do(t, http.MethodPut, "/_index_template/klogstitch", template)
		t.Run(name, test)
	}

	f("every record", template, func(t *testing.T) {
		p, records := shipNode(t, m, server.Port, map[string]string{"kube-apiserver": sample(t, "v1.28-plain-a.log")})
		p.Stop()
		for query, want := range map[string]int{"NOT record_type:incident AND node:" + nodeName: records, "record_type:trace AND latency_ms:>0": 6} {
			if got := server.Count(t, "klogstitch-*", query); got != want {
				t.Errorf("%s finds %d documents, want %d", query, got, want)
			}
		}
	})

	// The reason why the manual warns of flat_object.
	flat := strings.Replace(template, `"fields": {"type": "object", "enabled": false}`, `"fields": {"type": "flat_object"}`, 1)
	f("one refused document", flat, func(t *testing.T) {
		huge := `I0420 14:09:08.939553 1 a.go:1] "huge" value="` + strings.Repeat("x", 40_000) + "\"\n"
		p, records := shipNode(t, m, server.Port, map[string]string{"kube-apiserver": huge + sample(t, "v1.28-plain-a.log")})
		p.waitFor(t, "output-metrics", "/metrics", `klogstitch_sink_refused_total\{.*node="node1".*\} 1\n`)
		p.WaitForLog("immense term", 1)
		p.Stop()
		if got := server.Count(t, "klogstitch-*", "NOT record_type:incident"); got != records-1 {
			t.Errorf("%d documents, want %d", got, records-1)
		}
	})

	for version, want := range slowestKeys {
		f("slowest etcd keys on "+version, template, func(t *testing.T) {
			p, _ := shipNode(t, m, server.Port, logsOfNode(t, version))
			p.Stop()
			if server.Count(t, "klogstitch-*", "incident.conditions:etcd_slow_disk AND incident.state:closed AND incident.subject:"+nodeName) == 0 {
				t.Error("no incident names the node's slow disk")
			}
			server.Do(t, http.MethodPost, "/_refresh", "")
			var answer struct {
				Aggregations map[string]struct {
					Buckets []struct {
						Key      string
						Slowest  struct{ Value float64 } `json:"slowest_ms"`
						Requests struct {
							Count int `json:"doc_count"`
						}
					}
				}
			}
			check(t, json.Unmarshal(server.Do(t, http.MethodPost, "/klogstitch*/_search", slowestKeysQuery(t, "json")), &answer))
			var rows []string
			for _, b := range answer.Aggregations["keys"].Buckets {
				rows = append(rows, fmt.Sprint(b.Key, " ", int(b.Slowest.Value), " ", b.Requests.Count))
			}
			if got := strings.Join(rows, ", "); !strings.HasPrefix(got, want) {
				t.Errorf("got %s\nwant first %s", got, want)
			}
		})
	}
}

func TestLokiOverlayFillsVictoriaLogs(t *testing.T) {
	fluentbit.Binary(t)
	server := backends.StartVictoriaLogs(t)
	p, _ := shipNode(t, kustomize(t, project.Path("deploy", "loki")), server.Port+"/insert?_msg_field=message", logsOfNode(t, "v1.34"))
	p.Stop()
	if len(server.Query(t, `{record_type="incident", node="node1"} incident.conditions:etcd_slow_disk`)) == 0 {
		t.Error("no stream of incidents has the slow disk")
	}
	var rows []string
	for _, row := range server.Query(t, slowestKeysQuery(t, "logsql")) {
		milliseconds, _, _ := strings.Cut(row["slowest_ms"], ".")
		rows = append(rows, row["etcd_key"]+" "+milliseconds+" "+row["requests"])
	}
	if got, want := strings.Join(rows, ", "), slowestKeys["v1.34"]; !strings.HasPrefix(got, want) {
		t.Errorf("got %s\nwant first %s", got, want)
	}
}

func TestAuditOverlayKeepsSlowAndFailedRequests(t *testing.T) {
	fluentbit.Binary(t)
	// As the manual says: a back end's overlay, on top of the audit overlay.
	deploy, node, backend := t.TempDir(), t.TempDir(), startBackend(t)
	check(t, os.CopyFS(deploy, os.DirFS(project.Path("deploy"))))
	path := filepath.Join(deploy, "loki", "kustomization.yaml")
	packaging.WriteFile(t, path, strings.Replace(packaging.ReadFile(t, path), "../base", "../audit", 1))
	events := packaging.ReadFile(t, project.Path("testdata", "audit", "v1.33.log"))
	for _, name := range []string{"audit.log", "audit-2026-12-25T15-00-00.000.log"} {
		packaging.WriteFile(t, filepath.Join(node, "var/log/kubernetes/audit", name), events)
	}
	p := startPod(t, kustomize(t, filepath.Dir(path)), node, backend.port)

	const slow, failed = 12, 2
	p.waitFor(t, "metrics", "/metrics", `klogstitch_entries_total\{name="audit",node="node1",.*record_type="audit"\} 20\n`)
	p.Stop()
	for _, label := range []string{"incident", "usage"} {
		if !slices.ContainsFunc(backend.received(), func(r record) bool { return r.Type == label && r.Node == nodeName }) {
			t.Errorf("no stream has the record_type %s", label)
		}
	}
	fast, records := 0, slices.DeleteFunc(backend.received(), record.isDerived)
	for _, r := range records {
		if r.LatencyMS < 500 {
			fast++
		}
		if r.Type != "audit" || r.Node != nodeName || !strings.Contains(events, r.EventTime.UTC().Format("2006-01-02T15:04:05.000")) {
			t.Errorf("a %s record of node %q at %v", r.Type, r.Node, r.EventTime)
		}
	}
	if len(records) != slow+failed || fast != failed {
		t.Errorf("%d records, %d of them fast", len(records), fast)
	}
}
