// What to check next, by kind of finding and by class of webhook failure.

package wording

import (
	"regexp"
	"slices"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/top"
)

const (
	etcdStatusAdvice        = "Ask etcd how it is: etcdctl endpoint status --cluster, and etcdctl alarm list."
	ruleOutStandstillAdvice = "Check the API server's own CPU at that time too. An audit log of all its requests tells the two apart, given steady traffic."
	whichWebhookAdvice      = "See which webhook it was in apiserver_admission_webhook_admission_duration_seconds."
)

var (
	etcdAdvice = []string{
		"Give the report etcd's log too: it names a slow disk, slow keys and leader elections.",
		"Check etcd's disk (etcd_disk_wal_fsync_duration_seconds), its CPU, and the network to it.",
	}
	busyEtcdAdvice = []string{
		"Check etcd's CPU and memory at that time, and its disk (etcd_disk_backend_commit_duration_seconds). Large ranges or values slow it too.",
	}
	silentEtcdAdvice = []string{
		"Check whether etcd got CPU and memory at that time (throttling, swapping, a paused machine), and the network to it.",
	}
	chainAdvice = []string{
		whichWebhookAdvice, "Mutating webhooks run one after another: narrow their rules and selectors, so that a request passes through fewer.",
	}
)

var authAdvice = map[report.Cause][]string{
	report.Authentication: {"Check the token webhook or the OIDC provider, and how long its answers are kept (--authentication-token-webhook-cache-ttl)."},
	report.Authorization:  {"Check the authorization webhook, and how long its answers are kept (--authorization-webhook-cache-authorized-ttl)."},
}

var advice = map[report.Kind][]string{
	report.KindQueue: {
		"Find what filled the priority level (apiserver_flowcontrol_rejected_requests_total). Slow that client down, or give it a level of its own.",
		"If the load is right, raise the level's nominalConcurrencyShares.",
	},
	report.KindServerStall: {
		"Check the API server's own CPU at that time: throttling by its limit (container_cpu_cfs_throttled_seconds_total), swapping, or a paused machine.",
	},
	report.KindServerErrors: {"Read the requests' error, and the API server's log at that time."},
	report.KindClientLists: {
		"Have the client watch instead of listing again, or page with limit and narrow by namespace.",
		"Until then, give it a FlowSchema with a small priority level.",
	},
	report.KindSlowResponse: {
		"Check whether the answer is very large (page it with limit), or the client or its network is slow to read.",
	},
	report.KindTimeouts: {
		"A client that gives up early leaves the same lines.",
	},
	report.KindRestart: {
		"Find why it stopped: the lines before the start, and the kubelet's log for a failed liveness probe or an OOM kill.",
		"If this file joins the logs of several servers, give each a file of its own.",
	},
	report.KindCrash: {"Read the whole entry in the log, and the lines before it."},
	report.KindUnexplained: {
		"Check the API server's CPU and memory at that time.",
	},
}

var blindCreateAdvice = slices.Concat([]string{
	"Check the webhooks that these creates pass through (apiserver_admission_webhook_admission_duration_seconds).",
}, etcdAdvice)

var failureAdvice = map[string]string{
	"timeout":            "It did not answer in time: check its pods' load, and that the control plane can reach them.",
	"canceled":           "The request ended before the webhook answered: check how long the webhook takes.",
	"connection_refused": "Nothing listened: check that its pods are ready, and the Service's target port.",
	"connection_reset":   "The connection broke: check its pods for restarts.",
	"eof":                "The connection closed without an answer: check its pods for crashes.",
	"service_not_found":  "Its Service did not exist: an install was under way, or an uninstall left the configuration behind.",
	"no_endpoints":       "Its Service had no ready pods.",
	"dns":                "Its host name did not resolve from the control plane.",
	"tls":                "Check its certificate's names and expiry against the caBundle in its configuration.",
	"http_status":        "It answered with an error: read its log, and check the path in its configuration.",
}

// plainService keeps text from the log out of a command that someone will paste.
var plainService = regexp.MustCompile(`^([a-z0-9][a-z0-9-]*)/([a-z0-9][a-z0-9-]*)$`)

func failureAdviceFor(p *incident.Incident) (next []string) {
	for _, class := range top.First(p.WebhookFailures.Names(), 2) {
		if words := failureAdvice[class]; words != "" {
			next = append(next, words)
		}
	}
	return next
}

func webhookAdvice(p *incident.Incident, service string) []string {
	next := failureAdviceFor(p)
	switch {
	case len(next) > 0:
	case p.WebhookFailures.Total() > 0 || p.Requests == 0:
		next = append(next, "Read the webhook's own log.")
	case p.Rule.Cause == report.Conversion:
		next = append(next, "Check the load of the CRD's conversion webhook. Clients that use the stored version do not wait for it.")
	default:
		next = append(next, "Check the webhook's load and log. Narrow its rules and selectors, so that fewer requests wait for it.")
	}
	if m := plainService.FindStringSubmatch(service); m != nil {
		next = append(next, "kubectl -n "+m[1]+" get endpointslices -l kubernetes.io/service-name="+m[2])
	}
	return next
}
