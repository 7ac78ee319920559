// What a server's logs can show, and what they call its node.

package signal

import (
	"bytes"
	"strings"
	"time"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/internal/top"
	"klogstitch.example/klogstitch/parser"
)

// NoteWitness adds what one record of any of a server's logs tells of it.
func NoteWitness(s *report.Server, r *parser.Record) {
	switch {
	case r.Type == parser.TypeAudit:
		s.QuickAudit = s.QuickAudit || IsUsualAnswer(r)
		s.Managed = s.Managed || kube.IsProvidersUser(r.Request.Username)
	case r.Type == parser.TypeRequest:
		s.RequestLines = true
	case r.Type == parser.TypeTrace && !IsTracePiece(r):
		s.Traced = true
	case r.Component == kube.ComponentEtcd:
		noteMembers(&s.Etcd, r)
	case StartedVersion(r) != nil:
		s.Version = Name(StartedVersion(r))
		s.Managed = s.Managed || kube.IsProvidersVersion(s.Version)
	}
}

// noteMembers reads the lines of etcd's start, which tie names to peer URLs and those to ids.
func noteMembers(m *report.Members, r *parser.Record) {
	const maxPeers = 64
	noteOwn(m, &m.ID, field(r.Fields, "local-member-id"))
	if id, ok := scan.After(r.Message, "starting member "); ok && scan.Contains(id, " in cluster ") { // 3.4's words, as are the next
		noteOwn(m, &m.ID, scan.Until(id, ' '))
	}
	if name, ok := bytes.CutPrefix(r.Message, []byte("name = ")); ok {
		noteOwn(m, &m.Name, name)
	}
	switch string(r.Message) {
	case "starting an etcd server":
		noteOwn(m, &m.Name, field(r.Fields, "name"))
		m.Peers = map[string]string{}
		for _, member := range top.First(strings.Split(Text(field(r.Fields, "initial-cluster")), ","), maxPeers) {
			name, url, _ := strings.Cut(member, "=")
			m.Peers[url] = name
		}
	case "added member":
		if name := m.Peers[strings.Trim(Text(field(r.Fields, "added-peer-peer-urls")), `[]"`)]; name != "" && len(m.Peers) < maxPeers {
			m.Peers[Name(field(r.Fields, "added-peer-id"))] = name
		}
	}
}

// noteOwn takes the member's id or name. Most lines have neither, so after a second
// member's it cannot be told whose they are.
func noteOwn(m *report.Members, own *string, value []byte) {
	const unsetID, unsetName = "0", "default"
	if len(value) == 0 || string(value) == *own || string(value) == unsetID || string(value) == unsetName {
		return
	}
	name := Name(value)
	m.Several = m.Several || *own != "" && *own != name
	*own = name
	if m.Several {
		m.Name = ""
	}
}

// Life is the first that a server's own log shows of it, in whatever order its files are read.
type Life struct {
	FirstLine, firstStart time.Time
	firstServed           time.Time // a request or a shutdown, which no starting server logs
}

// See takes a record that has a time.
func (l *Life) See(r *parser.Record) {
	if l.FirstLine.IsZero() || r.Time.Before(l.FirstLine) {
		l.FirstLine = r.Time
	}
	if (l.firstStart.IsZero() || r.Time.Before(l.firstStart)) && StartedVersion(r) != nil {
		l.firstStart = r.Time
	}
	if (l.firstServed.IsZero() || r.Time.Before(l.firstServed)) && (len(r.Request.Verb) > 0 || IsShutdown(r)) {
		l.firstServed = r.Time
	}
}

// StartedBefore reports whether the log has an earlier start.
func (l *Life) StartedBefore(start time.Time) bool {
	return !l.firstStart.IsZero() && l.firstStart.Before(start)
}

// RanBefore reports whether a start is a restart.
func (l *Life) RanBefore(start time.Time) bool {
	const preamble = 10 * time.Second // how long before its version line a starting server may log
	served := !l.firstServed.IsZero() && l.firstServed.Before(start)
	return served || l.StartedBefore(start) || !l.FirstLine.IsZero() && start.Sub(l.FirstLine) > preamble
}
