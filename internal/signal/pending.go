package signal

import "klogstitch.example/klogstitch/parser"

// IsShutdown is temporary.
func IsShutdown(r *parser.Record) bool {
	return string(r.Message) == "Shutting down kubernetes service endpoint reconciler"
}

// IsRecoveredPanic is temporary.
func IsRecoveredPanic(r *parser.Record) bool { return string(r.Message) == "Observed a panic" }
