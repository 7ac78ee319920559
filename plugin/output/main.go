// Command output is out_klogstitch.so, on Fluent Bit's Go plugin interface.
//
// go.mod holds fluent-bit-go at its last version whose registration struct is
// no larger than Fluent Bit 3.2's. Later ones write past its end.
package main

// #include <stddef.h>
//
// // The start of the struct that the SDK is handed. Its own getter takes no other instance.
// struct plugin { void *name; struct api { void *(*get_property)(void *key, void *instance); } *api; void *instance; };
// static inline void *get_property(struct plugin *p, void *key, void *instance) { return p->api->get_property(key, instance); }
import "C"

import (
	"fmt"
	"sync"
	"syscall"
	"unsafe"

	flb "github.com/fluent/fluent-bit-go/output"

	"klogstitch.example/klogstitch/internal/output"
	"klogstitch.example/klogstitch/internal/pipeline"
	"klogstitch.example/klogstitch/internal/version"
	"klogstitch.example/klogstitch/plugin/internal/goruntime"
	"klogstitch.example/klogstitch/plugin/internal/properties"
	"klogstitch.example/klogstitch/plugin/internal/reload"
)

type instance struct {
	output *output.Output // nil once it has ended: the SDK never forgets a context
	log    stderrLog
}

// names gives each instance the lowest free number, so that it has the same
// name after a hot reload. Fluent Bit does not tell a Go plugin its alias.
var names sync.Map

func takeName() stderrLog {
	for n := 0; ; n++ {
		name := stderrLog(fmt.Sprintf("klogstitch.%d", n))
		if _, taken := names.LoadOrStore(name, true); !taken {
			return name
		}
	}
}

//export FLBPluginRegister
func FLBPluginRegister(definition unsafe.Pointer) int {
	return flb.FLBPluginRegister(definition, "klogstitch", "Stitch, enrich and deliver kube-apiserver logs")
}

//export FLBPluginInit
func FLBPluginInit(plugin unsafe.Pointer) (status int) {
	log := takeName()
	defer goruntime.Recover(log)
	host := (*C.struct_plugin)(plugin)
	get := func(key, instance unsafe.Pointer) unsafe.Pointer { return C.get_property(host, key, instance) }
	out, err := output.Start(string(log), properties.Of(host.instance, get, output.OptionNames()), log)
	if err != nil {
		log.Error(err.Error())
		names.Delete(log)
		return flb.FLB_ERROR
	}
	log.Info("version " + version.Version)
	out.Reloading = reload.InProgress
	flb.FLBPluginSetContext(plugin, &instance{out, log})
	return flb.FLB_OK
}

//export FLBPluginFlushCtx
func FLBPluginFlushCtx(context, events unsafe.Pointer, size C.int, tag *C.char) (status int) {
	status = flb.FLB_RETRY
	self, ok := flb.FLBPluginGetContext(context).(*instance)
	if !ok || self.output == nil {
		return status
	}
	defer goruntime.Recover(self.log)
	chunk := pipeline.Chunk{Tag: []byte(C.GoString(tag)), Events: unsafe.Slice((*byte)(events), size)}
	if self.output.Flush(chunk, uintptr(syscall.Gettid())) {
		status = flb.FLB_OK
	}
	return status
}

//export FLBPluginExitCtx
func FLBPluginExitCtx(context unsafe.Pointer) (status int) {
	self, ok := flb.FLBPluginGetContext(context).(*instance)
	if !ok || self.output == nil {
		return flb.FLB_OK
	}
	defer goruntime.Recover(self.log)
	defer names.Delete(self.log)
	out := self.output
	self.output = nil
	out.Close()
	return flb.FLB_OK
}

func main() {}
