//go:build integration

// A real Collector whose back end fails. Without its queue, it passes that on to the sink.

package delivery

import (
	"bytes"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"klogstitch.example/klogstitch/internal/sink/sinktest"
	"klogstitch.example/klogstitch/test/internal/backends"
	"klogstitch.example/klogstitch/test/internal/fluentbit"
	"klogstitch.example/klogstitch/test/internal/project"
)

const (
	numberedTraces = 40
	batchBytes     = "8K" // a few traces
)

// traceName stands in a trace's root span and in its log record.
var traceName = regexp.MustCompile(`Trace-\d\d`)

func numberedLog(t *testing.T) string {
	var log strings.Builder
	for i := range numberedTraces {
		fmt.Fprintf(&log, "I0420 14:09:35.524359       1 trace.go:236] Trace[%d]: \"Trace-%02[1]d\" (20-Apr-2026 14:09:34.913) (total time: 611ms):\n"+
			"Trace[%[1]d]: [611.1ms] [611.1ms] END\n", i)
	}
	return write(t, filepath.Join(t.TempDir(), "log"), log.String())
}

// exportLedger counts how often the Collector's back end got each trace, by
// signal, in requests that it answered for good.
type exportLedger struct {
	mutex   sync.Mutex
	copies  map[string]int
	refused int
}

func (l *exportLedger) add(r sinktest.Request, status int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	names := map[string]bool{}
	for _, name := range traceName.FindAll(r.Content, -1) {
		names[string(name)] = true
	}
	for name := range names {
		l.copies[r.URL.Path+" "+name]++
	}
	if status != http.StatusOK {
		l.refused += len(names)
	}
}

func (l *exportLedger) isComplete() bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return len(l.copies) == 2*numberedTraces
}

// senders deliver a log to the Collector, and return how many records they call refused, and all that they said.
var senders = map[string]func(t *testing.T, port string, done func() bool) (int, string){
	"ship": func(t *testing.T, port string, _ func() bool) (int, string) {
		cmd := shipCommand(t, "otlp", "http://127.0.0.1:"+port, "--max_batch_bytes="+batchBytes, "--retry_for=10s", numberedLog(t))
		output, _ := cmd.CombinedOutput()
		refused := sumOf(`\((\d+) refused, 0 given up on`, string(output))
		if status := cmd.ProcessState.ExitCode(); status != min(refused, 1) {
			t.Errorf("exit %d:\n%s", status, output)
		}
		return refused, string(output)
	},
	"plugin": func(t *testing.T, port string, done func() bool) (int, string) {
		process := runConfig(t, "output-otlp", "4318", port, "testdata/samples/*.log", numberedLog(t),
			"incidents: on", "incidents: off", // an incident quotes a trace, which the ledger would take for a copy
			"scheduler.cap: 30", "scheduler.base: 1\n  scheduler.cap: 2",
			"      retry_limit:", "      max_batch_bytes: "+batchBytes+"\n      retry_limit:")
		project.Eventually(t, "both signals of every trace", fluentbit.Patience, done)
		process.Stop()
		return sumOf(`the back end refused (\d+) records`, process.Log()), process.Log()
	},
}

func sumOf(pattern, text string) (sum int) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		n, _ := strconv.Atoi(match[1])
		sum += n
	}
	return sum
}

func TestACollectorsFailures(t *testing.T) {
	// answer gives the back end's status; number counts the requests of that signal.
	f := func(name string, answer func(r sinktest.Request, number int64) int, wantRefusal bool, wantText string, settings ...string) {
		for _, signal := range []string{"logs", "traces"} {
			for senderName, send := range senders {
				t.Run(name+"/"+signal+"/"+senderName, func(t *testing.T) {
					ledger, requests := exportLedger{copies: map[string]int{}}, atomic.Int64{}
					backEnd := sinktest.Serve(t, func(w http.ResponseWriter, r sinktest.Request) {
						status := http.StatusOK
						if r.URL.Path == "/v1/"+signal {
							status = answer(r, requests.Add(1))
						}
						if status == http.StatusOK || wantRefusal {
							ledger.add(r, status)
						}
						w.WriteHeader(status)
					})
					all := []string{"exporters::otlp_http/" + signal + "::sending_queue::enabled: false",
						"exporters::otlp_http/" + signal + "::retry_on_failure::enabled: false"}
					for _, setting := range settings {
						all = append(all, strings.Replace(setting, "SIGNAL", signal, 1))
					}
					refused, said := send(t, backends.StartCollector(t, backEnd.URL, backEnd.URL, all...), ledger.isComplete)
					project.Eventually(t, "the Collector's queue to drain", 10*time.Second, ledger.isComplete)

					ledger.mutex.Lock()
					defer ledger.mutex.Unlock()
					for trace, copies := range ledger.copies {
						if copies != 1 {
							t.Errorf("%s came %d times", trace, copies)
						}
					}
					if refused != ledger.refused || (refused > 0) != wantRefusal || refused > numberedTraces/2 || !strings.Contains(said, wantText) {
						t.Errorf("the back end refused %d records, and the sender says:\n%s", ledger.refused, said)
					}
				})
			}
		}
	}
	poison := func(status int) func(sinktest.Request, int64) int {
		return func(r sinktest.Request, _ int64) int {
			if bytes.Contains(r.Content, []byte("Trace-13")) {
				return status
			}
			return http.StatusOK
		}
	}
	f("500", poison(500), true, "answered 500 Internal Server Error: Permanent error")
	f("422", poison(422), true, "responded with HTTP Status Code 422")

	f("outage", func(_ sinktest.Request, number int64) int {
		if 2 <= number && number <= 4 {
			return http.StatusServiceUnavailable
		}
		return http.StatusOK
	}, false, "answered 503")

	f("full queue", func(_ sinktest.Request, number int64) int {
		if number == 1 {
			time.Sleep(2 * time.Second)
		}
		return http.StatusOK
	}, false, "sending queue is full", "exporters::otlp_http/SIGNAL::sending_queue: {enabled: true, num_consumers: 1, queue_size: 2}")

	f("413", func(r sinktest.Request, _ int64) int {
		if len(r.Content) > 2000 {
			return http.StatusRequestEntityTooLarge
		}
		return http.StatusOK
	}, false, "")
	f("body limit", func(sinktest.Request, int64) int { return http.StatusOK }, false, "",
		"receivers::otlp::protocols::http::max_request_body_size: 2000")
}
