// Clocks that differ. A slow request and etcd's line about it take the same time and end
// together, so where such pairs all end some seconds apart, that is the difference.

package summary

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
)

const (
	maxSkew = 10 * time.Second
	// minSkew is more than the two may end apart on one clock.
	minSkew = time.Second
	// overhead is how much the times of a request and of its call to etcd may differ.
	overhead report.Millis = 30
	// maxWaits is how many are compared, of the servers' logs and of etcd's.
	maxWaits = 512
)

type skews struct {
	requests, lines []wait
	ahead           map[*logRow]time.Duration // of etcd's logs
}

type wait struct {
	end     time.Time
	latency report.Millis
	key     string // or the request's resource
	log     *logRow
}

func (k *skews) see(s *signal.Signal, log *logRow) {
	mayBeEtcds := s.IsSlow() && (s.Cause == report.Storage || s.Cause == report.Other)
	if mayBeEtcds && len(k.requests) < maxWaits {
		k.requests = append(k.requests, wait{s.End, s.Latency, s.Resource, log})
	} else if s.Source == report.SourceEtcd && s.Latency > 0 && len(k.lines) < maxWaits {
		k.lines = append(k.lines, wait{s.End, s.Latency, s.EtcdKey, log})
	}
}

// estimate takes an offset at which most of a log's waits end with a request, and twice as many as without one.
// Waits that recur at an interval also fit at its multiples, but no better.
func (k *skews) estimate() {
	slices.SortFunc(k.requests, func(x, y wait) int { return x.end.Compare(y.end) })
	byLog := map[*logRow][]wait{}
	for _, line := range k.lines {
		byLog[line.log] = append(byLog[line.log], line)
	}
	k.ahead = map[*logRow]time.Duration{}
	for log, lines := range byLog {
		k.choose(log, lines, k.candidates(lines), max(2*k.fitting(lines, 0), len(lines)/2))
	}
	// Members often share a clock, so an offset that one log has proved needs less proof in another.
	proved := slices.Sorted(maps.Values(k.ahead))
	for log, lines := range byLog {
		if k.ahead[log] == 0 {
			k.choose(log, lines, proved, k.fitting(lines, 0))
		}
	}
}

// choose takes the offset that fits most lines, if those are more than least.
func (k *skews) choose(log *logRow, lines []wait, offsets []time.Duration, least int) {
	for _, offset := range offsets {
		if fit := k.fitting(lines, offset); fit > least {
			least, k.ahead[log] = fit, offset
		}
	}
}

// candidates are the offsets between a line and a request of its length, if several pairs have them.
func (k *skews) candidates(lines []wait) (offsets []time.Duration) {
	pairs := map[time.Duration]int{}
	for _, line := range lines {
		for request := range k.matching(line, 0, maxSkew) {
			if offset := line.end.Sub(request.end); request.latency < line.latency+overhead && offset.Abs() >= minSkew {
				pairs[offset.Round(incident.Together)]++
				if pairs[offset.Round(incident.Together)] == 2 {
					offsets = append(offsets, offset)
				}
			}
		}
	}
	return offsets
}

func (k *skews) fitting(lines []wait, offset time.Duration) (count int) {
	for _, line := range lines {
		for range k.matching(line, offset, incident.Together) {
			count++
			break
		}
	}
	return count
}

// matching yields the requests that may have waited for a line, if its log is so far ahead.
func (k *skews) matching(line wait, offset, margin time.Duration) iter.Seq[wait] {
	return func(yield func(wait) bool) {
		end := line.end.Add(-offset)
		first, _ := slices.BinarySearchFunc(k.requests, end.Add(-margin), func(w wait, t time.Time) int { return w.end.Compare(t) })
		for _, request := range k.requests[first:] {
			fits := request.latency > line.latency-overhead && request.log.Cluster == line.log.Cluster && (line.key == "" || kube.IsKeyOf(request.key, line.key))
			if request.end.Sub(end) > margin || fits && !yield(request) {
				return
			}
		}
	}
}

func (k *skews) corrected(p report.Period, log *logRow) report.Period {
	if ahead := k.ahead[log]; ahead != 0 && !p.End.IsZero() {
		return report.Period{Start: p.Start.Add(-ahead), End: p.End.Add(-ahead)}
	}
	return p
}

func (w *writer) clocksDiffer(k *skews) {
	if len(k.ahead) == 0 {
		return
	}
	f := w.add(report.KindTimesDiffer, report.Info)
	f.Title, f.Next = "The clocks of etcd and the API server seem to differ, so etcd's times were corrected.", []string{"Check the time synchronisation on each control-plane node."}
	for _, log := range slices.SortedFunc(maps.Keys(k.ahead), func(x, y *logRow) int { return cmp.Compare(x.Name, y.Name) }) {
		f.show("In %s, the same waits end %+.1f s from those of the requests.", log.Name, k.ahead[log].Seconds())
	}
}
