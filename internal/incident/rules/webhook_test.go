package rules

func init() {
	hook := func(chain string) string {
		return call{took: 8000, verb: "create", split: "mutating-webhook=7.9s chain=" + chain}.String()
	}
	explains("a slow webhook", "admission-webhook a.io!", hook("a.io"), "a lost election")
	when("one of a chain is named", "admission-webhook a.io!", hook("a.io,b.io"), hook("a.io"))
	when("another is named", "admission-webhook a.io, b.io!, admission-webhook c.io!", hook("a.io,b.io"), hook("c.io"))
	when("a webhook says no", "", thrice(0, "dispatcher.go:1", `rejected by webhook "a.io": &errors.StatusError{}`))

	slow := `I0707 12:00:08.000000 1 trace.go:236] Trace[1]: "Call conversion webhook" custom-resource-definition:carts.a.io (07-Jul-2026 12:00:00.000) (total time: 8000ms):` +
		"\nTrace[1]: [8s] [8s] END\n"
	explains("a slow conversion", "conversion-webhook carts.a.io!", slow, "a failing cache", "a lost election")
	when("its failures name a host", "conversion-webhook carts.a.io!", slow,
		klog(3000, "status.go:1", `conversion webhook for a.io/v1, Kind=Cart failed: Post "https://a.b.svc:443?timeout=30s": EOF`))

	explains("slow authentication", "authentication!", call{took: 8000, split: "authentication=7.9s"}.String(), "a lost election")
	explains("slow authorization", "authorization!", call{took: 8000, split: "authorization=7.9s"}.String(), "a lost election")
}
