package markdown

import (
	"testing"
	"time"

	"klogstitch.example/klogstitch/internal/report"
)

func TestHeadlineHasTheClusterInBold(t *testing.T) {
	f := func(cluster, title, want string) {
		t.Helper()
		got := headline(report.Finding{Cluster: cluster, Title: title, Severity: report.Warning, Period: report.Instant(time.Unix(1, 0))})
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	f("", "11:16:09 storage stall: 6 requests waited.", "**11:16:09 storage stall** (warning): 6 requests waited.")
	f("prod", "11:16:09 storage stall: 6 requests waited.", "**11:16:09 storage stall** (warning): 6 requests waited.")
	f("prod", "prod: 11:16:09 storage stall: 6 requests waited.", "**prod: 11:16:09 storage stall** (warning): 6 requests waited.")
}
