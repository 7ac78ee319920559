// Package load makes API server logs of any size from real ones, with ids,
// times and names varied, and knows which records they must give.
package load

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"time"
)

// Mix says which share of a log's events are of each kind. The rest are plain entries.
type Mix struct {
	Name                           string
	CRI                            bool // each line has a container runtime's prefix
	traces, failures, audit, quick float64
}

// The loads. A trace has about four lines, and a failure two.
var (
	Ordinary = Mix{Name: "ordinary", traces: 0.02, failures: 0.01}
	Incident = Mix{Name: "incident", traces: 0.70, failures: 0.10}
	Audit    = Mix{Name: "audit", audit: 1}
	Quick    = Mix{Name: "quick", quick: 1}
	Soak     = Mix{Name: "soak", traces: 0.55, failures: 0.10, quick: 0.20}
)

// Generator writes an endless log, the same for the same seed.
type Generator struct {
	Want Tally // of all that Append has given
	// Requests counts the audit events, and Troubled those that were slow or failed.
	Requests, Troubled int64

	mix    Mix
	corpus *corpus
	random *rand.Rand
	now    time.Time
	entry  []byte
}

// New reads the real logs of the checkout.
func New(mix Mix, seed uint64) (*Generator, error) {
	c, err := readCorpus()
	if err != nil {
		return nil, err
	}
	start := time.Date(2025, time.April, 20, 0, 0, 0, 0, time.UTC)
	return &Generator{mix: mix, corpus: c, random: rand.New(rand.NewPCG(seed, 0)), now: start}, nil
}

// Append adds the whole lines of one event.
func (g *Generator) Append(dst []byte) []byte {
	r := g.random
	g.now = g.now.Add(time.Duration(1+r.IntN(20_000)) * time.Microsecond)
	v := variation{now: g.now, host: 1 + r.Int64N(254)}
	switch draw := r.Float64(); {
	case draw < g.mix.traces:
		v.uuid = uuid(r)
		v.traceID, v.slowdown = int64(r.Int32()), 1+3*r.Float64()
		v.suffix, v.prefix = fmt.Sprintf("-%05x", r.IntN(1<<20)), webhookPrefix(r)
		return g.render(dst, pick(r, g.corpus.traces), &v)
	case draw < g.mix.traces+g.mix.failures:
		v.prefix = webhookPrefix(r)
		for _, t := range pick(r, g.corpus.failures) {
			dst = g.render(dst, t, &v)
			v.now = v.now.Add(30 * time.Microsecond)
		}
		return dst
	case draw < g.mix.traces+g.mix.failures+g.mix.audit+g.mix.quick:
		v.uuid, v.slowdown = uuid(r), 1
		t := g.corpus.audit.pick(r, g.mix.quick > 0)
		g.Requests++
		if t.troubled {
			g.Troubled++
		}
		return g.render(dst, t, &v)
	default:
		return g.render(dst, pick(r, g.corpus.plain), &v)
	}
}

func (g *Generator) render(dst []byte, t *template, v *variation) []byte {
	var want Record
	g.entry, want = t.render(g.entry[:0], v)
	g.Want.Add(want)
	return g.appendLines(dst, g.entry)
}

func (g *Generator) appendLines(dst, text []byte) []byte {
	for line := range bytes.Lines(text) {
		if g.mix.CRI {
			// The runtime reads a line a moment after it was logged, and notes nanoseconds.
			dst = append(g.now.Add(41_237).AppendFormat(dst, time.RFC3339Nano), " stderr F "...)
		}
		dst = append(dst, line...)
	}
	return dst
}

func uuid(r *rand.Rand) string {
	a, b := r.Uint64(), r.Uint64()
	return fmt.Sprintf("%08x-%04x-4%03x-a%03x-%012x", a>>32, uint16(a), a>>16&0xfff, b&0xfff, b>>16)
}

func webhookPrefix(r *rand.Rand) string { return fmt.Sprintf("team%d.", r.IntN(8)) }

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }
