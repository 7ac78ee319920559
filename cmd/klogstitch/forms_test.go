// Bundles, batches and the exports of managed clusters, from the file to the report.

package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/report/wording"
)

const summaryData = "../../internal/report/summary/testdata/"

type jsonObject = map[string]any

func asJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func linesOfFile(t *testing.T, path string) []string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err == nil && strings.HasSuffix(path, ".gz") {
		var plain *gzip.Reader
		if plain, err = gzip.NewReader(bytes.NewReader(text)); err == nil {
			text, err = io.ReadAll(plain)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

// anyHas reports whether one of the objects has these members. A nil one must be absent.
func anyHas(objects []jsonObject, want jsonObject) bool {
	return slices.ContainsFunc(objects, func(o jsonObject) bool {
		for key, value := range want {
			if o[key] != value {
				return false
			}
		}
		return true
	})
}

// The cases are modelled on public reports, and model-labelled.
func TestReportedForms(t *testing.T) {
	for _, line := range linesOfFile(t, "testdata/reported-forms.jsonl") {
		var c struct {
			Case, Input string
			Want        []jsonObject
			Finding     jsonObject
			NoFinding   jsonObject `json:"no_finding"`
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		var records, findings []jsonObject
		_ = json.Unmarshal([]byte("["+strings.ReplaceAll(strings.TrimSpace(outputOf(t, c.Input, "parse")), "\n", ",")+"]"), &records)
		_ = json.Unmarshal([]byte(asJSON(reportOf(t, c.Input).Findings)), &findings)
		for _, want := range c.Want {
			if !anyHas(records, want) {
				t.Errorf("%s: no record has %v", c.Case, want)
			}
		}
		if !anyHas(findings, c.Finding) || c.NoFinding != nil && anyHas(findings, c.NoFinding) {
			t.Errorf("%s: got %v", c.Case, findings)
		}
	}
}

func TestABundleNamesItsNodes(t *testing.T) {
	var dump string
	for _, node := range []string{"cp-1", "cp-2"} {
		marker := " logs for container kube-apiserver of pod kube-system/kube-apiserver-" + node + " ====\n"
		dump += "==== START" + marker + "I0420 14:09:08.939553 1 a.go:1] on " + node + "\n==== END" + marker
	}
	if s := reportOf(t, dump).Servers; len(s) != 2 || s[0].Node != "cp-1" || s[1].Node != "cp-2" {
		t.Errorf("got %+v", s)
	}
}

func auditBatch(events ...string) string {
	items := strings.ReplaceAll(strings.Join(events, ","), `{"kind":"Event","apiVersion":"audit.k8s.io/v1",`, "{")
	return `{"kind":"EventList","apiVersion":"audit.k8s.io/v1","metadata":{},"items":[` + items + "]}\n"
}

func TestBatchesAreSplitInAnyForm(t *testing.T) {
	events := linesOfFile(t, "../../testdata/audit/v1.33.log")
	for len(auditBatch(events...)) < 3<<19 { // more than max_record_bytes
		events = append(events, events...)
	}
	parse := func(text string) string {
		return outputOf(t, text, "parse", "--record_types=audit", "--record_fields=all,-message,-fields")
	}
	want, batch := parse(strings.Join(events, "\n")), auditBatch(events...)
	var small string
	for part := range slices.Chunk(events, 7) {
		small += auditBatch(part...)
	}
	var indented bytes.Buffer
	var sorted jsonObject
	if json.Indent(&indented, []byte(batch), "", "  ") != nil || json.Unmarshal([]byte(batch), &sorted) != nil {
		t.Fatal("no JSON")
	}
	for name, text := range map[string]string{
		"one": batch, "many": small, "indented": indented.String(), "sorted keys": asJSON(sorted),
		"after a log":         strings.Repeat(klogLine, 4000) + batch,
		"in a container":      inCRI(batch),
		"as Fluent Bit wrote": `{"date":1776694148.9,` + batch[1:],
		"in a document":       asJSON(jsonObject{"log": klogLine, "logtag": "F"}) + "\n" + asJSON(jsonObject{"log": batch, "logtag": "F"}),
		"in a hit":            `{"hits":{"hits":[{"_index":"i","_source":` + batch + "}]}}",
	} {
		if got := parse(text); got != want || strings.Count(got, "\n") != len(events) {
			t.Errorf("%s: %d records of %d: %.300s", name, strings.Count(got, "\n"), len(events), got)
		}
	}
}

func TestNothingOfABatchIsLost(t *testing.T) {
	batch := auditBatch(strings.TrimSpace(slowAuditEvent(1)), "null", `{"a":1}`)
	if got := outputOf(t, `{"node":"cp-1",`+batch[1:], "parse"); strings.Count(got, "\n") != 3 || !strings.Contains(got, "cp-1") {
		t.Errorf("got %s", got)
	}
	if r := reportOf(t, klogLine+batch[:len(batch)-9]); !strings.Contains(asJSON(r.Capped), "Left out as audit events") {
		t.Errorf("a batch that is cut off: %+v", r.Input)
	}
}

// subscribed is a message of a CloudWatch subscription.
func subscribed(kind, group, stream string, lines ...string) string {
	events := make([]jsonObject, len(lines))
	for i, line := range lines {
		events[i] = jsonObject{"id": "1", "timestamp": 1776694148000 + i, "message": line}
	}
	return fmt.Sprintf(`{"messageType":%q,"owner":"1","logGroup":%q,"logStream":%q,"subscriptionFilters":[],"logEvents":%s}`, kind, group, stream, asJSON(events))
}

func gzipped(text string) string {
	var out strings.Builder
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func TestFirehoseObjects(t *testing.T) {
	control := subscribed("CONTROL_MESSAGE", "", "", "CWL CONTROL MESSAGE: Checking health of destination Firehose.")
	data := func(cluster string, n int) string {
		return subscribed("DATA_MESSAGE", "/aws/eks/"+cluster+"/cluster", "kube-apiserver-0a1b", fmt.Sprintf("I0420 14:09:0%d.000000 1 a.go:1] x", n))
	}
	dir := t.TempDir()
	for i, object := range []string{
		gzipped(control),
		gzipped(control) + gzipped(data("a", 1)) + gzipped(data("b", 2)),
		gzipped(gzipped(data("a", 3)) + gzipped(data("a", 4))), // with Firehose's own compression
		data("a", 5) + "\n" + control + "\n" + data("a", 6) + "\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint("eks-1-", i)), []byte(object), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	r := reportOf(t, "", dir)
	if s := r.Servers; r.Input.Lines != 6 || len(s) != 2 || s[0].Cluster != "a" || s[0].Records != 5 || s[1].Cluster != "b" {
		t.Errorf("got %+v of %+v", s, r.Input)
	}
	if got := reportOf(t, "", dir, "--cluster=b").Input.Records; got != 1 {
		t.Errorf("cluster b has %d records", got)
	}
	cut := data("a", 1) + data("a", 2)[:150]
	if stdout, _, status := runReport(t, cut); status != exitFailure || !strings.Contains(stdout, "cut off") {
		t.Errorf("status %d: %s", status, stdout)
	}
}

var managedExports = map[string]func(line string) jsonObject{
	"EKS": func(line string) jsonObject {
		return jsonObject{"logStreamName": "kube-apiserver-0a1b", "message": line}
	},
	"GKE": func(line string) jsonObject {
		return jsonObject{"insertId": "1", "resource": jsonObject{"type": "k8s_control_plane_component"}, "textPayload": line}
	},
	"AKS": func(line string) jsonObject {
		return jsonObject{"category": "kube-apiserver", "properties": jsonObject{"log": line}}
	},
}

func exported(entry func(string) jsonObject, lines []string) string {
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(asJSON(entry(line)) + "\n")
	}
	return out.String()
}

var needsTheServer = regexp.MustCompile(`--vmodule|-v=\d|--[a-z]+-[a-z]+|etcd's logs?\b|etcdctl|crictl|kubeadm|'s flags`)

// adviceOf returns all that a report says in its own words.
func adviceOf(r report.Report) string {
	words := append([]string{r.Summary}, r.Capped...)
	for _, f := range r.Findings {
		words = append(append(words, f.Title), f.Next...)
	}
	return strings.Join(words, "\n")
}

func TestManagedClustersGetNoAdviceThatNeedsTheServer(t *testing.T) {
	logs := map[string][]string{
		"no traces":            {klogLine},
		"a silent version":     {"I0420 14:09:08.939553 1 server.go:150] Version: v1.33.1"},
		"an old version":       {"I0420 14:09:08.939553 1 server.go:150] Version: v1.28.1"},
		"no server":            {`E0420 14:09:08.939553 1 controllermanager.go:310] "leaderelection lost"`},
		"a node's own log":     linesOfFile(t, summaryData+"nodes/v1.33/kube-apiserver.log.gz"),
		"a node's audit log":   linesOfFile(t, "../../testdata/audit/v1.33.log"),
		"a cluster's own node": linesOfFile(t, summaryData+"clusters/v1.33/cp-1/kube-apiserver.log.gz"),
	}
	for name, lines := range logs {
		if !needsTheServer.MatchString(adviceOf(reportOf(t, strings.Join(lines, "\n")))) {
			t.Errorf("%s has no such advice to begin with", name)
		}
		for cloud, entry := range managedExports {
			if found := needsTheServer.FindString(adviceOf(reportOf(t, exported(entry, lines)))); found != "" {
				t.Errorf("%s on %s: %s", name, cloud, found)
			}
		}
	}

	export := exported(managedExports["AKS"], logs["a node's audit log"])
	incidents := outputOf(t, export, "parse", "--incidents", "--record_types=incident")
	if needsTheServer.MatchString(incidents) || !strings.Contains(incidents, wording.ProviderAdvice) {
		t.Errorf("the incidents of an export: %.2000s", incidents)
	}
}

func TestAShippersLogInACloudIsNotManaged(t *testing.T) {
	for _, entry := range []jsonObject{
		{"logStreamName": "kube-apiserver-cp-1_kube-system_kube-apiserver", "message": klogLine},
		{"ingestionTime": 1, "message": asJSON(jsonObject{"log": klogLine, "logtag": "F"})},
		{"insertId": "1", "resource": jsonObject{"type": "gce_instance"}, "textPayload": klogLine},
	} {
		if got := adviceOf(reportOf(t, asJSON(entry))); !strings.Contains(got, "--vmodule") {
			t.Errorf("%v: %s", entry, got)
		}
	}
}
