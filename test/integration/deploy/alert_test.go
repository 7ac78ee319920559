//go:build integration && unix

// From the audit log of two nodes, through Prometheus and Alertmanager, to whoever is on call.

package deploy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"klogstitch.example/klogstitch/test/internal/backends"
	"klogstitch.example/klogstitch/test/internal/fluentbit"
	"klogstitch.example/klogstitch/test/internal/project"
	"klogstitch.example/klogstitch/test/internal/replay"
	"klogstitch.example/klogstitch/test/packaging"
)

type notification struct {
	Status string
	Alerts []alert
}

// startAlertmanager runs conf/alertmanager.yaml with shorter waits, so that a second notification would come in time.
func startAlertmanager(t *testing.T) (address string, firing chan notification) {
	firing = make(chan notification, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var n notification
		if err := json.NewDecoder(r.Body).Decode(&n); err != nil {
			t.Error(err)
		}
		if n.Status == "firing" {
			firing <- n
		}
	}))
	t.Cleanup(receiver.Close)
	dir, address := t.TempDir(), "127.0.0.1:"+backends.FreePort(t)
	packaging.WriteFile(t, filepath.Join(dir, "config.yaml"), replace(t, packaging.ReadFile(t, project.Path("conf", "alertmanager.yaml")),
		"http://127.0.0.1:5001", receiver.URL, "\nroute:\n", "\nroute:\n  group_wait: 1s\n", "group_wait: 20s", "group_wait: 6s", "group_interval: 5m", "group_interval: 2s"))
	// Without an address for its cluster, it listens on loopback alone.
	startServer(t, dir, tool(t, "prometheus-alertmanager"), "--config.file=config.yaml", "--storage.path=.", "--web.listen-address="+address, "--cluster.listen-address=")
	return address, firing
}

func TestFloodNotifiesOnceWithTheUsersName(t *testing.T) {
	fluentbit.Binary(t)
	m := kustomize(t, project.Path("deploy", "audit"))
	config := m[slices.IndexFunc(m, func(o object) bool { return o.Data["audit.yaml"] != "" })].Data
	config["audit.yaml"] = replace(t, config["audit.yaml"], "usage_interval: 1m", "usage_interval: 10s")
	var logs, targets []string
	for range 2 {
		node := t.TempDir()
		logs = append(logs, filepath.Join(node, "var/log/kubernetes/audit/audit.log"))
		packaging.WriteFile(t, logs[len(logs)-1], "")
		targets = append(targets, "127.0.0.1:"+startPod(t, m, node, "").ports["metrics"])
	}
	alertmanager, firing := startAlertmanager(t)
	// The pods have no name for their cluster, so it is the scrape's. Their node is their own.
	prom := startPrometheus(t, fmt.Sprintf(`
  - {job_name: klogstitch, honor_labels: true, static_configs: [{targets: [%q, %q], labels: {cluster: prod, node: scraper}}]}
alerting: {alertmanagers: [{static_configs: [{targets: [%q]}]}]}
`, targets[0], targets[1], alertmanager))
	project.Eventually(t, "both scrapes", fluentbit.Patience, func() bool { return prom.value(t, "sum(up)") == 2 })

	for _, log := range logs {
		packaging.WriteFile(t, log, replay.Flood(t, time.Now()))
	}
	for _, expr := range liveQueries(t) {
		project.Eventually(t, "the flooder in "+expr, fluentbit.Patience, func() bool {
			return prom.value(t, fmt.Sprintf(`%s and on (username, subject) (label_replace(vector(1), "username", %q, "", "") or label_replace(vector(1), "subject", %[2]q, "", ""))`, expr, replay.Flooder)) > 0
		})
	}
	project.Eventually(t, "a notification", fluentbit.Patience, func() bool { return len(firing) > 0 })
	time.Sleep(6 * time.Second) // three group intervals, in which any change would be sent
	if prom.value(t, `ALERTS{alertname="APIServerRequestsRejected", cluster="prod"}`) != 2 {
		t.Error("the older alert does not fire, so nothing shows that it goes to nobody")
	}

	n := <-firing
	const want = "prod: queue on node1, cause queue: batch. Slow down the client"
	if len(firing) > 0 || len(n.Alerts) != 2 || slices.ContainsFunc(n.Alerts, func(a alert) bool { return a.Labels["severity"] != "critical" || !strings.HasPrefix(a.text(), want) }) {
		t.Errorf("got %v and %d more notifications\nwant one with two critical alerts: %s", n, len(firing), want)
	}
}

// conf/alerts_test.yaml goes on from this series to the page.
func TestCorruptEtcdIsCriticalFromItsFirstLine(t *testing.T) {
	fluentbit.Binary(t)
	node, now := t.TempDir(), time.Now().UTC()
	containerLog{filepath.Join(node, "var/log/pods/kube-system_kube-apiserver-"+nodeName+podUID, "kube-apiserver/0.log"), &now}.write(t,
		now.Format("E0102 15:04:05.000000")+` 1 status.go:71] apiserver received an error that is not an metav1.Status: `+
			`rpctypes.EtcdError{code:0xf, desc:"etcdserver: corrupt cluster"}: etcdserver: corrupt cluster`+"\n")
	startPod(t, kustomize(t, project.Path("deploy", "base")), node, "").
		waitFor(t, "metrics", "/metrics", `klogstitch_incident\{cause="storage",condition="etcd_corrupt",.*node="node1",.*severity="critical".*\} 1\n`)
}

// liveQueries returns the dashboard's queries for incidents and clients, which only a current log fills.
func liveQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	check(t, json.Unmarshal([]byte(packaging.ReadFile(t, project.Path("conf", "dashboard.json"))), &dashboard))
	for _, panel := range dashboard.Panels[:3] {
		queries = append(queries, replace(t, panel.Targets[0].Expr, "$cluster", "prod", "$instance", ".*", "$plugin", "filter"))
	}
	return queries
}
