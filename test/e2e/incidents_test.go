package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"klogstitch.example/klogstitch/test/internal/backends"
	"klogstitch.example/klogstitch/test/internal/fluentbit"
	"klogstitch.example/klogstitch/test/internal/project"
	"klogstitch.example/klogstitch/test/internal/records"
)

// rejections are five 429s for one user.
func rejections(user string, at time.Time) (log string) {
	for n := range 5 {
		log += fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"%s-%d","stage":"ResponseComplete","requestURI":"/api/v1/pods","verb":"list",`+
			`"user":{"username":%[1]q},"responseStatus":{"code":429},"requestReceivedTimestamp":%[3]q,"stageTimestamp":%[3]q}`+"\n",
			user, n, at.Add(time.Duration(n)*time.Millisecond).UTC().Format(time.RFC3339Nano))
	}
	return log
}

func (r *rig) waitForText(text string) {
	r.t.Helper()
	project.Eventually(r.t, text, fluentbit.Patience, func() bool { return strings.Contains(r.Stdout(), text) })
}

// requireOneIncident wants its two records, and the usage of its requests.
func requireOneIncident(t *testing.T, list []records.Record, requests float64) {
	t.Helper()
	var story []string
	ids := map[any]bool{}
	for _, r := range records.Where(list, "record_type", "incident") {
		p := r["incident"].(map[string]any)
		story, ids[p["id"]] = append(story, fmt.Sprint(p["state"], " ", p["cause"], " ", p["subject"])), true
	}
	for _, r := range records.Where(list, "record_type", "usage") {
		requests -= r["usage"].(map[string]any)["requests"].(float64)
	}
	if got := strings.Join(story, ", "); got != "open queue batch, closed queue batch" || len(ids) != 1 || requests != 0 {
		t.Errorf("got %q with the ids %v, and usage lacks %v requests", got, ids, requests)
	}
}

func TestAnIncidentOutlivesAReloadAndClosesAtTheStop(t *testing.T) {
	eachPlacement(t, func(t *testing.T, p placement) {
		r := p.start(t, "incidents: on, usage_interval: 24h, record_types: 'incident,usage'", map[string]string{"audit.log": rejections("batch", time.Now())})
		r.waitForText(`"state":"open"`)
		r.Reload()
		r.WaitForLog("[reload] start everything", 1)
		r.WaitForLog("inotify_fs_add", 2)
		requireOneIncident(t, r.finish(3), 5)
	})
}

func TestTwoInstancesEmitAnIncidentOnceAndAnOldOnePagesNobody(t *testing.T) {
	t.Parallel()
	port := backends.FreePort(t)
	filters := fmt.Sprintf("{name: klogstitch, match: '*server.log', incidents: on, metrics_listen: '127.0.0.1:%s'}, "+
		"{name: klogstitch, match: '*audit.log', incidents: on, record_types: audit}", port)
	files := map[string]string{"server.log": plainLine, "audit.log": rejections("old", time.Now().Add(-time.Hour)) + rejections("batch", time.Now())}
	r := startRig(t, files, "threaded: false", filters, printJSON)
	r.waitForText(`"subject":"batch"`)
	var gauges []string
	project.Eventually(t, "the gauge", fluentbit.Patience, func() bool {
		response, err := http.Get("http://127.0.0.1:" + port + "/metrics")
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		gauges = strings.Split(string(text), "\nklogstitch_incident{")[1:]
		return len(gauges) > 0
	})
	if series, _, _ := strings.Cut(gauges[0], "\n"); len(gauges) != 1 || !strings.Contains(series, `subject="batch"`) {
		t.Errorf("got %q", gauges)
	}
	if list := r.finish(1 + 10 + 4); len(records.Where(list, "record_type", "incident")) != 4 {
		t.Errorf("got %v", list)
	}
}

func TestARetriedChunkIsSeenOnce(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var tries int
	var stored strings.Builder
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if tries++; tries <= 3 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		body, _ := io.ReadAll(r.Body)
		stored.Write(body)
		items := strings.Repeat(`,{"create":{"status":201}}`, bytes.Count(body, []byte("\n"))/2)
		fmt.Fprintf(w, `{"errors":false,"items":[%s]}`, items[1:])
	}))
	defer server.Close()
	read := func() []records.Record {
		mu.Lock()
		defer mu.Unlock()
		return records.Decode(t, stored.String())
	}
	output := fmt.Sprintf("{name: klogstitch, match: '*', retry_limit: no_limits, incidents: on, usage_interval: 24h, sink: elasticsearch, endpoint: '%s', compress: none}", server.URL)
	r := startRig(t, map[string]string{"audit.log": rejections("batch", time.Now())}, "threaded: false", "", output)
	project.Eventually(t, "the retry", fluentbit.Patience, func() bool { return len(records.Where(read(), "record_type", "audit")) == 5 })
	r.finish(0)
	requireOneIncident(t, read(), 5)
}
