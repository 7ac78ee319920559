// What an API server's lines say about the server itself.

package kube

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// LoopbackClient is the name under which the server calls itself.
	LoopbackClient = "kube-apiserver"
	// FirstSilentMinor is the first release that prints no traces without TraceFlag.
	FirstSilentMinor = 31
	// LeaseRequestTimeout is how long a leader waits for one request, by default: half of its time to renew.
	LeaseRequestTimeout = 5 * time.Second
	// PageSize is how many objects client-go asks for at a time.
	PageSize = 500
	// TraceFlag turns traces on, and nothing else.
	TraceFlag = "--vmodule=trace=2"
)

// ClassNoLeader is the error that etcd gives its clients while it has no leader.
const ClassNoLeader = "no leader"

// These show that etcd was slow, away, full or corrupt. Canceled is the caller giving up.
var (
	etcdErrorTexts = []string{"request timed out", "leader changed", ClassNoLeader, "database space exceeded", "too many requests", "corrupt cluster"}
	etcdErrorCodes = []string{"DeadlineExceeded", "Unavailable", "DataLoss"}
)

// ClassifyEtcdError returns "" unless a line shows that a call to etcd failed.
func ClassifyEtcdError(err, message, grpcCode []byte) string {
	for _, said := range [][]byte{err, message} {
		_, reason, _ := bytes.Cut(said, []byte("etcdserver: "))
		for _, class := range etcdErrorTexts {
			if bytes.HasPrefix(bytes.TrimPrefix(reason, []byte("mvcc: ")), []byte(class)) {
				return class
			}
		}
	}
	if i := slices.Index(etcdErrorCodes, string(grpcCode)); i >= 0 {
		return etcdErrorCodes[i]
	}
	return ""
}

// IsAuditEvent knows Kubernetes' own form and Cloud Logging's, even if cut short.
func IsAuditEvent(line []byte) bool {
	return bytes.Contains(line, []byte(`"audit.k8s.io/v1`)) && bytes.Contains(line, []byte(`"auditID"`)) ||
		bytes.Contains(line, []byte(`"type.googleapis.com/google.cloud.audit.AuditLog"`))
}

// CountsTimeout picks the line that each timed-out request leaves exactly once, from 1.22 on.
func CountsTimeout(message []byte) bool {
	return bytes.Contains(message, []byte("ost-timeout activity"))
}

// StartedVersion returns the version, or nil, from the line that a server logs as
// it starts. k3s runs the controller manager, which logs the same words, in the same process.
func StartedVersion(caller, message, versionField []byte) []byte {
	switch version, printed := bytes.CutPrefix(message, []byte("Version: ")); {
	case printed && string(fileOf(caller)) == "server.go":
		return bytes.TrimSpace(version)
	case string(message) == "Version" && string(fileOf(caller)) == "server.go":
		return versionField
	}
	return nil
}

// ConditionOfEtcdError returns the condition, if any, that a class of error states.
func ConditionOfEtcdError(class string) string { return etcdErrorConditions[class] }

var etcdErrorConditions = map[string]string{
	"database space exceeded": EtcdFull, ClassNoLeader: EtcdNoLeader, "leader changed": EtcdLeaderChanged, "corrupt cluster": EtcdCorrupt,
}

// IsStorageCondition reports whether a condition is a trouble of etcd, or of what stands in for it.
// Clocks that differ hold no request up.
func IsStorageCondition(condition string) bool {
	return strings.HasPrefix(condition, "etcd_") && condition != EtcdClockDrift || condition == DatastoreSlow
}

// IsHandlerError reports whether a caller is the one that logs, once, the error of a failed request.
func IsHandlerError(caller []byte) bool { return string(fileOf(caller)) == "status.go" }

// Minor returns 31 for v1.31.4, and 0 for what is no version.
func Minor(version string) (minor int) {
	_, _ = fmt.Sscanf(version, "v1.%d", &minor)
	return minor
}

// otherComponents log in klog's format on a control-plane node.
var otherComponents = []string{"controller-manager", "coredns", "etcd", "kube-proxy", "kubelet", "scheduler"}

// NamesOtherComponent reports whether a log's file, pod or unit is named after
// another component than the API server.
func NamesOtherComponent(name string) bool {
	name = name[strings.LastIndexByte(name, '/')+1:]
	return !strings.Contains(name, "apiserver") && slices.ContainsFunc(otherComponents, func(c string) bool { return strings.Contains(name, c) })
}

// allInOne run the API server in one process with other components.
var allInOne = []string{"hyperkube", "k0s", "k3s", "kubelite", "microshift", "rke2"}

// MayBeAPIServer reports whether the lines of a component, or of none, may be the API server's.
func MayBeAPIServer(component string) bool {
	if strings.Contains(component, "/") { // see Role
		return false
	}
	return component == "" || component == ComponentAPIServer ||
		slices.ContainsFunc(allInOne, func(name string) bool { return strings.Contains(component, name) })
}

// othersFiles are source files of a controller manager, a scheduler, a kubelet or a proxy.
var othersFiles = []string{
	"controllermanager.go", "eventhandlers.go", "garbagecollector.go", "kubelet.go", "leaderelection.go", "pod_workers.go",
	"proxier.go", "replica_set.go", "schedule_one.go", "scheduler.go",
}

// IsOthersLine reports whether a line is one that the API server never writes.
func IsOthersLine(caller, message []byte) bool {
	return slices.Contains(othersFiles, string(fileOf(caller))) || bytes.HasPrefix(message, []byte("Starting Kubernetes Scheduler"))
}

// IsOwnLine reports whether a line is one that only the API server writes.
func IsOwnLine(caller []byte, condition string) bool {
	switch condition {
	case EtcdUnreachable, DecryptionFailed, WatchCacheFailing, AggregatedAPIDown:
		return true
	}
	return IsHandlerError(caller) || string(fileOf(caller)) == "dispatcher.go"
}

func fileOf(caller []byte) []byte {
	file, _, _ := bytes.Cut(caller[bytes.LastIndexByte(caller, '/')+1:], []byte(":"))
	return file
}
