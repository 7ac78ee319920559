package input

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"klogstitch.example/klogstitch/parser"
)

const klogLine = "I0420 14:00:00.000000       1 a.go:1] hello\n"

// logsOf counts the records of each "component writer stream".
func logsOf(t *testing.T, source Source) (logs map[string]int, warnings []string) {
	t.Helper()
	logs = map[string]int{}
	source.Warn = func(message string) { warnings = append(warnings, message) }
	must(Read(t.Context(), source, func(r *parser.Record) error {
		logs[r.Component+" "+string(r.Writer)+" "+string(r.Stream)]++
		return nil
	}))
	return logs, warnings
}

// checkBundle reads a bundle as parse does, and as report does.
func checkBundle(t *testing.T, name string, controlPlane, others map[string]int) {
	t.Helper()
	reported := map[string]int{}
	for log, records := range controlPlane {
		words := strings.Split(log, " ")
		reported[words[0]+"  "+words[2]] = records
	}
	got, warnings := logsOf(t, Source{Names: []string{name}, ControlPlaneOnly: true})
	if !maps.Equal(got, reported) || len(warnings) != 1 || !strings.Contains(warnings[0], "(not the control plane's)") {
		t.Errorf("the control plane of %s: %v, warnings %q", name, got, warnings)
	}
	all := maps.Clone(controlPlane)
	maps.Copy(all, others)
	if got, _ = logsOf(t, Source{Names: []string{name}}); !maps.Equal(got, all) {
		t.Errorf("all of %s: %v", name, got)
	}
}

func TestMustGather(t *testing.T) {
	const image = "mg/example-sha256-0a1b/"
	log := func(namespace, pod, container, name, text string) member {
		return member{image + "namespaces/" + namespace + "/pods/" + pod + "/" + container + "/" + container + "/logs/" + name, text}
	}
	members := []member{
		log("openshift-kube-apiserver", "kube-apiserver-cp-1", "kube-apiserver", "current.log", klogLine),
		log("openshift-kube-apiserver", "kube-apiserver-cp-1", "kube-apiserver", "previous.log", klogLine),
		log("openshift-etcd", "etcd-cp-1", "etcd", "current.log", etcdLine+"\n"),
		log("openshift-etcd", "etcd-cp-1", "etcd-metrics", "current.log", etcdLine+"\n"),
		log("shop", "etcd-0", "etcd", "current.log", etcdLine+"\n"),
		log("openshift-apiserver", "apiserver-x2x4f", "openshift-apiserver", "current.log", klogLine),
		{image + "namespaces/shop/pods/log-agent/log-agent.yaml", "kind: Pod\n"},
		{image + "host_service_logs/masters/kubelet_service.log", klogLine},
	}
	f := func(name, prefix string, each int) {
		t.Helper()
		checkBundle(t, name, map[string]int{
			"kube-apiserver kube-apiserver-cp-1 " + prefix + "mg/cp-1/kube-apiserver": 2 * each,
			"etcd etcd-cp-1 " + prefix + "mg/cp-1/etcd":                               each,
		}, map[string]int{
			"etcd-metrics etcd-cp-1 " + prefix + "mg/etcd-cp-1/etcd-metrics":                           each,
			"shop/etcd etcd-0 " + prefix + "mg/etcd-0/etcd":                                            each,
			"openshift-apiserver apiserver-x2x4f " + prefix + "mg/apiserver-x2x4f/openshift-apiserver": each,
			"kubelet  " + prefix + members[len(members)-1].name:                                        each,
		})
	}
	var tailed string
	for _, m := range members {
		tailed += "==> " + m.name + " <==\n" + m.content + "\n"
	}
	folderOf(t, slices.Concat(members, []member{{"a.tgz", gz(tarOf(members...))}, {"tailed", tailed}})...)
	f("mg", "", 1)
	f("a.tgz", "a.tgz/", 1)
	f("tailed", "tailed/", 2) // with the header
}

func TestPreviousLogComesFirst(t *testing.T) {
	const logs = "namespaces/openshift-etcd/pods/etcd-cp-1/etcd/etcd/logs/"
	folderOf(t, member{logs + "current.log", "new\n"}, member{logs + "previous.log", "old\n"})
	readAll(t, Source{Names: []string{"."}}).check(t, "must-gather", map[string][]string{"cp-1/etcd": recordsOf(t, "old\nnew\n")})
}

func TestClusterInfoDump(t *testing.T) {
	log := func(container, pod, text string) string {
		marker := " logs for container " + container + " of pod " + pod + " ====\n"
		return "==== START" + marker + text + "==== END" + marker
	}
	server := log("kube-apiserver", "kube-system/kube-apiserver-cp-1", klogLine+strings.TrimSpace(klogLine))
	shop := log("etcd", "shop/etcd-0", etcdLine+"\n==> kube-apiserver <==\n"+klogLine)
	for _, nodes := range []string{
		"{\n    \"kind\": \"NodeList\",\n    \"items\": [\n" + strings.Repeat("        {},\n", headSize) + "        {}\n    ]\n}\n",
		"apiVersion: v1\nitems:\n- metadata:\n    name: cp-1\nkind: NodeList\n",
	} {
		folderOf(t, member{"stdout", nodes + server + nodes + shop}, member{"out/nodes.json", nodes},
			member{"out/kube-system/kube-apiserver-cp-1/logs.txt", server}, member{"out/shop/etcd-0/logs.txt", shop})
		checkBundle(t, "stdout", map[string]int{"kube-apiserver kube-apiserver-cp-1 stdout/cp-1/kube-apiserver": 2}, map[string]int{"shop/etcd etcd-0 stdout/etcd-0/etcd": 3})
		checkBundle(t, "out",
			map[string]int{"kube-apiserver kube-apiserver-cp-1 out/cp-1/kube-apiserver": 2},
			map[string]int{"shop/etcd etcd-0 out/etcd-0/etcd": 3})
	}
}

func TestOnlyTheListsOfADumpAreSkipped(t *testing.T) {
	const marker = " logs for container etcd of pod shop/etcd-0 ====\n"
	f := func(text string, want int) {
		t.Helper()
		got, _ := logsOf(t, Source{Stdin: strings.NewReader(text), ControlPlaneOnly: true})
		if got["  -"] != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
	f("==== START"+marker+etcdLine+"\n==== END"+marker+klogLine+klogLine, 2)
	f(klogLine+"  \"kind\": \"NodeList\"\n"+klogLine, 3)
}

func TestPodsOfOtherPrograms(t *testing.T) {
	const (
		shop    = "pods/shop_etcd-0_4e5f/etcd/0.log"
		sidecar = "pods/kube-system_kube-apiserver-cp-1_0a1b/audit-log/0.log"
		event   = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"a","stage":"ResponseComplete","requestURI":"/"}`
	)
	folderOf(t, member{etcdFolder + "/0.log", etcdLine}, member{shop, etcdLine}, member{sidecar, event})
	checkBundle(t, "pods", map[string]int{"etcd  " + etcdFolder + "/0.log": 1, "audit-log  " + sidecar: 1}, map[string]int{"shop/etcd  " + shop: 1})
	if got, _ := logsOf(t, Source{Names: []string{shop}, ControlPlaneOnly: true}); got["shop/etcd  "+shop] != 1 {
		t.Errorf("a named file: %v", got)
	}
}
