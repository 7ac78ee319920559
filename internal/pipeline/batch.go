// audit_batches: each item of the audit webhook's batch becomes an event of its
// own, with the batch's time and other keys, and the item as its line.

package pipeline

import (
	"slices"
	"time"

	"github.com/tinylib/msgp/msgp"

	"klogstitch.example/klogstitch/internal/event"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/scan"
)

const (
	// maxRepeatedBytes bounds what the items of one batch repeat, so that a small
	// request cannot fill the host's memory. The server's default batch of 400 may repeat 160 KiB.
	maxRepeatedBytes = 64 << 20
	// itemOverhead is about what a record takes beside its line and its event's keys.
	itemOverhead = 256
)

// isBatch takes an event whose line, if it has one, was taken out.
func isBatch(e *event.Event, line []byte, hasLine bool) bool {
	if hasLine {
		return scan.HasPrefix(line, "{") && kube.MayBeAuditBatch(line)
	}
	return isParsedBatch(e.Members)
}

func isParsedBatch(members []event.Member, under ...string) bool {
	return string(event.TextAt(members, append(under, "kind")...)) == kube.AuditBatchKind &&
		scan.HasPrefix(event.TextAt(members, append(under, "apiVersion")...), kube.AuditGroup)
}

// splitBatch reports false if the current event must go on whole. key is nil if it has no line.
func (p *Pipeline) splitBatch(chunk *Chunk, key, line []byte, now time.Time) bool {
	e := &p.event
	if !p.config.SplitBatches || e.Kind != event.Log || key == nil && p.mustStay(e, "message") {
		return false
	}
	if key == nil {
		p.rebuild(e, func(key string) bool { return slices.Contains(kube.AuditBatchKeys, key) })
		key, line = []byte(p.config.LogKeys[0]), p.parsed
	}
	var batch kube.AuditBatch
	if !batch.Read(line) {
		return false
	}
	keys := keysBesideBatch(e.Members)
	start := msgp.AppendStringFromBytes(msgp.AppendMapHeader(slices.Clone(e.Header), uint32(1+len(keys))), key)
	end := event.AppendMembers(nil, keys)
	if len(batch.Items) > maxRepeatedBytes/(len(start)+len(end)+len(batch.Others)+itemOverhead) {
		return false
	}

	// After a panic it is the whole batch that goes on, or its later items would be lost.
	defer func(whole []byte) { _, _ = e.Read(whole) }(e.Bytes)
	var text, encoded []byte
	for _, item := range batch.Items {
		text = batch.AppendEvent(text[:0], item)
		encoded = append(msgp.AppendStringFromBytes(append(encoded[:0], start...), text), end...)
		_, _ = e.Read(encoded) // made of parts that were read before
		e.Remove(0)
		p.line.Whole, p.line.Partial = true, false
		p.setLine(chunk, key, text)
		p.parser.Feed(p.line, now) // never offered: an item that is no audit event must be redacted too
		p.counts.lines++
	}
	return true
}

// keysBesideBatch also leaves out the parsed copy that the kubernetes filter's merge_log puts beside a line.
func keysBesideBatch(members []event.Member) []event.Member {
	merged := isParsedBatch(members)
	return slices.DeleteFunc(slices.Clone(members), func(m event.Member) bool {
		return merged && slices.Contains(kube.AuditBatchKeys, string(m.Key)) || isParsedBatch([]event.Member{m}, string(m.Key))
	})
}

func (p *Pipeline) warnOfBatch() {
	if p.warnedOfBatch {
		return
	}
	p.warnedOfBatch = true
	advice := "set audit_batches: split to get a record for each of its events"
	if p.config.SplitBatches {
		advice = "it is empty, broken, too large, enriched already, or still in a container runtime's wrapper"
	}
	p.log.Warn("a batch of the audit webhook passed unread: " + advice)
}
