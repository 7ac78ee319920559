// What a request's path, status and error say about it.

package kube

import (
	"bytes"

	"klogstitch.example/klogstitch/internal/scan"
)

// ExecutionTimeKey is on the line of each request that got past the queue.
const ExecutionTimeKey = "apf_execution_time"

// IsHealthCheck reports whether a URI asks for the server's health.
func IsHealthCheck(uri []byte) bool {
	return scan.HasPrefix(uri, "/healthz") || scan.HasPrefix(uri, "/readyz") || scan.HasPrefix(uri, "/livez")
}

// NeedsEtcd is false for discovery, /version, /metrics and virtual resources. Health checks and componentstatuses ask etcd how it is.
func NeedsEtcd(uri, group, resource []byte) bool {
	return IsHealthCheck(uri) || string(resource) == "componentstatuses" || len(resource) > 0 && !IsVirtual(group, resource)
}

// IsRejection reports whether API Priority and Fairness, or the limit on requests
// in flight, refused a request. A disruption budget, a watch cache that is still
// filling and an aggregated API answer 429 too.
func IsRejection(status int, subresource, message []byte, executed bool) bool {
	return status == StatusTooManyRequests && !executed && string(subresource) != "eviction" &&
		(len(message) == 0 || bytes.HasPrefix(message, []byte("Too many requests")))
}

// APIServiceOf names the APIService of a URI that another server may serve, discovery included.
func APIServiceOf(uri []byte) string {
	path, isGroup := scan.CutPrefix(scan.Until(uri, '?'), "/apis/")
	group, path := scan.Cut(path, '/')
	version := scan.Until(path, '/')
	if !isGroup || !bytes.ContainsRune(group, '.') || len(version) == 0 ||
		bytes.HasSuffix(group, []byte(".k8s.io")) && !bytes.HasSuffix(group, []byte("metrics.k8s.io")) {
		return ""
	}
	return string(version) + "." + string(group)
}
