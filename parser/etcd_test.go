package parser_test

import (
	"fmt"
	"strings"
	"testing"

	"klogstitch.example/klogstitch/parser"
)

// etcdLine builds a line of etcd 3.5 or later, at so many seconds past 14:09.
func etcdLine(seconds, level, caller, message, members string) string {
	return fmt.Sprintf(`{"level":%q,"ts":"2026-04-20T14:09:%sZ","caller":%q,"msg":%q%s}`+"\n", level, seconds, caller, message, members)
}

func slowApply(seconds, took, request string) string {
	return etcdLine(seconds, "warn", "etcdserver/util.go:170", "apply request took too long", fmt.Sprintf(`,"took":%q,"request":%q`, took, request))
}

func slowCall(seconds, took, method, request string) string {
	return etcdLine(seconds, "warn", "v3rpc/interceptor.go:197", "request stats",
		fmt.Sprintf(`,"time spent":%q,"response type":"/etcdserverpb.KV/%s","request content":%q`, took, method, request))
}

const (
	etcdText    = "2026-04-20 14:09:08.939553 W | etcdserver: "
	etcdTextGet = `read-only range request "key:\"/registry/pods/a/b\" " with result "size:5" took too long (1.5s) to execute`
	oldSlowSQL  = `time="2026-03-04T10:00:09Z" level=info msg="Slow SQL (started: 2026-03-04 10:00:03.1 +0000 UTC m=+912.4) (total time: 6.2s):  ` +
		`SELECT MAX(rkv.id) AS id FROM kine AS rkv WHERE rkv.name LIKE ? : [[/registry/pods/% false]]"`
)

func TestEtcdRequests(t *testing.T) {
	f := func(request, key, operation string) {
		t.Helper()
		want := fmt.Sprintf(`{"record_type":"log","component":"etcd","condition":"etcd_slow_request","latency_ms":250,"etcd_key":%s,"etcd_op":%q}`, key, operation)
		text := fmt.Sprintf("%srequest %q with result \"size:1\" took too long (250ms) to execute", etcdText, request)
		check(t, parse(t, slowApply("08", "250ms", request)+text), want, want)
	}
	f(`key:"/registry/pods/a/b" limit:1 `, `"/pods/a/b"`, "Range")
	f(`key:"/registry/pods/" range_end:"/registry/pods0" count_only:true `, `"/pods"`, "Range")
	f(`key:"/registry/pods/a/b\000" range_end:"/registry/pods0" limit:500 `, `"/pods"`, "Range")
	f(`limit:1 keys_only:true key:"/registry/health"`, `"/health"`, "Range")
	f(`header:<ID:7 username:"kube-apiserver-etcd-client" auth_revision:1 > txn:<compare:<target:MOD key:"/registry/leases/a/b" mod_revision:4 > >`, `"/leases/a/b"`, "Txn")
	f(`header:<ID:7 > txn:<compare:<key:"compact_rev_key" version:3 > >`, `"compact_rev_key"`, "Txn")
	f(`header:<ID:7 > put:<key:"/a" value_size:1 >`, `"/a"`, "Put")
	f(`header:<ID:7 > lease_grant:<ttl:15-second id:694d>`, `null`, "LeaseGrant")
	f(`header:<ID:7 > compaction:<revision:9 > `, `null`, "Compact")
}

func TestEtcdSlowRequestCountsOnce(t *testing.T) {
	const a, b = `key:"/registry/pods/a" `, `key:"/registry/pods/b" `
	const first, again = `{"duplicate":null}`, `{"duplicate":true,"latency_ms":401,"etcd_key":"/pods/a"}`
	f := checker(t)
	span := etcdLine("08.001", "info", "traceutil/trace.go:171", "trace[1] range", `,"duration":"400ms"`)
	f(slowApply("08.000", "400ms", a)+span+slowCall("08.001", "401ms", "Range", a), first, `{"latency_ms":null,"condition":null,"component":"etcd"}`, again)
	// Two requests for one key, of which only one was slow to apply.
	f(slowApply("08.000", "400ms", a)+strings.Repeat(slowCall("08.001", "401ms", "Range", a), 2), first, again, first)
	// Another key, another operation, and an earlier request that was too quick for a second line.
	f(slowApply("08.000", "400ms", b)+slowCall("08.001", "401ms", "Range", a), first, first)
	f(slowApply("08.000", "400ms", a)+slowCall("08.001", "401ms", "Txn", "compare:<"+a+">"), first, first)
	f(slowApply("05.000", "150ms", a)+slowCall("08.001", "401ms", "Range", a), first, first)
	f(strings.Replace(slowCall("08", "1ms", "Range", a), "warn", "debug", 1), `{"latency_ms":null,"condition":null}`)
}

func TestEtcdConditions(t *testing.T) {
	f := func(want, message, members string) {
		t.Helper()
		checkCondition(t, etcdLine("08", "warn", "etcdserver/server.go:1", message, members), want, "")
	}
	text := func(want, message string) {
		t.Helper()
		checkCondition(t, etcdText+message, want, "")
		checkCondition(t, "Apr 20 14:09:08 cp-1 etcd[7]: "+message, want, "")
	}
	f("etcd_slow_disk", "slow fdatasync", `,"took":"1.2s"`)
	f("etcd_slow_disk", "leader failed to send out heartbeat on time; took too long, leader is overloaded likely from slow disk", "")
	f("etcd_slow_request", "waiting for ReadIndex response took too long, retrying", "")
	f("etcd_timeout", "timed out waiting for read index response (local node might have slow network)", "")
	f("etcd_full", "message exceeded backend quota; raising alarm", "")
	f("etcd_full", "alarm raised", `,"alarm":"NOSPACE"`)
	f("etcd_full", "serving /health false due to an alarm", `,"alarm":"memberID:1 alarm:NOSPACE "`)
	f("etcd_full", "failed to apply request", `,"error":"etcdserver: no space"`)
	f("etcd_no_leader", "serving /health false; no leader", "")
	f("etcd_no_leader", "8e9e05c5 no leader at term 4; dropping index reading msg", "")
	f("etcd_leader_changed", "raft.node: 8e9e05c5 changed leader from 1 to 2 at term 5", "")
	f("health_check_failed", "serving /health false; Range fails", "")
	f("certificate_expired", "rejected connection on client endpoint", `,"error":"tls: failed to verify certificate: x509: certificate has expired or is not yet valid"`)
	f("", "alarm disarmed", `,"alarm":"NOSPACE"`)
	f("", "failed to apply request", `,"error":"mvcc: required revision has been compacted","request":"key:\"etcdserver: no space\""`)
	text("etcd_slow_disk", "sync duration of 1.2s, expected less than 1s")
	text("etcd_slow_disk", "failed to send out heartbeat on time (exceeded the 100ms timeout for 5ms, to 1)")
	text("etcd_slow_request", etcdTextGet)
	text("etcd_full", "alarm NOSPACE raised by peer 8e9e05c5")
	text("etcd_full", `failed to apply request "header:<ID:1 >" with response "" took (1µs) to execute, err is etcdserver: no space`)
	text("etcd_no_leader", "/health error; no leader (status code 503)")
	text("", `failed to apply request "key:\"a to execute, err is etcdserver: no space\"" with response "" took (1µs) to execute, err is lease not found`)

	const elected, lost = "raft2026/04/20 14:09:08 INFO: raft.node: 1 elected leader 2 at term 9\n", "raft2026/04/20 14:09:08 INFO: raft.node: 1 lost leader 2 at term 9\n"
	check(t, parse(t, elected+lost+elected), `{"condition":null}`, `{"condition":"etcd_no_leader"}`, `{"condition":"etcd_leader_changed"}`)
}

func TestEtcdText(t *testing.T) {
	f := checker(t)
	const want = `{"record_type":"log","component":"etcd","level":"warning","@timestamp":"2026-04-20T14:09:08.939553Z","latency_ms":1500,"etcd_key":"/pods/a/b"}`
	f(etcdText+etcdTextGet, want)
	f("2026-04-20T14:09:08.940000001Z stderr F "+etcdText+etcdTextGet, want)
	f("2026-04-20T14:09:08.940000001Z "+etcdText+etcdTextGet, want)
	f("2026-04-20T14:09:08.940000001Z stderr F "+strings.Replace(etcdText, " 14:", " 16:", 1)+etcdTextGet, want)
	f("etcd-cp-1 etcd "+etcdText+etcdTextGet, want)
	f(etcdText+"sync duration of 1.2s, expected less than 1s", `{"latency_ms":null,"fields":{"logger":"etcdserver","took":"1.2s"}}`)
	f(etcdText+`request "key:\"/a\" " with result "error:context canceled" took too long (2s) to execute`, `{"err":"context canceled","latency_ms":2000}`)
}

func TestEtcdCaptures(t *testing.T) {
	slowRequests := map[string]int{"v3.4.log": 3, "v3.6.log": 11}
	for name, log := range logs(t, "etcd/*.log") {
		count := 0
		for _, r := range parse(t, log) {
			if r["component"] != "etcd" {
				t.Errorf("%s: not etcd's: %v", name, r)
			}
			if r["latency_ms"] != nil && r["duplicate"] == nil {
				count++
			}
		}
		if count != slowRequests[name] {
			t.Errorf("%s: %d slow requests, want %d", name, count, slowRequests[name])
		}
	}
}

func TestKine(t *testing.T) {
	f := checker(t)
	const old = `{"record_type":"log","component":"kine","condition":"datastore_slow","level":"info","latency_ms":6200,` +
		`"etcd_key":"/pods","etcd_op":"SELECT","@timestamp":"2026-03-04T10:00:09Z"}`
	f(oldSlowSQL, old)
	f("Mar 04 10:00:09 edge-1 k3s[811]: "+oldSlowSQL, old)
	f(fmt.Sprintf(`time="2026-03-04 10:00:09" level=info msg=%q component=kine stream=stderr`, oldSlowSQL), old)
	f(`time="2026-03-04T10:00:10Z" level=warning msg="Slow SQL: INSERT INTO kine(name) values(?)" duration=5.5s started="2026-03-04T10:00:04Z"`,
		`{"level":"warning","latency_ms":5500,"etcd_op":"INSERT","etcd_key":null,"message":"Slow SQL: INSERT INTO kine(name) values(?)"}`)
	f(`WARN[0012] Slow SQL: SELECT 1     duration=5.5s started="2026-03-04"`, `{"level":"warning","latency_ms":5500,"condition":"datastore_slow"}`)
	f(`time="2026-03-04T10:00:10Z" level=info msg="user said Slow SQL: x" duration=5s`, `{"record_type":"text","condition":null}`)
}

func TestComponent(t *testing.T) {
	f := func(stream, line, want string) {
		t.Helper()
		r := newRig(parser.Options{})
		r.feed(stream, line)
		r.Flush()
		if got, _ := r.take(t)[0]["component"].(string); got != want {
			t.Errorf("%s %s: component %q, want %q", stream, line, got, want)
		}
	}
	id, uid := strings.Repeat("0a", 32), strings.Repeat("0a", 16)
	f("/var/log/containers/kube-apiserver-cp_kube-system_kube-apiserver-"+id+".log", info+"a", "kube-apiserver")
	f("kube.var.log.containers.kube-apiserver-cp_kube-system_healthcheck-"+id+".log", info+"a", "")
	f("/var/log/pods/kube-system_etcd-cp_"+uid+"/etcd/0.log.20260420-140908.gz", "a", "etcd")
	f("kube.var.log.pods.kube-system_kube-scheduler-cp_"+uid+".kube-scheduler.12.log", info+"a", "kube-scheduler")
	f("my_old_etcd-timeouts.log", info+"a", "")
	f("", "Apr 20 14:09:08 etcd-1 kube-apiserver[912]: "+info+"a", "kube-apiserver")
	f("", "Apr 20 14:09:08 etcd k3s[811]: "+info+"a", "")
	f("", "[pod/kube-scheduler-cp/kube-scheduler] "+info+"a", "kube-scheduler")
	f("", "coredns-5d78c9869d-x2x4f "+info+"a", "coredns")
	f("", "kube-scheduler-crash.log:"+info+"a", "")
	f("", `[INFO] plugin/kubernetes: Trace[1]: "Reflector ListAndWatch" (20-Apr-2026 14:00:00.000) (total time: 600ms):`, "coredns")
	// Other programs that log with zap or capnslog.
	f("", etcdLine("08", "warn", "auth/store.go:1", "request stats", ""), "")
	f("", "2026-04-20 14:09:08.939553 W | op-mon: "+etcdTextGet, "")
}

func TestEtcdRequestsInEitherTextForm(t *testing.T) {
	f := checker(t)
	line := func(message, members string) string {
		return `{"level":"warn","ts":"2026-07-07T10:00:00.000000Z","caller":"txn/util.go:93","msg":"` + message + `",` + members + "}\n"
	}
	for _, header := range []string{`header:<ID:1 > `, `header:<ID:1> `, `header:{ID:1}  `, `header:{ID:1  username:\"a} key:\\\"b\"}  `} {
		f(line("apply request took too long", `"took":"1s","request":"`+header+`txn:<compare:{target:MOD  key:\"/registry/pods/a/b\"}>"`)+
			line("request stats", `"time spent":"1.1s","response type":"/etcdserverpb.KV/Txn","request content":"compare:<target:MOD  key:\"/registry/pods/a/b\">"`),
			`{"etcd_op":"Txn","etcd_key":"/pods/a/b"}`, `{"duplicate":true}`)
	}
}
