package rules

var outage = call{took: 8000, user: "node", split: "etcd=7.9s"}.times(3, 10)

func init() {
	explains("an outage", "storage!", outage,
		"slow requests", "late timeouts", "errors", "rejections", "slow tokens", "canceled calls", "a failing cache", "failed checks", "a lost election")
	explains("a short outage", "storage", call{took: 2000, split: "etcd=1.9s"}.times(3, 10), "a lost election")
	explains("one long wait", "storage!", call{took: 8000, split: "etcd=7.9s"}.String(), "a lost election")
	when("one slow request is no outage", "slow, storage!", call{took: 8000, split: "etcd=7.9s"}.String(), symptoms["slow requests"].log)
	when("etcd cannot slow what does not need it", "slow-outside-storage, storage!", outage, symptoms["slow elsewhere"].log)
	when("an aggregated API has its own storage", "server-errors v1.a.io!, storage!", outage, symptoms["an API that is out"].log)
	when("a flood came before the outage", "queue batch!, storage!", outage, call{start: -500, status: 429, user: "batch"}.times(3, 1000))
	when("etcd's log gives the cause", "storage cp etcd", call{took: 2000, verb: "create"}.times(3, 1), etcd(1995, "slow fdatasync", `,"took":"1.99s"`))
	when("etcd's clock is ahead", "storage cp etcd", call{took: 2000, verb: "create"}.times(3, 1), etcd(6000, "slow fdatasync", `,"took":"1.99s"`))

	drift := etcd(8000, "prober found high clock drift", `,"remote-peer-id":"a1","clock-drift":"7s"`)
	when("clocks drift", "condition a1?", drift)
	when("an outage feigns a drift", "storage!", outage, drift)

	lost := etcd(0, "raft.node: a1 lost leader b2 at term 2", "")
	when("a planned handover", "storage?", lost, etcd(3, "raft.node: a1 elected leader c3 at term 3", ""))
	when("a lost leader", "storage", lost, etcd(1500, "raft.node: a1 elected leader c3 at term 3", ""))
	when("clients list again after an outage", "storage", lost, relisting(3000, "response-write=890ms"))
	when("long after a short outage", "list_storm agent, storage", lost, relisting(20_000, ""))

	refused := thrice(0, "logging.go:1", `[core] grpc: addrConn.createTransport failed to connect to {Addr: "127.0.0.1:2379"}. Err: connection refused`)
	when("etcd is away", "storage!", refused)
	when("requests wait for the next dial", "storage!", refused, call{start: 100, took: 4000, verb: "create"}.times(3, 10))
	when("it comes late at a boot", "storage?", starts(-15_000), refused)
	when("it was told to stop", "storage cp etcd?", etcd(-100, "received signal; shutting down", ""), refused)
	when("the node shuts down", "", stops(-100), refused)

	var probes string
	for n := range 20 {
		probes += etcd(5001*n, "prober detected unhealthy status", `,"remote-peer-id":"b2"`)
		if n == 3 {
			when("a member is replaced", "storage b2?", probes)
		}
	}
	when("a member stays away", "storage b2", probes)
	when("and explains no errors", "server-errors!, storage b2", probes, symptoms["errors"].log)

	defrag := etcd(2000, "finished defragmenting directory", `,"took":"2s"`)
	when("a defragmentation that holds nobody up", "storage cp etcd?", defrag)
	when("one that does", "storage cp etcd", defrag, call{took: 2000, split: "etcd=1.9s"}.times(3, 10))
	when("it ends no watch", "list_storm agent, storage cp etcd?", defrag, relisting(3000, ""))
	when("a long compaction that holds nobody up", "", etcd(2000, "finished scheduled compaction", `,"took":"2s"`))
}
