//go:build linux

// The parts of the benchmark. Each prints its tables when it ends.

package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"math"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"klogstitch.example/klogstitch/test/bench/figures"
	"klogstitch.example/klogstitch/test/bench/load"
)

// inTurn does one trial's work at a time. The next starts as soon as one is
// quiet, since Fluent Bit takes up to two more seconds to confirm its count.
func inTurn(parent context.Context, trials []*trial, work func(ctx context.Context, t *trial, quiet func()) error) error {
	group, ctx := errgroup.WithContext(parent)
	for _, t := range trials {
		next := make(chan struct{})
		quiet := sync.OnceFunc(func() { close(next) })
		group.Go(func() error {
			defer quiet()
			if err := work(ctx, t, quiet); err != nil {
				return fmt.Errorf("%v: %w", t, err)
			}
			return nil
		})
		<-next
		if ctx.Err() != nil {
			break
		}
	}
	return cmp.Or(group.Wait(), parent.Err())
}

func timeOnce(ctx context.Context, t *trial, quiet func()) error {
	usage, err := t.measure(ctx, runOptions{}, quiet)
	t.cpu, t.peak = append(t.cpu, usage.CPUSeconds), append(t.peak, usage.PeakMB)
	return err
}

// throughput runs the pipelines of a group back to back in each round.
func (b *bench) throughput(ctx context.Context) error {
	trials, err := b.trials(func(g group, _ pipeline) int {
		return int(math.Ceil(cmp.Or(g.scale, 1) * float64(b.megabytes)))
	})
	if err != nil || len(trials) == 0 {
		return err
	}
	log.Printf("checking the records of %d trials", len(trials))
	if err := inTurn(ctx, trials, func(ctx context.Context, t *trial, quiet func()) error { return t.check(ctx, quiet) }); err != nil {
		return err
	}
	order := slices.Clone(trials)
	for round := range b.rounds {
		log.Printf("round %d of %d", round+1, b.rounds)
		if err := inTurn(ctx, order, timeOnce); err != nil {
			return err
		}
		slices.Reverse(order) // a drift of the machine then favours no pipeline
	}
	for _, t := range trials {
		log.Printf("%v: CPU seconds %.3f", t, t.cpu)
	}
	results(trials).print(b.rounds)
	return nil
}

// watchedTrials returns the floor and both plugins, on each load.
func (b *bench) watchedTrials(megabytes int) ([]*trial, error) {
	return b.trials(func(_ group, p pipeline) int {
		if p.watched {
			return megabytes
		}
		return 0
	})
}

// memory shows whether the peak grows with the input.
func (b *bench) memory(ctx context.Context) error {
	const factor = 10
	small, err := b.watchedTrials(b.megabytes)
	if err != nil || len(small) == 0 {
		return err
	}
	large, err := b.watchedTrials(factor * b.megabytes)
	if err != nil {
		return err
	}
	for _, t := range large {
		defer t.load.Remove() // quicker to make again than welcome on disk
	}
	log.Print("measuring memory")
	if err := inTurn(ctx, slices.Concat(small, large), timeOnce); err != nil {
		return err
	}

	var rows [][]string
	for i, t := range small {
		rows = append(rows, slices.Concat(t.label(), t.memoryCells(results(small).find("cri-floor", t.load.Name)),
			large[i].memoryCells(results(large).find("cri-floor", t.load.Name))))
	}
	printSection("Memory", "Peak MB by the size of the input, one run each.", []string{"Pipeline", "Load",
		fmt.Sprint(b.megabytes, " MB"), "Above the floor", fmt.Sprint(factor*b.megabytes, " MB"), "Above the floor"}, rows)
	return nil
}

// idle watches pipelines side by side after each has read a short log.
func (b *bench) idle(ctx context.Context) error {
	const window = 10 * time.Second
	trials, err := b.watchedTrials(1)
	trials = slices.DeleteFunc(trials, func(t *trial) bool { return t.load.Name != load.Incident.Name })
	if err != nil || len(trials) == 0 {
		return err
	}
	log.Print("idling")
	if err := inTurn(ctx, trials, func(ctx context.Context, t *trial, quiet func()) error {
		r, err := t.start(runOptions{flush: idleFlush})
		if err != nil {
			return err
		}
		defer r.close()
		before, err := r.finish(ctx)
		if err != nil {
			return err
		}
		quiet()
		if err := sleep(ctx, window); err != nil {
			return err
		}
		after, err := r.Usage()
		t.cpu, t.threads = figures.Series{after.CPUSeconds - before.CPUSeconds}, after.Threads
		return err
	}); err != nil {
		return err
	}

	var rows [][]string
	for _, t := range trials {
		rows = append(rows, []string{t.label()[0], fmt.Sprintf("%.1f", 1000*t.cpu[0]/window.Seconds()), fmt.Sprint(t.threads)})
	}
	printSection("Idle", fmt.Sprintf("Over %v, with `flush: %v`.", window, idleFlush), []string{"Pipeline", "CPU ms per second", "Threads"}, rows)
	return nil
}
