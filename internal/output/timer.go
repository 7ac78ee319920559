// What happens between chunks: timeouts, probes, the backlog's retries, and the end.

package output

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"klogstitch.example/klogstitch/internal/pipeline"
)

const (
	tickInterval = 100 * time.Millisecond
	maxBackoff   = 10 * time.Second
	// lastAttempts is how often the backlog is tried at the end, within the timeout.
	lastAttempts = 3
)

// runTimer sleeps until something waits, so an idle output costs nothing.
func (o *Output) runTimer(ctx context.Context) {
	defer close(o.stopped)
	for {
		select {
		case <-ctx.Done():
			return
		case <-o.wake:
		}
		for waiting := true; waiting; waiting = o.sendBacklog(ctx, o.takeDue) || o.pipeline.NeedsTicks() {
			select {
			case <-ctx.Done():
				return
			case <-time.After(tickInterval):
			}
		}
	}
}

// takeDue expires entries, and returns what the timer should send now.
func (o *Output) takeDue() []backlogItem {
	older := len(o.backlog.items)
	if o.clock.mayExpire() {
		o.emitToBacklog(func() { o.pipeline.Expire(o.clock.now()) })
	}
	o.tick(false)
	switch now := time.Now(); {
	case !o.breaker.isOpen() && len(o.backlog.items) > older: // alone, since an older record may always fail
		return o.backlog.takeRange(older, len(o.backlog.items))
	case o.breaker.isOpen() && !now.Before(o.breaker.nextProbe):
		return o.backlog.takeOne()
	case !o.breaker.isOpen() && !now.Before(o.nextRetry):
		return o.backlog.takeAll()
	}
	return nil
}

// tick goes by the wall clock: incidents go on during an outage, and their records wait in the backlog.
func (o *Output) tick(final bool) {
	if o.pipeline.NeedsTicks() {
		o.emitToBacklog(func() { o.pipeline.Tick(time.Now(), final) })
	}
}

func (o *Output) emitToBacklog(emit func()) {
	b := o.newBatch()
	defer o.recycle(b)
	b.seed = chunkKey{Hi: rand.Uint64(), Lo: rand.Uint64()} // its items are kept, so their ids last
	o.documents.fill(b, pipeline.Chunk{})
	emit()
	b.dropEmpty()
	for i := range b.entries {
		o.backlog.add(backlogItem{item: b.entries[i].item})
	}
}

// sendBacklog sends what take returns, and reports whether anything still waits.
func (o *Output) sendBacklog(ctx context.Context, take func() []backlogItem) (waiting bool) {
	o.mu.Lock()
	a := &attempt{batch: new(batch), backlog: take()}
	probe := o.breaker.isOpen()
	o.mu.Unlock()

	o.send(ctx, a)

	o.mu.Lock()
	defer o.mu.Unlock()
	o.applyResult(a)
	switch {
	case a.sent == 0:
	case probe || len(a.result.Retry) == 0:
		o.backoff, o.nextRetry = 0, time.Time{}
	default:
		o.backoff = min(2*max(o.backoff, tickInterval), maxBackoff)
		o.nextRetry = time.Now().Add(o.backoff)
	}
	if probe && a.sent > 0 && o.clock.inOutage() {
		o.clock.extendOutage()
	}
	return o.waiting()
}

// waiting reports whether the timer has anything to do.
func (o *Output) waiting() bool { return o.pipeline.Waiting() || o.backlog.bytes > 0 }

// Close sends what still waits. What the back end does not take within the
// timeout is written to the log. No Flush may be in flight.
func (o *Output) Close() {
	o.stop()
	<-o.stopped
	timeout := o.breaker.timeout
	if o.breaker.slow { // that failure may have delayed the stop by a timeout already
		timeout /= 2
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	o.emitToBacklog(o.pipeline.Flush)
	o.tick(o.Reloading == nil || !o.Reloading())
	o.pipeline.LeaveHub()
	for try := 1; o.sendBacklog(ctx, o.backlog.takeAll) && try < lastAttempts && ctx.Err() == nil; try++ {
		time.Sleep(time.Duration(try) * tickInterval)
	}
	for _, left := range o.backlog.takeAll() {
		if !left.inChunk {
			o.log.Error(fmt.Sprintf("could not send before the end: %q", left.item))
		}
	}
	if count := o.retries.undelivered(); count > 0 {
		o.log.Error(fmt.Sprintf("%d chunks were not delivered: they are lost unless Fluent Bit has them on disk", count))
	}
	if err := o.sink.Close(); err != nil {
		o.log.Error(err.Error())
	}
	o.recorder.Close()
}
