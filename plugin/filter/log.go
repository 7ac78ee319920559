// Fluent Bit's log.

package main

// #include <stdlib.h>
// #include "host.h"
import "C"

import (
	"strings"
	"unsafe"
)

// hostLog is the name of an instance.
type hostLog string

func (l hostLog) Info(message string)  { l.print(C.FLB_LOG_INFO, message) }
func (l hostLog) Warn(message string)  { l.print(C.FLB_LOG_WARN, message) }
func (l hostLog) Error(message string) { l.print(C.FLB_LOG_ERROR, message) }

// print writes line by line and in pieces, since the host cuts a message at 4 KB.
func (l hostLog) print(level C.int, message string) {
	const maxPiece = 3000
	name := C.CString(string(l))
	defer C.free(unsafe.Pointer(name))
	for line := range strings.SplitSeq(strings.ReplaceAll(message, "\x00", `\x00`), "\n") {
		for ; line != ""; line = line[min(len(line), maxPiece):] {
			piece := C.CString(line[:min(len(line), maxPiece)])
			C.host_log(level, name, piece)
			C.free(unsafe.Pointer(piece))
		}
	}
}
