package output

import (
	"strings"
	"testing"

	"klogstitch.example/klogstitch/internal/pipeline"
)

func TestEachItemOfABatchArrivesOnceAfterARetry(t *testing.T) {
	const item = `{"auditID":"a","stage":"ResponseComplete","requestURI":"/"}`
	r := newFixture(t)
	defer r.Close()
	r.config.SplitBatches = true
	chunk := pipeline.Chunk{Tag: []byte("a"), Events: parsed(t,
		`{"kind":"EventList","apiVersion":"audit.k8s.io/v1","items":[`+strings.Repeat(item+",", 3)+item+"]}")}
	calls := 0
	r.back.change(func() { r.back.fails = func() bool { calls++; return calls == 2 || calls == 3 } })
	if r.Flush(chunk, 1) {
		t.Fatal("the planted failure was not seen")
	}
	if !r.Flush(chunk, 1) {
		t.Fatal("the retry failed")
	}
	const audit = `"record_type":"audit"`
	r.require(t, audit, audit, audit, audit)
}
