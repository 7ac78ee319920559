//go:build integration && unix

// Freezes the etcd of a real API server with default flags, and sees what pages.

package deploy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"klogstitch.example/klogstitch/test/internal/backends"
	"klogstitch.example/klogstitch/test/internal/fluentbit"
	"klogstitch.example/klogstitch/test/internal/project"
	"klogstitch.example/klogstitch/test/packaging"
)

func TestFrozenEtcdPagesOnce(t *testing.T) {
	fluentbit.Binary(t)
	server := startAPIServer(t)
	p := startPod(t, kustomize(t, project.Path("deploy", "base")), server.node(t), "")
	prom := startPrometheus(t, fmt.Sprintf(`
  - {job_name: klogstitch, static_configs: [{targets: ["127.0.0.1:%s"]}]}
  - job_name: apiserver
    scheme: https
    scrape_interval: 10s
    authorization: {credentials: %s}
    tls_config: {ca_file: %s/pki/apiserver.crt}
    static_configs: [{targets: [%q]}]
`, p.ports["metrics"], token, server.dir, server.url[len("https://"):]))
	project.Eventually(t, "both scrapes", 2*fluentbit.Patience, func() bool { return prom.value(t, "sum(up)") == 2 })

	const freeze = 40 * time.Second
	check(t, server.etcd.Signal(syscall.SIGSTOP))
	thaw := time.Now().Add(freeze)
	// The controller manager and the scheduler each ask for their lease like this.
	var clients sync.WaitGroup
	for _, lease := range []string{"kube-controller-manager", "kube-scheduler"} {
		clients.Go(func() {
			for time.Now().Before(thaw) {
				_, _, _ = server.call(http.MethodGet, "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/"+lease+"?timeout=5s", nil) // fails
			}
		})
	}
	time.Sleep(time.Until(thaw))
	for _, job := range []string{"apiserver", "klogstitch"} {
		up := fmt.Sprintf("_over_time(up{job=%q}[%s])", job, freeze)
		t.Logf("%s answered %v of %v scrapes in the freeze", job, prom.value(t, "sum"+up), prom.value(t, "count"+up))
	}
	incidentPages := prom.pages(t)
	timeouts := prom.value(t, "klogstitch_request_timeouts_total")
	check(t, server.etcd.Signal(syscall.SIGCONT))
	clients.Wait()
	t.Logf("%v timeouts were counted before the thaw", timeouts)
	if timeouts == 0 {
		t.Error("the metrics stood still")
	}

	// conf/alertmanager.yaml sends the older alert to nobody, so the incident's must page by itself.
	incidentPages = slices.DeleteFunc(incidentPages, func(page string) bool { return !strings.HasPrefix(page, "APIServerIncident") })
	if len(incidentPages) != 1 || !strings.Contains(incidentPages[0], "on node1") || !strings.Contains(incidentPages[0], "etcd") {
		t.Errorf("before the thaw, want one page that points at etcd: %q", incidentPages)
	}
	var pages []string
	project.Eventually(t, "the older page", fluentbit.Patience, func() bool {
		pages = slices.DeleteFunc(prom.pages(t), func(page string) bool { return strings.HasPrefix(page, "APIServerIncident") })
		return len(pages) > 0
	})
	t.Log(incidentPages, pages)
	if want := regexp.MustCompile(`^APIServerStalled: Requests on node1 .* for at least [2-6]\d s\. Check etcd first`); len(pages) != 1 || !want.MatchString(pages[0]) {
		t.Errorf("want one page like %s", want)
	}
}

// node returns the root of a node on which the server and its etcd are pods.
func (s *apiServer) node(t *testing.T) string {
	node := t.TempDir()
	for _, name := range []string{"kube-apiserver", "etcd"} {
		dir := filepath.Join(node, "var/log/pods", "kube-system_"+name+"-"+nodeName+podUID, name)
		check(t, os.MkdirAll(dir, 0o755))
		check(t, os.Link(filepath.Join(s.dir, name+".log"), filepath.Join(dir, "0.log")))
	}
	return node
}

type prometheus struct{ url string }

func startPrometheus(t *testing.T, jobs string) prometheus {
	dir, address := t.TempDir(), "127.0.0.1:"+backends.FreePort(t)
	packaging.WriteFile(t, filepath.Join(dir, "alerts.yaml"), replace(t, packaging.ReadFile(t, project.Path("conf", "alerts.yaml")), "interval: 15s", "interval: 2s"))
	packaging.WriteFile(t, filepath.Join(dir, "prometheus.yml"), "global: {scrape_interval: 2s, evaluation_interval: 2s}\nrule_files: [alerts.yaml]\nscrape_configs:"+jobs)
	startServer(t, dir, tool(t, "prometheus"), "--web.listen-address="+address)
	return prometheus{"http://" + address}
}

// get leaves data as it is while Prometheus starts.
func (p prometheus) get(t *testing.T, path string, data any) {
	response, err := http.Get(p.url + "/api/v1/" + path)
	if err != nil {
		return
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		check(t, json.NewDecoder(response.Body).Decode(&struct{ Data any }{data}))
	}
}

// value returns the sum of the answer's series.
func (p prometheus) value(t *testing.T, expr string) (sum float64) {
	var data struct{ Result []struct{ Value [2]any } }
	p.get(t, "query?query="+url.QueryEscape(expr), &data)
	for _, series := range data.Result {
		value, err := strconv.ParseFloat(fmt.Sprint(series.Value[1]), 64)
		check(t, err)
		sum += value
	}
	return sum
}

type alert struct {
	State               string
	Labels, Annotations map[string]string
}

func (a alert) text() string { return a.Annotations["summary"] + " " + a.Annotations["description"] }

// pages returns the critical alerts that fire, with their text.
func (p prometheus) pages(t *testing.T) (pages []string) {
	var data struct{ Alerts []alert }
	p.get(t, "alerts", &data)
	for _, a := range data.Alerts {
		if a.State == "firing" && a.Labels["severity"] == "critical" {
			pages = append(pages, a.Labels["alertname"]+": "+a.text())
		}
	}
	return pages
}
