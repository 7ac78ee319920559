// Several logs of one node: who is blamed, and that nothing counts twice.

package summary

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/parser"
)

// call is an audit event. Its path tells the resource, if it has one.
type call struct {
	start, end       int
	user, verb, path string
	status           int
	message, split   string
}

func (c call) String() string {
	var object string
	if parts := strings.Split(c.path, "/"); parts[1] == "api" && len(parts) > 5 {
		object = fmt.Sprintf(`"objectRef":{"resource":%q,"name":%q,"namespace":"shop","apiVersion":"v1"},`, parts[5], parts[len(parts)-1])
	} else if parts[1] == "apis" && len(parts) > 4 {
		object = fmt.Sprintf(`"objectRef":{"resource":%q,"apiGroup":%q,"apiVersion":%q},`, parts[4], parts[2], parts[3])
	}
	var split []string
	for part := range strings.FieldsSeq(c.split) {
		name, took, _ := strings.Cut(part, "=")
		split = append(split, fmt.Sprintf(`"apiserver.latency.k8s.io/%s":%q`, name, took))
	}
	const layout = "2006-01-02T15:04:05.000000Z"
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":%q,"stage":"ResponseComplete","requestURI":%q,"verb":%q,`+
		`"user":{"username":%q},"sourceIPs":["192.0.2.7"],"userAgent":"kubelet/v1",%s"responseStatus":{"metadata":{},"message":%q,"code":%d},`+
		`"requestReceivedTimestamp":%q,"stageTimestamp":%q,"annotations":{%s}}`+"\n",
		c.id(), c.path, cmp.Or(c.verb, "get"), cmp.Or(c.user, "admin"), object, c.message, cmp.Or(c.status, 200),
		at(c.start).Format(layout), at(c.end).Format(layout), strings.Join(split, ","))
}

func (c call) id() string { return fmt.Sprintf("id-%d-%d", c.start, c.end) }

// trace is that of the call's handler, from a later start.
func (c call) trace(start int) string {
	return trace(start, c.end, `"Get" audit-id:`+c.id()+`,url:`+c.path+`,user-agent:kubelet/v1,client:192.0.2.7`, "About to write a response")
}

const pods = "/api/v1/namespaces/shop/pods/"

func auditLog(calls ...[]call) string {
	var log strings.Builder
	for _, c := range slices.SortedStableFunc(slices.Values(slices.Concat(calls...)), func(x, y call) int { return x.end - y.end }) {
		log.WriteString(c.String())
	}
	return log.String()
}

// steady is a quick request every 200 ms.
func steady(from, to int, user, path string) (calls []call) {
	for ms := from; ms < to; ms += 200 {
		calls = append(calls, call{start: ms, end: ms + 2, user: user, path: path})
	}
	return calls
}

func causes(r *report.Report) string {
	var all []string
	for _, f := range r.Findings {
		if !f.End.IsZero() {
			all = append(all, cmp.Or(string(f.Cause), strings.Join(f.Conditions, "+")))
		}
	}
	return strings.Join(all, " ")
}

func TestStandstill(t *testing.T) {
	caught := []call{{start: 9990, end: 12_010, path: pods + "a"}, {start: 9995, end: 12_012, path: pods + "b"}}
	traces := caught[0].trace(9990) + caught[1].trace(9995)
	around := func(user, path string) []call {
		return append(steady(0, 10_000, user, path), steady(12_000, 16_000, user, path)...)
	}
	var backlog []call
	for i := range 9 {
		backlog = append(backlog, call{start: 12_001 + i, end: 12_020, path: "/version"})
	}
	f := func(what, want string, logs ...string) {
		t.Helper()
		equal(t, "the cause, where "+what+",", causes(analyse(logs...)), want)
	}
	f("other clients fell silent", "server", traces, auditLog(caught, around("node-1", pods+"c")))
	f("the audit log was given twice", "server", auditLog(caught, around("node-1", pods+"c")), auditLog(caught, around("node-1", pods+"c")))
	f("requests that need no etcd piled up", "server", traces, auditLog(caught, around("admin", "/version"), backlog))
	f("they piled up and none was caught", "server", auditLog(around("admin", "/version"), backlog))
	f("other requests went through", "storage", traces, auditLog(caught, steady(0, 16_000, "node-1", "/version")))
	f("other requests arrived and waited", "storage", traces,
		auditLog(caught, around("node-1", pods+"c"), []call{{start: 10_700, end: 12_011, user: "node-1", path: pods + "c"}, {start: 11_400, end: 12_013, user: "node-2", path: pods + "d"}}))
	f("the only client was waiting", "storage", traces, auditLog(caught, around("admin", pods+"c")))
	f("it also asks for discovery between its requests", "storage", traces, auditLog(caught, around("admin", "/version")))
	f("the server was quiet", "storage", traces, auditLog(caught, steady(9000, 10_000, "node-1", "/version"), backlog))
	f("the audit log has only slow requests", "storage", traces, auditLog(caught))
	f("the clients just paused", "", auditLog(around("node-1", "/version")))
	f("another server stood still", "storage server", traces, auditLog(caught, steady(0, 16_000, "node-1", "/version")),
		auditLog(around("admin", "/version"), backlog))
	writes := around("node-1", pods+"c")
	for i := range writes {
		writes[i].verb = "update"
	}
	f("the policy may omit the reads of those that fell silent", "storage", traces, auditLog(caught, writes))
	restart := line("I", 11_000, "server.go:148", "Version: v1.34.3")
	f("the server started in the silence", "", restart, auditLog(around("admin", "/version"), backlog))

	// Long after the start of the log, and twice in a row.
	long := slices.Concat(steady(-600_000, 10_000, "node-1", "/version"), steady(12_000, 13_000, "node-1", "/version"), steady(15_000, 400_000, "node-1", "/version"))
	wantTitles(t, analyse(auditLog(caught, long, []call{{start: 12_810, end: 15_001, path: pods + "c"}})),
		"12:00:09 to 12:00:15 server stall: the API server stood still for up to 2.19 s, 2 times, and 3 requests took up to 2.19 s.")
}

func TestWritesHeldOutsideStorageCastDoubtOnIt(t *testing.T) {
	write := func(start, end int) string {
		return trace(start, end, `"Create" url:/api/v1/namespaces/shop/secrets,user-agent:helm/v3,verb:POST`, "")
	}
	equal(t, "the cause", causes(analyse(get(0, 2000, "a")+write(1, 2001)+write(2, 2002))), "other")
	equal(t, "the cause with one such write", causes(analyse(get(0, 2000, "a")+get(3, 2000, "b")+write(1, 2001))), "storage")
}

func TestARequestCountsOnce(t *testing.T) {
	slow := call{start: 0, end: 2000, path: pods + "a", user: "node-1"}
	logged := line("I", 2001, "httplog.go:134", `"HTTP" verb="GET" URI="`+slow.path+`" latency="2.001s" userAgent="kubelet/v1" audit-ID="`+slow.id()+`" resp=200`)
	f := func(r *report.Report, requests int, cause report.Cause, latency report.Millis) {
		t.Helper()
		if q := r.SlowRequests[0]; r.Input.SlowRequests != requests || q.Cause != cause || q.Latency != latency || len(r.Servers) != 1 {
			t.Errorf("%d requests on %d servers, the slowest %+v", r.Input.SlowRequests, len(r.Servers), q)
		}
	}
	r := analyse(slow.String(), slow.trace(1)+logged)
	f(r, 1, report.Storage, 1999)
	equal(t, "its user and sources", fmt.Sprint(r.SlowRequests[0].Username, r.SlowRequests[0].Sources), "node-1[kube-apiserver audit]")
	f(analyse(slow.String(), logged), 1, report.Other, 2000)
	f(analyse(slow.String(), get(1, 2000, "a")), 1, report.Storage, 1999)
	f(analyse(slow.String(), get(1, 2000, "b")), 2, report.Other, 2000)
	// The trace covers too little of the request to explain it.
	f(analyse(slow.String(), slow.trace(1400)), 1, report.Other, 2000)
	slow.split = "total=2s apf-queue-wait=1.4s etcd=600ms"
	f(analyse(slow.String(), slow.trace(1400)), 1, report.Queue, 2000)
	// A client may send the same audit id again.
	f(analyse(slow.String(), strings.ReplaceAll(call{start: 60_000, end: 61_000, path: slow.path}.trace(60_000), "id-60000-61000", slow.id())), 2, report.Queue, 2000)
}

func TestFailedRequests(t *testing.T) {
	f := func(c call, want ...string) {
		t.Helper()
		var calls []call
		for i := range 4 {
			c.start, c.end = i*100, i*100+1
			calls = append(calls, c)
		}
		wantTitles(t, analyse(auditLog(calls)), want...)
	}
	f(call{user: "batch", path: pods + "a", status: 429}, "12:00:00 full queue for batch: 4 requests got 429.")
	f(call{path: pods + "a", status: 429, message: "Cannot evict pod as it would violate the pod's disruption budget."})
	f(call{path: pods + "a", status: 429, message: "storage is (re)initializing"})
	f(call{path: "/readyz", status: 500})
	f(call{path: pods + "a", status: 404})
	f(call{path: pods + "a", status: 500, message: "etcdserver: mvcc: database space exceeded"}, "12:00:00 etcd is full: it refused 4 writes.")
	f(call{path: pods + "a", status: 500, message: `Internal error occurred: failed calling webhook "a.example.com": EOF`},
		"12:00:00 failing webhook: a.example.com had 4 failures.")
	f(call{path: pods + "a", status: 500, message: `admission webhook "a.io" denied the request: etcdserver: no leader`},
		"12:00:00 server errors: 4 requests failed with a 5xx status.")
	f(call{path: "/apis/metrics.k8s.io/v1beta1/pods", status: 503}, "12:00:00 server errors: 4 requests to v1beta1.metrics.k8s.io got 503.")
	f(call{path: pods + "a", status: 500, message: "no kind is registered"}, "12:00:00 server errors: 4 requests failed with a 5xx status.")
}

func etcdLine(ms int, message, members string) string {
	return fmt.Sprintf(`{"level":"warn","ts":%q,"caller":"wal/wal.go:845","msg":%q,%s}`+"\n", at(ms).Format(time.RFC3339Nano), message, members)
}

func TestEtcdsLogExplainsOnlyWhatWaitedForIt(t *testing.T) {
	disk := etcdLine(1995, "slow fdatasync", `"took":"1.99s","expected-duration":"1s"`)
	slowRange := func(took string) string {
		return etcdLine(1995, "apply request took too long",
			`"took":"`+took+`","expected-duration":"100ms","prefix":"read-only range ","request":"key:\"/registry/secrets/\" ","response":"size:9"`)
	}
	f := func(c call, etcd string, want report.Cause) {
		t.Helper()
		equal(t, fmt.Sprint("the cause of ", c), analyse(c.String(), etcd).SlowRequests[0].Cause, want)
	}
	f(call{end: 2000, verb: "create", path: pods + "a"}, disk, report.Storage)
	f(call{start: -6000, end: 2000, verb: "create", path: pods + "a"}, disk, report.Other)
	f(call{end: 2000, path: pods + "a", split: "total=2s etcd=1ms"}, disk, report.Other)
	f(call{end: 2000, path: "/version"}, disk, report.Other)
	f(call{end: 2000, path: pods + "a"}, slowRange("1.99s"), report.Other)
	equal(t, "findings of a healthy etcd", causes(analyse(slowRange("140ms"))), "")
}

func TestOneOutageIsOneFinding(t *testing.T) {
	var calls []call
	var log string
	for i := range 4 {
		calls = append(calls, call{start: i * 100, end: 12_000 + i, path: pods + fmt.Sprint(i), split: "total=12s etcd=11.5s"},
			call{start: 6000 + i, end: 6001 + i, user: "batch", path: pods + "a", status: 429})
		log += line("E", 5000+i*1000, "timeout.go:142", `post-timeout activity - time-elapsed: 1ms, GET "/api/v1/pods" result: <nil>`) +
			line("I", 5001+i*1000, "healthz.go:280", "etcd check failed: readyz")
	}
	scheduler := line("I", 1, "server.go:154", `"Starting Kubernetes Scheduler" version="v1.34.3"`) +
		trace(0, 30_000, `"Reflector ListAndWatch" name:k8s.io/client-go/informers/factory.go:160`, "Objects listed") +
		line("F", 11_000, "leaderelection.go:297", "leaderelection lost")
	r := analyse(auditLog(calls), log, scheduler)
	equal(t, "causes", causes(r), "storage")
	f := r.Findings[0]
	if !slices.Contains(f.Conditions, kube.LeaderElectionLost) || f.Requests != 4 || len(r.Servers) != 1 || len(f.Sources) != 3 {
		t.Errorf("%d servers, and %+v", len(r.Servers), f)
	}
}

func TestUnknownCauseNamesWhatWouldTell(t *testing.T) {
	start := func(version string) string { return line("I", -60_000, "server.go:148", "Version: "+version) }
	r := analyse(start("v1.30.3")+stepless(0, 1000), start("v1.34.3"))
	equal(t, "the servers without traces", fmt.Sprint(r.Findings[0].Kind, r.Findings[0].Servers), "no_traces[b.log]")
	next := strings.Join(r.Findings[1].Next, "\n")
	if !strings.Contains(next, "audit log (for a.log)") || strings.Contains(next, kube.TraceFlag) {
		t.Errorf("next steps:\n%s", next)
	}
	f := analyse(call{end: 9000, path: pods + "a", status: 504, message: "Timeout: request did not complete"}.String()).Findings[0]
	if f.Cause != report.Other || !strings.Contains(strings.Join(f.Evidence, ""), "did not complete") || !strings.Contains(strings.Join(f.Next, ""), kube.TraceFlag) {
		t.Errorf("got %+v", f)
	}
}

func TestLogsFindTheirServer(t *testing.T) {
	f := func(want string, names ...string) {
		t.Helper()
		b := New(Window{})
		for _, name := range names {
			r := parser.Record{Type: parser.TypeLog, Time: noon, Stream: []byte(name)}
			if strings.Contains(name, "audit") {
				r.Type = parser.TypeAudit
			}
			b.Add(&r)
		}
		var got []string
		for _, s := range finish(b, nil).Servers {
			got = append(got, fmt.Sprint(s.Name, s.Sources))
		}
		equal(t, "the servers", strings.Join(got, " "), want)
	}
	f("cp-1/api.log[kube-apiserver audit] cp-2/api.log[kube-apiserver]", "cp-1/audit.log", "cp-1/api.log", "cp-2/api.log")
	f("api-a.log[kube-apiserver] api-b.log[kube-apiserver audit]", "api-a.log", "api-b.log", "audit-b.log", "kube-scheduler.log")
	f("a.log[kube-apiserver] audit.log[audit] b.log[kube-apiserver]", "a.log", "b.log", "audit.log")
	f("10.0.0.1/api.log[kube-apiserver audit] 10.0.1.0/api.log[kube-apiserver audit] 10.0.1.1/api.log[kube-apiserver]",
		"10.0.0.1/api.log", "10.0.0.1/audit.log", "10.0.1.0/api.log", "10.0.1.0/audit.log", "10.0.1.1/api.log")
}

// The cases are modelled on public reports, and their expected findings are model-labelled.
func TestReportedCases(t *testing.T) {
	type wanted struct{ Kind, Severity, Cause, Condition, Subject, Mentions string }
	for _, c := range readRows[struct {
		Case, Input string
		Finding     *wanted
		NoFinding   *wanted `json:"no_finding"`
	}](t, "testdata/reported.jsonl") {
		path := filepath.Join(t.TempDir(), "log")
		if err := os.WriteFile(path, []byte(c.Input), 0o600); err != nil {
			t.Fatal(err)
		}
		r := analyseFiles(t, path)
		has := func(w *wanted) bool {
			return slices.ContainsFunc(r.Findings, func(f report.Finding) bool {
				return cmp.Or(w.Kind, string(f.Kind)) == string(f.Kind) && cmp.Or(w.Severity, string(f.Severity)) == string(f.Severity) &&
					cmp.Or(w.Cause, string(f.Cause)) == string(f.Cause) && (w.Condition == "" || slices.Contains(f.Conditions, w.Condition)) &&
					cmp.Or(w.Subject, f.Subject) == f.Subject && strings.Contains(fmt.Sprint(f), w.Mentions)
			})
		}
		if c.Finding != nil && !has(c.Finding) || c.NoFinding != nil && has(c.NoFinding) {
			t.Errorf("%s: want %+v and no %+v, got:\n%s", c.Case, c.Finding, c.NoFinding, titles(r))
		}
	}
}

func TestLogsInDifferentZones(t *testing.T) {
	slow := call{end: 2000, path: pods + "a"}
	local := strings.ReplaceAll(slow.trace(1), " 12:", " 14:")
	for _, r := range []*report.Report{analyse(slow.String(), local), analyse(local, slow.String())} {
		equal(t, "the first finding", fmt.Sprint(r.Findings[0].Kind, r.Findings[0].Evidence), "times_differ[The same request ends 2h0m0s later in the server's own log.]")
	}
}

func TestQueue(t *testing.T) {
	f := func(ends func(i int) int, want string) {
		t.Helper()
		var calls []call
		for i := range 6 {
			calls = append(calls, call{start: i, end: ends(i), user: "batch", path: pods + "a"}, call{start: 10 + i, end: 11 + i, user: "batch", path: pods + "a", status: 429})
		}
		r := analyse(auditLog(calls))
		equal(t, "the causes of the findings, and of the stall", causes(r)+"; "+string(r.Stalls[0].Cause), want)
	}
	f(func(i int) int { return 600 + 300*i }, "queue; queue")
	// Whatever held the seats for so long, the queue did not.
	f(func(i int) int { return 3000 + i }, "queue other; other")
}

func TestASlowReaderIsNoVictimOfTheStallAfterIt(t *testing.T) {
	equal(t, "causes", causes(analyse(stepless(0, 3400)+get(4000, 6000, "a")+get(4000, 6001, "b")+get(4000, 6002, "c"))), "storage other")
}

func TestALostElectionFollowsFromAStallOnly(t *testing.T) {
	lost := line("E", 11_000, "leaderelection.go:297", "leaderelection lost")
	equal(t, "causes beside a long wait", causes(analyse(stepless(0, 9000), lost)), "other")
	equal(t, "causes beside a short one", causes(analyse(get(0, 600, "a"), lost)), "leader_election_lost storage")
}

func TestAStallThatMayBeTheServersSaysSo(t *testing.T) {
	caught := []call{{end: 2010, path: pods + "a"}, {start: 5, end: 2012, path: pods + "b"}}
	traces := caught[0].trace(0) + caught[1].trace(5)
	f := func(what string, doubted bool, logs ...string) {
		t.Helper()
		found := analyse(logs...).Findings[0]
		if found.Kind != report.KindStorageStall || strings.Contains(found.Title, "may have stood still") != doubted ||
			strings.Contains(strings.Join(found.Evidence, ""), "points at etcd") == doubted || strings.Contains(strings.Join(found.Next, ""), "own CPU at that time too") != doubted {
			t.Errorf("%s: %+v", what, found)
		}
	}
	f("traces alone", true, traces)
	f("an audit log of slow requests", true, traces, auditLog(caught))
	f("other requests went through", false, traces, auditLog(caught, steady(0, 3000, "node-1", "/version")))
	f("a request began in the stall", false, traces+get(900, 2011, "c"))
	f("a second server waited too", false, traces, get(2, 2011, "c"))
	f("etcd logged the wait", false, traces, etcdLine(2005, "slow fdatasync", `"took":"2s"`))
}

func TestAFullEtcdIsNotSaidToStandStill(t *testing.T) {
	r := analyse(line("E", 0, "status.go:71", "etcdserver: mvcc: database space exceeded"), etcdLine(-9000, "ready", `"a":1`))
	if found := r.Findings[1]; !strings.Contains(found.Title, "etcd is full") || strings.Contains(strings.Join(found.Evidence, ""), "stands still") {
		t.Errorf("got %+v", found)
	}
}

func TestLinesAndAuditEventsOfOneFaultAreOneFinding(t *testing.T) {
	f := func(c call, message, want string) {
		t.Helper()
		var log, audit string
		for range 4 {
			c.start, c.end = c.start+1000, c.end+1000
			log, audit = log+line("E", c.end-3, "status.go:71", message), audit+c.String()
		}
		if r := analyse(log, audit); len(r.Findings) != 1 || !strings.Contains(titles(r), want) {
			t.Errorf("want one finding with %q for %v, got:\n%s", want, c, titles(r))
		}
	}
	const (
		timedOut   = `failed calling webhook "a.io": Post "https://a.b.svc:443/": context deadline exceeded`
		failedOpen = "Failed calling webhook, failing open a.io: " + timedOut
		conversion = `conversion webhook for a.io/v1, Kind=A failed: Post "https://a.b.svc:443?timeout=30s": EOF`
		encrypted  = `unable to transform key "/registry/pods/shop/a": no matching prefix found`
		validating = "total=10s validating-webhook=10s"
	)
	f(call{end: 10_010, verb: "create", path: pods + "a", split: validating, status: 500, message: "Internal error occurred: " + timedOut}, timedOut, "a.io held 4")
	f(call{end: 10_010, verb: "create", path: pods + "a", split: validating}, failedOpen, "a.io held 4")
	f(call{end: 10_010, verb: "create", path: pods + "a"}, failedOpen, "a.io had 4 failures and likely held 4")
	f(call{end: 5, path: pods + "a", status: 500, message: conversion}, conversion, "conversion webhook: a.b.svc:443 had 4")
	f(call{end: 5, path: pods + "a", status: 500, message: "Internal error occurred: " + encrypted}, encrypted, "decryption fails")
	f(call{end: 5, path: "/apis/a.io/v1?timeout=32s", status: 503}, "v1.a.io failed with: failing or missing response from https://192.0.2.7", "4 requests failed")
	equal(t, "causes beside a slow read", causes(analyse(line("E", 9997, "a.go:1", failedOpen), call{end: 10_000, path: pods + "a"}.String())), "other webhook")
}

func TestRequestsInTurnAreNoStall(t *testing.T) {
	r := analyse(get(0, 1000, "a") + get(1500, 2500, "b") + get(3000, 4000, "c"))
	wantTitles(t, r, "12:00:00 to 12:00:04 slow storage: 3 requests waited up to 1.00 s.")
	equal(t, "stalls", r.Input.Stalls, 0)
}

func TestAnOldAuditLogDatesTheServersLogInAnyOrder(t *testing.T) {
	const full = "etcdserver: mvcc: database space exceeded"
	log, audit := line("E", 0, "status.go:71", full), strings.ReplaceAll(call{end: 1, path: pods + "a", status: 500, message: full}.String(), "2026-", "2023-")
	wantTitles(t, analyse(log, audit), "12:00:00 etcd is full: it refused 1 write.")
	wantTitles(t, analyse(audit, log), "12:00:00 etcd is full: it refused 1 write.")
}

func TestAFilteredAuditLogAsksForTheRest(t *testing.T) {
	slow := []call{{end: 2000, path: pods + "a"}}
	asks := func(log string) bool {
		return strings.Contains(strings.Join(analyse(log).Findings[0].Next, ""), "its quick requests too")
	}
	equal(t, "asking, of a filtered log,", asks(auditLog(slow)), true)
	equal(t, "asking, of a whole log,", asks(auditLog(slow, steady(0, 3000, "node-1", "/version"))), false)
}

func TestANarrowWindowKeepsTheCause(t *testing.T) {
	caught := []call{{start: 9990, end: 12_010, path: pods + "a"}, {start: 9995, end: 12_012, path: pods + "b"}}
	audit := auditLog(caught, steady(0, 10_000, "node-1", "/version"), steady(12_000, 16_000, "node-1", "/version"))
	f := func(since, until, log string, want ...string) {
		t.Helper()
		w, err := ParseWindow(since, until, now)
		if err != nil {
			t.Fatal(err)
		}
		wantTitles(t, analyseWithin(w, log, audit), want...)
	}
	const stall = "12:00:09 to 12:00:12 server stall: the API server stood still for 2.00 s, and 2 requests took up to 2.02 s."
	started := line("I", -60_000, "server.go:148", "Version: v1.34.3")
	f("12:00:10", "12:00:13", caught[0].trace(9990)+caught[1].trace(9995), stall)
	f("12:00:10", "12:00:13", started, stall)
	f("12:00:14", "12:00:16", started)
}

func TestAWebhookThatFailedOpenInTheAuditLog(t *testing.T) {
	event := func(took int, layer, kind string) string {
		return strings.Replace(call{end: took + 5, verb: "create", path: pods + "a", split: fmt.Sprintf("%s-webhook=%dms", layer, took)}.String(),
			`"annotations":{`, `"annotations":{"failed-open.`+kind+`.webhook.admission.k8s.io/round_0_index_0":"a.io",`, 1)
	}
	timedOut := "12:00:00 to 12:00:05 failing webhook: a.io held 1 request for 5.00 s and had 1 failure."
	wantTitles(t, analyse(event(5001, "validating", "validating")), timedOut)
	wantTitles(t, analyse(event(5001, "mutating", "mutation")), timedOut)
	logged := line("W", 5002, "dispatcher.go:205", `Failed calling webhook, failing open a.io: failed calling webhook "a.io": context deadline exceeded`)
	r := analyse(event(5001, "validating", "validating"), logged)
	equal(t, "failures with the server's line", r.Webhooks[0].Failures, 1)
	// It may have failed at once, while another one was slow.
	wantTitles(t, analyse(event(3400, "validating", "validating")),
		"12:00:00 to 12:00:03 slow webhook: (unnamed) held 1 request for 3.40 s.", "12:00:00 to 12:00:03 failing webhook: a.io had 1 failure.")
}
