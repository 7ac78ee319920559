// Appending wake-ups to Fluent Bit's inputs.

package main

// #include <stdlib.h>
// #include "instance.h"
import "C"

import (
	"unsafe"

	"klogstitch.example/klogstitch/internal/filter"
)

type inputs struct {
	instance *C.struct_instance
}

// CanAppend keeps each thread to its own inputs: up to Fluent Bit 4.2 the queue of
// a threaded input has no lock, and a second writer would overwrite its lines.
func (in inputs) CanAppend(input uintptr) bool {
	if C.host_on_input_thread(C.uintptr_t(input)) != 0 {
		return true
	}
	C.notify_input(in.instance, C.uintptr_t(input))
	return false
}

func (in inputs) Any() uintptr { return uintptr(C.host_first_input(in.instance.config)) }

func (inputs) Append(w filter.Wakeup) filter.AppendResult {
	tag, event := C.CString(w.Tag), C.CBytes(w.Event)
	defer C.free(unsafe.Pointer(tag))
	defer C.free(event)
	switch {
	case C.host_append(C.uintptr_t(w.Input), tag, C.size_t(len(w.Tag)), event, C.size_t(len(w.Event))) != 0:
		return filter.Refused
	case C.in_notifier() != 0:
		return filter.Queued
	}
	return filter.Filtered
}
