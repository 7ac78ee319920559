package rules

func init() {
	explains("a long wait", "slow!", call{took: 8000, verb: "create"}.String(), "slow elsewhere", "timeouts", "a lost election")
	explains("a long wait elsewhere", "slow-outside-storage!", call{took: 8000, uri: "/version"}.String(), "timeouts", "a lost election")
	explains("a timeout", "timeouts!", symptoms["timeouts"].log, "a lost election")
	when("one client may have hung up", "timeouts", timedOut(0, "pods", "pods", "pods"))
	when("a stray error", "", call{status: 500}.times(2, 100))
	when("errors of a server that is not ready", "", klog(0, "server.go:1", "Version: v1.34.3"), symptoms["errors"].log)
}
