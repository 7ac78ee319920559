// Package reload tells a hot reload from a stop, which look the same to a plugin.
package reload

// // Fluent Bit's main program has had this since before 3.2. It is 0 unless it reloads.
// extern volatile int flb_bin_restarting __attribute__((weak));
// static int reloading(void) { return &flb_bin_restarting && flb_bin_restarting; }
import "C"

// InProgress is false in a host that does not tell.
func InProgress() bool { return C.reloading() != 0 }
