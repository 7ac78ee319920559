// How a server ends: the lines of an orderly shutdown, and those of a crash.

package kube

import (
	"bytes"

	"klogstitch.example/klogstitch/internal/scan"
)

// ComponentK3s is its tag in a journal. Of records, only the kernel's line about it has this component.
const ComponentK3s = "k3s"

// shutdownStarts are logged only on the way out. Not every "Shutting down" is:
// some controllers end as soon as they have done their work at the start.
var shutdownStarts = scan.AnyOf(
	"Shutting down kubernetes service endpoint reconciler", // the first, unless a flag has turned it off
	"Shutting down quota evaluator", "Shutting down APIServiceRegistrationController", "Stopped listening on ",
	"[graceful-termination] shutdown event", // with -v=1, and before --shutdown-delay-duration
	// k3s, which may exit before its API server has logged any of those.
	`signal received: `, "Shutdown request received", "controllers exited", "server stopped: http: Server closed",
)

// IsShutdown reports whether a line shows that the server was told to stop.
// k3s logs its own lines, which have no caller, at the level fatal even then.
func IsShutdown(caller, message []byte) bool {
	if shutdownStarts.Begin(message) {
		return !scan.HasPrefix(message, k3sGivesUp)
	}
	if len(caller) > 0 {
		return false
	}
	stopsWorkers := scan.HasPrefix(message, "Shutting down ") && scan.Contains(message, ", Kind=")
	hasNoReason := string(message) == "context canceled" || scan.HasAnySuffix(message, " exited: <nil>", " exited: context canceled")
	return stopsWorkers || hasNoReason
}

// k3sGivesUp stands before the error that older releases logged as fatal.
const k3sGivesUp = "Shutdown request received: "

// IsExit reports whether a line is a server's last word though its level is not fatal.
func IsExit(caller, message, err []byte) bool {
	if string(message) == "command failed" && string(fileOf(caller)) == "run.go" {
		// The kubelet's is the same line, and is often pasted without any other of its own.
		what := scan.Until(err, ':')
		return !scan.Contains(what, " kubelet ") && !scan.HasSuffix(what, " Kubelet")
	}
	return len(caller) == 0 && scan.HasPrefix(message, k3sGivesUp)
}

// NamesK3s reports whether a fatal line of logrus can only be a k3s server's.
var NamesK3s = scan.AnyOf("apiserver exited: ", "apiserver panic: ", "starting kubernetes: ").Begin

// IsK3sVersion is true of v1.28.5+k3s1.
func IsK3sVersion(text []byte) bool { return scan.Contains(text, "+k3s") }

// ExitPrefix is what a server up to 1.22 puts before its last error, without klog.
const ExitPrefix = "Error: "

// IsFlagError reports whether such an error comes before the server's first klog line.
var IsFlagError = scan.AnyOf("unknown flag: ", "unknown shorthand flag: ", `invalid argument "`, "flag needs an argument: ").Begin

// BeginsStart reports whether a line is one of the first that an API server logs.
func BeginsStart(caller, message []byte) bool {
	return scan.HasPrefix(message, "external host was not specified") || StartedVersion(caller, message, message) != nil
}

// EndsStart reports whether a line says that the server is up.
func EndsStart(message []byte) bool { return scan.HasPrefix(message, "Serving securely on") }

var (
	// recoveredStarts leave out "apiserver panic'd", which follows one of them and gives no reason.
	recoveredStarts = scan.AnyOf("Observed a panic", "http: panic serving ", "http2: panic serving ")
	// abortions are panics by design, which end a response that has timed out.
	abortions = []string{"net/http: abort Handler", "killing connection/stream because serving request timed out"}
)

// IsRecoveredPanic takes the first line of a stack, and its error.
func IsRecoveredPanic(line, err []byte) bool {
	for _, text := range abortions {
		if scan.Contains(line, text) || scan.Contains(scan.Until(err, '\n'), text) {
			return false
		}
	}
	return recoveredStarts.Begin(line)
}

// killedPrograms are the processes that hold an API server or etcd, by the kernel's names for
// them. k0s and rke2 only supervise those, and k3s's name for a worker is k3s-agent.
var killedPrograms = map[string]string{
	ComponentAPIServer: ComponentAPIServer, ComponentEtcd: ComponentEtcd,
	"k3s-server": ComponentK3s, "kubelite": "kubelite", "microshift": "microshift",
}

var killStarts = scan.AnyOf("Out of memory", "Memory cgroup out of memory", "Killed process ")

// KilledComponent returns "" unless the kernel says that it killed one of the control plane:
//
//	[8123.456] Out of memory: Killed process 2210 (kube-apiserver) total-vm:9120440kB, …
//
// Before Linux 5.1 the reason has a line of its own, which names only a candidate.
func KilledComponent(line []byte) string {
	if scan.HasPrefix(line, "[") {
		line, _ = scan.After(line, "] ")
	} else if scan.Fits(line, "0000-00-00T00:00:00,") { // dmesg --time-format iso
		line, _ = scan.After(line, " ")
	}
	if !killStarts.Begin(line) {
		return ""
	}
	process, _ := scan.After(line, "Killed process ")
	name, isNamed := scan.CutPrefix(process[scan.CountDigits(process):], " (")
	if name, _, isWhole := bytes.Cut(name, []byte(")")); isNamed && isWhole {
		return killedPrograms[string(name)]
	}
	return ""
}

// ProgramOfWriter returns the last word of a prefix, without its pid.
func ProgramOfWriter(writer []byte) []byte {
	return scan.Until(writer[bytes.LastIndexByte(writer, ' ')+1:], '[')
}
