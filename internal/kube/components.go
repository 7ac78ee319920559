// Components: which program wrote a line, where a name or the line itself tells.

package kube

import (
	"bytes"
	"slices"

	"klogstitch.example/klogstitch/internal/scan"
)

// The components that other packages ask for.
const (
	ComponentAPIServer = "kube-apiserver"
	ComponentEtcd      = "etcd"
	ComponentKine      = "kine"
)

// components are also the names of their containers and processes. k3s and
// kubelite are missing, since each runs several in one process.
var components = []string{
	ComponentAPIServer, ComponentEtcd, ComponentKine, "kube-controller-manager", "kube-scheduler",
	"cloud-controller-manager", "kube-proxy", "kubelet", "coredns", "metrics-server", "storage-provisioner",
}

// otherNames are as journald cuts them, as MicroK8s has them, and CoreDNS's own prefix.
var otherNames = map[string]string{
	"kube-controller":           "kube-controller-manager",
	"microk8s.daemon-apiserver": ComponentAPIServer,
	"microk8s.daemon-etcd":      ComponentEtcd,
	"plugin/kubernetes":         "coredns",
}

func componentNamed(name []byte) string {
	if i := slices.IndexFunc(components, func(c string) bool { return c == string(name) }); i >= 0 {
		return components[i]
	}
	return otherNames[string(name)]
}

// ComponentOfWriter goes by the last word of a prefix, since a host's name comes
// before the process's, and a pod's before the container's.
func ComponentOfWriter(writer []byte) string {
	word := writer[bytes.LastIndexByte(writer, ' ')+1:]
	name, pid := scan.Cut(word, '[')
	if scan.HasPrefix(name, "pod/") {
		name = name[bytes.LastIndexByte(name, '/')+1:]
	}
	if component := componentNamed(name); component != "" || pid != nil {
		return component
	}
	for _, component := range components {
		// A pod. Hosts are often called etcd-1, and a file may be called anything.
		if rest, ok := scan.CutPrefix(name, component); ok && scan.HasPrefix(rest, "-") && component != ComponentEtcd && !scan.Contains(rest, ".") {
			return component
		}
	}
	return ComponentOfPath(word)
}

// ComponentOfPath returns the component that a kubelet's log file or its tag names, if it is a known one.
func ComponentOfPath(path []byte) string {
	if !scan.Contains(path, ".log") {
		return ""
	}
	_, _, container := ContainerOfPath(string(path))
	return componentNamed([]byte(container))
}

// etcdCallers are etcd's own packages, and its files in packages whose names
// any program might have.
var etcdCallers = scan.AnyOf(
	"etcdserver/", "etcdmain/", "etcdhttp/", "rafthttp/", "mvcc/", "traceutil/", "cindex/", "grpcproxy/",
	"v3rpc/", "v3alarm/", "v3compactor/", "v3discovery/", "v2http/", "v2discovery/", "v2store/",
	"embed/etcd.go", "embed/config", "embed/serve.go", "wal/wal.go", "wal/repair.go", "wal/file_pipeline.go",
	"txn/util.go", "txn/txn.go", "apply/apply", "apply/uber_applier.go", "apply/backend.go", "lease/lessor.go",
	"membership/cluster", "membership/store", "snap/snapshotter.go", "snap/db.go", "api/capability.go",
	"fileutil/purge.go", "osutil/interrupt_unix.go", "netutil/netutil.go", "flags/flag.go", "version/monitor.go",
	"backend/batch_tx.go", "schema/membership.go", "schema/migration.go", "read/read.go", "storage/quota.go",
)

// etcdMessages are those that it logs from files with common names.
var etcdMessages = scan.AnyOf(
	"simple token is not cryptographically signed", "opened backend db", "enabled backend quota", "updated storage version",
	"defragmenting", "finished defragmenting directory",
)

// IsEtcdEntry tells etcd's JSON from that of other programs which log with zap.
// 3.5 redirects raft's lines to zap's own caller.
func IsEtcdEntry(caller, logger, message []byte) bool {
	switch string(logger) {
	case "raft":
		return scan.Contains(caller, "@v") || scan.HasPrefix(caller, "raft/") || etcdCallers.Begin(caller)
	case "bbolt":
		return scan.HasPrefix(caller, "bbolt@") || scan.HasPrefix(caller, "backend/backend.go")
	}
	return etcdCallers.Begin(caller) || etcdMessages.Begin(message) || scan.HasPrefix(caller, "raft/") && scan.Contains(message, " at term ")
}

var backendMessages = scan.AnyOf("defragmented", "failed to open database", "unexpected panic during defrag")

// IsEtcdBackendEntry knows a few more than IsEtcdEntry. That one must not grow:
// it decides which events pass the plugins untouched.
func IsEtcdBackendEntry(caller, message []byte) bool {
	return scan.HasPrefix(caller, "backend/backend.go") && backendMessages.Begin(message)
}

var etcdPackages = []string{
	"etcdserver", "etcdmain", "embed", "wal", "mvcc", "rafthttp", "raft", "snap", "auth", "alarm", "compactor", "lease",
	"pkg/flags", "pkg/fileutil", "pkg/osutil", "pkg/netutil", "traceutil",
}

// IsEtcdPackage tells the text of etcd 3.4 from that of other programs which log with capnslog.
func IsEtcdPackage(name []byte) bool {
	return slices.ContainsFunc(etcdPackages, func(p string) bool { return p == string(name) || p == string(scan.Until(name, '/')) })
}
