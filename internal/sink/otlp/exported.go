// The spans that need no retry, though the log record of their item does.

package otlp

import (
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"klogstitch.example/klogstitch/internal/sink"
)

// maxExported is some 200 MB of items that wait, and takes 4 MB to remember.
// There must be a bound, since Fluent Bit does not say when it drops a chunk.
const maxExported = 1 << 16

type exportedSpans struct {
	mutex    sync.Mutex
	refusals map[uint64]string // by the hash of an item's spans; empty if they were accepted
}

func (e *exportedSpans) has(spans []byte) bool {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	_, ok := e.refusals[xxh3.Hash(spans)]
	return ok
}

// settle joins the results of the two signals. An item that must be retried is
// remembered, and a refusal of its spans is counted when its log record is done.
func (e *exportedSpans) settle(items [][]byte, ofSpans, result sink.Result) sink.Result {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for i, item := range items {
		_, member := sink.CutPart(item)
		spans, _ := sink.CutPart(member)
		if len(spans) == 0 {
			continue
		}
		key := xxh3.Hash(spans)
		refusal, known := e.refusals[key]
		delete(e.refusals, key)
		if !known && ofSpans.Refused > 0 { // an answer says how many, not which
			refusal = ofSpans.Reasons[0]
			ofSpans.Refused--
		}
		if _, retried := slices.BinarySearch(result.Retry, i); retried {
			e.refusals[key] = refusal
		} else if refusal != "" {
			result.Refuse(1, refusal)
		}
	}
	for key := range e.refusals { // in random order
		if len(e.refusals) <= maxExported {
			break
		}
		delete(e.refusals, key)
	}
	result.Refused = min(result.Refused, len(items)-len(result.Retry)) // both signals may have refused a record
	return result
}
