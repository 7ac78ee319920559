// What each cloud's entries look like, and where they keep the line, its
// writer and its time.

package cloudlog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/order"
)

// A provider takes an entry apart. It returns no text if the entry holds no line.
type provider func(object) entry

// cloudOf knows an entry by keys that come early in it, since isJSON may see
// only its start. It returns nil for an entry of no known cloud.
func cloudOf(o object, inList bool) provider {
	switch {
	case o.isLogLine():
		return nil
	case o.has("logStreamName", "ingestionTime", "@message", "@logStream"):
		return eks
	case o.has("insertId", "logName"):
		return gke
	case strings.Contains(strings.ToLower(o.text("operationName")), "managedclusters/diagnosticlogs"),
		o.has("category") && o.object("properties").has("log"):
		return aksResourceLog
	case o.has("AuditId"):
		return aksAudit
	case o.has("TimeGenerated", "log_s"), o.has("Category") && o.has("Message", "PodName"):
		return aksLogAnalytics
	case inList && o.has("timestamp") && o.has("message") && o.flat().string(serverKeys...) == "":
		return eks
	}
	return nil
}

// entryOf takes o apart. An entry that holds no line is emitted whole, as JSON.
func entryOf(o object, inList bool) entry {
	var e entry
	if take := cloudOf(o, inList); take != nil {
		e = take(o)
	} else if isDocument(o, inList) {
		e = document(o)
	}
	if len(e.text) == 0 {
		e.text = []byte(o.String())
	} else if e.text[0] == '{' {
		e = unwrapped(e)
	}
	e.group, e.stream, e.container = clip(e.group), clip(e.stream), clip(e.container)
	return e
}

// unwrapped looks into a line that is JSON. Loki and CloudWatch store a shipper's
// whole document there, and a viewer may have indented it.
func unwrapped(e entry) entry {
	text := bytes.TrimSpace(e.text)
	if bytes.Contains(text, []byte(`"log":`)) {
		if o, whole := parseObject(text); whole && o.string("log") != "" && !o.isRecord() && !isForTheParser(o, text) {
			inner := document(o)
			if inner.stream == "" {
				inner.stream, inner.container, inner.pod = e.stream, e.container, e.pod
			}
			inner.at, inner.group = cmp.Or(inner.at, e.at), e.group
			return inner
		}
	}
	if bytes.IndexByte(text, '\n') >= 0 {
		e.text = []byte(oneLine(e.text))
	}
	return e
}

func clip(name string) string {
	if len(name) > maxNameBytes {
		return strings.Clone(name[:maxNameBytes])
	}
	return name
}

// subscribedGroup is the key under which an event of a subscription gets its message's log group.
const subscribedGroup = "logGroup"

// eksStream tells EKS's own streams from those of a shipper, which may send any cluster's log to CloudWatch.
var eksStream = regexp.MustCompile(`^(kube-apiserver(-audit)?|kube-scheduler|(kube|cloud)-controller-manager|authenticator)-[0-9a-z]+$`)

// eks reads a CloudWatch log event, or a Logs Insights row.
func eks(o object) entry {
	e := entry{stream: o.text("logStreamName", "@logStream"), at: o.time("timestamp", "@timestamp"), text: []byte(lineIn(o, "message", "@message"))}
	e.group = o.text(subscribedGroup)
	if e.stream == "" { // get-log-events names none, and a query need not
		e.managed = o.has("ingestionTime", "@message")
	} else {
		e.managed = eksStream.MatchString(e.stream) || kube.ClusterOfLogGroup([]byte(e.group)) != ""
	}
	// A control plane's stream is named after the component and its instance's id.
	if dash := strings.LastIndexByte(e.stream, '-'); dash > 0 && len(e.stream)-dash == 1+32 {
		e.container = e.stream[:dash]
	}
	return e
}

// aksResourceLog reads what a diagnostic setting sends to a storage account or
// an event hub. The category is part of the stream because the audit log
// carries the API server's pod name too.
func aksResourceLog(o object) entry {
	category, properties := o.text("category"), o.object("properties")
	return entry{stream: streamName(category, properties.text("pod")), container: category, managed: true, at: o.time("time"), text: []byte(lineIn(properties, "log"))}
}

// aksLogAnalytics reads a row of the AKSControlPlane or AzureDiagnostics table.
func aksLogAnalytics(o object) entry {
	category := o.text("Category")
	return entry{stream: streamName(category, o.text("PodName", "pod_s")), container: category, managed: true, at: o.time("TimeGenerated"), text: []byte(lineIn(o, "Message", "log_s"))}
}

// aksAuditColumns are an audit event's keys, in its order, and the columns that hold them.
var aksAuditColumns = []struct{ key, column string }{
	{"level", "Level"}, {"auditID", "AuditId"}, {"stage", "Stage"}, {"requestURI", "RequestUri"}, {"verb", "Verb"},
	{"user", "User"}, {"sourceIPs", "SourceIps"}, {"userAgent", "UserAgent"}, {"objectRef", "ObjectRef"},
	{"responseStatus", "ResponseStatus"}, {"requestObject", "RequestObject"}, {"responseObject", "ResponseObject"},
	{"requestReceivedTimestamp", "RequestReceivedTime"}, {"stageTimestamp", "StageReceivedTime"}, {"annotations", "Annotations"},
}

// aksAudit makes an audit event again of a row of the AKSAudit or AKSAuditAdmin table.
func aksAudit(o object) entry {
	event := object{{"kind", quote("Event")}, {"apiVersion", quote("audit.k8s.io/v1")}}
	for _, c := range aksAuditColumns {
		// The CLI writes a nested value into a string, and None for no value.
		switch text := o.text(c.column); {
		case text == "" || text == "None":
		case c.key != "userAgent" && strings.ContainsAny(text[:1], "{[") && json.Valid([]byte(text)):
			event = append(event, member{c.key, []byte(text)})
		default:
			event = append(event, member{c.key, quote(text)})
		}
	}
	return entry{stream: o.text("PodName"), managed: true, at: o.time("TimeGenerated", "StageReceivedTime"), text: []byte(event.String())}
}

// gke reads a Cloud Logging LogEntry. No label names the server, but a regional
// cluster's servers stand in different zones.
func gke(o object) entry {
	labels := o.object("resource").object("labels")
	log, _ := url.PathUnescape(o.text("logName")) // a bad name only leaves this part out
	if log != "" {
		log = path.Base(log)
	}
	stream := streamName(labels.text("cluster_name"), cmp.Or(labels.text("component_name"), log),
		labels.text("component_location"), labels.text("pod_name"), labels.text("container_name"),
		o.object("labels").text("compute.googleapis.com/resource_name"))
	at := o.time("timestamp", "receiveTimestamp")

	var text string
	payload := o.object("jsonPayload")
	switch {
	case o.has("textPayload"):
		text = withKlogHeader(lineIn(o, "textPayload"), o, "", at)
	case payload.has("message") && (len(payload) == 1 || payload.has("pid") || o.has("sourceLocation")):
		text = withKlogHeader(lineIn(payload, "message"), o, payload.text("pid"), at)
	default:
		text = o.text("jsonPayload", "protoPayload")
	}
	// A control plane on machines of one's own logs as gce_instance or k8s_container.
	managed := o.object("resource").text("type") == "k8s_control_plane_component" || labels.has("component_name")
	return entry{stream: stream, container: labels.text("component_name", "container_name"), managed: managed, at: at, text: []byte(text)}
}

var klogHeader = regexp.MustCompile(`^[IWEF]\d{4} \d\d:\d\d:\d\d\.\d+ +\d+ [^\]\n]+\] `)

// severityLetters maps Cloud Logging's severities above INFO to klog's.
var severityLetters = map[string]string{
	"WARNING": "W", "ERROR": "E", "CRITICAL": "F", "ALERT": "F", "EMERGENCY": "F",
}

// withKlogHeader puts back the header that GKE's agent moved into the entry's fields.
func withKlogHeader(text string, o object, pid string, at time.Time) string {
	location := o.object("sourceLocation")
	_, part := order.TracePartOf([]byte(text))
	if !location.has("file") || part > order.TraceHeader && strings.HasPrefix(text, "Trace[") || klogHeader.MatchString(text) {
		return text
	}
	return fmt.Sprintf("%s%s %7s %s:%s] %s",
		cmp.Or(severityLetters[o.text("severity")], "I"), at.Format("0102 15:04:05.000000"), cmp.Or(pid, "0"),
		location.text("file"), cmp.Or(location.text("line"), "0"), text)
}

// lineIn returns a blank line for an empty value, and nothing for an absent one.
func lineIn(o object, keys ...string) string {
	if o.raw(keys...) == nil {
		return ""
	}
	return cmp.Or(o.text(keys...), "\n")
}

func streamName(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "/")
}
