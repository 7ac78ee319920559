// etcd's own log. The text of 3.4 is given the fields of the later JSON, so
// that one function reads both.

package parser

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"time"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/parser/internal/klog"
)

func readEtcdEntry(b *builder) bool {
	r := &b.record
	isEtcds := r.Component == kube.ComponentEtcd || kube.IsEtcdEntry(r.Caller, fieldValue(r.Fields, "logger"), r.Message) ||
		!b.entry.Offered && kube.IsEtcdBackendEntry(r.Caller, r.Message)
	if !isEtcds {
		return false
	}
	r.Err = fieldValue(r.Fields, "error")
	detail := r.Err
	for _, key := range [...]string{"alarm", "reason"} {
		if detail == nil {
			detail = fieldValue(r.Fields, key)
		}
	}
	b.said.Read(r.Message, detail, kube.VoiceEtcd)
	describeEtcdLine(b)
	return true
}

func readEtcdText(b *builder) bool {
	r := &b.record
	line, ok := klog.ParseEtcdLine(r.Message)
	switch {
	case b.entry.Fragment:
		return false
	case ok:
		r.Level, r.Message = line.Level, line.Message
		r.Time = timeInHintedZone(line.At(b.calendar.Zone), b.entry.Hint)
		b.addField(loggerKey, line.Package)
	case r.Component != kube.ComponentEtcd: // under systemd it leaves the header to the journal
		return false
	}
	if readEtcdTextRequest(b) {
		b.said = kube.Statement{Condition: kube.EtcdSlowRequest, Event: kube.EventSlowApply}
	} else {
		b.said.Read(r.Message, r.Err, kube.VoiceEtcd)
	}
	if !ok && b.said.Condition == "" && b.said.Event != kube.EventDefragStarted {
		return false
	}
	readEtcdTextDetails(b)
	r.Fields = b.fields
	describeEtcdLine(b)
	return true
}

// readEtcdTextDetails finds the time or the error that a condition comes with.
func readEtcdTextDetails(b *builder) {
	r, began := &b.record, &b.entry.Stream.DefragStart
	b.setTime()
	switch b.said.Condition {
	case kube.EtcdSlowDisk:
		if took, isSync := scan.CutPrefix(r.Message, "sync duration of "); isSync {
			b.addField(tookKey, scan.Until(took, ','))
		}
	case kube.EtcdSlowCompaction:
		if took, ok := scan.After(r.Message, "(took "); ok {
			b.addField(tookKey, scan.Until(took, ')'))
		}
	case kube.EtcdDefrag:
		if !began.IsZero() && r.Time.After(*began) {
			b.addField(tookKey, []byte(r.Time.Sub(*began).String()))
		}
		*began = time.Time{}
	case kube.EtcdPeerUnreachable:
		r.Err, _ = scan.After(r.Message, "could not connect: ")
	}
	if b.said.Event == kube.EventDefragStarted {
		*began = r.Time
	}
}

// timeInHintedZone prefers a wrapper's time to one that is a zone's offset away from it.
func timeInHintedZone(at, hint time.Time) time.Time {
	if offset := hint.Sub(at).Round(15 * time.Minute); !hint.IsZero() && offset.Abs() <= 14*time.Hour && hint.Sub(at.Add(offset)).Abs() < time.Minute {
		return at.Add(offset)
	}
	return at
}

var loggerKey, tookKey, requestKey, responseKey = []byte("logger"), []byte("took"), []byte("request"), []byte("response")

// readEtcdTextRequest reads:
//
//	[read-only range ]request "…" with result "…" took too long (1.2s) to execute
func readEtcdTextRequest(b *builder) bool {
	r := &b.record
	if scan.HasPrefix(r.Message, "failed to apply request ") {
		if i := bytes.LastIndex(r.Message, []byte(" to execute, err is ")); i >= 0 {
			r.Err = r.Message[i+len(" to execute, err is "):]
		}
		return false
	}
	rest, _ := scan.CutPrefix(r.Message, "read-only range ")
	rest, isRequest := scan.CutPrefix(rest, "request ")
	request, rest, _ := scan.CutQuoted(rest, &b.text)
	rest, _ = scan.CutPrefix(rest, " with result ")
	result, rest, _ := scan.CutQuoted(rest, &b.text)
	took, isSlow := scan.CutPrefix(rest, " took too long (")
	if !isRequest || !isSlow {
		return false
	}
	b.addField(tookKey, scan.Until(took, ')'))
	b.addField(requestKey, request)
	if err, failed := scan.CutPrefix(result, "error:"); failed {
		r.Err = err
	} else {
		b.addField(responseKey, result)
	}
	return true
}

func describeEtcdLine(b *builder) {
	r := &b.record
	r.Component, r.Condition = kube.ComponentEtcd, b.said.Condition
	switch b.said.Event {
	case kube.EventSlowApply:
		request := fieldValue(r.Fields, "request")
		r.Etcd.Key, r.Etcd.Op = kube.EtcdRequestKey(request), kube.EtcdRequestOperation(request)
		r.Latency.Value, r.Latency.Valid = scan.ParseDuration(fieldValue(r.Fields, "took"))
		b.applies.add(b.slowRequest())
	case kube.EventSlowCall:
		if r.Level == klog.LevelInfo || r.Level == "debug" { // at the debug level it logs every call
			r.Condition = ""
			return
		}
		r.Etcd.Key, r.Etcd.Op = kube.EtcdRequestKey(fieldValue(r.Fields, "request content")), grpcMethod(fieldValue(r.Fields, "response type"))
		r.Latency.Value, r.Latency.Valid = scan.ParseDuration(fieldValue(r.Fields, "time spent"))
		r.Webhook.Duplicate = b.applies.take(b.slowRequest())
	case kube.EventDroppedMessage:
		if string(fieldValue(r.Fields, "remote-peer-active")) == "false" {
			r.Condition = kube.EtcdPeerUnreachable
		}
	case kube.EventLeaderLost:
		b.failures.add(b.entry.Stream.ID, nil, lostLeader)
	case kube.EventLeaderElected:
		if b.failures.take(b.entry.Stream.ID, nil, lostLeader) {
			r.Condition = kube.EtcdLeaderChanged
		}
	}
	switch r.Condition {
	case kube.EtcdSlowCompaction:
		if took, _ := scan.ParseDuration(fieldValue(r.Fields, "took")); took < kube.SlowCompaction {
			r.Condition = ""
		}
	case kube.EtcdPeerUnreachable, kube.EtcdClockDrift:
		r.ConditionSubject = b.said.Subject
		for _, key := range [...]string{"peer-id", "remote-peer-id"} {
			if id := fieldValue(r.Fields, key); id != nil {
				r.ConditionSubject = id
			}
		}
	}
}

var lostLeader = []byte(kube.EtcdNoLeader)

// slowRequest is a request of one member, and the time that a line gives for it.
type slowRequest struct {
	hash       uint64
	start, end int64
}

func (b *builder) slowRequest() slowRequest {
	r := &b.record
	end := r.Time
	if b.entry.JSON != nil {
		end = cmp.Or(klog.ParseJSONTime(b.entry.JSON.Time, b.calendar.Zone), b.entry.Hint)
	}
	hash := (b.entry.Stream.ID*31+maphash.Bytes(failureSeed, r.Etcd.Op))*31 + maphash.Bytes(failureSeed, r.Etcd.Key) | 1
	return slowRequest{hash, end.Add(-r.Latency.Value).UnixNano(), end.UnixNano()}
}

// applyMemory holds the latest slow applies. The line about the whole call
// follows within microseconds, but after a stall hundreds end at once.
type applyMemory struct {
	applies [512]slowRequest
	next    int
}

func (m *applyMemory) add(apply slowRequest) {
	m.applies[m.next] = apply
	m.next = (m.next + 1) % len(m.applies)
}

// take reports whether an apply lies within the call, and forgets the longest
// such: a shorter one may be all that fits a shorter call for the same key.
func (m *applyMemory) take(call slowRequest) bool {
	var found *slowRequest
	for i := range m.applies {
		apply := &m.applies[i]
		fits := apply.hash == call.hash && apply.end > call.start && apply.end-apply.start <= call.end-call.start
		if fits && (found == nil || apply.end-apply.start > found.end-found.start) {
			found = apply
		}
	}
	if found != nil {
		found.hash = 0
	}
	return found != nil
}
