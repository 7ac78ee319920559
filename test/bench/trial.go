//go:build linux

// A pipeline on a load: checked once, and then measured.

package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"klogstitch.example/klogstitch/test/bench/figures"
	"klogstitch.example/klogstitch/test/bench/host"
	"klogstitch.example/klogstitch/test/bench/load"
)

// linger is the 5 s for which an engine waits for late lines, and time for its steps.
const linger = 7 * time.Second

type trial struct {
	pipeline
	group string
	host  *host.Host
	load  load.File

	lingers bool

	sentBytes int64
	threads   int
	cpu, peak figures.Series // one a round
}

func (t *trial) String() string { return t.name + " on " + t.load.Name }

// measure reads the load once, and calls quiet when the work seems done.
func (t *trial) measure(ctx context.Context, o runOptions, quiet func()) (host.Usage, error) {
	if t.command != nil {
		return t.measureCommand(ctx, o.stdout)
	}
	o.flush = busyFlush
	r, err := t.start(o)
	if err != nil {
		return host.Usage{}, err
	}
	defer r.close()
	r.waitUntilQuiet(ctx)
	quiet()
	usage, err := r.finish(ctx)
	if err != nil || !t.lingers {
		return usage, err
	}
	if err := sleep(ctx, linger); err != nil {
		return usage, err
	}
	return r.Usage()
}

func (t *trial) measureCommand(ctx context.Context, stdout io.Writer) (host.Usage, error) {
	cmd := exec.CommandContext(ctx, t.command[0], slices.Concat(t.command[1:], []string{t.load.Path})...)
	cmd.Dir, cmd.Env = t.host.Dir, append(os.Environ(), "GOMAXPROCS=1")
	cmd.Stdout, cmd.Stderr = stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return host.Usage{}, err
	}
	return host.Usage{CPUSeconds: (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()}, nil
}

// check compares what the pipeline sends with what the load was made to give,
// and notes its size.
func (t *trial) check(ctx context.Context, quiet func()) error {
	if t.sink != "" && t.sink != "file" {
		return t.checkOverNetwork(ctx, quiet)
	}
	reader, writer := io.Pipe()
	go func() {
		_, err := t.measure(ctx, runOptions{stdout: writer, endpoint: "/dev/stdout"}, quiet)
		writer.CloseWithError(err)
	}()
	got, size, err := load.ReadTally(reader)
	if err == nil && !t.gives.holds(got, t.load) {
		err = fmt.Errorf("it gave other records than the load holds:\n got %+v\nwant %+v", got, t.load.Want)
	}
	t.sentBytes = size
	return err
}

func (t *trial) checkOverNetwork(ctx context.Context, quiet func()) error {
	m, err := startMock(t.sink, true)
	if err != nil {
		return err
	}
	defer m.close()
	if _, err := t.measure(ctx, runOptions{endpoint: m.endpoint}, quiet); err != nil {
		return err
	}
	if got := m.records.Load(); got != t.load.Want.Records {
		return fmt.Errorf("the back end got %d records, not %d", got, t.load.Want.Records)
	}
	t.sentBytes = m.bytes.Load()
	return nil
}
