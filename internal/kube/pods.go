// Pods: which containers are the control plane's.

package kube

import (
	"slices"
	"strings"
)

// Role is what a container is to the cluster.
type Role struct {
	// Component of any other container is its name, or NAMESPACE/NAME if the
	// name alone would be taken for an API server's or its datastore's.
	Component    string
	Node         string // of a static pod, whose name ends in its node's
	ControlPlane bool
}

type staticPod struct{ namespace, podPrefix, container, component string }

// staticPods go by the pod too: Cilium runs an etcd and an apiserver of its own in kube-system.
// The first row that fits counts.
var staticPods = []staticPod{
	{"kube-system", "kube-apiserver-", "kube-apiserver", ComponentAPIServer},
	{"kube-system", "etcd-", "etcd", ComponentEtcd},
	{"kube-system", "kube-controller-manager-", "kube-controller-manager", "kube-controller-manager"},
	{"kube-system", "kube-scheduler-", "kube-scheduler", "kube-scheduler"},
	{"kube-system", "etcd-server-events-", "etcd-container", ComponentEtcd}, // kube-up
	{"kube-system", "etcd-server-", "etcd-container", ComponentEtcd},
	{"kube-system", "etcd-manager-main-", "etcd-manager", ComponentEtcd}, // kOps
	{"kube-system", "etcd-manager-events-", "etcd-manager", ComponentEtcd},
	{"openshift-kube-apiserver", "kube-apiserver-", "kube-apiserver", ComponentAPIServer},
	{"openshift-etcd", "etcd-", "etcd", ComponentEtcd},
	{"openshift-kube-controller-manager", "kube-controller-manager-", "kube-controller-manager", "kube-controller-manager"},
	{"openshift-kube-scheduler", "openshift-kube-scheduler-", "kube-scheduler", "kube-scheduler"},
}

// RoleOf goes by the names alone.
func RoleOf(namespace, pod, container string) Role {
	for _, static := range staticPods {
		if node, fits := strings.CutPrefix(pod, static.podPrefix); fits && namespace == static.namespace && container == static.container {
			return Role{Component: static.component, Node: node, ControlPlane: true}
		}
	}
	switch {
	case container == ComponentAPIServer: // a hosted control plane's: no other program has this name
		return Role{Component: container, ControlPlane: true}
	case MayBeAPIServer(container) || slices.Contains([]string{ComponentEtcd, ComponentKine}, container):
		return Role{Component: namespace + "/" + container}
	}
	return Role{Component: container}
}

// ContainerOfPath knows only the names that the kubelet gives to log files, as
// paths or as Fluent Bit's tags. For any other, the container is "".
//
//	/var/log/containers/POD_NAMESPACE_CONTAINER-ID.log
//	/var/log/pods/NAMESPACE_POD_UID/CONTAINER/0.log
func ContainerOfPath(path string) (namespace, pod, container string) {
	const containerIDSize, slashes, separators = 64, `/\`, `/\.`
	parts := strings.Split(path[:max(strings.LastIndex(path, ".log"), 0)], "_")
	if len(parts) < 3 || strings.ContainsAny(parts[len(parts)-2], slashes) {
		return "", "", ""
	}
	first, second, last := parts[len(parts)-3], parts[len(parts)-2], parts[len(parts)-1]
	if dash := strings.LastIndexByte(last, '-'); dash > 0 && len(last)-dash-1 == containerIDSize {
		pod = first[strings.LastIndexAny(first, slashes)+1:]
		if _, inTag, isTag := strings.Cut(pod, "containers."); isTag { // a pod's name may have dots
			pod = inTag
		}
		return second, pod, last[:dash]
	}
	folders := strings.FieldsFunc(last, func(r rune) bool { return strings.ContainsRune(separators, r) })
	if len(folders) != 3 || strings.Trim(folders[2], "0123456789") != "" {
		return "", "", ""
	}
	return first[strings.LastIndexAny(first, separators)+1:], second, folders[1]
}

// IsControlPlane reports whether a component runs in one of its static pods.
func IsControlPlane(component string) bool {
	return slices.ContainsFunc(staticPods, func(p staticPod) bool { return p.component == component })
}
