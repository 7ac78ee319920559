// Scenarios: logs, and the incidents that they must give. Each cause has its own in its file.

package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/parser"
)

type scenario struct{ log, want string }

var scenarios = map[string]scenario{}

// when adds a scenario. want has the words of describe, with commas between the incidents.
func when(name, want string, logs ...string) {
	scenarios[name] = scenario{strings.Join(logs, ""), want}
}

// explains adds that an effect is an incident by itself, and none beside its cause.
func explains(name, want, cause string, effects ...string) {
	for _, effect := range effects {
		when(name+" explains "+effect, want, cause, symptoms[effect].log)
	}
}

func TestScenarios(t *testing.T) {
	maps.Insert(scenarios, maps.All(symptoms))
	for name, s := range scenarios {
		if got := outcome(All, read(s.log)); got != s.want {
			t.Errorf("%s: got %q, want %q", name, got, s.want)
		}
	}
}

func TestEachRuleAndEachConsequenceIsNeeded(t *testing.T) {
	maps.Insert(scenarios, maps.All(symptoms))
	records := map[string][]*parser.Record{}
	for name, s := range scenarios {
		records[name] = read(s.log)
	}
	isMissed := func(rules []*incident.Rule) bool {
		for name, s := range scenarios {
			if outcome(rules, records[name]) != s.want {
				return true
			}
		}
		return false
	}
	if isMissed(All) {
		t.Fatal("a scenario fails with all rules")
	}
	for i, rule := range All {
		if rule.Why == "" || !isMissed(slices.Delete(slices.Clone(All), i, i+1)) {
			t.Errorf("%s has no reason, or no scenario needs it", rule.Name)
		}
		rows := rule.Explains
		for j, row := range rows {
			if rule.Explains = slices.Delete(slices.Clone(rows), j, j+1); !isMissed(All) {
				t.Errorf("no scenario needs row %d of %s, for %q", j, rule.Name, row.Rule)
			}
		}
		rule.Explains = rows
	}
}

func read(log string) (records []*parser.Record) {
	p := parser.New(parser.Options{Year: 2026}, func(r *parser.Record) { records = append(records, r.Clone()) })
	p.Feed(parser.Line{Text: []byte(log), Stream: []byte("cp")}, noon.AddDate(0, 1, 0))
	p.Flush()
	return inTimeOrder(records)
}

func inTimeOrder(records []*parser.Record) []*parser.Record {
	slices.SortStableFunc(records, func(x, y *parser.Record) int { return signal.PeriodOf(x).End.Compare(signal.PeriodOf(y).End) })
	return records
}

// rig drives an engine. A record's Stream is its server.
type rig struct {
	incident.Engine
	logs    map[[2]string]*incident.Log
	started map[string]bool
	closed  []*incident.Incident
}

func newRig(rules []*incident.Rule) *rig {
	g := &rig{started: map[string]bool{}, logs: map[[2]string]*incident.Log{}}
	g.Engine = incident.Engine{Rules: rules, MaxBytes: 16 << 20, OnClosed: func(p *incident.Incident) { g.closed = append(g.closed, p) }}
	return g
}

func (g *rig) read(r *parser.Record) {
	server, source := string(r.Stream), signal.SourceOf(r)
	add := func(s *signal.Signal) {
		s.Source = source
		s.From(server, server+" "+string(source))
		s.FlagIf(signal.Restart, s.Role == signal.Start && g.started[server])
		g.started[server] = g.started[server] || s.Role == signal.Start
		g.Add(s)
	}
	signals := signal.Append(nil, r, source, time.Time{})
	if key := [2]string{server, string(source)}; incident.IsWatched(r) {
		g.logs[key] = cmp.Or(g.logs[key], &incident.Log{Rules: g.Rules, Emit: add})
		g.logs[key].See(r, signals)
	}
	for _, s := range signals {
		add(s)
	}
}

func (g *rig) advance(now time.Time) {
	for _, log := range g.logs {
		log.Scan(now)
	}
	g.Advance(now)
}

func incidentsOf(rules []*incident.Rule, records []*parser.Record) []*incident.Incident {
	g := newRig(rules)
	for _, r := range records {
		g.read(r)
	}
	g.advance(signal.EndOfTime)
	return g.closed
}

func outcome(rules []*incident.Rule, records []*parser.Record) string {
	var all []string
	for _, p := range incidentsOf(rules, records) {
		all = append(all, describe(p))
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}

// describe gives the rule, its subject if there is one, and a severity other than warning.
func describe(p *incident.Incident) string {
	mark := map[report.Severity]string{report.Critical: "!", report.Info: "?"}[p.Verdict.Severity]
	return strings.TrimSpace(p.Rule.Name+" "+p.Verdict.Subject) + mark
}

var noon = time.Date(2026, 7, 7, 12, 0, 0, 0, time.UTC)

func at(ms int) time.Time { return noon.Add(time.Duration(ms) * time.Millisecond) }

func klog(ms int, caller, message string) string {
	return "E" + at(ms).Format("0102 15:04:05.000000") + " 1 " + caller + "] " + message + "\n"
}

func etcd(ms int, message, members string) string {
	return fmt.Sprintf(`{"level":"warn","ts":%q,"caller":"etcdserver/server.go:1","msg":%q%s}`+"\n", at(ms).Format(time.RFC3339Nano), message, members)
}

// call is an audit event, by default of a quick GET of one pod.
type call struct {
	start, took            int
	user, agent, verb, uri string
	status                 int
	message, split         string
}

func (c call) String() string {
	var split []string
	for part := range strings.FieldsSeq(c.split) {
		layer, took, _ := strings.Cut(part, "=")
		split = append(split, fmt.Sprintf(`"apiserver.latency.k8s.io/%s":%q`, layer, took))
		if chain, isMutating := strings.CutPrefix(part, "chain="); isMutating {
			for i, name := range strings.Split(chain, ",") {
				split = append(split, fmt.Sprintf(`"mutation.webhook.admission.k8s.io/round_0_index_%d":%q`, i, `{"webhook":"`+name+`"}`))
			}
		}
	}
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"%s-%d-%d","stage":"ResponseComplete","requestURI":%q,"verb":%q,`+
		`"user":{"username":%q},"userAgent":%q,"responseStatus":{"message":%q,"code":%d},"requestReceivedTimestamp":%q,"stageTimestamp":%q,"annotations":{%s}}`+"\n",
		c.user, c.start, c.took, cmp.Or(c.uri, "/api/v1/namespaces/shop/pods/web"), cmp.Or(c.verb, "get"), cmp.Or(c.user, "jane"), cmp.Or(c.agent, "app/v1"),
		c.message, cmp.Or(c.status, 200), at(c.start).Format(time.RFC3339Nano), at(c.start+c.took).Format(time.RFC3339Nano), strings.Join(split, ","))
}

// times repeats the call at an interval.
func (c call) times(n, every int) string {
	return each(n, func(i int) call {
		next := c
		next.start += i * every
		return next
	})
}

// thrice gives three lines, 300 ms apart.
func thrice(from int, caller, message string) string {
	return klog(from, caller, message) + klog(from+300, caller, message) + klog(from+600, caller, message)
}

func timedOut(from int, resources ...string) (log string) {
	for i, resource := range resources {
		log += klog(from+300*i, "timeout.go:1", `"Post-timeout activity" method="GET" path="/api/v1/`+resource+`"`)
	}
	return log
}

// symptoms each begin 3 s after noon, unless they come after a cause. No cause ends with one.
var symptoms = map[string]scenario{
	"slow requests":      {call{start: 3000, took: 700, verb: "create"}.times(3, 10), "slow"},
	"slow elsewhere":     {call{start: 3000, took: 700, uri: "/version"}.times(3, 10), "slow-outside-storage"},
	"timeouts":           {timedOut(3000, "pods", "nodes", "pods"), "timeouts!"},
	"late timeouts":      {timedOut(15_000, "pods", "nodes", "pods"), "timeouts!"},
	"errors":             {call{start: 3000, status: 500}.times(3, 100), "server-errors!"},
	"late errors":        {call{start: 9000, status: 500}.times(3, 100), "server-errors!"},
	"rejections":         {call{start: 3000, status: 429, user: "batch"}.times(3, 100), "queue batch!"},
	"slow tokens":        {call{start: 3000, took: 700, split: "authentication=690ms"}.times(3, 10), "authentication"},
	"canceled calls":     {klog(3000, "dispatcher.go:1", `Failed calling webhook, failing open a.io: failed calling webhook "a.io": context canceled`), "admission-webhook a.io"},
	"a failing cache":    {thrice(9000, "cacher.go:1", "cacher (pods): unexpected ListAndWatch error: failed to list *core.Pod: no; reinitializing..."), "watch-cache pods"},
	"failed checks":      {thrice(9000, "healthz.go:1", "etcd check failed: readyz"), "health-check etcd"},
	"a lost election":    {klog(9000, "leaderelection.go:1", "leaderelection lost"), "leader-election"},
	"an API that is out": {call{start: 3000, status: 503, uri: "/apis/a.io/v1/things"}.times(3, 100), "server-errors v1.a.io!"},
}
