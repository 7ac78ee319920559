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
	when("etcd's log gives the cause", "storage", call{took: 2000, verb: "create"}.times(3, 1), etcd(1995, "slow fdatasync", `,"took":"1.99s"`))

	full := call{verb: "create", status: 500, message: "etcdserver: mvcc: database space exceeded"}.times(5, 2000)
	explains("a full etcd", "etcd-full!", full, "errors", "a lost election")
	when("a full etcd is not slow", "etcd-full!, slow", full, symptoms["slow requests"].log)
}
