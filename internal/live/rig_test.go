package live_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"klogstitch.example/klogstitch/internal/event"
	"klogstitch.example/klogstitch/internal/event/eventtest"
	"klogstitch.example/klogstitch/internal/live"
	"klogstitch.example/klogstitch/internal/metrics"
	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/pipeline"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/parser"
)

// host is a Fluent Bit on the clock of testing/synctest.
type host struct {
	t         *testing.T
	hub       live.Hub
	instances []*instance
	emitted   []emitted
}

type instance struct {
	*pipeline.Pipeline
	host   *host
	name   string
	others int       // the records that lines gave
	errors *[]string // nil if none is expected
}

// emitted is an incident or usage record.
type emitted struct {
	Incident      *report.Incident
	Usage         *report.Usage
	Cluster, Node string
	Username      string

	at      time.Time // when it was emitted
	by, tag string
	text    string
}

// start takes options as NAME VALUE.
func (h *host) start(name string, settings ...string) *instance {
	config, properties := new(options.Pipeline), map[string]string{}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, " ")
		properties[name] = value
	}
	if err := options.LoadProperties(config.PluginOptions(), properties); err != nil {
		h.t.Fatal(err)
	}
	in := &instance{host: h, name: name}
	in.Pipeline = pipeline.New(config, in, new(metrics.Recorder), in)
	in.JoinHub(&h.hub, name)
	h.instances = append(h.instances, in)
	return in
}

func (in *instance) Record(r *parser.Record, o *pipeline.Origin) {
	if r.Type != options.TypeIncident && r.Type != options.TypeUsage {
		in.others++
		return
	}
	e := emitted{at: time.Now(), by: in.name, tag: string(o.Tag), text: string(o.Document.AppendJSON(nil, r.Time))}
	if err := json.Unmarshal([]byte(e.text), &e); err != nil {
		in.host.t.Errorf("%v: %s", err, e.text)
	}
	in.host.emitted = append(in.host.emitted, e)
}

func (*instance) Pass(*event.Event)       {}
func (*instance) Claim(*event.Event) bool { return false }
func (in *instance) Warn(message string)  { in.Error(message) }

func (in *instance) Error(message string) {
	if in.errors == nil {
		in.host.t.Fatal(message)
	}
	*in.errors = append(*in.errors, message)
}

// until runs the plugin's timer up to t.
func (h *host) until(t time.Time) {
	const tick = 250 * time.Millisecond
	if time.Until(t) > 24*time.Hour { // the clock of synctest starts in 2000
		time.Sleep(time.Until(t))
	}
	for next := time.Now().Truncate(tick).Add(tick); !next.After(t); next = next.Add(tick) {
		time.Sleep(time.Until(next))
		for _, in := range h.instances {
			in.Expire(next)
			in.Tick(next, false)
		}
	}
	time.Sleep(time.Until(t))
}

func (h *host) wait(d time.Duration) { h.until(time.Now().Add(d)) }

// end is a stop if final, and else the first half of a reload.
func (h *host) end(final bool) {
	for _, in := range h.instances {
		in.Flush()
		if final {
			in.Tick(time.Now(), true)
		}
		in.LeaveHub()
	}
	h.instances = nil
}

// line is what arrives at an instance at some time.
type line struct {
	at        time.Time
	to        *instance
	tag, text string
	keys      []any
}

func (h *host) play(logs ...[]line) {
	all := slices.Concat(logs...)
	slices.SortStableFunc(all, func(x, y line) int { return x.at.Compare(y.at) })
	for _, l := range all {
		h.until(l.at)
		var events []byte
		for text := range strings.Lines(l.text) {
			events = append(events, eventtest.Event(append([]any{"log", strings.TrimSuffix(text, "\n")}, l.keys...)...)...)
		}
		l.to.Process(pipeline.Chunk{Tag: []byte(l.tag), Events: events, Input: 1}, time.Now())
	}
}

// story tells the incident records in short, with their ids numbered.
func (h *host) story() string {
	var ids, words []string
	for _, e := range h.emitted {
		if p := e.Incident; p != nil {
			if !slices.Contains(ids, p.ID) {
				ids = append(ids, p.ID)
			}
			parts := []string{fmt.Sprint(1 + slices.Index(ids, p.ID)), p.State, p.Rule, p.Subject, e.Cluster, e.Node}
			words = append(words, strings.Join(strings.Fields(strings.Join(parts, " ")), " "))
		}
	}
	return strings.Join(words, ", ")
}

func (h *host) wantStory(want string) {
	h.t.Helper()
	if got := h.story(); got != want {
		h.t.Errorf("got %q, want %q", got, want)
	}
}

var noon = time.Date(2026, 7, 7, 12, 0, 0, 0, time.UTC)

// requests are audit events that arrive as they are written. Times are from noon.
type requests struct {
	from, every, took time.Duration
	count, status     int
	user, layer       string
	keys              []any
}

func (q requests) to(in *instance) (lines []line) {
	for i := range q.count {
		start := noon.Add(q.from + time.Duration(i)*q.every)
		var split string
		if q.layer != "" {
			split = fmt.Sprintf(`"apiserver.latency.k8s.io/%s":%q`, q.layer, q.took)
		}
		lines = append(lines, line{at: start.Add(q.took), to: in, tag: "audit", keys: q.keys, text: fmt.Sprintf(
			`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"%d-%d","stage":"ResponseComplete","requestURI":"/api/v1/namespaces/shop/secrets/key","verb":"get",`+
				`"user":{"username":%q},"sourceIPs":["192.0.2.7"],"userAgent":"app/v1","objectRef":{"resource":"secrets","namespace":"shop","name":"key"},"responseStatus":{"code":%d},`+
				`"requestReceivedTimestamp":%q,"stageTimestamp":%q,"annotations":{%s}}`,
			start.UnixMicro(), q.took, cmp.Or(q.user, "jane"), cmp.Or(q.status, 200), start.Format(time.RFC3339Nano), start.Add(q.took).Format(time.RFC3339Nano), split)})
	}
	return lines
}
