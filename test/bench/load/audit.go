// Real audit events, and copies of them that hold objects.

package load

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	jsoniter "github.com/json-iterator/go"

	"klogstitch.example/klogstitch/test/internal/project"
)

// Shares of the events. Together they hold about half of the bytes.
const objectShare, listShare, podsPerList = 0.05, 0.001, 200

// troubledShare of the load Quick is slow or failed.
const troubledShare = 0.01

type auditCorpus struct{ metadata, objects, lists, quick, troubled []*template }

func (c *auditCorpus) read() error {
	dir := project.Path("test", "bench", "load", "testdata")
	events, err := os.ReadFile(dir + "/audit.jsonl")
	if err != nil {
		return err
	}
	text, err := os.ReadFile(dir + "/pod.json")
	if err != nil {
		return err
	}
	pod := strings.TrimSpace(string(text))
	objects := `"requestObject":` + pod + `,"responseObject":` + pod + ","
	list := `"responseObject":{"kind":"PodList","apiVersion":"v1","items":[` + strings.Repeat(pod+",", podsPerList-1) + pod + "]},"

	for event := range strings.Lines(string(events)) {
		var times struct{ RequestReceivedTimestamp, StageTimestamp time.Time }
		if err := jsoniter.UnmarshalFromString(event, &times); err != nil {
			return fmt.Errorf("audit event %.120q: %w", event, err)
		}
		latency := times.StageTimestamp.Sub(times.RequestReceivedTimestamp)
		t := compileAudit(event, latency, "")
		if t.troubled {
			c.troubled = append(c.troubled, t)
		} else {
			c.quick = append(c.quick, t)
		}
		c.metadata = append(c.metadata, t)
		c.objects = append(c.objects, compileAudit(event, latency, objects))
		c.lists = append(c.lists, compileAudit(event, latency, list))
	}
	return nil
}

// compileAudit puts objects where the API server does: before the timestamps.
func compileAudit(event string, latency time.Duration, objects string) *template {
	if objects != "" {
		event = strings.Replace(event, `"level":"Metadata"`, `"level":"RequestResponse"`, 1)
	}
	t := &template{latency: latency, lines: 1, troubled: latency >= 500*time.Millisecond || strings.Contains(event, `"code":5`)}
	t.cut(event, []rule{uuidRule, {`"requestReceivedTimestamp":"[^"]+","stageTimestamp":"[^"]+"`, fixed(func(dst []byte, v *variation) []byte {
		const layout = "2006-01-02T15:04:05.000000Z"
		return fmt.Appendf(append(dst, objects...), `"requestReceivedTimestamp":%q,"stageTimestamp":%q`, v.now.Add(-latency).Format(layout), v.now.Format(layout))
	})}})
	return t
}

func (c *auditCorpus) pick(r *rand.Rand, quick bool) *template {
	switch draw := r.Float64(); {
	case quick && draw < troubledShare:
		return pick(r, c.troubled)
	case quick:
		return pick(r, c.quick)
	case draw < listShare:
		return pick(r, c.lists)
	case draw < listShare+objectShare:
		return pick(r, c.objects)
	default:
		return pick(r, c.metadata)
	}
}
