// Which log is whose: an audit log and etcd's log belong to the API server beside
// them, and a scheduler's log is no server's.

package summary

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/parser"
)

// origin is the log that a record came from, or what that turned out to be.
type origin struct {
	server string
	source report.Source
	copyOf string // set by resolve, if the log overlaps another of this name
}

func logName(r *parser.Record) string {
	name := signal.Text(r.Stream)
	if name == "" || name == "-" {
		name = "standard input"
	}
	if len(r.Writer) > 0 {
		return signal.Name(r.Writer) + " in " + name
	}
	return name
}

// isForeign reports whether lines that name no component are another's than an API
// server's: none proves the server, and the log's name or its other lines tell whose it is.
func (s *servers) isForeign(row *logRow) bool {
	return !row.proven && (row.othersLines || kube.NamesOtherComponent(row.Name) ||
		s.Rows[logKey(row.Name, report.SourceEtcd)] != nil || s.Rows[logKey(row.Name, report.SourceOther)] != nil)
}

// ownLog returns nil unless the input has the log of an API server of this name.
func (s *servers) ownLog(name string) *logRow {
	if row := s.Rows[logKey(name, report.SourceAPIServer)]; row != nil && !s.isForeign(row) {
		return row
	}
	return nil
}

// isServer is also true for an audit log whose server's own log is not known.
func (s *servers) isServer(row *logRow) bool {
	own := s.ownLog(row.Name)
	return own == row || own == nil && row.source == report.SourceAudit && s.resolve(row.origin()).server == row.Name
}

// noteCopy makes one server of two logs that overlap, such as a file and its backup.
func (s *servers) noteCopy(row, original *logRow) {
	if row, original = row.first(), original.first(); row != original && row.source == original.source {
		row.original, s.origins = original, nil
	}
}

// first returns the log that stands for all copies of this one.
func (l *logRow) first() *logRow {
	for l.original != nil {
		l = l.original
	}
	return l
}

func (s *servers) resolve(from origin) origin {
	to, known := s.origins[from]
	if known {
		return to
	}
	row := s.Rows[logKey(from.server, from.source)]
	switch to = from; {
	case row != nil && row.original != nil:
		to = s.resolve(row.first().origin())
		to.copyOf = row.first().Name
	case s.ownLog(from.server) != nil:
	case from.source == report.SourceAPIServer && row != nil:
		to.source = report.SourceOther
	case from.source == report.SourceEtcd || from.source == report.SourceAudit && !s.hasRival(from.server):
		nearest, _ := s.nearestServer(from.server)
		to.server = cmp.Or(nearest, from.server)
	}
	if s.origins == nil || len(s.origins) > 2*maxRows {
		s.origins = map[origin]origin{}
	}
	s.origins[from] = to
	return to
}

// nearestServer returns the server whose name has most words in common with this
// one, as a folder or a node's name, unless another has as many.
func (s *servers) nearestServer(name string) (nearest string, most int) {
	most = -1
	for _, row := range s.Rows {
		if s.ownLog(row.Name) != row {
			continue
		}
		if shared := sharedWords(name, row.Name); shared > most {
			most, nearest = shared, row.first().Name
		} else if shared == most && nearest != row.first().Name {
			nearest = ""
		}
	}
	return nearest, most
}

// hasRival reports whether another audit log of the same time is as near to this one's server.
func (s *servers) hasRival(name string) bool {
	own := s.Rows[logKey(name, report.SourceAudit)]
	server, shared := s.nearestServer(name)
	for _, row := range s.Rows {
		if own != nil && row.first() != own && row.source == own.source && row.Start.Before(own.End.Add(-time.Second)) &&
			own.Start.Before(row.End.Add(-time.Second)) && sharedWords(row.Name, server) >= shared {
			return true
		}
	}
	return false
}

func sharedWords(a, b string) (shared int) {
	others := wordsOf(b)
	for word, count := range wordsOf(a) {
		shared += min(count, others[word])
	}
	return shared
}

// wordsOf also counts each pair of neighbours: only their order tells 10.0.1.0 from 10.0.0.1.
func wordsOf(name string) map[[2]string]int {
	counts, previous := map[[2]string]int{}, ""
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if word == "log" || word == "gz" {
			continue
		}
		if counts[[2]string{word}]++; previous != "" {
			counts[[2]string{previous, word}]++
		}
		previous = word
	}
	return counts
}

// addSources says which of a server's logs were given. An etcd serves all servers.
func (s *servers) addSources(server *report.Server) {
	given := map[report.Source]bool{}
	for _, row := range s.Rows {
		if to := s.resolve(row.origin()); to.server == server.Name || to.source == report.SourceEtcd {
			given[to.source], server.QuickAudit = true, server.QuickAudit || row.QuickAudit
		}
	}
	server.Sources = slices.DeleteFunc(slices.Clone(report.Sources), func(source report.Source) bool { return !given[source] || source == report.SourceOther })
}
