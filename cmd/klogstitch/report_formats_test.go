package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

const reportNodes = "../../internal/report/summary/testdata/nodes/"

func TestMarkdownAndTextOpenWithOneTimeline(t *testing.T) {
	f := func(incidents int, want []string, nodes ...string) {
		t.Helper()
		starts := func(pattern, output string) (times []string) {
			for _, match := range regexp.MustCompile(pattern+`(\d\d:\d\d:\d\d) `).FindAllStringSubmatch(output, -1) {
				times = append(times, match[1])
			}
			return times
		}
		markdown, _, _ := runReport(t, "", append(nodes, "--format", "markdown")...)
		text, _, _ := runReport(t, "", nodes...)
		opening, _, _ := strings.Cut(text, "FINDINGS")
		times := starts(`(?m)^- \*\*`, markdown)
		if len(times) != incidents || !slices.IsSorted(times) || !slices.Equal(times, starts(`(?m)^  \w+ +`, opening)) || strings.Count(markdown, "\n") > 45 {
			t.Errorf("want %d incidents in time order, on one screen:\n%s\n%s", incidents, markdown, opening)
		}
		for _, words := range want {
			if !strings.Contains(markdown, words) || !strings.Contains(text, strings.ReplaceAll(words, "`", "")) {
				t.Errorf("want %q in both:\n%s\n%s", words, markdown, text)
			}
		}
	}
	f(10, []string{"Cause: queue", "Audit log: 27 events", "etcd's log: 16 lines", "users batch (27)", "Next: Compact and defragment", "Add `-v=3`"}, reportNodes+"v1.33")
	f(12, []string{"Servers: `v1.33`", "Servers: `v1.34`", " more findings, "}, reportNodes+"v1.33", reportNodes+"v1.34")
}

func TestMarkdownKeepsTheLogsTextInCode(t *testing.T) {
	const markup = "![x](http://a.example)<img/src=x>@all|#1"
	markdown, _, _ := runReport(t, `I0707 11:16:02.000000 1 trace.go:236] Trace[1]: "Get" url:/`+markup+`,user-agent:`+markup+`,client:::1 (07-Jul-2026 11:16:00.000) (total time: 2000ms):
Trace[1]: [2s] [2s] END
W0707 11:16:03.000000 1 dispatcher.go:210] Failed calling webhook, failing open `+markup+`: failed calling webhook "`+markup+`": said `+markup+"\n", "--format", "markdown")
	outside := regexp.MustCompile("`[^`\n]+`").ReplaceAllString(strings.TrimPrefix(markdown, "###"), "")
	if strings.ContainsAny(outside, "![]<>@|#/`") || !strings.Contains(markdown, "said "+markup) {
		t.Errorf("markup outside code, or the error missing:\n%s", markdown)
	}
}

func TestMarkdownSaysThatAuditEventsWereLeftOut(t *testing.T) {
	const list = `{"kind":"EventList","apiVersion":"audit.k8s.io/v1","items":[{"auditID":"a"}]}` + "\n"
	markdown, _, _ := runReport(t, "I0707 11:16:02.000000 1 a.go:1] hello\n"+list, "--format", "markdown")
	if !strings.Contains(markdown, "this report lacks its requests") || !strings.Contains(markdown, "**Notes:** Left out as audit events") {
		t.Errorf("got %s", markdown)
	}
}
