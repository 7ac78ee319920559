// The engine on a clock, against the same engine with a whole log.

package rules

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/input"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/parser"
)

// runOnClock feeds the records as their time comes, and advances the engine each second.
func runOnClock(g *rig, records []*parser.Record, arrival func(*parser.Record) time.Time) {
	const lateness = 5 * time.Second
	records = slices.SortedStableFunc(slices.Values(records), func(x, y *parser.Record) int { return arrival(x).Compare(arrival(y)) })
	for now := arrival(records[0]); len(records) > 0 || !g.Idle(); now = now.Add(time.Second) {
		for ; len(records) > 0 && !arrival(records[0]).After(now); records = records[1:] {
			g.read(records[0])
		}
		g.advance(now.Add(-lateness))
	}
}

func onTime(r *parser.Record) time.Time { return signal.PeriodOf(r).End }

func facts(closed []*incident.Incident) (all []string) {
	for _, p := range closed {
		all = append(all, fmt.Sprintln(p.Period.Start.UnixMilli(), p.Period.End.UnixMilli(), p.Rule.Name, p.Verdict, p.Requests, p.Likely, p.Failures(), p.Conditions.Counts(), p.Users.Total()))
	}
	slices.Sort(all)
	return all
}

func without(these, those []string) []string {
	return slices.DeleteFunc(slices.Clone(these), func(s string) bool { return slices.Contains(those, s) })
}

func TestOnAClockTheIncidentsAreThoseOfTheWholeLog(t *testing.T) {
	truths, _ := filepath.Glob("../../report/summary/testdata/*/*.incidents.jsonl")
	if len(truths) < 9 {
		t.Fatalf("only %v", truths)
	}
	for _, truth := range truths {
		var records []*parser.Record
		source := input.Source{Names: []string{strings.TrimSuffix(truth, ".incidents.jsonl")}, Parser: parser.Options{Year: 2026}}
		if err := input.Read(t.Context(), source, func(r *parser.Record) error {
			if r = r.Clone(); !onTime(r).IsZero() && !strings.Contains(string(r.Stream), "kube-controller") && !strings.Contains(string(r.Stream), "sched") {
				r.Stream = []byte(filepath.Base(filepath.Dir(string(r.Stream))))
				records = append(records, r)
			}
			return nil
		}); err != nil {
			t.Fatal(err)
		}
		batch := newRig(All)
		for _, r := range inTimeOrder(records) {
			batch.read(r)
		}
		batch.advance(signal.EndOfTime)
		if len(batch.closed) < 9 {
			t.Errorf("%s has only %d incidents", truth, len(batch.closed))
		}
		for _, late := range []report.Source{"", report.SourceAudit, report.SourceEtcd} {
			clocked := newRig(All)
			clocked.OnUpdate = func(incident.Update) {}
			runOnClock(clocked, records, func(r *parser.Record) time.Time {
				if signal.SourceOf(r) == late {
					return onTime(r).Add(3 * time.Second)
				}
				return onTime(r)
			})
			if got, want := facts(clocked.closed), facts(batch.closed); !slices.Equal(got, want) {
				t.Errorf("%s, with %q late:\n%s\nwant:\n%s", truth, late, without(got, want), without(want, got))
			}
		}
	}
}

func updatesOf(log string) string {
	g, ids := newRig(All), []uint64{0}
	var said []string
	g.OnUpdate = func(u incident.Update) {
		if !slices.Contains(ids, u.ID) {
			ids = append(ids, u.ID)
		}
		words := fmt.Sprint(slices.Index(ids, u.ID), " ", u.State, " ", describe(u.Incident))
		if u.MergedInto != 0 {
			words += fmt.Sprint(" into ", slices.Index(ids, u.MergedInto))
		}
		said = append(said, words)
	}
	runOnClock(g, read(log), onTime)
	return strings.Join(said, ", ")
}

func TestAnIncidentsLife(t *testing.T) {
	f := func(what, log, want string) {
		t.Helper()
		if got := updatesOf(log); got != want {
			t.Errorf("%s: got %q, want %q", what, got, want)
		}
	}
	f("one slow request", call{took: 700}.String(), "")
	f("a stall", symptoms["slow requests"].log, "1 open slow, 1 closed slow")
	f("the cause comes later", symptoms["timeouts"].log+outage, "1 open timeouts!, 1 update storage!, 1 closed storage!")
	f("two symptoms of one cause", symptoms["timeouts"].log+symptoms["rejections"].log+call{took: 40_000, user: "node", split: "etcd=39s"}.times(3, 10)+symptoms["errors"].log,
		"1 open queue batch!, 2 open server-errors!, 2 closed server-errors! into 1, 1 update storage!, 1 closed storage!")
	f("an hour", call{took: 5500, split: "etcd=5.4s"}.times(1800, 2000), "1 open storage!, "+strings.Repeat("1 update storage!, ", 12)+"1 closed storage!")
}

func TestPastItsBoundTheEngineKeepsTheCounts(t *testing.T) {
	const clients, each = 3000, 4
	g := newRig(All)
	g.MaxBytes = 1 << 20
	var log strings.Builder
	for i := range clients {
		log.WriteString(call{start: 10 * i, took: 700, agent: fmt.Sprint("reader-", i), split: "response-write=690ms"}.times(each, 1))
	}
	for _, r := range read(log.String()) {
		g.read(r)
	}
	closedEarly := len(g.closed)
	g.Close()
	var requests, trimmed int
	for _, p := range g.closed {
		requests += p.Requests
		if p.Trimmed {
			trimmed++
		}
	}
	if requests != clients*each || closedEarly < clients/2 || trimmed < closedEarly {
		t.Errorf("%d requests; %d incidents closed early, and %d say that they were cut", requests, closedEarly, trimmed)
	}
}
