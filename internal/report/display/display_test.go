package display

import (
	"testing"
	"time"

	"klogstitch.example/klogstitch/internal/report"
)

func TestWords(t *testing.T) {
	f := func(got, want string) {
		t.Helper()
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	f(Duration(557.4), "557 ms")
	f(Duration(999.7), "1.00 s")
	f(Duration(10_940), "10.9 s")
	f(Duration(210_000), "3.5 min")
	f(Duration(9e6), "2.5 h")
	f(Plural(1, "key"), "1 key")
	f(Plural(1_020_003, "key"), "1,020,003 keys")
	evening := time.Date(2026, 7, 7, 23, 0, 0, 0, time.UTC)
	f(ClockFor(report.Period{Start: evening, End: evening}).Time(evening), "23:00:00")
	f(ClockFor(report.Period{Start: evening, End: evening.Add(time.Hour)}).Exact(evening), "Jul 7 23:00:00.000")
}
