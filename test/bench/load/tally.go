// Sums that tell whether a pipeline gave the expected records, in any order.

package load

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strings"

	jsoniter "github.com/json-iterator/go"
	"github.com/zeebo/xxh3"
)

// Record is what every enriching pipeline must find in an entry.
type Record struct {
	Level       string  `json:"level"` // only its first letter counts
	Caller      string  `json:"caller"`
	LatencyMs   float64 `json:"latency_ms"`
	EtcdKey     string  `json:"etcd_key"`
	WebhookName string  `json:"webhook_name"`
	Lines       int     `json:"-"`
}

// Tally counts records and sums the hashes of their fields.
type Tally struct {
	Lines, Records, Traces, TraceLines          int64
	LatencyNanos                                int64
	LevelSum, CallerSum, EtcdKeySum, WebhookSum uint64
}

// Add counts a record.
func (t *Tally) Add(r Record) {
	t.Records++
	t.Lines += int64(r.Lines)
	if r.LatencyMs > 0 {
		t.Traces++
		t.TraceLines += int64(r.Lines)
		t.LatencyNanos += int64(math.Round(r.LatencyMs * 1e6))
	}
	if r.Level != "" {
		const lowerCase = 0x20
		t.LevelSum += xxh3.Hash([]byte{r.Level[0] | lowerCase})
	}
	t.CallerSum += xxh3.HashString(r.Caller)
	t.EtcdKeySum += xxh3.HashString(r.EtcdKey)
	t.WebhookSum += xxh3.HashString(r.WebhookName)
}

// ReadTally counts JSON records, one a line, and their bytes. Their text is in message or in log.
// Incident and usage records, which no line gives, count only as bytes.
func ReadTally(r io.Reader) (tally Tally, size int64, err error) {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 1<<20), 1<<24)
	for lines.Scan() {
		var record struct {
			Record
			Message string `json:"message"`
			Log     string `json:"log"`
			Type    string `json:"record_type"`
		}
		if err := jsoniter.ConfigFastest.Unmarshal(lines.Bytes(), &record); err != nil {
			_, _ = io.Copy(io.Discard, r) // or the writer would wait for ever
			return tally, size, fmt.Errorf("record %d: %w", tally.Records+1, err)
		}
		record.Lines = 1 + strings.Count(strings.TrimSuffix(record.Message+record.Log, "\n"), "\n")
		if record.Type != "incident" && record.Type != "usage" {
			tally.Add(record.Record)
		}
		size += int64(len(lines.Bytes())) + 1
	}
	return tally, size, lines.Err()
}
