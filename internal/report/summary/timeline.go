// The timeline: buckets that widen as the log grows.

package summary

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
)

// bucketSeconds are the widths; each is a multiple of the one before, so that
// buckets merge exactly. After the last, the width doubles.
var bucketSeconds = []int64{1, 2, 10, 30, 60, 120, 600, 1800, 3600, 3 * 3600, 6 * 3600}

// maxLanes is how many servers and sources the timeline tells apart.
const maxLanes = 30

type lane struct {
	server string
	source report.Source
}

type timeline struct {
	level int
	slots map[int64]map[lane]*report.Bucket // by their start, in Unix seconds
	lanes map[lane]bool
}

func newTimeline(level int) timeline {
	return timeline{level, map[int64]map[lane]*report.Bucket{}, map[lane]bool{}}
}

func (t *timeline) width() int64 {
	last := len(bucketSeconds) - 1
	return bucketSeconds[min(t.level, last)] << max(0, t.level-last)
}

// at returns a lane's bucket of a time. What has no time goes into one that is not kept.
func (t *timeline) at(l lane, when time.Time) *report.Bucket {
	if when.IsZero() {
		return &report.Bucket{}
	}
	if !t.lanes[l] && len(t.lanes) >= maxLanes {
		l.server = "(other servers)"
	}
	start := when.Unix() - when.Unix()%t.width()
	if t.slots[start] == nil {
		if len(t.slots) >= maxBuckets {
			t.coarsen()
			return t.at(l, when)
		}
		t.slots[start] = map[lane]*report.Bucket{}
	}
	if t.slots[start][l] == nil {
		t.slots[start][l], t.lanes[l] = &report.Bucket{Time: time.Unix(start, 0).UTC()}, true
	}
	return t.slots[start][l]
}

func (t *timeline) coarsen() {
	coarse := newTimeline(t.level + 1)
	coarse.lanes = t.lanes
	for _, slot := range t.slots {
		for l, fine := range slot {
			addBucket(coarse.at(l, fine.Time), fine)
		}
	}
	*t = coarse
}

func addBucket(sum, b *report.Bucket) {
	sum.WebhookFailures += b.WebhookFailures
	sum.TimeoutLines += b.TimeoutLines
	sum.EtcdErrors += b.EtcdErrors
	sum.FailedRequests += b.FailedRequests
	for cause, peak := range b.Slow {
		addPeak(sum, cause, peak)
	}
	for condition, n := range b.Conditions {
		addCondition(sum, condition, n)
	}
}

func addCondition(b *report.Bucket, condition string, n int) {
	if b.Conditions == nil {
		b.Conditions = map[string]int{}
	}
	b.Conditions[condition] += n
}

func addPeak(b *report.Bucket, cause report.Cause, peak report.Peak) {
	if b.Slow == nil {
		b.Slow = map[report.Cause]report.Peak{}
	}
	b.Slow[cause] = report.Peak{Count: b.Slow[cause].Count + peak.Count, Max: max(b.Slow[cause].Max, peak.Max)}
}

func (t *timeline) add(e *incident.Event) {
	if e.Role > signal.ConditionLine || e.Class == kube.FailureDenied {
		return
	}
	switch b := t.at(lane{e.Server, e.Source}, e.End); e.Role {
	case signal.TimeoutLine:
		b.TimeoutLines++
	case signal.EtcdError:
		b.EtcdErrors += e.Lines
	case signal.FailedRequest:
		b.FailedRequests++
	case signal.WebhookFailure:
		b.WebhookFailures++
	case signal.ConditionLine:
		addCondition(b, e.Condition, e.Lines)
	default:
		cause, _, _ := e.Verdict()
		addPeak(b, cause, report.Peak{Count: 1, Max: e.Latency})
	}
}

func (t *timeline) fill(r *report.Report, logs *servers) {
	r.Timeline = report.Timeline{Width: report.Millis(t.width() * 1000), Buckets: []report.Bucket{}, Lanes: []report.Lane{}}
	lanes := map[lane][]report.Bucket{}
	for _, start := range slices.Sorted(maps.Keys(t.slots)) {
		sum := report.Bucket{Time: time.Unix(start, 0).UTC()}
		for l, b := range t.slots[start] {
			addBucket(&sum, b)
			lanes[l] = append(lanes[l], *b)
		}
		r.Timeline.Buckets = append(r.Timeline.Buckets, sum)
	}
	for l, buckets := range lanes {
		log := cmp.Or(logs.Rows[logKey(l.server, l.source)], logs.Rows[logKey(l.server, report.SourceAPIServer)], new(logRow))
		r.Timeline.Lanes = append(r.Timeline.Lanes, report.Lane{Server: l.server, Cluster: log.Cluster, Source: l.source, Buckets: buckets})
	}
	slices.SortFunc(r.Timeline.Lanes, func(x, y report.Lane) int {
		return cmp.Or(cmp.Compare(x.Server, y.Server), slices.Index(report.Sources, x.Source)-slices.Index(report.Sources, y.Source))
	})
}
