package display

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"klogstitch.example/klogstitch/internal/report"
)

func TestTimelineHasTheWorstInTimeOrder(t *testing.T) {
	r := report.Report{Findings: []report.Finding{{ID: 1}}} // about the input
	for id := 2; id <= 14; id++ {
		r.Findings = append(r.Findings, report.Finding{ID: id, Period: report.Instant(time.Date(2026, 7, 7, 11, 30-id, 0, 0, time.UTC))})
	}
	findings, leftOut := Timeline(&r)
	var ids []int
	for _, f := range findings {
		ids = append(ids, f.ID)
	}
	const want = "[1 12 11 10 9 8 7 6 5 4 3 2] And 2 more findings, 2026-07-07 11:16:00 to 11:17:00 UTC."
	if got := fmt.Sprint(ids, " ", leftOut); got != want || r.Findings[1].ID != 2 {
		t.Errorf("got %s, want %s, and the report's own order kept", got, want)
	}
}

func TestTimelineHasEachCauseBeforeASecondOfAny(t *testing.T) {
	f := func(want string, findings ...[]report.Finding) {
		t.Helper()
		r := report.Report{Findings: slices.Concat(findings...)}
		for i := range r.Findings {
			r.Findings[i].ID = i + 1
			r.Findings[i].Period = report.Instant(time.Date(2026, 7, 7, 11, i, 0, 0, time.UTC))
		}
		shown, leftOut := Timeline(&r)
		var ids []int
		for _, f := range shown {
			ids = append(ids, f.ID)
		}
		if got := fmt.Sprint(ids, " ", leftOut); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	stalls := slices.Repeat([]report.Finding{{Kind: report.KindStorageStall, Cause: report.Storage}}, 13)
	webhooks := slices.Repeat([]report.Finding{{Kind: report.KindWebhook, Cause: report.Admission}}, 2)
	f("[1 2 3 4 5 6 7 8 9 10 11 14] And 3 more findings, 2026-07-07 11:11:00 to 11:14:00 UTC.", stalls, webhooks)
	// What has no cause goes by its conditions, or else by its kind.
	f("[1 2 3 4 5 6 7 8 14 15 16 18] And 6 more findings, 2026-07-07 11:08:00 to 11:16:00 UTC.", stalls, []report.Finding{
		{Kind: report.KindCondition, Conditions: []string{"aggregated_api_down"}},
		{Kind: report.KindCondition, Conditions: []string{"certificate_expired"}},
		{Kind: report.KindRestart}, {Kind: report.KindRestart}, {Kind: report.KindCrash},
	})
}

func TestServersGetShortNames(t *testing.T) {
	f := func(want string, names ...string) {
		t.Helper()
		var r report.Report
		for _, name := range names {
			r.Servers = append(r.Servers, report.Server{Name: name})
		}
		if got := ServersOf(&r).List(names); got != want {
			t.Errorf("%q: got %q, want %q", names, got, want)
		}
	}
	f("")
	f("", "logs/alone.log")
	f("cp-1.log, cp-2.log", "/logs/cp-1.log", "/logs/cp-2.log")
	f("cp-1, cp-2", "logs/cp-1/pods/0.log", "logs/cp-2/pods/0.log")
	f("a/0.log, a/1.log, b/0.log", "a/0.log", "a/1.log", "b/0.log")
	f("0.log, old/0.log", "logs/0.log", "logs/old/0.log")
	f("logs/0.log, kube-apiserver-cp-1", "logs/0.log", "kube-apiserver-cp-1")
	f("prod: cp-1, test: cp-1", "prod: cp-1 in /logs/prod.ndjson", "test: cp-1 in /logs/test.ndjson")
	f("hub/a: cp-1, hub/b: cp-1", "hub/a: cp-1 in all.ndjson", "hub/b: cp-1 in all.ndjson")
	f("cp-1, cp-2", "logs in prod/cp-1/0.log", "logs in prod/cp-2/0.log")
}

func TestTimelineCountsEachPatternOfLoadAsACause(t *testing.T) {
	storm, loop := report.Finding{Cause: report.ClientItself, Pattern: "list_storm"}, report.Finding{Cause: report.ClientItself, Pattern: "hot_loop"}
	shown, _ := Timeline(&report.Report{Findings: append(slices.Repeat([]report.Finding{storm}, timelineFindings), loop)})
	if !slices.ContainsFunc(shown, func(f report.Finding) bool { return f.Pattern == loop.Pattern }) {
		t.Error("the LIST storms hide the hot loop")
	}
}

func TestScopeNamesTheCluster(t *testing.T) {
	f := func(want string, clusters ...string) {
		t.Helper()
		var r report.Report
		for _, cluster := range clusters {
			r.Servers = append(r.Servers, report.Server{Cluster: cluster})
		}
		if got := Scope(&r); got != "no times, 0 lines, 0 traces, "+want {
			t.Errorf("%q: got %q, want it to end in %q", clusters, got, want)
		}
	}
	f("2 servers", "", "")
	f("cluster prod, 2 servers", "prod", "prod")
	f("2 clusters, 3 servers", "prod", "test", "prod")
	f("2 clusters, 2 servers", "prod", "")
}

func TestTimelineSaysThatItLeavesOutACriticalFinding(t *testing.T) {
	stall, slow := report.Finding{Cause: report.Storage, Severity: report.Critical}, report.Finding{Cause: report.Storage, Severity: report.Warning}
	_, leftOut := Timeline(&report.Report{Findings: append(slices.Repeat([]report.Finding{stall}, timelineFindings+1), slow)})
	if want := "And 2 more findings, no times, 1 of them critical."; leftOut != want {
		t.Errorf("got %s, want %s", leftOut, want)
	}
}
