package parser_test

import (
	"fmt"
	"testing"
)

func TestConditionsOfEtcdsMembers(t *testing.T) {
	f := func(caller, message, members, condition, subject string) {
		t.Helper()
		checkCondition(t, etcdLine("08", "warn", caller+".go:1", message, members), condition, subject)
	}
	f("backend/backend", "finished defragmenting directory", `,"took":"7.3s"`, "etcd_defrag", "")
	f("backend/backend", "defragmented", `,"took":"7.3s"`, "etcd_defrag", "")
	f("backend/backend", "defragmenting", "", "", "")
	f("v3rpc/maintenance", "finished defragment", "", "", "")
	f("mvcc/kvstore_compaction", "finished scheduled compaction", `,"took":"500ms"`, "etcd_slow_compaction", "")
	f("mvcc/kvstore_compaction", "finished scheduled compaction", `,"took":"499.9ms"`, "", "")

	const inactive, dropped = "peer became inactive (message send to peer failed)", "dropped internal Raft message since sending buffer is full"
	f("rafthttp/peer_status", inactive, `,"peer-id":"a1","error":"failed to dial a1 on stream Message (EOF)"`, "etcd_peer_unreachable", "a1")
	f("rafthttp/peer_status", inactive, `,"peer-id":"a1","error":"failed to read a1 on stream Message (context canceled)"`, "", "")
	f("rafthttp/peer_status", "peer became active", `,"peer-id":"a1"`, "", "")
	f("rafthttp/peer", dropped+" (overloaded network)", `,"remote-peer-id":"a1","remote-peer-active":false`, "etcd_peer_unreachable", "a1")
	f("rafthttp/peer", dropped, `,"remote-peer-id":"a1","remote-peer-active":true`, "", "")
	f("rafthttp/probing_status", "prober detected unhealthy status", `,"remote-peer-id":"a1"`, "etcd_peer_unreachable", "a1")
	f("rafthttp/probing_status", "prober found high clock drift", `,"remote-peer-id":"a1"`, "etcd_clock_drift", "a1")

	f("etcdserver/corrupt", "found hash mismatch", "", "etcd_corrupt", "")
	f("etcdserver/corrupt", "Detected compaction hash mismatch", "", "etcd_corrupt", "")
	f("etcdserver/corrupt", "found different compact revision values from remote peer", "", "", "")
	f("etcdserver/apply", "alarm raised", `,"alarm":"CORRUPT"`, "etcd_corrupt", "")
	f("etcdhttp/health", "Health check error", `,"reason":"[-]data_corruption failed: alarm activated: CORRUPT\n"`, "etcd_corrupt", "")
	f("etcdhttp/health", "Health check error", `,"reason":"[+]data_corruption ok\n[-]serializable_read failed: x\n"`, "", "")
	f("osutil/interrupt_unix", "received signal; shutting down", `,"signal":"terminated"`, "etcd_stopped", "")
}

func TestMembersInEtcdsText(t *testing.T) {
	f := func(message, want string) {
		t.Helper()
		for _, prefix := range []string{etcdText, "Apr 20 14:09:08 cp-1 etcd: ", "Apr 20 14:09:08 cp-1 etcd[7]: "} {
			check(t, parse(t, prefix+message), want)
		}
	}
	f("peer a1 became inactive (message send to peer failed)", `{"condition":"etcd_peer_unreachable","condition_subject":"a1"}`)
	f("peer a1 became active", `{"condition":null,"component":"etcd"}`)
	f("health check for peer a1 could not connect: dial tcp: i/o timeout", `{"condition":"etcd_peer_unreachable","condition_subject":"a1","err":"dial tcp: i/o timeout"}`)
	f("the clock difference against peer a1 is too high [4.1s > 1s]", `{"condition":"etcd_clock_drift","condition_subject":"a1"}`)
	f("alarm CORRUPT raised by peer a1", `{"condition":"etcd_corrupt"}`)
	f("received terminated signal, shutting down...", `{"condition":"etcd_stopped"}`)
	f("received database snapshot [index:1]", `{"condition":null}`)
	f("finished scheduled compaction at 7 (took 12ms)", `{"condition":null}`)
	f("finished scheduled compaction at 7 (took 1.2s)", `{"condition":"etcd_slow_compaction"}`)
	check(t, parse(t, "Apr  2 14:09:08.5 cp-1 etcd: sync duration of 2.4s, expected less than 1s"),
		`{"condition":"etcd_slow_disk","writer":"cp-1 etcd","@timestamp":"2026-04-02T14:09:08.5Z","fields":{"took":"2.4s"}}`)
}

func TestOldDefragmentationIsTimedFromItsStart(t *testing.T) {
	const start, finish = "starting to defragment the storage backend...\n", "finished defragmenting the storage backend\n"
	const header = "2026-04-20 14:09:%s N | etcdserver/api/v3rpc: %s"
	check(t, parse(t, fmt.Sprintf(header+header+header, "08.000000", start, "11.500000", finish, "20.000000", finish)),
		`{"condition":null}`,
		`{"condition":"etcd_defrag","fields":{"logger":"etcdserver/api/v3rpc","took":"3.5s"}}`,
		`{"condition":"etcd_defrag","fields":{"logger":"etcdserver/api/v3rpc"}}`)
}

func TestConditionsOfOneClientOrResource(t *testing.T) {
	f := func(err, condition string) {
		t.Helper()
		for _, line := range errorForms(notStatus + "&status.Error{s:(*status.Status)(0xc0)}: " + err) {
			checkCondition(t, line, condition, "")
		}
	}
	f("rpc error: code = DataLoss desc = etcdserver: corrupt cluster", "etcd_corrupt")
	for _, err := range []string{
		"rpc error: code = InvalidArgument desc = etcdserver: request is too large",
		"rpc error: code = ResourceExhausted desc = trying to send message larger than max (2200000 vs. 2097152)",
	} {
		f(err, "request_too_large")
		members := fmt.Sprintf(`,"target":"etcd-endpoints://0xc0/192.0.2.1:2379","error":%q`, err)
		checkCondition(t, etcdLine("08", "warn", "v3/retry_interceptor.go:62", "retrying of unary invoker failed", members), "request_too_large", "")
	}
	g := checker(t)
	g(info+`Forcing widgets.a.io watcher close due to unresponsiveness: key: "/a"`, `{"condition":"watchers_too_slow","condition_subject":"widgets.a.io","topic":"watch"}`)
	g(info+"Forcing watcher close due to unresponsiveness: *core.Pod", `{"condition":"watchers_too_slow","condition_subject":"*core.Pod","topic":"watch"}`)
	g(info+"Forcing a full sync", `{"condition":null,"topic":null}`)
}
