// Topics: stable classes for the plain lines that a server repeats.

package kube

import (
	"encoding/binary"
	"slices"

	"klogstitch.example/klogstitch/internal/scan"
)

// topicsByMessage maps a topic to the starts of its messages. The longest
// start that fits wins.
var topicsByMessage = map[string][]string{
	"api_registration": {
		"Adding GroupVersion ", "Removing GroupVersion ", "Skipping API ", `API group "`, "Enabling API group ",
		"Adding new API group", "failing or missing response from ", "no RequestInfo found in the context",
	},
	"quota": {"quota admission added evaluator"},
	"cache_sync": {
		"Waiting for caches to sync", "Caches are synced", "caches populated", "Caches populated",
		"waiting for initial CRD sync", "initial CRD sync complete", "Starting reflector",
		"Listing and watching", "cacher initialized", "Cache consistency check", "Forcing resync", "cacher (", "Replace watchCache", "Replaced watchCache",
	},
	"startup": {
		"Version", "Golang settings", "external host was not specified", "Loaded ", "Using reconciler", "Starting ",
		"Serving securely on", "Serving insecurely on", "Running API Priority and Fairness", "FLAG: ", "Flag --",
		"Generated self-signed cert", "Setting service IP", "Using watch cache", "Monitoring ", "Started ",
		"created PriorityClass ", "all system priority classes", "created clusterrole", "created role",
		"Registered admission plugin", "storing ", "Successfully created ",
	},
	"shutdown": {"Shutting down", "Stopped listening on", "Stopping reflector", "[graceful-termination]"},
	"openapi": {
		"OpenAPI AggregationController", "loading OpenAPI spec", "Error updating APIService", "Updating CRD OpenAPI spec",
	},
	"service_allocation": {"allocated clusterIPs"},
	"endpoints":          {"Resetting endpoints for master service", "Unable to remove old endpoints", "Found stale data"},
	"lease":              {"Failed to ensure lease exists", "failed to ensure lease exists", "Failed to update lease"},
	"certificates":       {"Loaded a new cert/key pair", "Loaded a new CA Bundle", "Loaded serving cert", "Loaded client CA", "Loaded SNI cert"},
	"authentication":     {"Unable to authenticate the request"},
	"connection":         {"http2: server", "http: TLS handshake error", "http: superfluous response"},
	"grpc": {
		"[core] ", "grpc: ", "parsed scheme: ", `scheme "`, "ccResolverWrapper: ", "ClientConn switching balancer",
		"pickfirstBalancer: ", "blockingPicker: ", "transport: ",
	},
	"flow_control": {"Update CurrentCL", "Introducing queues for priority level", "Retaining "},
	"compaction":   {"etcd: compacted rev", "etcd: endpoint (", "compacted"},
	"watch":        {"Terminating all watchers", "watch chan error", "Starting watch"},
	"throttling":   {"Throttling request took", "Waited for ", "Waited before sending request"},
}

type topicRow struct{ start, topic string }

// topicKeyBytes is how long a start must be at least.
const topicKeyBytes = 4

func topicSlot(text []byte) uint8 { return uint8(binary.LittleEndian.Uint32(text) * 0x9e3779b1 >> 24) }

// topicRows is the table by a hash of the first bytes, the longest start first.
var topicRows = func() (rows [256][]topicRow) {
	for topic, starts := range topicsByMessage {
		for _, start := range starts {
			slot := &rows[topicSlot([]byte(start))]
			*slot = append(*slot, topicRow{start, topic})
			slices.SortFunc(*slot, func(a, b topicRow) int { return len(b.start) - len(a.start) })
		}
	}
	return rows
}()

// TopicOf returns the topic of a message, or "".
func TopicOf(message []byte) string {
	if len(message) < topicKeyBytes {
		return ""
	}
	for _, row := range topicRows[topicSlot(message)] {
		if scan.HasPrefix(message, row.start) {
			return row.topic
		}
	}
	return ""
}
