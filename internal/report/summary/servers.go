// The logs in the input, and the servers among them with their starts.

package summary

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/report/display"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/internal/top"
	"klogstitch.example/klogstitch/parser"
)

type servers struct {
	top.Table[logRow, *logRow]                // by name and source
	starts                     []report.Start // the newest
	started                    int
	origins                    map[origin]origin // what resolve has answered
	files                      firstFiles
	afterAudit                 []report.Start // restarts that only an audit log shows

	// The last record's, since the next is nearly always from the same log.
	stream, writer []byte
	last           *logRow
}

// logRow is what one server, or its etcd or audit log, wrote.
type logRow struct {
	report.Server
	source      report.Source
	path        nodePath
	hosted      bool    // its cluster is its namespace
	original    *logRow // another log of the same server, which this one overlaps
	proven      bool    // it has a line that only an API server writes
	othersLines bool    // or one that it never does
	ownLines    bool    // not only the kernel's about it
	wholeTraces int
	seen        report.Period // inside the window or not
	life        signal.Life
	lastStart   time.Time
	runs        runs
	file        []byte // of its latest record
	restamped   bool   // its records carry the time at which they were read

	// Of its latest audit event.
	second int64
	inCopy bool
}

func (l *logRow) Weight() float64 { return float64(l.Records) }

func (l *logRow) origin() origin { return origin{server: l.Name, source: l.source} }

func logKey(name string, source report.Source) string { return name + "\n" + string(source) }

// see notes that r's log was written to at t.
func (s *servers) see(r *parser.Record, t time.Time) *logRow {
	source := signal.SourceOf(r)
	if s.last == nil || source != s.last.source || !bytes.Equal(r.Stream, s.stream) || !bytes.Equal(r.Writer, s.writer) {
		s.stream, s.writer = append(s.stream[:0], r.Stream...), append(s.writer[:0], r.Writer...)
		path := s.files.of(signal.Text(r.Stream))
		log := logOf(r, path)
		s.last = s.Row(logKey(log.Name, source), maxRows)
		if s.last.Name == "" {
			s.last.Server, s.last.source, s.origins = log, source, nil
			s.last.path, s.last.hosted = nodePathOf(path), log.Cluster != "" && log.Cluster == hostedIn(path)
		}
	}
	row := s.last
	row.seen.Widen(report.Instant(t))
	row.ownLines = row.ownLines || r.Condition != kube.OutOfMemory
	newest := row.Version
	signal.NoteWitness(&row.Server, r)
	if source != report.SourceAPIServer {
		return row
	}
	if r.Latency.Valid && !r.Trace.Start.IsZero() && r.Time.After(r.Trace.Start.Add(r.Latency.Value).Add(time.Minute)) {
		row.restamped = true
	}
	version := signal.StartedVersion(r)
	row.proven = row.proven || version != nil || signal.IsAPIServers(r)
	row.othersLines = row.othersLines || !row.proven && (r.Condition == kube.LeaderElectionLost || kube.IsOthersLine(r.Caller, r.Message))
	row.runs.add(r, version != nil || !bytes.Equal(r.Stream, row.file)) // a container's files come in any order
	row.file = append(row.file[:0], r.Stream...)
	if !t.IsZero() {
		row.life.See(r)
	}
	if version != nil && t.Before(row.lastStart) {
		row.Version = newest
	} else if version != nil {
		row.lastStart = t
	}
	return row
}

// isRestart is false where a file joins the logs of several servers, or its times cannot be trusted.
func (l *logRow) isRestart(start time.Time) bool {
	hasTrueTimes := !l.restamped && start.Sub(l.life.FirstLine) < yearsApart
	return !l.runs.logPast(start) && (l.life.StartedBefore(start) || hasTrueTimes && l.life.RanBefore(start))
}

// auditedBefore reports whether a server's audit log has requests from before a start, and from after it.
// A cloud's may have those of all its servers.
func (s *servers) auditedBefore(own *logRow, start time.Time) bool {
	for _, row := range s.Rows {
		isAround := start.Sub(row.seen.Start) > minSkew && row.seen.End.After(start)
		if row.source == report.SourceAudit && isAround && !row.Managed && s.resolve(row.origin()).server == own.first().Name {
			return !own.restamped && !own.runs.logPast(start)
		}
	}
	return false
}

// count takes in a record that is within the window.
func (s *servers) count(row *logRow, r *parser.Record, period report.Period) {
	row.Records++
	row.Widen(period)
	if row.source != report.SourceAPIServer {
		return
	}
	if len(r.Trace.Name) > 0 {
		row.Traces++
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
	l.Records, l.Traces, l.wholeTraces = l.Records+other.Records, l.Traces+other.Traces, l.wholeTraces+other.wholeTraces
	l.Version, l.RequestLines = cmp.Or(l.Version, other.Version), l.RequestLines || other.RequestLines
	l.Widen(other.Period)
	l.Traced = l.Traced || other.Traced
	other.Records = 0
}

func (s *servers) fill(r *report.Report, managed bool) {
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
			r.Input.Traces += row.wholeTraces
		case row.source == report.SourceAudit: // its server's own log may have no line within the window
			if own := s.ownLog(s.resolve(row.origin()).server); own != nil && own.Records == 0 {
				own.Widen(row.Period)
				*listed.Row(own.Name, len(s.Rows)) = *own
			}
		}
	}
	r.Servers = list(r, "servers", &listed, func(name string, _ *logRow) report.Server {
		server := s.describe(name)
		server.Managed = server.Managed || managed
		return server
	})
	slices.SortFunc(r.Servers, func(x, y report.Server) int { return cmp.Compare(x.Name, y.Name) })

	s.keepNewestStarts()
	noteCut(r, "server starts, by time,", len(s.starts), s.started)
	r.Starts = []report.Start{}
	for _, start := range s.starts {
		row := s.ownLog(start.Server)
		if row == nil {
			continue
		}
		start.Restart, start.Server = row.isRestart(start.Time), row.first().Name
		if !start.Restart && s.auditedBefore(row, start.Time) {
			start.Restart = true
			s.afterAudit = append(s.afterAudit, start)
		}
		r.Starts = append(r.Starts, start)
	}
}

// restartsAfterAudit are no warnings, since the lines that would tell a kill from a shutdown are missing.
func (w *writer) restartsAfterAudit() {
	for _, start := range w.servers.afterAudit {
		log, f := w.servers.ownLog(start.Server), w.add(report.KindRestart, report.Info)
		f.Period, f.Cluster, f.Subject, f.Servers = report.Instant(start.Time), log.Cluster, cmp.Or(log.Node, log.Name), []string{log.Name}
		f.Title = display.ClockFor(w.report.Input.Period).When(f.Period) + " restart"
		if log.Node != "" {
			f.Title += " on " + log.Node
		}
		f.Title += ": the API server started again, and the logs do not tell how it had ended."
		f.show("Its own log begins with this start, and its audit log has earlier requests.")
		f.Next = []string{"Give the log of its previous run too, as from kubectl logs --previous."}
	}
}
