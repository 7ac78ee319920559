package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/sink/sinktest"
)

const captures = "../../internal/report/summary/testdata/"

func printed(t *testing.T, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	if status := run(t.Context(), append(args, "--year=2026"), strings.NewReader(""), &stdout, &stderr); status != 0 {
		t.Fatalf("%v: status %d: %s", args, status, &stderr)
	}
	return stdout.String()
}

// storeAsTheDaemonSet keeps no quick request of a node's.
func storeAsTheDaemonSet(t *testing.T, path string, nodes []string, cluster string) {
	var records string
	for _, node := range nodes {
		records += printed(t, "parse", "--incidents", "--usage_interval=1m", "--min_latency=500ms",
			fmt.Sprintf("--add_fields=node=%s,cluster=%s", filepath.Base(node), cluster), node)
	}
	if err := os.WriteFile(path, []byte(records), 0o600); err != nil {
		t.Fatal(err)
	}
}

func reportOn(t *testing.T, args ...string) (r report.Report) {
	t.Helper()
	if err := json.Unmarshal([]byte(printed(t, append([]string{"report", "--format=json"}, args...)...)), &r); err != nil {
		t.Fatal(err)
	}
	return r
}

// diagnosis lists the alarms of one cluster. A lone server goes by its log's name, or by its node's.
func diagnosis(r report.Report, cluster string) (alarms []string) {
	for _, f := range r.Findings {
		if f.Severity != report.Info && f.Cluster == cluster {
			if isNode := f.Cause == report.Storage || f.Cause == report.ServerItself; isNode && !strings.HasPrefix(f.Subject, "cp-") {
				f.Subject = ""
			}
			alarms = append(alarms, fmt.Sprintln(f.Start.Format("15:04"), f.Rule, f.Subject))
		}
	}
	slices.Sort(alarms)
	return alarms
}

func TestWhatTheDaemonSetStoresGivesTheDiagnosisOfTheRawFiles(t *testing.T) {
	folder, want := t.TempDir(), map[string]report.Report{}
	for cluster, logs := range map[string]string{"a": "nodes/v1.33", "b": "nodes/v1.34", "c": "clusters/v1.33/*", "d": "clusters/v1.34-etcd3.7/*"} {
		nodes, _ := filepath.Glob(captures + logs)
		storeAsTheDaemonSet(t, filepath.Join(folder, cluster+".ndjson"), nodes, cluster)
		want[cluster] = reportOn(t, nodes...)
	}
	fleet := reportOn(t, folder)
	for i, cluster := range []string{"a", "b", "c", "d"} {
		if got, want := diagnosis(fleet, cluster), diagnosis(want[cluster], ""); !slices.Equal(got, want) || len(want) < 10 {
			t.Errorf("cluster %s has\n%s\nwant\n%s", cluster, got, want)
		}
		if got, want := fleet.Load[i].Requests, want[cluster].Load[0].Requests; got != want {
			t.Errorf("cluster %s has %d requests, want %d", cluster, got, want)
		}
	}
	if one := reportOn(t, "--cluster=c", folder); len(one.Servers) != 3 || !slices.Equal(diagnosis(one, "c"), diagnosis(fleet, "c")) {
		t.Errorf("with --cluster, %d servers and %s", len(one.Servers), diagnosis(one, "c"))
	}
}

func TestIncidentRecordsOfFiles(t *testing.T) {
	args := []string{"parse", "--incidents", "--record_types=incident", captures + "nodes/v1.33"}
	records := printed(t, args...)
	if open, closed := strings.Count(records, `"state":"open"`), strings.Count(records, `"state":"closed"`); open < 10 || open != closed {
		t.Errorf("%d are opened and %d closed", open, closed)
	}
	if printed(t, args...) != records {
		t.Error("a second reading gives other records")
	}
	both := filepath.Join(t.TempDir(), "incidents.ndjson")
	if err := os.WriteFile(both, []byte(records), 0o600); err != nil {
		t.Fatal(err)
	}
	if printed(t, "parse", both) != records || printed(t, "parse", "--nest_under=k", both) != printed(t, append(args, "--nest_under=k")...) {
		t.Error("parse changes the stored records")
	}
	want := diagnosis(reportOn(t, captures+"nodes/v1.33"), "")
	for _, logs := range [][]string{{both}, {both, both, captures + "nodes/v1.33"}} {
		if got := diagnosis(reportOn(t, logs...), ""); !slices.Equal(got, want) {
			t.Errorf("%v give\n%s\nwant\n%s", logs, got, want)
		}
	}
}

func TestShipSendsIncidentsAndUsage(t *testing.T) {
	for _, sink := range []string{"loki", "otlp", "elasticsearch"} {
		server := sinktest.Serve(t, func(w http.ResponseWriter, r sinktest.Request) {
			if sink == "elasticsearch" {
				fmt.Fprintf(w, `{"items":[%s]}`, strings.Repeat(`,{"create":{"status":201}}`, strings.Count(string(r.Content), "\n")/2)[1:])
			}
		})
		status, stderr := runShip(t, "", "--sink="+sink, "--endpoint="+server.URL, "--year=2026", "--retry_for=0",
			"--incidents", "--usage_interval=1m", "--record_types=incident,usage", captures+"nodes/v1.33")
		var sent string
		for _, r := range server.Requests() {
			sent += string(r.Content)
		}
		if status != exitOK || !strings.Contains(sent, "victims") || !strings.Contains(sent, "total_ms") {
			t.Errorf("%s: status %d: %s", sink, status, stderr)
		}
	}
}

func TestIncidentRecordsOfFilesNameTheEtcdAtFault(t *testing.T) {
	f := func(want []string, args ...string) {
		t.Helper()
		records := printed(t, append([]string{"parse", "--incidents", "--record_types=incident"}, args...)...)
		for _, headline := range want {
			if !strings.Contains(records, `"message":"`+headline+":") {
				t.Errorf("%v: no record says %q", args, headline)
			}
		}
	}
	f([]string{"slow etcd disk on cp-3", "etcd defragmentation on cp-1", "an etcd member is unreachable on cp-3"}, captures+"clusters/v1.33")
	f([]string{"slow etcd disk on n3"}, "--add_fields=node=n3", captures+"clusters/v1.33/cp-3")
}
