//go:build integration

// The alert rules and the dashboard, against a Prometheus that scrapes the
// metrics of real logs.

package metrics_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"klogstitch.example/klogstitch/internal/metrics"
	"klogstitch.example/klogstitch/parser"
	"klogstitch.example/klogstitch/test/bench/host"
	"klogstitch.example/klogstitch/test/internal/fluentbit"
	"klogstitch.example/klogstitch/test/internal/project"
)

// The logs that come before and after a reload, and what they hold.
var (
	before = []string{"testdata/samples/v1.28-flat-a.log"}
	after  = []string{"testdata/samples/v1.28-plain-a.log", "test/bench/load/testdata/v1.30-webhooks.log",
		"testdata/audit/v1.33.log", "testdata/etcd/v3.6.log"}
)

const (
	tracesBefore, failuresBefore = 36, 2
	traces, failures             = 36 + 6 + 6, 2 + 2
	storageTraces                = 7 + 1 // not of a request
	slowWebhookCalls             = 6
	slowAuditEvents              = 12
	slowEtcdRequests             = 11
)

// liveGauge has no series from old logs. The flood in ../deploy tests its panels and its alert.
var liveGauge = regexp.MustCompile(`klogstitch_(incident|client_)`)

func read(t *testing.T, paths ...string) []byte {
	t.Helper()
	var all []byte
	for _, path := range paths {
		text, err := os.ReadFile(project.Path(path))
		if err != nil {
			t.Fatal(err)
		}
		all = append(append(all, bytes.TrimSpace(text)...), '\n')
	}
	return all
}

func promtool(t *testing.T, stdin []byte, args ...string) {
	t.Helper()
	cmd := exec.Command(tool(t, "promtool"), args...)
	cmd.Stdin = bytes.NewReader(stdin)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%s: %v\n%s", cmd, err, out)
	}
}

func TestAlertRules(t *testing.T) {
	promtool(t, nil, "check", "rules", project.Path("conf", "alerts.yaml"))
	promtool(t, nil, "test", "rules", project.Path("conf", "alerts_test.yaml"))
	for _, alert := range regexp.MustCompile(`- alert: (\w+)`).FindAllSubmatch(read(t, "conf/alerts.yaml"), -1) {
		if !regexp.MustCompile(`alertname: ` + string(alert[1]) + `\s+exp_alerts`).Match(read(t, "conf/alerts_test.yaml")) {
			t.Errorf("no test makes %s fire", alert[1])
		}
	}
}

func TestRecorderFedByTheParser(t *testing.T) {
	port := freePort(t)
	var recorder *metrics.Recorder
	start := func() {
		var err error
		if recorder, err = metrics.Start(loopback(port), "filter", "klogstitch.0"); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(recorder.Close)
	}
	start()
	feed := func(text []byte) {
		p := parser.New(parser.Options{}, recorder.Observe)
		for line := range bytes.Lines(text) {
			p.Feed(parser.Line{Text: bytes.TrimSuffix(line, []byte("\n"))}, time.Now())
			recorder.LinesIn.Add(1)
		}
		p.Flush()
	}
	scrapeAndQuery(t, map[string]int{"filter": port}, feed, func() { recorder.Close(); start() })
}

func TestBothPluginsInFluentBit(t *testing.T) {
	ports := map[string]int{"filter": freePort(t), "output": freePort(t)}
	log, err := os.Create(filepath.Join(t.TempDir(), "apiserver.log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	flb := fluentbit.StartYAML(t, fmt.Sprintf(`
service: {flush: 0.2, grace: 1, hot_reload: on}
plugins: [%[1]q, %[2]q]
pipeline:
  inputs:
    - {name: tail, tag: filter, path: %[3]s, db: %[3]s.filter.db, read_from_head: on, buffer_max_size: 1M}
    - {name: tail, tag: output, path: %[3]s, db: %[3]s.output.db, read_from_head: on, buffer_max_size: 1M}
  filters:
    - {name: klogstitch, match: filter, metrics_listen: %[4]q}
  outputs:
    - {name: "null", match: filter}
    - {name: klogstitch, match: output, metrics_listen: %[5]q}
`, project.Filter(t), project.Output(t), log.Name(), loopback(ports["filter"]), loopback(ports["output"])))
	feed := func(text []byte) {
		if _, err := log.Write(text); err != nil {
			t.Fatal(err)
		}
	}
	scrapeAndQuery(t, ports, feed, func() {
		flb.Reload()
		flb.WaitForLog("worker #0 started", 2)
	})
}

// scrapeAndQuery takes the port of each plugin.
func scrapeAndQuery(t *testing.T, ports map[string]int, feed func([]byte), reload func()) {
	p := startPrometheus(t, ports)
	waitForEach := func(metric string, want int) {
		t.Helper()
		for plugin := range ports {
			p.waitFor(fmt.Sprintf(`sum(%s plugin=%q})`, metric, plugin), want)
		}
	}
	const traceCount, lineCount = `klogstitch_entries_total{record_type="trace",`, `klogstitch_lines_in_total{`
	waitForEach(lineCount, 0)
	quiet := time.Now()
	time.Sleep(time.Second) // a scrape that is under way is stamped before quiet

	feed(read(t, before...))
	waitForEach(traceCount, tracesBefore)
	waitForEach(`klogstitch_webhook_failures_total{webhook="topology.webhook.gateway.envoyproxy.io",`, failuresBefore)
	reload()
	feed(read(t, after...))
	waitForEach(traceCount, traces)
	waitForEach(lineCount, bytes.Count(read(t, slices.Concat(before, after)...), []byte("\n")))

	if down := p.query(fmt.Sprintf("min_over_time(up[%dms]) == 0", time.Since(quiet).Milliseconds()), time.Now()); down != nil {
		t.Error("a scrape failed")
	}
	for plugin, port := range ports {
		page, err := host.Get(port, "/metrics")
		if err != nil {
			t.Fatal(err)
		}
		promtool(t, page, "check", "metrics")
		checkDashboard(t, p, plugin)
		checkRules(t, p, plugin, page, quiet)
	}
}

func checkDashboard(t *testing.T, p prometheus, plugin string) {
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}
	if err := json.Unmarshal(read(t, "conf/dashboard.json"), &dashboard); err != nil {
		t.Fatal(err)
	}
	totals := map[string]float64{
		"Slow requests":                      traces - storageTraces,
		"Slow requests by bottleneck":        traces - storageTraces,
		"Slow calls traced on their own":     storageTraces,
		"Slow responses by bottleneck":       slowAuditEvents,
		"Slow requests in the log of etcd":   slowEtcdRequests,
		"Webhook failures":                   failures,
		"Webhook failures and denials":       failures,
		"Slow requests by verb and resource": traces - storageTraces,
	}
	variables := strings.NewReplacer("$cluster", ".*", "$instance", ".*", "$plugin", plugin, "$__range", "3h", "$__interval", "10m", "$__rate_interval", "10m")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			if liveGauge.MatchString(target.Expr) {
				continue
			}
			values := p.query(variables.Replace(target.Expr), time.Now())
			if len(values) == 0 || math.IsNaN(sum(values)) {
				t.Errorf("%s: panel %q shows %v for %s", plugin, panel.Title, values, target.Expr)
			}
			if want, known := totals[panel.Title]; known && sum(values) != want {
				t.Errorf("%s: panel %q shows %v, which is not %v in all", plugin, panel.Title, values, want)
			}
		}
		delete(totals, panel.Title)
	}
	if len(totals) > 0 {
		t.Errorf("panels are missing: %v", totals)
	}
}

// checkRules sees that the rules fit the real names and labels, which their
// unit tests only imitate.
func checkRules(t *testing.T, p prometheus, plugin string, page []byte, quiet time.Time) {
	for _, name := range regexp.MustCompile(`klogstitch_\w+`).FindAll(read(t, "conf/alerts.yaml"), -1) {
		if !liveGauge.Match(name) && !bytes.Contains(page, fmt.Appendf(nil, "\n%s{", name)) {
			t.Errorf("%s: the rules use %s, which is not served", plugin, name)
		}
	}
	var data struct {
		Groups []struct {
			Rules []struct{ Name, Query, LastError string }
		}
	}
	p.api("rules", nil, &data)
	totals := map[string]float64{
		"klogstitch:slow_requests:increase5m":      traces - storageTraces,
		"klogstitch:slow_webhook_calls:increase5m": slowWebhookCalls,
		"klogstitch:slow_responses:increase5m":     slowAuditEvents,
		"klogstitch:webhook_failures:increase5m":   failures,
	}
	for _, group := range data.Groups {
		for _, rule := range group.Rules {
			if rule.LastError != "" {
				t.Errorf("rule %s: %s", rule.Name, rule.LastError)
			}
			if want, known := totals[rule.Name]; known {
				expr := fmt.Sprintf("(%s) and on (job) up{job=%q}", rule.Query, plugin)
				if got := p.query(expr, quiet.Add(5*time.Minute)); sum(got) != want {
					t.Errorf("%s: rule %s gives %v, which is not %v in all", plugin, rule.Name, got, want)
				}
			}
			delete(totals, rule.Name)
		}
	}
	if len(totals) > 0 {
		t.Errorf("rules are missing: %v", totals)
	}
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}
