package rules

func init() {
	reader := call{took: 8000, split: "response-write=7.9s"}.String()
	when("a slow reader", "slow-response app?", reader)
	when("it holds up nobody else", "leader-election, slow-response app?", reader, symptoms["a lost election"].log)
}
