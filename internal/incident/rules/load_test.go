package rules

import (
	"cmp"
	"fmt"
	"strings"
)

// lists is a client that keeps four LISTs running for 10 s.
func lists(from int) string {
	return call{start: from, took: 400, user: "batch", agent: "agent/v1", verb: "list", uri: "/api/v1/pods"}.times(100, 100)
}

// relisting is 200 pods that each list once.
func relisting(from int, split string) string {
	return each(200, func(n int) call {
		return call{start: from + 50*n, took: 900, user: fmt.Sprint("system:node:n", n), agent: "agent/v1", verb: "list", uri: "/api/v1/pods", split: split}
	})
}

// loop is 20 requests a second for 20 s.
func loop(c call) string {
	c.user, c.agent = cmp.Or(c.user, "batch"), cmp.Or(c.agent, "operator/v1")
	return c.times(400, 50)
}

func each(count int, nth func(int) call) string {
	var log strings.Builder
	for n := range count {
		fmt.Fprint(&log, nth(n))
	}
	return log.String()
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
			when(pattern+" fills its own queue", pattern+" batch", log, symptoms["rejections"].log)
		}
	}
	when("a storm explains slow requests", "list_storm batch", loads[ListStorm], symptoms["slow requests"].log)
	when("a storm that makes others time out", "list_storm batch!", loads[ListStorm], call{start: 3000, took: 1000, status: 504}.times(3, 700))
	when("a storm makes no webhook slow", "admission-webhook a.io, list_storm batch", loads[ListStorm],
		call{start: 3000, took: 700, verb: "create", split: "mutating-webhook=690ms chain=a.io"}.times(3, 10))
	when("a storm freezes no etcd", "list_storm batch, storage!", loads[ListStorm], outage)

	steady := call{took: 400, user: "batch", agent: "agent/v1", verb: "list", uri: "/api/v1/pods"}.times(1600, 250)
	when("a storm that has long done no harm explains nothing", "list_storm batch, slow", steady, call{start: 350_000, took: 700, verb: "create"}.times(3, 10))
	when("but for its user's queue", "list_storm batch", steady, call{start: 350_000, status: 429, user: "batch"}.times(3, 100))

	when("a DaemonSet under its nodes' users", "list_storm agent", each(200, func(n int) call {
		return call{start: 50 * n, took: 400, user: fmt.Sprint("system:node:n", n%20), agent: "agent/v1", verb: "list", uri: "/api/v1/pods"}
	}))
	when("all its pods start at once", "list_storm agent", relisting(0, ""))
	when("two writers fight", "hot_loop batch", loop(call{verb: "update"}), call{user: "other", agent: "other/v1", verb: "patch"}.times(200, 100))

	list := call{took: 3000, user: "batch", agent: "manager/v0", verb: "list", uri: "/api/v1/pods"}
	when("another user's program has the same name", "list_storm batch", list.times(40, 500), call{took: 2, agent: list.agent, verb: "list", uri: list.uri}.times(200, 100))
	when("a storm beside many quick requests", "list_storm batch", list.times(10, 1500), list.times(10, 1400), call{took: 400, user: "node"}.times(300, 50))
	when("few LISTs, but very slow", "list_storm batch", call{took: 20_000, user: "batch", verb: "list", uri: list.uri}.times(40, 2500))
	when("a storm under changing names", "list_storm batch", each(100, func(n int) call {
		return call{start: 100 * n, took: 400, user: "batch", agent: fmt.Sprint("job-", n), verb: "list", uri: list.uri}
	}))
	for name, every := range map[string]int{"loud": 100, "quiet": 1000} {
		users := max(every/100, 2)
		when("one program under several "+name+" users", "list_storm agent", each(20_000/every*users, func(n int) call {
			return call{start: n * every / users, took: 400, user: fmt.Sprint("u", n%users), agent: "agent/v1", verb: "list", uri: list.uri}
		}))
	}

	when("one LIST in pages", "", call{took: 400, verb: "list", uri: list.uri + "?limit=500"}.String(),
		call{start: 400, took: 400, verb: "list", uri: list.uri + "?limit=500&continue=a"}.times(300, 400))
	when("each pod of a rollout lists once", "", each(600, func(n int) call {
		return call{start: 100 * n, took: 100, user: fmt.Sprint("system:node:n", n), verb: "list", uri: list.uri}
	}))
	when("a poller's LISTs hung in an outage", "storage!", each(16, func(n int) call {
		return call{start: 500 * n, took: 8000 - 500*n, verb: "list", uri: list.uri, split: fmt.Sprint("etcd=", 7990-500*n, "ms")}
	}), call{start: 8500, took: 5, verb: "list", uri: list.uri}.times(60, 500))
	when("short watches of different objects", "", each(400, func(n int) call {
		return call{start: 400 * n, verb: "watch", uri: fmt.Sprint(pods, "/p", n, "?watch=true")}
	}))
	when("objects of one name in three groups", "", each(900, func(n int) call {
		return call{start: 400 * n, verb: "update", uri: fmt.Sprint("/apis/g", n%3, ".io/v1/clusters/a")}
	}))
	when("dry runs", "", loop(call{verb: "create", uri: pods + "?dryRun=All"}), loop(call{verb: "patch", uri: pods + "/a?dryRun=All"}))
	when("the garbage collector cleans up", "", loads[ObjectFlood],
		loop(call{start: 10, user: "system:serviceaccount:kube-system:gc", agent: "kube-controller-manager/v1", verb: "delete"}))
	when("a collection is deleted", "", loads[ObjectFlood], call{start: 5000, verb: "deletecollection", uri: pods}.times(3, 5000))
	when("the busiest client", "", call{user: "batch"}.times(2000, 10))
	when("an informer's start", "", call{took: 400, user: "batch", verb: "list", uri: "/api/v1/pods"}.times(20, 100))
	when("a leader's lease", "", call{verb: "update", uri: "/apis/coordination.k8s.io/v1/namespaces/a/leases/b"}.times(600, 2000))
	when("a rollout", "", loop(call{user: "system:serviceaccount:kube-system:replicaset-controller", agent: "kube-controller-manager/v1", verb: "create", uri: pods, status: 201}))
	when("a client that cleans up", "", loop(call{verb: "create", uri: pods, status: 201}), loop(call{start: 10, verb: "delete"}))
	when("a client whose LISTs are slow as all is", "storage!", call{took: 900, user: "batch", verb: "list", uri: "/api/v1/pods", split: "etcd=890ms"}.times(30, 500),
		call{took: 900, split: "etcd=890ms"}.times(150, 100), outage)
}
