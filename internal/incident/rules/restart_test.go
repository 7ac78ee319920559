package rules

func starts(ms int) string { return klog(ms, "server.go:1", "Version: v1.34.3") }

func stops(ms int) string {
	return klog(ms, "controller.go:1", "Shutting down kubernetes service endpoint reconciler")
}

func init() {
	const before = -600_000
	when("a first start", "", starts(0))
	when("a kill", "killed cp", starts(before), starts(0))
	when("an orderly restart", "orderly-restart cp?", starts(before), stops(-5000), starts(0))
	when("a probe that keeps stopping it", "orderly-restart cp!", starts(before), stops(-5000), starts(0), stops(60_000), starts(65_000), stops(120_000), starts(125_000))
	when("a crash and its restart", "crash cp!", starts(before), klog(-5000, "run.go:1", `"command failed" err="no such file"`), starts(0))

	when("clients list again after a kill", "killed cp", starts(before), starts(0), relisting(3000, ""))
	when("and after an orderly restart", "orderly-restart cp?", starts(before), stops(-5000), starts(0), relisting(3000, ""))
	when("a storm before a kill is no relist", "killed cp, list_storm agent", starts(before), relisting(-12_000, ""), starts(0))
	when("nor is one that lists again and again", "killed cp, list_storm batch", starts(before), starts(0), lists(3000))

	explains("a recovered panic", "recovered-panic!", klog(3000, "runtime.go:1", `"Observed a panic" panic="index out of range"`), "errors")
}
