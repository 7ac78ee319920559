// What a request is, and which requests are slow by design.

package kube

import (
	"bytes"
	"slices"

	"klogstitch.example/klogstitch/internal/scan"
)

// handlerVerbs has the traces of the request handlers, with the verb that they
// did not print up to 1.25.
var handlerVerbs = map[string][]byte{
	"Get":              []byte("GET"),
	"List":             []byte("LIST"),
	"Create":           []byte("POST"),
	"Update":           []byte("PUT"),
	"Patch":            []byte("PATCH"),
	"Delete":           []byte("DELETE"),
	"DeleteCollection": []byte("DELETE"),
	"WatchList":        []byte("WATCH"),
}

// streamingSubresources stay open for as long as the client likes.
var streamingSubresources = []string{"attach", "exec", "log", "portforward", "proxy"}

// VerbOfTrace returns nil unless the trace is a request handler's.
func VerbOfTrace(name []byte) []byte { return handlerVerbs[string(name)] }

// IsRequest reports whether a trace is that of a whole request. A request has
// one such trace, however many its calls leave.
func IsRequest(traceName, uri []byte) bool {
	return VerbOfTrace(traceName) != nil || len(uri) > 0 && KindOfSpan(traceName) == SpanOther
}

// IsLongRunning reports whether a request lasts as long as its client likes, so
// that its latency says nothing about the server. No watch leaves a trace:
// WatchList ends with the initial list, and a ? in a trace's URL is part of a name.
func IsLongRunning(traceName, verb, uri, subresource []byte) bool {
	return string(verb) == "CONNECT" || len(subresource) > 0 && slices.Contains(streamingSubresources, string(subresource)) ||
		scan.HasPrefix(uri, "/debug/") && scan.HasPrefix(uri[len("/debug/"):], "pprof/") || len(traceName) == 0 && isWatch(verb, uri)
}

// isWatch does not go by the verb alone, since the server prints WATCH for any
// GET with ?watch=true, though it watches only collections. Up to 1.21 it prints GET.
func isWatch(verb, uri []byte) bool {
	switch string(verb) {
	case "WATCH", "WATCHLIST":
		isCollection, underWatch := classifyPath(scan.Until(uri, '?'))
		return isCollection || underWatch || len(uri) == 0
	case "GET", "LIST":
		if bytes.IndexByte(uri, 'w') < 0 { // spares most requests the rest
			return false
		}
		path, query := scan.Cut(uri, '?')
		isCollection, underWatch := classifyPath(path)
		return string(verb) == "GET" && isCollection && AsksToWatch(query) || underWatch
	}
	return false
}

// classifyPath reads what follows /api/VERSION or /apis/GROUP/VERSION.
func classifyPath(path []byte) (isCollection, underWatch bool) {
	root, rest := scan.Cut(bytes.Trim(path, "/"), '/')
	if string(root) == "apis" {
		_, rest = scan.Cut(rest, '/')
	} else if string(root) != "api" {
		return false, false
	}
	_, rest = scan.Cut(rest, '/')
	first, rest := scan.Cut(rest, '/')
	if string(first) == "watch" {
		return false, len(rest) > 0
	}
	resource := first
	if string(first) == "namespaces" && len(rest) > 0 {
		_, rest = scan.Cut(rest, '/')
		resource, rest = scan.Cut(rest, '/')
	}
	isOfNamespace := string(resource) == "status" || string(resource) == "finalize"
	hidesSlash := bytes.IndexByte(path, '%') >= 0
	return len(resource) > 0 && len(rest) == 0 && !isOfNamespace && !hidesSlash, false
}

// AsksToWatch reads a URL's query. It goes by the first value, as the server does.
func AsksToWatch(query []byte) bool {
	for pair := range bytes.SplitSeq(query, []byte("&")) {
		key, value := scan.Cut(pair, '=')
		if string(key) == "watch" {
			return string(value) == "1" || bytes.EqualFold(value, []byte("true"))
		}
		if bytes.IndexByte(key, '%') >= 0 {
			break
		}
	}
	return false
}

// IsVirtual reports whether a resource is computed, or asked of another server,
// and so is not in etcd.
func IsVirtual(group, resource []byte) bool {
	switch string(group) {
	case "authentication.k8s.io", "authorization.k8s.io":
		return true
	}
	return bytes.HasSuffix(group, []byte("metrics.k8s.io")) || string(resource) == "componentstatuses"
}

// MayBeResourceOf reports whether a Go type, as in *core.ConfigMap, can be that
// of a resource. Plurals differ from their kind only in the end.
func MayBeResourceOf(resource, goType []byte) bool {
	kind := goType[bytes.LastIndexByte(goType, '.')+1:]
	if len(kind) == 0 || IsCustomType(goType) {
		return true
	}
	stem := len(kind) - 1
	return len(resource) >= len(kind) && len(resource) <= len(kind)+2 && bytes.EqualFold(resource[:stem], kind[:stem])
}

// IsCustomType reports whether a Go type is the one that all custom resources have.
func IsCustomType(goType []byte) bool { return bytes.HasSuffix(goType, []byte(".Unstructured")) }
