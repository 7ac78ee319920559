//go:build integration && unix

// docs/start.md, command by command.

package deploy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"klogstitch.example/klogstitch/test/internal/fluentbit"
	"klogstitch.example/klogstitch/test/internal/project"
	"klogstitch.example/klogstitch/test/internal/records"
	"klogstitch.example/klogstitch/test/internal/replay"
	"klogstitch.example/klogstitch/test/packaging"
)

// startBlocks returns the page's code blocks in a language, which must be so many.
func startBlocks(t *testing.T, language string, count int) (blocks []string) {
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(packaging.ReadFile(t, project.Path("docs", "start.md")), -1) {
		blocks = append(blocks, block[1])
	}
	if len(blocks) != count {
		t.Fatalf("the page has %d blocks of %s, and the test knows %d", len(blocks), language, count)
	}
	return blocks
}

// The test plays the kubelet and the Prometheus Operator. make test-image builds the image.
func TestGettingStarted(t *testing.T) {
	fluentbit.Binary(t)
	tool(t, "kubectl")
	blocks := startBlocks(t, "sh", 6)
	install, monitor, drill, findRecord, findAlert := blocks[1], blocks[2], blocks[3], blocks[4], blocks[5]
	search, server, checkout := openSearch(t), startAPIServer(t), t.TempDir()
	for _, dir := range []string{"conf", "deploy"} {
		check(t, os.CopyFS(filepath.Join(checkout, dir), os.DirFS(project.Path(dir))))
	}
	env := []string{"HOME=" + checkout, "KUBECONFIG=" + server.kubeconfig(t), "IMAGE=klogstitch:local", "SEARCH_URL=" + search.URL, "SEARCH_HOST=127.0.0.1"}
	sh := func(block string) string { return run(t, checkout, env, "sh", "-ec", block) }
	server.addOperatorKinds(t)

	sh(install)
	sh(monitor)
	applied := parseManifests(t, sh(`kubectl -n klogstitch get daemonsets,configmaps -o name | while read -r name; do echo ---; kubectl -n klogstitch get "$name" -o yaml; done`))
	p := startPod(t, applied, server.node(t), search.Port)
	prom := startPrometheus(t, fmt.Sprintf("\n  - {job_name: klogstitch, honor_labels: true, static_configs: [{targets: ['127.0.0.1:%s']}]}\n", p.ports["metrics"]))
	env = append(env, "PROMETHEUS_URL="+prom.url)
	project.Eventually(t, "a scrape", fluentbit.Patience, func() bool { return prom.value(t, "up") == 1 })
	sh(drill)

	summary := strings.TrimSpace(startBlocks(t, "text", 1)[0])
	project.Eventually(t, "the alert "+summary, fluentbit.Patience, func() bool {
		return strings.Contains(strings.Join(prom.pages(t), "\n"), "APIServerIncident: "+summary) && strings.Contains(sh(findAlert), summary)
	})
	var want any
	check(t, json.Unmarshal([]byte(startBlocks(t, "json", 1)[0]), &want))
	project.Eventually(t, "the record", fluentbit.Patience, func() bool {
		var answer struct {
			Hits struct {
				Hits []struct {
					Source any `json:"_source"`
				}
			}
		}
		check(t, json.Unmarshal([]byte(sh(findRecord)), &answer))
		for _, hit := range answer.Hits.Hits {
			if holds(hit.Source, want) {
				return true
			}
		}
		return false
	})
}

// holds reports whether got has all of want, at any depth.
func holds(got, want any) bool {
	members, isObject := want.(map[string]any)
	if !isObject {
		return got == want
	}
	object, _ := got.(map[string]any)
	for name, value := range members {
		if !holds(object[name], value) {
			return false
		}
	}
	return true
}

func (s *apiServer) kubeconfig(t *testing.T) string {
	path := filepath.Join(s.dir, "kubeconfig")
	packaging.WriteFile(t, path, fmt.Sprintf(`
clusters: [{name: test, cluster: {server: %q, certificate-authority: pki/apiserver.crt}}]
users: [{name: test, user: {token: %s}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
current-context: test
`, s.url, token))
	return path
}

// addOperatorKinds takes any members: test/packaging checks those.
func (s *apiServer) addOperatorKinds(t *testing.T) {
	for _, kind := range []string{"PodMonitor", "PrometheusRule"} {
		plural := strings.ToLower(kind) + "s"
		s.apply(t, parseManifests(t, fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %s.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {plural: %[1]s, kind: %s}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`, plural, kind)))
		project.Eventually(t, plural, fluentbit.Patience, func() bool {
			resources, _, _ := s.call(http.MethodGet, "/apis/monitoring.coreos.com/v1", nil)
			return strings.Contains(resources, plural)
		})
	}
}

func TestAuditInputForASharedFluentBit(t *testing.T) {
	fluentbit.Binary(t)
	node := t.TempDir()
	audit, shared, log := filepath.Join(node, "audit.yaml"), filepath.Join(node, "shared.yaml"), filepath.Join(node, "var/log/kubernetes/audit/audit.log")
	packaging.WriteFile(t, log, "")
	packaging.WriteFile(t, audit, packaging.Rooted(node, startBlocks(t, "yaml", 1)[0]))
	upToOutputs, _, _ := strings.Cut(packaging.ReadFile(t, project.Path("conf", "filter-shared.yaml")), "  outputs:\n")
	packaging.WriteFile(t, shared, upToOutputs+"  outputs: [{name: stdout, match: '*', format: json_lines}]\nincludes: [audit.yaml]\n")
	host := fluentbit.Start(t, []string{"NODE_NAME=cp-1"}, "--config", shared)
	host.WaitForLog("name="+log, 1) // tail starts at the end

	packaging.WriteFile(t, log, replay.Flood(t, time.Now()))
	count := func(want records.Record) (n int) {
		for _, r := range records.Decode(t, host.Stdout()) {
			namesNode := r["node"] == "cp-1" || holds(r["klogstitch"], map[string]any{"node": "cp-1"}) // nested if its filter adds it
			if namesNode && holds(r["klogstitch"], map[string]any(want)) {
				n++
			}
		}
		return n
	}
	opened := records.Record{"incident": map[string]any{"state": "open", "subject": replay.Flooder}}
	project.Eventually(t, "the incident", fluentbit.Patience, func() bool { return count(opened) > 0 })
	host.Stop()
	if incidents, usage := count(opened), count(records.Record{"record_type": "usage", "username": replay.Flooder}); incidents != 1 || usage == 0 {
		t.Errorf("the flood opened %d incidents, and gave %d usage records", incidents, usage)
	}
}
