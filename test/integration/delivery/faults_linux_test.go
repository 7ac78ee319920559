//go:build integration

// The configs in conf/ under faults: a back end that never answers, and hot reloads.

package delivery

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"klogstitch.example/klogstitch/internal/sink/sinktest"
	"klogstitch.example/klogstitch/test/internal/fluentbit"
	"klogstitch.example/klogstitch/test/internal/project"
)

// listenSilently accepts connections, reads them, and never answers.
func listenSilently(t *testing.T) (port string, accepted <-chan struct{}) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	signal := make(chan struct{}, 1000)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			signal <- struct{}{}
			go func() {
				defer conn.Close()
				_, _ = io.Copy(io.Discard, conn)
			}()
		}
	}()
	_, port, _ = net.SplitHostPort(listener.Addr().String())
	return port, signal
}

// manyFiles returns the pattern of files that each give a chunk, with a record and an open trace.
func manyFiles(t *testing.T, count int) string {
	dir := t.TempDir()
	for i := range count {
		write(t, filepath.Join(dir, fmt.Sprint(i, ".log")), "text\n"+
			`I0420 14:09:35.524359       1 trace.go:236] Trace[1]: "Get" url:/api/v1/nodes/a (20-Apr-2026 14:09:34.913) (total time: 611ms):`+"\n")
	}
	return filepath.Join(dir, "*.log")
}

func TestStopsThoughTheBackEndNeverAnswers(t *testing.T) {
	fluentbit.Binary(t)
	const grace, timeout, chunks = 5 * time.Second, 10 * time.Second, 30 // the defaults
	f := func(name, defaultPort, workers string) {
		t.Run(name+"/"+workers, func(t *testing.T) {
			t.Parallel()
			port, accepted := listenSilently(t)
			process := runConfig(t, name, defaultPort, port, "testdata/samples/*.log", manyFiles(t, chunks),
				"      retry_limit:", "      "+workers+"\n      retry_limit:")
			project.Eventually(t, "a request", fluentbit.Patience, func() bool { return len(accepted) > 0 })
			began := time.Now()
			status := process.Stop()
			took := time.Since(began)
			if t.Logf("the stop took %v", took); status != 0 || took > grace+2*timeout {
				t.Errorf("status %d after %v", status, took)
			}
			if logged := strings.Count(process.Log(), "url:/api/v1/nodes/a"); logged != chunks {
				t.Errorf("the log has %d of the %d unsent traces", logged, chunks)
			}
		})
	}
	f("output-elasticsearch", "9200", "")
	f("output-loki", "3100", "workers: 1")
	f("output-otlp", "4318", "workers: 3")
	f("output-forward", "24224", "")
}

func TestOtherOutputsRunWhileTheBackEndNeverAnswers(t *testing.T) {
	port, _ := listenSilently(t)
	process := runConfig(t, "output-loki", "3100", port, "testdata/samples/*.log", manyFiles(t, 30),
		"  inputs:\n", "  inputs:\n    - {name: dummy, tag: beat, rate: 10}\n",
		"  outputs:\n", "  outputs:\n    - {name: stdout, match: beat}\n")
	// Thirty timeouts in a row would take five times as long as this waits.
	project.Eventually(t, "the other output's events", fluentbit.Patience, func() bool { return strings.Count(process.Stdout(), "\n") >= 100 })
}

func TestDeliveryResumesWhenTheBackEndAnswers(t *testing.T) {
	fluentbit.Binary(t)
	const lines = 200_000
	var answering atomic.Bool
	var mutex sync.Mutex
	ids, copies, traces, incidents := map[string]bool{}, 0, 0, 0
	server := sinktest.Serve(t, func(_ http.ResponseWriter, r sinktest.Request) {
		if !answering.Load() {
			<-r.Context().Done()
			return
		}
		mutex.Lock()
		defer mutex.Unlock()
		traces += bytes.Count(r.Content, []byte(`\"line_count\":4`))
		incidents += bytes.Count(r.Content, []byte(`\"record_type\":\"incident\"`))
		for _, after := range bytes.Split(r.Content, []byte(`klogstitch_id\":\"`))[1:] {
			ids[string(after[:32])] = true
			copies++
		}
	})
	log := filepath.Join(t.TempDir(), "load.log")
	writeLoad(t, log, lines)
	process := runConfig(t, "output-loki", "http://127.0.0.1:3100", server.URL, "testdata/samples/*.log", log,
		"mem_buf_limit: 32M", "mem_buf_limit: 8M", "scheduler.cap: 30", "scheduler.cap: 6")
	process.WaitForLog("the back end is down", 2)
	answering.Store(true)
	const want = lines / blockLines * blockRecords
	project.Eventually(t, "every record", 3*fluentbit.Patience, func() bool {
		mutex.Lock()
		defer mutex.Unlock()
		return len(ids)-incidents >= want
	})
	expectBoundedMemory(t, peakMemory(t, process.PID()))
	process.Stop()
	mutex.Lock()
	defer mutex.Unlock()
	if copies-incidents != want || traces != lines/blockLines {
		t.Errorf("%d records with %d whole traces, want %d with %d", copies-incidents, traces, want, lines/blockLines)
	}
}

func TestConfigsSurviveHotReloads(t *testing.T) {
	fluentbit.Binary(t)
	const reloads = 20
	f := func(name string, serve func(*testing.T) (changes []string, received func() string)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			changes, received := serve(t)
			log, err := os.Create(filepath.Join(t.TempDir(), "api.log"))
			if err != nil {
				t.Fatal(err)
			}
			defer log.Close()
			process := runConfig(t, name, append(changes, "testdata/samples/*.log", log.Name(), "  flush: 1\n", "  flush: 0.2\n  hot_reload: on\n")...)
			for i := range reloads + 1 {
				if i > 0 {
					process.Reload()
				}
				process.WaitForLog("initializing", i+1)
				line := fmt.Sprintf("after reload %d.", i)
				if _, err := fmt.Fprintln(log, line); err != nil {
					t.Fatal(err)
				}
				project.Eventually(t, line, fluentbit.Patience, func() bool { return process.Exited() || strings.Contains(received(), line) })
				if process.Exited() {
					t.Fatalf("Fluent Bit crashed after %d reloads", i)
				}
			}
			if status := process.Stop(); status != 0 || strings.Contains(process.Log(), "can crash") {
				t.Errorf("the status is %d, or the log warns of workers", status)
			}
		})
	}
	overHTTP := func(defaultPort string) func(*testing.T) ([]string, func() string) {
		return func(t *testing.T) ([]string, func() string) {
			server := sinktest.Serve(t, func(w http.ResponseWriter, r sinktest.Request) {
				if count := strings.Count(string(r.Content), `{"create":`); count > 0 {
					fmt.Fprintf(w, `{"items":[%s]}`, strings.Repeat(`,{"create":{"status":201}}`, count)[1:])
				}
			})
			return []string{"http://127.0.0.1:" + defaultPort, server.URL}, func() (all string) {
				for _, request := range server.Requests() {
					all += string(request.Content)
				}
				return all
			}
		}
	}
	f("output-elasticsearch", overHTTP("9200"))
	f("output-loki", overHTTP("3100"))
	f("output-otlp", overHTTP("4318"))
	f("output-forward", func(t *testing.T) ([]string, func() string) {
		receiver, port := startReceiver(t, "name: stdout")
		receiver.WaitForLog("listening on", 1)
		return []string{"24224", port}, receiver.Stdout
	})
}
