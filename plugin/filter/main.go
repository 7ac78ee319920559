// Command filter is flb-filter_klogstitch.so: the Go side of plugin.c.
package main

/*
#cgo CFLAGS: -Wall -Wextra -Wno-unused-parameter
#include <stdbool.h>
#include <stdlib.h>
#include "instance.h"

struct filter_call {
	const void *events;
	size_t size;
	const char *tag;
	int tag_len;
	uintptr_t input;
	bool stopping, in_output;

	void *out;       // from malloc; replaced if it is too small
	size_t out_size; // its capacity, and then how much of it is used
	bool pending;
};
*/
import "C"

import (
	"runtime/cgo"
	"sync/atomic"
	"time"
	"unsafe"

	"klogstitch.example/klogstitch/internal/filter"
	"klogstitch.example/klogstitch/internal/pipeline"
	"klogstitch.example/klogstitch/internal/version"
	"klogstitch.example/klogstitch/plugin/internal/goruntime"
	"klogstitch.example/klogstitch/plugin/internal/properties"
	"klogstitch.example/klogstitch/plugin/internal/reload"
)

// instance outlives its filter, since an input's thread may call during the stop.
type instance struct {
	filter atomic.Pointer[filter.Filter]
	log    pipeline.Logger
	inputs inputs
}

func instanceOf(handle C.uintptr_t) *instance { return cgo.Handle(handle).Value().(*instance) }

//export klogstitchStart
func klogstitchStart(ins *C.struct_flb_filter_instance, state *C.struct_instance) (handle C.uintptr_t) {
	name := C.GoString(C.host_filter_name(ins))
	log := hostLog(name)
	defer goruntime.Recover(log)
	get := func(key, instance unsafe.Pointer) unsafe.Pointer {
		return unsafe.Pointer(C.host_property((*C.struct_flb_filter_instance)(instance), (*C.char)(key)))
	}
	f, err := filter.New(name, properties.Of(unsafe.Pointer(ins), get, filter.OptionNames()), log)
	if err != nil {
		log.Error(err.Error())
		return 0
	}
	log.Info("version " + version.Version)
	f.Reloading = reload.InProgress
	if f.FindsIncidents() {
		goruntime.CollectLess()
	}
	self := &instance{log: log, inputs: inputs{state}}
	self.filter.Store(f)
	return C.uintptr_t(cgo.NewHandle(self))
}

//export klogstitchFilter
func klogstitchFilter(handle C.uintptr_t, call *C.struct_filter_call) (modified C.bool) {
	self := instanceOf(handle)
	defer goruntime.Recover(self.log)
	f := self.filter.Load()
	if f == nil {
		return false
	}
	buffer := unsafe.Slice((*byte)(call.out), call.out_size)
	events, pending := f.Filter(buffer[:0], filter.Call{
		Chunk: pipeline.Chunk{
			Tag:    unsafe.Slice((*byte)(unsafe.Pointer(call.tag)), call.tag_len),
			Events: unsafe.Slice((*byte)(call.events), call.size),
			Input:  uintptr(call.input),
		},
		Now: time.Now(), Stopping: bool(call.stopping), InOutput: bool(call.in_output),
	})
	if unsafe.SliceData(events) != unsafe.SliceData(buffer) {
		C.free(call.out)
		call.out = C.CBytes(events)
	}
	call.out_size, call.pending = C.size_t(len(events)), C.bool(pending)
	return true
}

//export klogstitchWake
func klogstitchWake(handle C.uintptr_t, stopping C.bool) (pending C.bool) {
	self := instanceOf(handle)
	defer goruntime.Recover(self.log)
	f := self.filter.Load()
	return C.bool(f != nil && f.Wake(time.Now(), bool(stopping), self.inputs))
}

//export klogstitchStop
func klogstitchStop(handle C.uintptr_t) {
	self := instanceOf(handle)
	defer goruntime.Recover(self.log)
	self.filter.Swap(nil).Close()
}

func main() {}
