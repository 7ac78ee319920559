//go:build integration

// Runs the config that the manifests carry in a real Fluent Bit.

package deploy

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"klogstitch.example/klogstitch/test/internal/fluentbit"
	"klogstitch.example/klogstitch/test/internal/project"
	"klogstitch.example/klogstitch/test/packaging"
)

const podUID = "_0123456789abcdef0123456789abcdef"

func TestPodShipsEachRecordOnce(t *testing.T) {
	fluentbit.Binary(t)
	sampleA, sampleB := sample(t, "v1.28-plain-a.log"), sample(t, "v1.28-plain-b.log")
	etcdLog := packaging.ReadFile(t, project.Path("testdata", "etcd", "v3.6.log"))
	longLine := "I0420 14:09:08.939553       1 long.go:1] " + strings.Repeat("x", 300<<10) + "\n"
	const duringOutage = "I0420 14:09:09.000000       1 outage.go:1] written while the back end is down\n"

	eachDeployment(t, func(t *testing.T, m manifests) {
		node, backend, clock := t.TempDir(), startBackend(t), time.Date(2026, 4, 20, 14, 0, 0, 123456000, time.UTC)
		logOf := func(pod, file string) containerLog {
			return containerLog{filepath.Join(node, "var/log/pods", pod+podUID, file), &clock}
		}
		var pods []*pod
		start := func() *pod {
			pods = append(pods, startPod(t, m, node, backend.port))
			return pods[len(pods)-1]
		}
		all := func() []record {
			records := backend.received()
			for _, p := range pods {
				records = append(records, parseRecords(t, p.Stdout())...)
			}
			return records
		}
		shipped := func() []record { return slices.DeleteFunc(all(), record.isDerived) }
		m.find(t, "DaemonSet", "").Spec.Template.Metadata.Annotations["klogstitch/cluster"] = clusterName
		var want []record
		maxRecordBytes := "1M"
		if strings.HasSuffix(t.Name(), "loki") {
			maxRecordBytes = "32K"
		}
		expect := func(text string) {
			want = append(want, parseWithCLI(t, text, "--max_record_bytes", maxRecordBytes)...)
			project.Eventually(t, "the records", fluentbit.Patience, func() bool { return len(shipped()) >= len(want) })
		}

		// What was written before the pod came is read, and only the API server's and etcd's.
		const apiserverPod = "kube-system_kube-apiserver-" + nodeName
		log := logOf(apiserverPod, "kube-apiserver/0.log")
		log.write(t, sampleA)
		logOf("kube-system_etcd-"+nodeName, "etcd/0.log").write(t, etcdLog)
		logOf("shop_etcd-0", "etcd/0.log").write(t, etcdLog)
		logOf(apiserverPod, "healthcheck/0.log").write(t, sampleB)
		logOf("kube-system_kube-scheduler-"+nodeName, "kube-scheduler/0.log").write(t, sampleB)
		logOf("shop_kube-apiserver-of-a-tenant", "kube-apiserver/0.log").write(t, sampleB)
		packaging.WriteFile(t, log.path+".20260419-010101.gz", "\x1f\x8b\n")
		p := start()
		p.waitFor(t, p.LivenessProbe.HTTPGet.Port, p.LivenessProbe.HTTPGet.Path, "")
		p.waitFor(t, p.ReadinessProbe.HTTPGet.Port, p.ReadinessProbe.HTTPGet.Path, "")
		expect(sampleA + etcdLog)
		if !slices.ContainsFunc(shipped(), func(r record) bool { return r.Component == "etcd" && r.EtcdKey != "" }) {
			t.Error("no slow request of etcd")
		}
		p.waitFor(t, "metrics", "/metrics", `(?m)^klogstitch_\w+_total.* [1-9]`)

		// The log is rotated before a trace's last line.
		upToEnd, _, _ := strings.Cut(sampleB, "] END\n")
		cut := strings.LastIndex(upToEnd, "\n") + 1
		log.write(t, sampleB[:cut])
		log.rotate(t)
		log.write(t, sampleB[cut:]+longLine)
		expect(sampleB + longLine)

		// The pod is killed with a record that the back end has refused, or else stopped.
		var buffered string
		if len(backend.received()) > 0 {
			backend.down.Store(true)
			buffered = duringOutage
			log.write(t, buffered)
			project.Eventually(t, "a refused request", fluentbit.Patience, backend.refused.Load)
			p.waitFor(t, "http", "/api/v1/metrics/prometheus", `fluentbit_output_retries_total\{name="klogstitch[^"]*"\} [1-9]`) // for the alert
			p.waitFor(t, p.ReadinessProbe.HTTPGet.Port, p.ReadinessProbe.HTTPGet.Path, "")
			p.Kill()
			backend.down.Store(false)
		} else if status := p.Stop(); status != 0 {
			t.Errorf("exit status %d", status)
		}

		// Meanwhile the API server writes on, and restarts.
		log.write(t, sampleA)
		logOf(apiserverPod, "kube-apiserver/1.log").write(t, sampleB)
		p = start()
		expect(buffered + sampleA + sampleB)
		if status := p.Stop(); status != 0 {
			t.Errorf("exit status %d", status)
		}
		compareRecords(t, shipped(), want)
		if !slices.ContainsFunc(all(), func(r record) bool { return r.Type == "incident" && r.Cluster == clusterName && r.Node == nodeName }) {
			t.Error("no incident of this cluster and node")
		}
	})
}

func compareRecords(t *testing.T, got, want []record) {
	surplus := map[content]int{}
	for _, r := range got {
		surplus[r.content]++
		// Fluent Bit reads a fraction of a second as a float.
		if r.Cluster != clusterName || r.Node != nodeName || r.CRITime.IsZero() || r.EventTime.Sub(r.CRITime).Abs() > time.Microsecond {
			t.Fatalf("a record of %q in %q, written at %v, has the time %v", r.Node, r.Cluster, r.CRITime, r.EventTime)
		}
	}
	for _, r := range want {
		surplus[r.content]--
	}
	for c, count := range surplus {
		if count != 0 {
			t.Errorf("%+d of the %s record %.300q", count, c.Type, c.Message)
		}
	}
}

func sample(t *testing.T, name string) string {
	return packaging.ReadFile(t, project.Path("testdata", "samples", name)) + "\n"
}

func parseWithCLI(t *testing.T, text string, flags ...string) []record {
	dir := t.TempDir()
	packaging.WriteFile(t, filepath.Join(dir, "log"), text)
	return parseRecords(t, run(t, dir, nil, append([]string{project.CLI(t), "parse", "log"}, flags...)...))
}
