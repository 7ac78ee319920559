package rules

func init() {
	// Its requests end each second, and none with a symptom.
	full := call{start: 400, took: 1000, user: "batch", split: "apf-queue-wait=900ms"}.times(8, 1000)
	when("a queue explains timeouts", "queue batch!", full, thrice(1700, "timeout.go:1", `"Post-timeout activity" method="GET" path="/api/v1/nodes"`))
	explains("a queue", "queue batch", full, "a lost election")
	when("a slow request of the same user", "queue batch", full, call{start: 2000, took: 700, user: "batch", verb: "create"}.String())
	when("a slow request of another", "queue batch, slow?", full, call{start: 2000, took: 700, verb: "create"}.String())
	when("a webhook held the seats", "queue batch", full,
		call{start: 2000, took: 700, user: "batch", verb: "create", split: "mutating-webhook=690ms chain=a.io"}.String())
	when("it was slow in any case", "admission-webhook a.io, queue batch", full,
		call{start: 2000, took: 2700, user: "batch", verb: "create", split: "mutating-webhook=2.6s chain=a.io"}.String())

	// Nothing ended while these ran, so they did not wait in the queue.
	late := call{took: 3500, user: "batch", split: "apf-queue-wait=3.4s"}.times(4, 1)
	when("slow requests held the seats", "queue batch", late, call{start: 100, took: 2000, user: "batch", verb: "create"}.String())
	when("others held them", "queue batch", late, call{start: 100, took: 2000, user: "batch", uri: "/version"}.String())
}
