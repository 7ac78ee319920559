// The logs in the input, and the servers among them with their starts and crashes.

package summary

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/internal/top"
	"klogstitch.example/klogstitch/parser"
)

// preamble is how long before its version line a starting server may log.
const preamble = 10 * time.Second

type servers struct {
	top.Table[logRow, *logRow]                // by name and source
	starts                     []report.Start // the newest
	started                    int
	origins                    map[origin]origin // what resolve has answered

	// The last record's, since the next is nearly always from the same log.
	stream, writer []byte
	last           *logRow
}

// logRow is what one server, or its etcd or audit log, wrote.
type logRow struct {
	report.Server
	source      report.Source
	original    *logRow       // another log of the same server, which this one overlaps
	proven      bool          // it has a line that only an API server writes
	othersLines bool          // or one that it never does
	seen        report.Period // inside the window or not
	starts      report.Period
	runs        runs
	restamped   bool // its records carry the time at which they were read
	crashes     int
	crashed     report.Period
	crashError  string
}

func (l *logRow) Weight() float64 { return float64(l.Records) }

func (l *logRow) origin() origin { return origin{server: l.Name, source: l.source} }

func logKey(name string, source report.Source) string { return name + "\n" + string(source) }

// see notes that r's log was written to at t.
func (s *servers) see(r *parser.Record, t time.Time) *logRow {
	source := signal.SourceOf(r)
	if s.last == nil || source != s.last.source || !bytes.Equal(r.Stream, s.stream) || !bytes.Equal(r.Writer, s.writer) {
		s.stream, s.writer = append(s.stream[:0], r.Stream...), append(s.writer[:0], r.Writer...)
		name := logName(r)
		s.last = s.Row(logKey(name, source), maxRows)
		if s.last.Name == "" {
			s.last.Name, s.last.source, s.origins = name, source, nil
		}
	}
	row := s.last
	row.seen.Widen(report.Instant(t))
	if source != report.SourceAPIServer {
		return row
	}
	if r.Latency.Valid && !r.Trace.Start.IsZero() && r.Time.After(r.Trace.Start.Add(r.Latency.Value).Add(time.Minute)) {
		row.restamped = true
	}
	version := signal.StartedVersion(r)
	row.proven = row.proven || version != nil || signal.IsAPIServers(r)
	row.othersLines = row.othersLines || !row.proven && (r.Condition == kube.LeaderElectionLost || kube.IsOthersLine(r.Caller, r.Message))
	row.runs.add(r, version != nil)
	if version != nil {
		if !t.Before(row.starts.End) {
			row.Version = signal.Name(version)
		}
		row.starts.Widen(report.Instant(t))
	}
	return row
}

// count takes in a record that is within the window.
func (s *servers) count(row *logRow, r *parser.Record, period report.Period) {
	row.Records++
	row.Widen(period)
	row.QuickAudit = row.QuickAudit || r.Type == parser.TypeAudit && signal.IsUsualAnswer(r)
	if row.source != report.SourceAPIServer {
		return
	}
	row.RequestLines = row.RequestLines || r.Type == parser.TypeRequest
	if len(r.Trace.Name) > 0 {
		row.Traces++
	}
	if signal.IsCrash(r) {
		line, _, _ := bytes.Cut(r.Message, []byte("\n"))
		row.crashes, row.crashError = row.crashes+1, signal.Text(line)
		// The runtime prints no time; the server's last line is the nearest.
		row.crashed.Widen(report.Instant(cmp.Or(period.End, row.seen.End)))
	}
	if version := signal.StartedVersion(r); version != nil && !period.End.IsZero() {
		s.started++
		s.starts = append(s.starts, report.Start{Time: period.End, Server: row.Name, Version: signal.Name(version)})
		if len(s.starts) == 2*listedRows {
			s.keepNewestStarts()
		}
	}
}

func (s *servers) keepNewestStarts() {
	slices.SortFunc(s.starts, func(x, y report.Start) int {
		return cmp.Or(x.Time.Compare(y.Time), cmp.Compare(x.Server, y.Server))
	})
	s.starts = slices.Delete(s.starts, 0, max(0, len(s.starts)-listedRows))
}

// absorb takes over what a copy of the log has beyond it.
func (l *logRow) absorb(other *logRow) {
	l.Records, l.Traces, l.WholeTraces = l.Records+other.Records, l.Traces+other.Traces, l.WholeTraces+other.WholeTraces
	l.crashes, l.crashError = l.crashes+other.crashes, cmp.Or(l.crashError, other.crashError)
	l.Version, l.RequestLines = cmp.Or(l.Version, other.Version), l.RequestLines || other.RequestLines
	l.Widen(other.Period)
	l.crashed.Widen(other.crashed)
	other.Records = 0
}

func (s *servers) fill(r *report.Report) {
	for _, key := range s.Names() {
		if row := s.Rows[key]; row.original != nil {
			row.first().absorb(row)
		}
	}
	var listed top.Table[logRow, *logRow]
	listed.Pruned = s.Pruned
	for _, row := range s.Rows {
		switch {
		case row.Records == 0:
		case s.isServer(row):
			*listed.Row(row.Name, len(s.Rows)) = *row
			r.Input.Traces += row.WholeTraces
		case row.source == report.SourceAudit: // its server's own log may have no line within the window
			if own := s.ownLog(s.resolve(row.origin()).server); own != nil && own.Records == 0 {
				own.Widen(row.Period)
				*listed.Row(own.Name, len(s.Rows)) = *own
			}
		}
	}
	r.Servers = list(r, "servers", &listed, func(_ string, row *logRow) report.Server { return row.Server })
	slices.SortFunc(r.Servers, func(x, y report.Server) int { return cmp.Compare(x.Name, y.Name) })
	for i := range r.Servers {
		s.addSources(&r.Servers[i])
	}

	s.keepNewestStarts()
	noteCut(r, "server starts, by time,", len(s.starts), s.started)
	r.Starts = []report.Start{}
	for _, start := range s.starts {
		row := s.ownLog(start.Server)
		if row == nil {
			continue
		}
		if !row.runs.logPast(start.Time) {
			up := start.Time.Sub(row.seen.Start)
			start.Restart = start.Time.After(row.starts.Start) || up > preamble && up < yearsApart && !row.restamped
		}
		start.Server = row.first().Name
		r.Starts = append(r.Starts, start)
	}
}
