// Logs that belong together by their paths or their records, and logs that do not.

package summary

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"klogstitch.example/klogstitch/internal/report"
)

// analyseFolder takes the name and the content of each file in turn.
func analyseFolder(t *testing.T, files ...string) *report.Report {
	t.Helper()
	t.Chdir(t.TempDir())
	for file := range slices.Chunk(files, 2) {
		if err := os.MkdirAll(filepath.Dir(file[0]), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file[0], []byte(file[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return analyseFiles(t, ".")
}

func TestAContainersRunsAreOneServer(t *testing.T) {
	for _, name := range []func(id string) string{
		func(id string) string {
			return "kube-apiserver-cp-2_kube-system_kube-apiserver-" + strings.Repeat(id, 64) + ".log"
		},
		func(id string) string {
			return "kube-system_kube-apiserver-cp-2_" + strings.Repeat(id, 32) + "/kube-apiserver/0.log"
		},
	} {
		r := analyseFolder(t, name("a"), life(0, 50), name("b"), life(120, 150), name("c"), life(60, 110), "audit.log", call{end: 5000, path: "/version"}.String())
		equal(t, "servers", len(r.Servers), 1)
		if want := "12:01:00 to 12:02:00 restarts on cp-2: the API server started again 2 times."; !strings.Contains(titles(r), want) {
			t.Errorf("got:\n%s", titles(r))
		}
		equal(t, "servers in two folders", len(analyseFolder(t, "x/"+name("a"), life(0, 50), "y/"+name("b"), life(60, 90)).Servers), 2)
	}
}

func TestAKeylessLogTakesTheClusterThatItOverlaps(t *testing.T) {
	log, audit := life(0, 1)+get(1000, 3000, "a"), auditLog(steady(0, 3000, "node-1", "/version"), []call{{start: 8000, end: 9001, path: pods + "b"}})
	in := func(cluster string) string {
		return strings.ReplaceAll(strings.Join(stored(log+audit), "\n")+"\n", `"record_type"`, `"cluster":"`+cluster+`","record_type"`)
	}
	f := func(clusters int, logs ...string) {
		t.Helper()
		r := analyse(logs...)
		equal(t, "slow requests, servers and loads", [3]int{r.Input.SlowRequests, len(r.Servers), len(r.Load)}, [3]int{2 * clusters, clusters, clusters})
		equal(t, "the first load", fmt.Sprint(r.Load[0].Cluster, r.Load[0].Requests), "a16")
	}
	f(1, log, audit, in("a"))
	f(1, in("a"), audit, log)
	f(2, log, audit, in("a"), in("b"))
	f(2, in("a"), in("b"), log, audit)

	b := New(Window{})
	b.Cluster = "a"
	parse(b.Add, in("a"), log)
	equal(t, "the note", fmt.Sprint(finish(b, nil).Capped), "[Left out by --cluster: 5 records whose cluster is (none).]")
}

func TestALogBorrowsAnOffsetThatFits(t *testing.T) {
	var k skews
	server, proved, weak, punctual := new(logRow), new(logRow), new(logRow), new(logRow)
	for i, ms := range []int{0, 30_000, 70_000} {
		took := report.Millis(1000 * (i + 1))
		k.requests = append(k.requests, wait{at(ms), took, "", server})
		k.lines = append(k.lines, wait{at(ms - 3000), took, "", proved}, wait{at(ms + 500_000), took, "", weak}, wait{at(ms), took, "", punctual})
	}
	k.lines = append(k.lines, wait{at(-3000), 1000, "", weak})
	k.estimate()
	equal(t, "offsets", [3]time.Duration{k.ahead[proved], k.ahead[weak], k.ahead[punctual]}, [3]time.Duration{-3 * time.Second, -3 * time.Second, 0})
}

func TestAKillInDmesg(t *testing.T) {
	for name, stamp := range map[string]string{"dmesg.log": "[Tue Jul  7 12:01:00 2026]", "dmesg-iso.txt": "2026-07-07T12:01:00,000001+00:00"} {
		r := analyseFolder(t, name, stamp+" Out of memory: Killed process 7 (kube-apiserver) total-vm:1kB\n", "kube-apiserver.log", life(0, 50)+life(65, 70))
		wantEndings(t, r, "12:01:00 to 12:01:05 crash: the kernel killed it for lack of memory.")
	}
}

func TestARestartAtTheStartOfALog(t *testing.T) {
	stop := line("I", 59_000, "controller.go:1", "Shutting down kubernetes service endpoint reconciler")
	wantEndings(t, analyse(stop+life(60, 70)), "12:01:00 orderly restart: the API server shut down and started again.")

	before, after := steady(55_000, 56_000, "node-1", "/version"), steady(62_000, 63_000, "node-1", "/version")
	wantEndings(t, analyse(life(60, 70), auditLog(after)))
	r := analyse(life(60, 70), auditLog(before, after))
	wantEndings(t, r, "12:01:00 restart: the API server started again, and the logs do not tell how it had ended.")
	equal(t, "alarms", len(alarms(r)), 0)
}

func TestPathsOfTwoNodes(t *testing.T) {
	f := func(server, audit string, want int) {
		t.Helper()
		equal(t, "servers of "+server+" and "+audit, len(analyseFolder(t, server, life(0, 5), audit, call{end: 5, path: "/version"}.String()).Servers), want)
	}
	f("cp-1/kube-apiserver.log", "cp-3/audit.log", 2)
	f("alpha/kube-apiserver.log", "beta/audit.log", 2)
	f("cp-1/kube-apiserver.log", "cp-3/audit/audit.log", 2)
	f("kube-apiserver-cp-1.log", "audit-cp-3.log", 2)
	f("apiserver/master1.log", "audit/master3.log", 2)
	f("logs/apiserver/a.log", "logs/audit/b.log", 1)
	f("apiserver/cp-1.log", "audit/cp-1.log", 1)
	f("cp-1/apiserver.log-20260707", "cp-1/audit.log-20260708", 1)
}

func TestHostedControlPlanesAreClusters(t *testing.T) {
	f := func(want string, files ...string) {
		t.Helper()
		var got []string
		for _, s := range analyseFolder(t, files...).Servers {
			got = append(got, fmt.Sprint(s.Cluster, s.Sources))
			equal(t, "its node is its pod", strings.HasPrefix(s.Node, "kube-apiserver-"), true)
		}
		equal(t, "the servers", strings.Join(got, " "), want)
	}
	const a, b = "a_kube-apiserver-x_0a/", "b_kube-apiserver-y_1b/"
	audit := call{end: 5, path: "/version"}.String()
	f("a[kube-apiserver audit] b[kube-apiserver]", a+"kube-apiserver/0.log", life(0, 5), a+"audit-logs/0.log", audit,
		b+"kube-apiserver/0.log", life(1, 5), b+"kube-apiserver/1.log", life(9, 12))
	f("a[kube-apiserver audit]", a+"kube-apiserver/0.log", life(0, 5), "audit.log", audit)
	const gathered = "/pods/kube-apiserver-x/kube-apiserver/kube-apiserver/logs/current.log"
	f("a[kube-apiserver] b[kube-apiserver]", "namespaces/a"+gathered, life(0, 5), "namespaces/b"+gathered, life(1, 5))
}

func TestNodesAreNamedWithoutTheKindOfLog(t *testing.T) {
	f := func(first, second, want string) {
		t.Helper()
		r := analyseFolder(t, first, life(0, 5), second, life(1, 5))
		equal(t, "the nodes", r.Servers[0].Node+" "+r.Servers[1].Node, want)
	}
	f("kube-apiserver-cp-1.log", "kube-apiserver-cp-2.log", "cp-1 cp-2")
	f("cp-1/kube-apiserver.log.gz", "cp-2/kube-apiserver.log", "cp-1 cp-2")
	f("10.0.0.1_apiserver.txt", "10.0.0.2_apiserver.txt", "10.0.0.1 10.0.0.2")
	stream := "kube-apiserver-" + strings.Repeat("0", 31)
	f(stream+"a", stream+"b", stream+"a "+stream+"b")
	f("apiserver-old.log", "apiserver.log", "apiserver-old.log apiserver.log")
}
