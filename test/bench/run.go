//go:build linux

// One run of a pipeline in Fluent Bit.

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	jsoniter "github.com/json-iterator/go"

	"klogstitch.example/klogstitch/test/bench/host"
)

// A short flush keeps chunks from queueing, so that peak memory is the pipeline's own.
const busyFlush, idleFlush = 0.01, 1.0

type runOptions struct {
	flush    float64   // unless the config is the DaemonSet's
	stdout   io.Writer // gets the records as JSON; with nil they go to the null output
	endpoint string    // of the pipeline's sink; by default one that discards
}

type run struct {
	*host.Process
	*trial
	state                   string // a folder for tail's db and buffer
	statusPort, metricsPort int
	mock                    *mock
}

func (t *trial) start(o runOptions) (r *run, err error) {
	r = &run{trial: t}
	for r.statusPort == r.metricsPort {
		if r.statusPort, err = host.FreePort(); err != nil {
			return nil, err
		}
		if r.metricsPort, err = host.FreePort(); err != nil {
			return nil, err
		}
	}
	if r.state, err = os.MkdirTemp(t.host.Dir, "state-"); err != nil {
		return nil, err
	}
	if t.sink == "file" && o.endpoint == "" {
		o.endpoint = os.DevNull
	} else if t.sink != "" && o.endpoint == "" {
		if r.mock, err = startMock(t.sink, false); err != nil {
			return nil, err
		}
		o.endpoint = r.mock.endpoint
	}
	out := []string{"-o", "null"}
	if t.sink != "" {
		out = with(with([]string{"-o", "klogstitch"}, criOptions...), "sink="+t.sink, "endpoint="+o.endpoint)
	} else if o.stdout != nil {
		out = with([]string{"-o", "stdout"}, "format=json_lines", "json_date_key=@timestamp", "json_date_format=iso8601")
	}
	r.Process, err = t.host.Start(o.stdout, []string{
		"LOAD=" + t.load.Path, "STATE=" + r.state, "NODE_NAME=" + nodeName, fmt.Sprint("FLUSH=", o.flush),
		fmt.Sprint("STATUS_PORT=", r.statusPort), fmt.Sprint("METRICS_PORT=", r.metricsPort),
	}, slices.Concat(t.args, out, []string{"-m", "*"})...)
	return r, err
}

func (r *run) close() {
	r.Kill()
	os.RemoveAll(r.state)
	if r.mock != nil {
		r.mock.close()
	}
}

// waitUntilQuiet returns once the process has all but stopped using the CPU.
func (r *run) waitUntilQuiet(ctx context.Context) {
	const window = 60 * time.Millisecond
	for before := 0.0; sleep(ctx, window) == nil; {
		usage, err := r.Usage()
		if err != nil || usage.CPUSeconds-before < window.Seconds()/20 {
			return // finish reports an exit
		}
		before = usage.CPUSeconds
	}
}

// finish waits until tail has read every line, and the output has taken the expected
// number of records: exactly, unless the pipeline is live. exit_on_eof would not do: with a multiline parser, 5.1.1 aborts.
func (r *run) finish(ctx context.Context) (host.Usage, error) {
	const patience = time.Minute
	want := r.gives.records(r.load)
	if r.sink != "" {
		want = r.load.Want.Lines
	}
	var read, got int64
	// Incident and usage records could make up the number before the last line is read.
	done := func() bool { return got == want && !r.live || got >= want && r.live && read >= r.load.Want.Lines }
	for lastProgress := time.Now(); !done() && time.Since(lastProgress) < patience; {
		if err := errors.Join(sleep(ctx, 250*time.Millisecond), r.Alive()); err != nil {
			return host.Usage{}, r.Explain(err)
		}
		if in, out := r.counts(); in > read || out > got {
			read, got, lastProgress = in, out, time.Now()
		}
	}
	if !done() {
		return host.Usage{}, r.Explain(fmt.Errorf("the output took %d records, not %d", got, want))
	}
	usage, err := r.Usage()
	return usage, errors.Join(err, r.checkMetrics())
}

// counts are 0 until Fluent Bit's server has its first figures.
func (r *run) counts() (read, delivered int64) {
	var status struct {
		Input map[string]struct {
			Records int64 `json:"records"`
		} `json:"input"`
		Output map[string]struct {
			Records int64 `json:"proc_records"`
		} `json:"output"`
	}
	if page, err := host.Get(r.statusPort, "/api/v1/metrics"); err == nil && jsoniter.Unmarshal(page, &status) == nil {
		for _, input := range status.Input {
			read += input.Records
		}
		for _, output := range status.Output {
			delivered += output.Records
		}
	}
	return read, delivered
}

func (r *run) checkMetrics() error {
	if !r.metrics {
		return nil
	}
	page, err := host.Get(r.metricsPort, "/metrics")
	if err != nil {
		return err
	}
	var traces float64
	if _, value, found := bytes.Cut(page, []byte(`record_type="trace"} `)); found {
		_, _ = fmt.Sscan(string(value), &traces) // 0 fails below
	}
	if int64(traces) != r.load.Want.Traces {
		return fmt.Errorf("the metrics count %.0f traces, not %d", traces, r.load.Want.Traces)
	}
	return nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
