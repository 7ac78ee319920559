// Percentiles in bounded memory.

package summary

import (
	"math"

	"github.com/DataDog/sketches-go/ddsketch"

	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/top"
)

const (
	accuracy = 0.01
	maxBins  = 1024 // nine orders of magnitude; past that, the fastest are lumped
)

type durations struct {
	first           [4]report.Millis // most rows have no more, and a sketch is costly
	sketch          *ddsketch.DDSketch
	count           int
	min, max, total report.Millis
}

func (d *durations) Weight() float64 { return float64(d.total) }

func (d *durations) add(m report.Millis) {
	if d.count == 0 {
		d.min = m
	}
	if d.count < len(d.first) {
		d.first[d.count] = m
	} else {
		_ = d.sketched().Add(float64(m)) // fails only far beyond any time.Duration
	}
	d.count++
	d.min, d.max, d.total = min(d.min, m), max(d.max, m), d.total+m
}

func (d *durations) sketched() *ddsketch.DDSketch {
	if d.sketch == nil {
		d.sketch, _ = ddsketch.LogCollapsingLowestDenseDDSketch(accuracy, maxBins) // fails only for a wrong accuracy
		for _, m := range top.First(d.first[:], d.count) {
			_ = d.sketch.Add(float64(m))
		}
	}
	return d.sketch
}

func (d *durations) stats() report.Stats {
	return report.Stats{
		Count: d.count, Max: d.max, Total: d.total,
		P50: d.percentile(50), P90: d.percentile(90), P99: d.percentile(99),
	}
}

// percentile uses the nearest rank. The sketch rounds ranks down, which would
// make the faster of two requests their 99th percentile.
func (d *durations) percentile(p int) report.Millis {
	switch rank := (p*d.count + 99) / 100; rank {
	case d.count: // also where there is none
		return d.max
	case 1:
		return d.min
	default:
		value, _ := d.sketched().GetValueAtQuantile((float64(rank) - 0.5) / float64(d.count-1))
		return min(max(report.Millis(math.Round(value*10)/10), d.min), d.max)
	}
}
