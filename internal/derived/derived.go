// Package derived makes the records that no line gives: incidents and usage. The plugins and the CLI share it.
package derived

import (
	"cmp"
	"encoding/json" // json-iterator knows no omitzero, and this is no hot path
	"fmt"
	"time"

	"github.com/tinylib/msgp/msgp"
	"github.com/zeebo/xxh3"

	"klogstitch.example/klogstitch/internal/event"
	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/redact"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/report/display"
	"klogstitch.example/klogstitch/internal/report/wording"
	"klogstitch.example/klogstitch/internal/usage"
	"klogstitch.example/klogstitch/parser"
)

// Record is a record that no line gave. Its text is redacted already.
type Record struct {
	parser.Record
	Own  event.Member   // incident or usage, which stands among the fields
	Keys []event.Member // cluster and node, which stand beside them
}

func newRecord(r parser.Record, own any, cluster, node string) Record {
	text, _ := json.Marshal(own) // it has no member that can fail
	encoded, _ := event.AppendFromJSON(msgp.AppendString(nil, string(r.Type)), text)
	record := Record{Record: r}
	_, _ = record.Own.Read(encoded) // a key and a value are a member
	for _, key := range [][2]string{{"cluster", cluster}, {"node", node}} {
		if key[1] != "" {
			var m event.Member
			m.SetText(nil, []byte(key[0]), []byte(key[1]))
			record.Keys = append(record.Keys, m)
		}
	}
	return record
}

// Writer makes the incident records of one node.
type Writer struct {
	Server report.Server   // with the Name that the signals have
	Etcds  []report.Server // the logs of its etcd, where the signals name them apart

	idSeed uint64 // from the names at the first record, so that a later one changes no id
}

// Setting is what is known around the node's incidents.
func (w *Writer) Setting() *wording.Setting {
	return &wording.Setting{Servers: []report.Server{w.Server}, Etcds: append([]report.Server{w.Server}, w.Etcds...)}
}

// Record has the time of the incident's latest sign. A microsecond for each earlier record keeps them in order.
func (w *Writer) Record(u incident.Update) Record {
	w.idSeed = cmp.Or(w.idSeed, xxh3.HashString(w.Server.Cluster+"\n"+w.Server.Node))
	setting := w.Setting()
	setting.Clock = display.ClockFor(u.Incident.Period)
	own := report.Incident{ID: fmt.Sprintf("%016x", u.ID^w.idSeed), State: string(u.State)}
	var headline string
	own.Finding, headline = setting.Finding(u.Incident)
	own.Cluster, own.Servers = w.Server.Cluster, []string{cmp.Or(w.Server.Node, w.Server.Name)}
	if u.MergedInto != 0 {
		own.MergedInto = fmt.Sprintf("%016x", u.MergedInto^w.idSeed)
	}
	at := own.End.Add(time.Duration(u.Earlier) * time.Microsecond)
	return newRecord(parser.Record{Type: options.TypeIncident, Time: at, Message: []byte(headline)}, own, w.Server.Cluster, w.Server.Node)
}

// Usage has the time of the period's last request.
func Usage(row *usage.Row, redactor *redact.Redactor, cluster, node string) Record {
	row = row.Redacted(redactor)
	r := parser.Record{Type: options.TypeUsage, Time: row.Period.End}
	r.Trace.Start = row.Period.Start
	r.Request = parser.Request{Username: []byte(row.User), ClientName: []byte(row.Program), Verb: []byte(row.Verb), Resource: []byte(row.Resource)}
	return newRecord(r, &row.Usage, cluster, node)
}
