// Finished records that wait for the next call with their tag.

package filter

import (
	"fmt"
	"time"

	"klogstitch.example/klogstitch/internal/event"
)

// deferredOverhead stands for a tag's place in the maps and its request.
const deferredOverhead = 400

// deferred holds the records of one tag.
type deferred struct {
	chunkWriter
	wakeup Wakeup
}

func (d *deferred) size() int {
	return deferredOverhead + len(d.wakeup.Tag) + len(d.wakeup.Event) + len(d.wakeup.line) + len(d.events)
}

// deferredFor returns the records of wakeup's tag. A caller that adds to them
// must add to deferredBytes.
func (f *Filter) deferredFor(wakeup Wakeup) *deferred {
	d := f.deferred[wakeup.Tag]
	if d == nil {
		d = &deferred{wakeup: wakeup}
		f.deferred[wakeup.Tag] = d
		f.deferredBytes += d.size()
	}
	return d
}

// takeDeferred removes the records of a tag and returns them.
func (f *Filter) takeDeferred(tag []byte) []byte {
	d := f.deferred[string(tag)]
	if d == nil {
		return nil
	}
	delete(f.deferred, string(tag))
	f.deferredBytes -= d.size()
	return d.events
}

// appendOrphans is for the incident and usage records after a reload, until the next line. Their old input is gone,
// and a wake-up on another might miss this filter. So they are appended as they are, and the earlier filters see them.
func (f *Filter) appendOrphans(inputs Inputs) {
	var orphans []Wakeup
	input := inputs.Any()
	f.mu.Lock()
	if len(f.orphans) > 0 && input != 0 && inputs.CanAppend(input) {
		orphans, f.orphans = f.orphans, nil
	}
	f.mu.Unlock()
	for len(orphans) > 0 && inputs.Append(Wakeup{Input: input, Tag: orphans[0].Tag, Event: orphans[0].Event}) != Refused {
		orphans = orphans[1:]
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.orphans = append(orphans, f.orphans...)
}

// logLost is the last resort for records that cannot be emitted. It writes
// them whole: a message alone has no time, level or pod.
func (f *Filter) logLost(tag string, events []byte) {
	var e event.Event
	for len(events) > 0 {
		var err error
		if events, err = e.Read(events); err != nil {
			return
		}
		if e.Kind == event.Log {
			f.log.Warn(fmt.Sprintf("could not send on before the end (tag %s, time %s): %s",
				tag, event.Time(e.Header).UTC().Format(time.RFC3339Nano), event.AppendJSON(nil, e.Bytes[len(e.Header):])))
		}
	}
}
