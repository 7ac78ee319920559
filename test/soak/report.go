//go:build linux

// What the soak prints at its end.

package main

import (
	"fmt"
	"time"

	"klogstitch.example/klogstitch/test/bench/figures"
)

func (s *soak) report() {
	fmt.Printf("%s, %v at %d lines a second, %d rotations, %d hot reloads.\n",
		s.host.Version, s.elapsed.Round(time.Second), s.rate, s.writer.rotations, s.reloads)

	written := s.writer.generator.Want.Traces - s.writer.generator.Requests // a Tally takes all that has a latency for a trace
	figures.Table(fmt.Sprintf("Traces written: %d. Audit events: %d.", written, s.writer.generator.Requests),
		"Lane", "Lines written", "Missing", "Twice or changed", "Whole traces", "Torn traces", "Records marked incomplete", "Requests in usage", "Incidents")
	for _, l := range s.writer.ledgers {
		a := l.balance()
		traces := []string{fmt.Sprint(a.traces), fmt.Sprint(int(written) - a.traces), fmt.Sprint(a.torn), fmt.Sprint(a.requests), fmt.Sprint(a.opened)}
		if l == s.control {
			traces = make([]string, len(traces))
		}
		figures.Row(append([]string{l.name, fmt.Sprint(a.written), fmt.Sprint(a.missing), fmt.Sprint(a.surplus)}, traces...)...)
	}

	const quarters = 4
	if len(s.samples) < quarters {
		return
	}
	figures.Table("Medians of a sample each second, with the lowest and highest value.", "Quarter", "Resident MB", "Threads", "Open files")
	var medians [quarters]float64
	for q := range quarters {
		var memory, threads, files figures.Series
		for _, u := range s.samples[q*len(s.samples)/quarters : (q+1)*len(s.samples)/quarters] {
			memory, threads, files = append(memory, u.MemoryMB), append(threads, float64(u.Threads)), append(files, float64(u.OpenFiles))
		}
		medians[q] = memory.Median()
		figures.Row(fmt.Sprint(q+1), memory.Spread(1), threads.Spread(0), files.Spread(0))
	}
	fmt.Printf("\nMemory from the first quarter to the last: %+.1f MB. CPU: %.1f%% of a core.\n",
		medians[quarters-1]-medians[0], 100*s.samples[len(s.samples)-1].CPUSeconds/s.elapsed.Seconds())
}
