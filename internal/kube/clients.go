// Who a client is, and what makes its requests expensive.

package kube

import (
	"bytes"
	"slices"
	"strings"

	"klogstitch.example/klogstitch/internal/scan"
)

// AnyNode stands for the users of all nodes.
const AnyNode = "system:node:*"

var anyNode = []byte(AnyNode)

// UserClass returns AnyNode for a node's user, and any other as it is.
func UserClass(username []byte) []byte {
	if scan.HasPrefix(username, AnyNode[:len(AnyNode)-1]) {
		return anyNode
	}
	return username
}

// IsPersonal is false of the users that say nothing of who runs a program.
func IsPersonal(username []byte) bool {
	return len(username) > 0 && string(username) != "system:anonymous" && string(UserClass(username)) != AnyNode
}

// IsDenial is true of the statuses for a client without credentials or without permission.
func IsDenial(status int) bool { return status == StatusUnauthorized || status == StatusForbidden }

// builtIn are Kubernetes' own programs, with the start of their users' names.
var builtIn = map[string][]string{
	"kubelet":                 {"system:node:"},
	"kube-proxy":              {"system:kube-proxy", "system:serviceaccount:kube-system:kube-proxy"},
	"kube-apiserver":          {"system:apiserver"},
	"kube-scheduler":          {"system:kube-scheduler"},
	"kube-controller-manager": {"system:kube-controller-manager", "system:serviceaccount:kube-system:"},
	"k3s":                     {"system:node:", "system:apiserver", "system:kube-", "system:serviceaccount:kube-system:"},
}

// IsBuiltIn reports whether a client is Kubernetes itself. Any program can
// send the kubelet's name, so the user must fit too, unless it is redacted.
func IsBuiltIn(username, program []byte) bool {
	return slices.ContainsFunc(builtIn[string(program)], func(user string) bool {
		return scan.HasPrefix(username, user) || scan.HasPrefix(username, "redacted-") || IsProvidersUser(username)
	})
}

// HasParameter reports whether a URI's query gives name a value.
func HasParameter(uri []byte, name string) bool {
	_, query := scan.Cut(uri, '?')
	for pair := range bytes.SplitSeq(query, []byte("&")) {
		if key, value := scan.Cut(pair, '='); string(key) == name && len(value) > 0 {
			return true
		}
	}
	return false
}

// WhyUnpaged returns "" for a LIST that the server answers in pages.
func WhyUnpaged(uri []byte) string {
	var limited, fromCache bool
	_, query := scan.Cut(uri, '?')
	for pair := range bytes.SplitSeq(query, []byte("&")) {
		key, value := scan.Cut(pair, '=')
		limited = limited || string(key) == "limit" && len(bytes.Trim(value, "0")) > 0
		fromCache = fromCache || string(pair) == "resourceVersion=0"
	}
	switch {
	case !limited:
		return "it has no limit"
	case fromCache:
		return "the server ignores its limit, since it has resourceVersion=0"
	}
	return ""
}

// The annotations on the audit event of a request for a deprecated API.
const (
	DeprecatedAnnotation = "k8s.io/deprecated"
	RemovedAnnotation    = "k8s.io/removed-release"
)

// HostOfWriter returns the host of a journal's or syslog's prefix, HOST PROGRAM[PID], or "".
func HostOfWriter(writer string) string {
	if words := strings.Fields(writer); len(words) == 2 {
		return words[0]
	}
	return ""
}

// IsProvidersUser is true of the users that EKS, GKE and AKS give their own components.
func IsProvidersUser(username []byte) bool {
	return scan.HasPrefix(username, "eks:") || scan.HasPrefix(username, "system:gke-") || string(username) == "aksService"
}

// IsProvidersVersion is true of the builds of EKS and GKE. AKS runs the upstream ones.
func IsProvidersVersion(version string) bool {
	return strings.Contains(version, "-eks-") || strings.Contains(version, "-gke.")
}

// ClusterOfLogGroup returns the EKS cluster whose control plane logs to this group of CloudWatch, or "".
func ClusterOfLogGroup(group []byte) string {
	if rest, isEKS := scan.CutPrefix(group, "/aws/eks/"); isEKS {
		if name, kind, _ := strings.Cut(string(rest), "/"); kind == "cluster" {
			return name
		}
	}
	return ""
}
