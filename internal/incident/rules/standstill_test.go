package rules

import "testing"

func init() {
	caught := call{start: -10, took: 2010, split: "etcd=2s"}.times(2, 1)
	still := call{start: -10_000, user: "node"}.times(50, 200) + caught + call{start: 2000, user: "node"}.times(100, 200)
	when("others fell silent too", "server-stall cp", still)
	when("others went on", "storage", caught, call{start: -10_000, user: "node"}.times(100, 200))
	explains("a standstill", "server-stall cp!", still, "late timeouts")
	when("a standstill explains late errors", "server-stall cp!", still, call{start: 6000, status: 500}.times(3, 100))
	explains("a standstill", "server-stall cp", still, "a failing cache", "failed checks", "a lost election", "slow tokens")

	// No request was running, and those that came meanwhile are read at once.
	before, after := call{start: -20_000, user: "node"}.times(100, 200), call{start: 4000, user: "node"}.times(100, 200)
	when("clients rush in after a silence", "server-stall cp", before, call{start: 4001, user: "node"}.times(12, 3), after)
}

func TestJoinedIncidentsListAllTheirStandstills(t *testing.T) {
	steady := func(from, n int) string { return call{start: from, user: "node"}.times(n, 200) }
	stall := func(from, length int) string {
		return call{start: from - 10, took: length + 10, split: "etcd=2s"}.times(2, 1)
	}
	bridge := call{start: 6000, took: 10_030, user: "late"}.String()
	closed := incidentsOf(All, read(steady(-10_000, 50)+stall(0, 2000)+steady(2000, 40)+stall(10_000, 6000)+steady(16_000, 100)+bridge))
	if len(closed) != 1 || closed[0].Standstills != 2 || len(closed[0].Silences) != 2 {
		t.Errorf("%d incidents, the first with %d standstills, of which it lists %v", len(closed), closed[0].Standstills, closed[0].Silences)
	}
}
