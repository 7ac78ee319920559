// Package output is the output plugin without its C: chunks in, deliveries out.
//
// A chunk changes the parser's state, so it must be parsed exactly once, however
// often Fluent Bit retries it. retry.go says how a retry gets its records again.
package output

import (
	"context"
	"slices"
	"sync"
	"time"

	"klogstitch.example/klogstitch/internal/live"
	"klogstitch.example/klogstitch/internal/metrics"
	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/pipeline"
	"klogstitch.example/klogstitch/internal/sink"
	"klogstitch.example/klogstitch/internal/sink/registry"
)

// Output is one instance. It is safe for concurrent use.
type Output struct {
	// Reloading tells a reload, which incidents outlive, from a stop. It may be nil.
	Reloading func() bool

	config   *options.Pipeline
	sink     sink.Sink
	recorder *metrics.Recorder
	log      pipeline.Logger

	mu          sync.Mutex
	pipeline    *pipeline.Pipeline
	documents   documents
	spares      []*batch
	retries     retryTable
	backlog     backlog
	clock       stitchClock
	order       chunkOrder
	breaker     breaker
	backoff     time.Duration // of the backlog's retries
	nextRetry   time.Time
	lastWarning warning

	wake    chan struct{}
	stop    context.CancelFunc
	stopped chan struct{}
}

// OptionNames lists the options that an Output takes.
func OptionNames() []string {
	return options.Names(optionsOf(new(options.Pipeline), new(registry.Config)))
}

func optionsOf(config *options.Pipeline, sinkConfig *registry.Config) []options.Option {
	return slices.Concat(config.PluginOptions(), sinkConfig.Options())
}

// Start checks the properties, whose names must be in lower case, and starts an instance.
func Start(name string, properties map[string]string, log pipeline.Logger) (*Output, error) {
	var config options.Pipeline
	var sinkConfig registry.Config
	if err := options.LoadProperties(optionsOf(&config, &sinkConfig), properties); err != nil {
		return nil, err
	}
	destination, err := sinkConfig.Open()
	if err != nil {
		return nil, err
	}
	recorder, err := metrics.Start(config.MetricsListen, "output", name, config.Shape.Added...)
	if err != nil {
		destination.Close()
		return nil, err
	}
	return start(name, &config, destination, sinkConfig.Timeout, recorder, log), nil
}

func start(name string, config *options.Pipeline, destination sink.Sink, timeout time.Duration, recorder *metrics.Recorder, log pipeline.Logger) *Output {
	o := &Output{
		config: config, sink: destination, recorder: recorder, log: log,
		documents: documents{sink: destination},
		clock:     newStitchClock(config.Parser.FlushTimeout, timeout),
		breaker:   breaker{timeout: timeout},
		wake:      make(chan struct{}, 1), stopped: make(chan struct{}),
	}
	o.pipeline = pipeline.New(config, &o.documents, recorder, log)
	o.pipeline.JoinHub(live.Shared, name)
	o.wake <- struct{}{} // an incident may have outlived a reload
	var ctx context.Context
	ctx, o.stop = context.WithCancel(context.Background())
	go o.runTimer(ctx)
	return o
}

// Flush delivers a chunk's finished records, and reports whether the back end
// has them all. If not, Fluent Bit must offer the chunk again. worker tells
// the calling threads apart.
func (o *Output) Flush(chunk pipeline.Chunk, worker uintptr) (delivered bool) {
	attempt := o.prepare(chunk, worker)
	o.send(context.Background(), attempt)
	return o.finish(attempt)
}

func (o *Output) prepare(chunk pipeline.Chunk, worker uintptr) *attempt {
	a := &attempt{chunk: chunk, key: keyOf(chunk)}
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.pipeline.Waiting() {
		o.clock.set(time.Now()) // the parser also takes the year from it
	}
	o.clock.beginSend()
	a.batch, a.retry = o.newBatch(), o.retries.take(a.key)
	a.down = o.backlog.bytes > 0 && !o.breaker.admit() // an empty backlog has nothing to probe with
	switch {
	case a.retry != nil && !a.retry.deferred:
		a.replayed = a.retry.hasUnsent() && (!a.down || o.backlogHasRoom())
		if a.replayed {
			o.replay(chunk, a.retry, a.batch)
		}
	case o.backlog.bytes > o.config.Parser.MaxPendingBytes:
		a.retry, o.order.skipped = &retryState{deferred: true}, true
	default:
		o.parse(a, worker)
	}
	if !a.down {
		a.backlog = o.backlog.takeOf(a.retry)
	}
	return a
}

func (o *Output) parse(a *attempt, worker uintptr) {
	gapBefore, gapAfter := o.order.gaps(worker, a.retry != nil)
	a.isNew, a.retry = a.retry == nil, nil
	a.batch.seed = o.retries.seedFor(a.key)
	o.documents.fill(a.batch, a.chunk)
	if gapBefore {
		o.pipeline.Gap()
	}
	o.documents.addUnread(o.pipeline.Process(a.chunk, o.clock.now()))
	if gapAfter {
		o.pipeline.Gap()
	}
	a.batch.dropEmpty()
}

func (o *Output) finish(a *attempt) (delivered bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.clock.endSend()
	o.keepFailed(a, o.applyResult(a))
	delivered = a.retry == nil || a.retry.delivered()
	switch {
	case !delivered:
		o.retries.put(a.key, a.retry)
		o.clock.extendOutage()
	case len(o.retries.byChunk) == 0 || a.isNew && a.sent > 0: // the input is not paused
		o.clock.endOutage()
	}
	o.recycle(a.batch)
	if o.waiting() {
		select {
		case o.wake <- struct{}{}:
		default:
		}
	}
	return delivered
}
