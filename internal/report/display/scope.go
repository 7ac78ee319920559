// What a report read, and what it left out.

package display

import (
	"slices"
	"strings"

	"klogstitch.example/klogstitch/internal/report"
)

// Scope says in one line what was read.
func Scope(r *report.Report) string {
	in := &r.Input
	parts := []string{Period(in.Period), Plural(in.Lines, "line"), Plural(in.Traces, "trace")}
	if in.AuditEvents > 0 {
		parts = append(parts, Plural(in.AuditEvents, "audit event"))
	}
	if clusters := clustersOf(r); len(clusters) > 1 {
		parts = append(parts, Plural(len(clusters), "cluster"))
	} else if len(clusters) == 1 && clusters[0] != "" {
		parts = append(parts, "cluster "+clusters[0])
	}
	if len(r.Servers) > 1 {
		parts = append(parts, Plural(len(r.Servers), "server"))
	} else if len(r.Servers) == 1 && r.Servers[0].Version != "" {
		parts = append(parts, r.Servers[0].Version)
	}
	return strings.Join(parts, ", ")
}

// clustersOf has "" for the logs that name none.
func clustersOf(r *report.Report) (clusters []string) {
	for _, s := range r.Servers {
		clusters = append(clusters, s.Cluster)
	}
	for _, l := range r.Load {
		clusters = append(clusters, l.Cluster)
	}
	slices.Sort(clusters)
	return slices.Compact(clusters)
}

// Notes says what the report leaves out, of the input and of its own lists.
func Notes(r *report.Report) []string { return append(InputNotes(r), r.Capped...) }

// InputNotes says what the report leaves out of the input.
func InputNotes(r *report.Report) []string {
	var notes []string
	for _, note := range []struct {
		n           int
		noun, words string
	}{
		{r.Input.UnreadLines, "line", "Not understood as klog entries or as records: "},
		{r.Input.Repeats, "record", "Left out as repeats, where the input overlaps: "},
		{r.Input.TracePieces, "piece", "Left out as parts of traces without a name or a total time: "},
		{r.Input.OutsideWindow, "record", "Outside --since and --until: "},
		{r.Input.Incomplete, "record", "Incomplete or cut at a limit: "},
		{r.Input.LongRunning, "trace", "Left out as watches, logs and other streams, which are long by design: "},
	} {
		if note.n > 0 {
			notes = append(notes, note.words+Plural(note.n, note.noun)+".")
		}
	}
	return notes
}
