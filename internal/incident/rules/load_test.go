package rules

import (
	"cmp"
	"fmt"
)

// lists is a client that keeps four LISTs running for 10 s.
func lists(from int) string {
	return call{start: from, took: 400, user: "batch", agent: "agent/v1", verb: "list", uri: "/api/v1/pods"}.times(100, 100)
}

// loop is 20 requests a second for 20 s.
func loop(c call) string {
	c.user, c.agent = cmp.Or(c.user, "batch"), cmp.Or(c.agent, "operator/v1")
	return c.times(400, 50)
}

func init() {
	const pods = "/api/v1/namespaces/shop/pods"
	loads := map[string]string{
		ListStorm: lists(0), HotLoop: loop(call{verb: "update"}), WatchStorm: loop(call{verb: "watch", uri: pods + "?watch=true"}),
		DeniedLoop: loop(call{status: 403}), ObjectFlood: loop(call{verb: "create", uri: pods, status: 201}),
	}
	for pattern, log := range loads {
		when(pattern, pattern+" batch", log)
		if pattern != ListStorm {
			when(pattern+" fills its own queue", pattern+" batch!", log, symptoms["rejections"].log)
		}
	}
	when("a storm explains slow requests", "list_storm batch", loads[ListStorm], symptoms["slow requests"].log)
	when("a storm that makes others time out", "list_storm batch!", loads[ListStorm], call{start: 3000, took: 1000, status: 504}.times(3, 700))
	when("a storm makes no webhook slow", "admission-webhook a.io, list_storm batch", loads[ListStorm],
		call{start: 3000, took: 700, verb: "create", split: "mutating-webhook=690ms chain=a.io"}.times(3, 10))
	when("a storm freezes no etcd", "list_storm batch, storage!", loads[ListStorm], outage)

	steady := call{took: 400, user: "batch", agent: "agent/v1", verb: "list", uri: "/api/v1/pods"}.times(1600, 250)
	when("a storm that has long done no harm explains nothing", "list_storm batch, slow", steady, call{start: 350_000, took: 700, verb: "create"}.times(3, 10))
	when("but for its user's queue", "list_storm batch!", steady, call{start: 350_000, status: 429, user: "batch"}.times(3, 100))

	var agents string
	for node := range 20 {
		agents += call{start: 50 * node, took: 400, user: fmt.Sprint("system:node:n", node), agent: "agent/v1", verb: "list", uri: "/api/v1/pods"}.times(10, 1000)
	}
	when("a DaemonSet under its nodes' users", "list_storm agent", agents)
	when("two writers fight", "hot_loop batch", loop(call{verb: "update"}), call{user: "other", agent: "other/v1", verb: "patch"}.times(200, 100))

	when("the busiest client", "", call{user: "batch"}.times(2000, 10))
	when("an informer's start", "", call{took: 400, user: "batch", verb: "list", uri: "/api/v1/pods"}.times(20, 100))
	when("a leader's lease", "", call{verb: "update", uri: "/apis/coordination.k8s.io/v1/namespaces/a/leases/b"}.times(600, 2000))
	when("a rollout", "", loop(call{user: "system:serviceaccount:kube-system:replicaset-controller", agent: "kube-controller-manager/v1", verb: "create", uri: pods, status: 201}))
	when("a client that cleans up", "", loop(call{verb: "create", uri: pods, status: 201}), loop(call{start: 10, verb: "delete"}))
	when("a client whose LISTs are slow as all is", "storage!", call{took: 900, user: "batch", verb: "list", uri: "/api/v1/pods", split: "etcd=890ms"}.times(30, 500),
		call{took: 900, split: "etcd=890ms"}.times(150, 100), outage)
}
