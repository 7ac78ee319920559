package otlp

import (
	"errors"
	"strconv"
	"testing"

	"klogstitch.example/klogstitch/internal/sink"
)

func TestExportedSpansAreForgotten(t *testing.T) {
	e := exportedSpans{refusals: map[uint64]string{}}
	items := make([][]byte, maxExported+100)
	for i := range items {
		items[i] = sink.AppendPart(sink.AppendPart(nil, []byte("resource")), []byte(strconv.Itoa(i)))
	}
	e.settle(items, sink.Result{}, sink.RetryAll(len(items), errors.New("down")))
	if len(e.refusals) != maxExported {
		t.Errorf("%d are remembered in an outage", len(e.refusals))
	}
	e.settle(items, sink.Result{}, sink.Result{})
	if len(e.refusals) != 0 {
		t.Errorf("%d are remembered after their delivery", len(e.refusals))
	}
}
