// An etcd that refuses writes. That is apart from Storage, since it is not slow.

package rules

import (
	"time"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/parser"
)

// EtcdFull and EtcdCorrupt are etcd's two alarms.
var (
	EtcdFull    = alarmRule("etcd-full", kube.EtcdFull, func() incident.Watcher { return new(writers) })
	EtcdCorrupt = alarmRule("etcd-corrupt", kube.EtcdCorrupt, nil)
)

func alarmRule(name, condition string, watch func() incident.Watcher) *incident.Rule {
	return &incident.Rule{
		Name: name, Why: "etcd says that it has raised this alarm.", Cause: report.Storage, Linger: incident.LongLinger,
		Watch: watch, Judge: judgeStorage,
		Claim: func(e *event, _ *surroundings) claim {
			if e.Cause != report.Storage || e.Condition != condition {
				return claim{}
			}
			return claim{Strength: incident.Stated, Condition: condition}
		},
		Explains: []consequence{
			{Rule: serverErrors, Margin: lastErrors, If: isOwnError},
			{Rule: leaderElection, Margin: incident.ErrorLinger}, // a lease is renewed by a write
		},
	}
}

// writers knows who has written most lately, for when etcd turns out to be full. It is
// Space-Saving: a new client takes over the smallest count, so whoever wrote a tenth of all is among them.
type writers struct {
	clients  [10]writer
	halved   time.Time
	reported time.Time
	found    *signal.Signal
}

type writer struct {
	user, program, resource []byte
	count, inherited        int
}

// halfLife is of the counts: a flood that fills etcd takes hours, and a compaction frees what is older.
const halfLife = time.Hour

// See implements incident.Watcher.
func (w *writers) See(r *parser.Record, period report.Period, signals []*signal.Signal) {
	q := &r.Request
	if len(signals) > 0 && signals[0].Condition == kube.EtcdFull && period.End.Sub(w.reported) > halfLife {
		w.report(period.End)
	}
	isWrite := string(q.Verb) == "POST" || string(q.Verb) == "PUT" || string(q.Verb) == "PATCH"
	// Every node writes its lease all day, and those are tiny.
	if !isWrite || r.Type != parser.TypeAudit || q.Status >= kube.StatusBadRequest || string(q.Resource) == "leases" || !signal.NeedsEtcd(r) {
		return
	}
	user, least := kube.UserClass(q.Username), &w.clients[0]
	if period.End.Sub(w.halved) > halfLife {
		w.halved = period.End
		for i := range w.clients {
			w.clients[i].count, w.clients[i].inherited = w.clients[i].count/2, w.clients[i].inherited/2
		}
	}
	for i := range w.clients {
		c := &w.clients[i]
		if string(c.user) == string(user) && string(c.resource) == string(q.Resource) {
			c.count++
			return
		}
		if c.count < least.count {
			least = c
		}
	}
	*least = writer{
		append(least.user[:0], user...), append(least.program[:0], q.ClientName...), append(least.resource[:0], q.Resource...), least.count + 1, least.count,
	}
}

func (w *writers) report(at time.Time) {
	most := &w.clients[0]
	for i := range w.clients {
		if c := &w.clients[i]; c.count-c.inherited > most.count-most.inherited {
			most = c
		}
	}
	if writes := most.count - most.inherited; writes >= Several {
		w.reported, w.found = at, &signal.Signal{
			Role: signal.Load, Period: report.Instant(at), Cause: report.Storage, Condition: kube.EtcdFull, Items: writes,
			Username: signal.Name(most.user), Client: signal.Name(most.program), Resource: signal.Name(most.resource),
		}
	}
}

// Scan implements incident.Watcher.
func (w *writers) Scan(_ time.Time, emit func(*signal.Signal)) {
	if w.found != nil {
		emit(w.found)
	}
	w.found = nil
}
