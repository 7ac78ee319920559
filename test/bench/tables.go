//go:build linux

// The tables of the throughput part.

package main

import (
	"fmt"
	"slices"

	"klogstitch.example/klogstitch/test/bench/figures"
)

type results []*trial

// find returns nil for a trial that was not run. Its cells stay empty.
func (rs results) find(name, load string) *trial {
	for _, t := range rs {
		if t.name == name && t.load.Name == load {
			return t
		}
	}
	return nil
}

func (rs results) print(rounds int) {
	rs.printSummary(rounds)
	for _, g := range groups {
		rs.printGroup(g)
	}
}

func (rs results) printSummary(rounds int) {
	loads := []string{"ordinary", "incident", "audit", "quick"}
	var rows [][]string
	row := func(title, name string, cell func(t *trial, find func(string) *trial) string) {
		cells := make([]string, len(loads))
		for i, load := range loads {
			if t := rs.find(name, load); t != nil {
				cells[i] = cell(t, func(other string) *trial { return rs.find(other, load) })
			}
		}
		if slices.Max(cells) != "" {
			rows = append(rows, append([]string{title}, cells...))
		}
	}
	cpu := func(t *trial, find func(string) *trial) string { return t.cpuRatio(find("unwrap")) }
	sent := func(t *trial, find func(string) *trial) string { return t.sentRatio(find("unwrap")) }
	speed := func(t *trial, _ func(string) *trial) string { return t.speed() }
	row("CPU of `deploy/base`; only unwrapping CRI and adding the node = 1", "shipped", cpu)
	row("CPU with `compact`; only unwrapping = 1", "compact", cpu)
	row("JSON bytes of `deploy/base`; the lines unparsed = 1", "shipped", sent)
	row("JSON bytes with `compact`; the lines unparsed = 1", "compact", sent)
	row("CPU above the floor for the stock pipeline's fields; that pipeline = 1", "fields", func(t *trial, find func(string) *trial) string {
		return t.ratioAbove(find("floor"), find("stock"))
	})
	row("CPU with `incidents: on`; off = 1", "on", func(t *trial, find func(string) *trial) string { return t.cpuRatio(find("off")) })
	row("CPU with `min_latency`, `incidents` and `usage_interval`; tail with the JSON parser = 1", "live", func(t *trial, find func(string) *trial) string {
		return t.cpuRatio(find("json"))
	})
	row("`klogstitch parse`, MB per CPU second", "parse", speed)
	row("Fluent Bit with the filter, MB per CPU second", "audit", speed)
	printSection("Summary", fmt.Sprintf("Medians of %d rounds. In brackets, the range of the middle half of the rounds.", rounds),
		[]string{"Figure", "`ordinary`", "`incident`", "`audit`", "`quick`"}, rows)
}

func (rs results) printGroup(g group) {
	var megabytes int64
	var rows [][]string
	for _, t := range rs {
		if t.group != g.name {
			continue
		}
		floor, unit := rs.find(g.floor, t.load.Name), rs.find(g.unit, t.load.Name)
		row := append(t.label(), fmt.Sprintf("%.3f", slices.Min(t.cpu)), fmt.Sprintf("%.3f", t.cpu.Median()),
			t.cpuRatio(unit), fmt.Sprintf("%.1f", float64(t.sentBytes)/1e6))
		if g.floor != "" {
			row = append(row, t.memoryCells(floor)...)
		}
		megabytes, rows = t.load.Bytes/1e6, append(rows, row)
	}
	format := "plain"
	if g.cri {
		format = "CRI"
	}
	printSection(g.title, fmt.Sprintf("%d MB of %s lines.", megabytes, format),
		[]string{"Pipeline", "Load", "Lowest CPU s", "Median CPU s", "CPU, `" + g.unit + "` = 1", "MB sent", "Peak MB", "Above the floor"}, rows)
}

// printSection leaves out the last columns where the rows are shorter.
func printSection(heading, caption string, columns []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	fmt.Printf("\n## %s\n", heading)
	figures.Table(caption, columns[:len(rows[0])]...)
	for _, row := range rows {
		figures.Row(row...)
	}
}

func (t *trial) label() []string {
	return []string{"`" + t.name + "`: " + t.title, "`" + t.load.Name + "`"}
}

func (t *trial) speed() string {
	megabytes := float64(t.load.Bytes) / 1e6
	return fmt.Sprintf("%s, at best %.0f", perRound(0, func(i int) float64 { return megabytes / t.cpu[i] }, t), megabytes/slices.Min(t.cpu))
}

func (t *trial) cpuRatio(unit *trial) string {
	if t == unit {
		return "1"
	}
	return perRound(2, func(i int) float64 { return t.cpu[i] / unit.cpu[i] }, t, unit)
}

func (t *trial) ratioAbove(floor, unit *trial) string {
	return perRound(2, func(i int) float64 { return (t.cpu[i] - floor.cpu[i]) / (unit.cpu[i] - floor.cpu[i]) }, t, floor, unit)
}

// perRound takes a figure within each round, where runs are close in time and
// so meet the machine at the same speed.
func perRound(decimals int, figure func(round int) float64, needs ...*trial) string {
	if slices.Contains(needs, nil) {
		return ""
	}
	var values figures.Series
	for round := range needs[0].cpu {
		values = append(values, figure(round))
	}
	return values.Quartiles(decimals)
}

func (t *trial) sentRatio(unit *trial) string {
	if unit == nil {
		return ""
	}
	return fmt.Sprintf("%.2f", float64(t.sentBytes)/float64(unit.sentBytes))
}

// memoryCells gives the median peak, and how far that is above the floor's.
func (t *trial) memoryCells(floor *trial) []string {
	cells := []string{fmt.Sprintf("%.0f", t.peak.Median()), ""}
	if floor != nil && floor != t {
		cells[1] = fmt.Sprintf("%.0f", t.peak.Median()-floor.peak.Median())
	}
	return cells
}
