// Package goruntime limits what the Go runtime may do to Fluent Bit's process.
package goruntime

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"klogstitch.example/klogstitch/internal/pipeline"
)

// The work is done on Fluent Bit's own threads. Left alone, the runtime would
// start a garbage collector thread for each core of the node.
func init() {
	const maxProcs = 2
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(min(maxProcs, runtime.NumCPU()))
	}
	// The heap is a few large buffers, which cost the collector nothing to
	// scan. By default it would let as much garbage pile up beside them.
	setGCPercent(25)
}

// CollectLess is for a heap of many small objects, as the engine's events are.
// It saves about a tenth of the filter's CPU with incidents on, for a few megabytes.
func CollectLess() { setGCPercent(80) }

func setGCPercent(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}

// Recover keeps a panic from crossing into the host. The function that defers
// it then returns what its results held.
func Recover(log pipeline.Logger) {
	if cause := recover(); cause != nil {
		log.Error(fmt.Sprintf("a bug in klogstitch, please report it: %v\n%s", cause, debug.Stack()))
	}
}
