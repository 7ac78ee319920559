// Which log is whose: an audit log and etcd's log belong to the API server beside
// them, and a scheduler's log is no server's.

package summary

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/report/display"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/parser"
)

// origin is the log that a record came from, or what that turned out to be.
type origin struct {
	server string
	source report.Source
	copyOf string // set by resolve, if the log overlaps another of this name
}

// withPlace lets a stored record's cluster and node travel in its Writer, which never has a newline of its own.
func withPlace(cluster, node, writer []byte) []byte {
	return []byte(signal.Name(cluster) + "\n" + signal.Name(node) + "\n" + signal.Name(writer))
}

func placeOf(r *parser.Record) (cluster, node, writer string) {
	if bytes.IndexByte(r.Writer, '\n') < 0 {
		return signal.Name([]byte(cmp.Or(kube.ClusterOfLogGroup(r.Stream), hostedIn(string(r.Stream))))), "", signal.Name(r.Writer)
	}
	parts := append(strings.Split(string(r.Writer), "\n"), "")
	return parts[0], parts[1], parts[2]
}

// pid is the end of a journal's prefix. It changes with each start of one server.
var pid = regexp.MustCompile(`\[\d+\]$`)

func logOf(r *parser.Record, path string) report.Server {
	cluster, node, writer := placeOf(r)
	writer = pid.ReplaceAllString(writer, "")
	log := report.Server{Name: path, Cluster: cluster}
	namespace, pod, container := containerOf(path)
	log.Node = cmp.Or(node, kube.HostOfWriter(writer), kube.RoleOf(namespace, pod, container).Node)
	if hostedIn(path) != "" { // a node runs many, so its pod stands for it
		log.Node = cmp.Or(log.Node, pod)
	}
	if log.Name == "" || log.Name == "-" {
		log.Name = "standard input"
	}
	if writer = strings.Trim(cluster+": "+writer, ": "); writer != "" {
		log.Name = writer + " in " + log.Name
	}
	return log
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

// isServer is also true for an audit log, or the kernel's, whose server's own log is not known.
func (s *servers) isServer(row *logRow) bool {
	own := s.ownLog(row.Name)
	standsIn := own == row || own == nil && row.source == report.SourceAudit
	return own == row && row.ownLines || standsIn && s.resolve(row.origin()).server == row.Name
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
	case row != nil && !row.ownLines:
		nearest, _ := s.nearestServer(row)
		to.server = cmp.Or(nearest, from.server)
	case row == nil, s.ownLog(from.server) != nil:
	case from.source == report.SourceAPIServer:
		to.source = report.SourceOther
	case from.source == report.SourceEtcd || from.source == report.SourceAudit && !s.hasRival(row):
		nearest, _ := s.nearestServer(row)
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
func (s *servers) nearestServer(log *logRow) (nearest string, most int) {
	most = -1
	for _, row := range s.Rows {
		if s.ownLog(row.Name) != row || !row.ownLines || log.isElsewhere(row) {
			continue
		}
		if shared := sharedWords(log.Name, row.Name); shared > most {
			most, nearest = shared, row.first().Name
		} else if shared == most && nearest != row.first().Name {
			nearest = ""
		}
	}
	return nearest, most
}

func (l *logRow) isElsewhere(other *logRow) bool {
	switch {
	case l.Cluster != other.Cluster:
		return true
	case l.Node != "" && other.Node != "":
		return l.Node != other.Node
	}
	return l.path.differs(other.path)
}

// hasRival reports whether another audit log of the same time is as near to this one's server.
func (s *servers) hasRival(own *logRow) bool {
	server, shared := s.nearestServer(own)
	for _, row := range s.Rows {
		if row.Cluster == own.Cluster && row.first() != own && row.source == own.source && row.Start.Before(own.End.Add(-time.Second)) &&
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

// describe sums up what a server's logs show. An etcd serves all servers of its cluster.
func (s *servers) describe(name string) report.Server {
	own := cmp.Or(s.ownLog(name), s.Rows[logKey(name, report.SourceAudit)], s.Rows[logKey(name, report.SourceEtcd)], new(logRow))
	server, given := own.Server, map[report.Source]bool{}
	for _, row := range s.Rows {
		to := s.resolve(row.origin())
		given[to.source] = given[to.source] || to.server == name || to.source == report.SourceEtcd && row.Cluster == own.Cluster
		if to.server == name {
			server.QuickAudit, server.Managed = server.QuickAudit || row.QuickAudit, server.Managed || row.Managed
		}
	}
	server.Sources = slices.DeleteFunc(slices.Clone(report.Sources), func(source report.Source) bool { return !given[source] || source == report.SourceOther })
	return server
}

// nameNodes gives the logs that do not name their node the part of their path that tells them from the others of their kind.
func (s *servers) nameNodes() {
	for _, isOfKind := range []func(*logRow) bool{s.isServer, func(row *logRow) bool { return row.source == report.SourceEtcd }} {
		var logs report.Report
		for _, row := range s.Rows {
			if row.original == nil && isOfKind(row) {
				logs.Servers = append(logs.Servers, row.Server)
			}
		}
		names := withoutKinds(display.ServersOf(&logs))
		for _, row := range s.Rows {
			if len(names) > 1 && isOfKind(row) {
				row.Node = cmp.Or(row.Node, row.Etcd.Name, names[row.Name])
			}
		}
	}
}

// etcdLogs returns the longest first.
func (s *servers) etcdLogs() (logs []*logRow) {
	for _, key := range s.Names() {
		if row := s.Rows[key]; row.source == report.SourceEtcd {
			logs = append(logs, row)
		}
	}
	return logs
}

// ofSeveralNodes returns the logs that join several etcd members' lines.
func (s *servers) ofSeveralNodes() (names []string) {
	for _, row := range s.etcdLogs() {
		if row.Etcd.Several && row.Node == "" {
			names = append(names, row.Name)
		}
	}
	return names
}

// etcdsBeside returns the logs of the etcd on a server's node. A lone one is on the node that the server is on.
func (s *servers) etcdsBeside(server, node string) (etcds []report.Server) {
	for _, row := range s.etcdLogs() {
		if row.original == nil && s.resolve(row.origin()).server == server {
			etcds = append(etcds, row.Server)
		}
	}
	if len(etcds) == 1 && !etcds[0].Etcd.Several {
		etcds[0].Node = cmp.Or(node, etcds[0].Node)
	}
	return etcds
}

// peerLoggedThrough reports whether another server's audit log goes on through a silence in this one.
// A cloud delivers its logs as best it can, so there a gap proves nothing.
func (s *servers) peerLoggedThrough(log *logRow, silence report.Period) bool {
	for _, peer := range s.Rows {
		isPeer := peer.first() != log.first() && peer.Cluster == log.Cluster && peer.source == log.source
		if isPeer && !log.Managed && peer.QuickAudit && peer.seen.Overlap(silence) == silence.Length() {
			return true
		}
	}
	return false
}
