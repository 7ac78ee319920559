package parser_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func checkCondition(t *testing.T, line, condition, subject string) {
	t.Helper()
	got := parse(t, line)
	gotCondition, _ := got[0]["condition"].(string)
	gotSubject, _ := got[0]["condition_subject"].(string)
	if gotCondition != condition || gotSubject != subject {
		t.Errorf("got %q of %q, want %q of %q:\n%s", gotCondition, gotSubject, condition, subject, line)
	}
}

// errorForms prints an error as up to 1.30, as from 1.31 on, and as JSON.
func errorForms(text string) []string {
	return []string{
		failure + text,
		failure + fmt.Sprintf(`"Unhandled Error" err=%q logger="UnhandledError"`, text),
		fmt.Sprintf(`{"ts":1776694148939.5,"caller":"a/b.go:1","msg":%q}`, text+"\n"),
	}
}

const (
	notStatus  = "apiserver received an error that is not an metav1.Status: "
	dialFailed = "[core] [Channel #1 SubChannel #2]grpc: addrConn.createTransport failed to connect to "
	dialError  = `. Err: connection error: desc = "transport: Error while dialing: dial tcp 192.0.2.1:2379: `
	listFailed = "cacher (secrets): unexpected ListAndWatch error: failed to list *core.Secret: "
	expired    = "x509: certificate has expired or is not yet valid: current time 2026-03-04T14:00:01Z is after 2026-03-04T09:30:00Z"
)

func TestConditionsOfErrors(t *testing.T) {
	f := func(text, condition, subject string) {
		t.Helper()
		for _, line := range errorForms(text) {
			checkCondition(t, line, condition, subject)
		}
	}
	f(notStatus+`rpctypes.EtcdError{code:0xe, desc:"etcdserver: request timed out"}: etcdserver: request timed out`, "etcd_timeout", "")
	f(notStatus+`rpctypes.EtcdError{code:0xe, desc:"etcdserver: leader changed"}`, "etcd_leader_changed", "")
	f(notStatus+`&status.Error{s:(*status.Status)(0xc0)}: rpc error: code = Unavailable desc = etcdserver: no leader`, "etcd_no_leader", "")
	f(notStatus+`storage.InternalError{Reason:"no matching prefix found"}: no matching prefix found`, "decryption_failed", "")
	f(notStatus+`context.deadlineExceededError{}: context deadline exceeded`, "", "")
	f(notStatus+`&status.Error{s:(*status.Status)(0xc0)}: rpc error: code = ResourceExhausted desc = etcdserver: mvcc: database space exceeded`, "etcd_full", "")
	f("unable to sync kubernetes service: etcdserver: mvcc: database space exceeded", "etcd_full", "")
	f("etcd: endpoint ([https://192.0.2.1:2379]) compact failed: etcdserver: request timed out, possibly due to previous leader failure", "etcd_leader_changed", "")
	f("watch chan error: etcdserver: mvcc: required revision has been compacted", "", "")

	f(dialFailed+`{Addr: "192.0.2.1:2379", ServerName: "192.0.2.1", }`+dialError+`connect: connection refused"`, "etcd_unreachable", "192.0.2.1:2379")
	f(dialFailed+`{https://192.0.2.1:2379  <nil> 0 <nil>}`+dialError+`i/o timeout". Reconnecting...`, "etcd_unreachable", "https://192.0.2.1:2379")
	f(dialFailed+`{Addr: "unix://kine.sock", }`+dialError+`connect: no such file or directory"`, "etcd_unreachable", "unix://kine.sock")
	f(dialFailed+`{Addr: "192.0.2.1:2379", }`+dialError+expired+`"`, "certificate_expired", "192.0.2.1:2379")
	f(dialFailed+`{Addr: "db.example:31234", }`+dialError+expired+`"`, "certificate_expired", "db.example:31234")
	f(dialFailed+`{Addr: "192.0.2.1:2379", BalancerAttributes: {"a": "b" }}`+dialError+`operation was canceled"`, "", "")
	f(dialFailed+`{Addr: "/run/kms.sock", }`+dialError+`connect: connection refused"`, "", "")

	f(listFailed+`unable to transform key "/registry/secrets/a/b": no matching prefix found; reinitializing...`, "decryption_failed", "secrets")
	f(`storage/cacher.go:/a.io/widgets: failed to list a.io/v1, Kind=Widget: unable to transform key "/registry/a.io/widgets/b": x`, "decryption_failed", "widgets")
	f(listFailed+"illegal base64 data at input byte 3; reinitializing...", "watch_cache_failing", "secrets")
	f(listFailed+"etcdserver: no leader; reinitializing...", "etcd_no_leader", "")
	f(listFailed+"etcdserver: mvcc: required revision has been compacted; reinitializing...", "", "")

	f(`v1.a.io failed with: failing or missing response from https://192.0.2.7/apis/a.io/v1: Get "https://192.0.2.7": `+expired, "aggregated_api_down", "v1.a.io")
	f(`loading OpenAPI spec for "v1.a.io" failed with: failed to retrieve openAPI spec, http error: ResponseCode: 503, Body: x`, "aggregated_api_down", "v1.a.io")
	f(`loading OpenAPI spec for "v1.a.io" failed with: OpenAPI spec does not exist`, "", "")
	f(`v1.a.io failed with: Operation cannot be fulfilled on apiservices.apiregistration.k8s.io "v1.a.io": the object has been modified`, "", "")

	f("Unable to authenticate the request due to an error: ["+expired+", x]", "certificate_expired", "")
	f("Unable to authenticate the request due to an error: [invalid bearer token, service account token has expired]", "", "")
	f(`failed calling webhook "a.io": failed to call webhook: Post "https://a.b.svc:443/": tls: failed to verify certificate: `+expired, "certificate_expired", "a.io")
}

func TestOnlyDialsThatMayBeEtcdsCount(t *testing.T) {
	f := func(address, serverName string, isEtcd bool) {
		t.Helper()
		condition, subject := "", ""
		if isEtcd {
			condition, subject = "etcd_unreachable", address
		}
		for _, target := range []string{`{Addr: %q, ServerName: %q, }`, "{%s %s <nil> 0 <nil>}", "{\n  \"Addr\": %q,\n  \"ServerName\": %q,\n  \"Type\": 0\n}"} {
			checkCondition(t, warning+dialFailed+fmt.Sprintf(target, address, serverName)+dialError+`connect: connection refused"`, condition, subject)
		}
	}
	f("127.0.0.1:38211", "127.0.0.1:38211", true)
	f("localhost:38211", "localhost", true)
	f("[::1]:38211", "::1", true)
	f("[2001:db8::a]:2379", "2001:db8::a", true)
	f("db1.example:2379", "db1.example", true)
	f("db1.example:12379", "db1.example", true)
	f("db1.example:23790", "db1.example", true)
	f("https://db1.example:2379/", "", true)
	f("db1.example:4002", "db1.example", true)
	f("192.0.2.1:443", "etcd-0.example", true)
	f("unix://kine.sock", "kine.sock", true)

	f("collector.monitoring.svc:55680", "collector.monitoring.svc:55680", false)
	f("192.0.2.1:50051", "orders.shop.svc:50051", false)
	f("192.0.2.1:50051", "192.0.2.1:50051", false)
	f("127.0.0.1:50051", "127.0.0.1:50051", false)
	f("192.0.2.1:38211", "192.0.2.1", false)
	f("[2001:db8::a]:38211", "2001:db8::a", false)
	f("127.0.0.1:9000", "orders.shop.svc", false)
	f("192.0.2.1:4317", "192.0.2.1:4317", false)
	f("otel.etcd-prod.svc:4317", "otel.etcd-prod.svc:4317", false)
	f("kinesis-proxy.svc:443", "kinesis-proxy.svc", false)
	f("127.0.0.1:8131", "127.0.0.1", false)
	f("/run/kms/plugin", "localhost", false)
	f("unix:///run/kms/plugin", "localhost", false)
	f("@kms", "localhost", false)
}

func TestConditionsOfOtherLines(t *testing.T) {
	f := func(line, condition, subject string) {
		t.Helper()
		checkCondition(t, line, condition, subject)
	}
	f(info+"failed to renew lease kube-system/kube-scheduler: timed out waiting for the condition", "leader_election_lost", "kube-system/kube-scheduler")
	f(info+`"Failed to renew lease" lock="a/b" err="context deadline exceeded"`, "leader_election_lost", "a/b")
	f(info+"failed to renew lease a/b: context canceled", "", "")
	f("F"+info[1:]+"leaderelection lost\ngoroutine 1 [running]:\nmain.main()\n\t/a.go:1", "leader_election_lost", "")
	f(info+"etcd,etcd-readiness check failed: readyz\n[-]etcd failed: error getting data from etcd", "health_check_failed", "etcd")
	f(info+"informer-sync check failed: readyz", "health_check_failed", "informer-sync")
	f(info+"[+]ping ok\n[-]etcd failed: reason withheld\nhealthz check failed", "health_check_failed", "etcd")
	f(info+"informer-sync,poststarthook/rbac/bootstrap-roles check failed: readyz\n[-]informer-sync failed: 2 informers not started yet", "", "")
	f(info+"shutdown check failed: readyz\n[-]shutdown failed: process is shutting down", "", "")
	f(warning+dialFailed+"{\n  \"Addr\": \"192.0.2.1:2379\",\n  \"Type\": 0\n}"+dialError+`connect: connection refused"`, "etcd_unreachable", "192.0.2.1:2379")
	f(etcdLine("08", "error", "shop/main.go:1", "leader election lost", ""), "", "")

	call := func(err, condition, subject string) {
		t.Helper()
		members := fmt.Sprintf(`,"target":"etcd-endpoints://0xc0/192.0.2.1:2379","error":%q`, "rpc error: code = "+err)
		f(etcdLine("08", "warn", "v3/retry_interceptor.go:63", "retrying of unary invoker failed", members), condition, subject)
	}
	call("DeadlineExceeded desc = context deadline exceeded", "etcd_timeout", "192.0.2.1:2379")
	call(`DeadlineExceeded desc = latest balancer error: last connection error: connection error: desc = "refused"`, "etcd_unreachable", "192.0.2.1:2379")
	call("Unavailable desc = error reading from server: EOF", "etcd_unreachable", "192.0.2.1:2379")
	call("Unavailable desc = etcdserver: leader changed", "etcd_leader_changed", "192.0.2.1:2379")
	call("Canceled desc = context canceled", "", "")
	call("OutOfRange desc = etcdserver: mvcc: required revision has been compacted", "", "")
}

func TestServerWebhooks(t *testing.T) {
	f := checker(t)
	const refused = `Post "https://a.b.svc:443/c": dial tcp 192.0.2.40:443: connect: connection refused`
	want := func(webhookType string) string {
		return fmt.Sprintf(`{"record_type":"webhook","webhook_type":%q,"webhook_name":null,"webhook_url":"https://a.b.svc:443/c",`+
			`"webhook_service":"b/a","webhook_failure":"connection_refused","err":%q}`, webhookType, refused)
	}
	f(failure+"Failed to make webhook authenticator request: "+refused, want("authentication"))
	f(failure+"Failed to make webhook authorizer request: "+refused, want("authorization"))
	f(failure+"Error in audit plugin 'webhook' affecting 2 audit events: "+refused, want("audit"))
	const event = "\n" + `2026-04-20T14:09:08.9Z AUDIT: id="a" stage="ResponseComplete" ip="192.0.2.7" method="get" uri="/" response="200"`
	f(failure+"Error in audit plugin 'webhook' affecting 2 audit events: "+refused+"\nImpacted events:"+event+event,
		fmt.Sprintf(`{"line_count":4,"webhook_type":"audit","err":%q,"message":%q}`, refused,
			"Error in audit plugin 'webhook' affecting 2 audit events: "+refused+"\nImpacted events:"+event+event))
	f(failure+"Error in audit plugin 'log' affecting 1 audit events: no space left on device", `{"record_type":"log"}`)
	f(warning+"Failed evaluating match conditions, failing closed a.io: expression 'object.x' resulted in error: no such key: "+refused,
		`{"record_type":"webhook","webhook_name":"a.io","fail_open":false,"webhook_failure":"match_condition","webhook_url":null}`)
}

func TestWebhookFailuresBehindOtherWords(t *testing.T) {
	f := checker(t)
	const (
		admission  = `Internal error occurred: failed calling webhook "a.io": Post "https://a.b.svc:443/": EOF`
		conversion = `conversion webhook for a.io/v1, Kind=A failed: Post "https://a.b.svc:443/": EOF`
		managed    = "[SHOULD NOT HAPPEN] failed to update managedFields"
		want       = `{"record_type":"webhook","webhook_service":"b/a","webhook_failure":"eof"}`
	)
	pruning := errors.New("failed to prune fields: failed add back owned items: failed to convert merged object at version a.io/v1: " + conversion)
	for _, text := range []string{
		"error syncing 'shop/a': " + admission,
		"/go/pkg/mod/k8s.io/client-go/informer.go:90: failed to list *v1.A: " + conversion,
		`Server rejected event '&v1.Event{TypeMeta:v1.TypeMeta{Kind:""}, Message:"a"}': '` + admission + "' (will not retry!)",
		managed + " for /, Kind=: failed to convert new object (shop/a; a.io/v1, Kind=A) to proper version: " + conversion,
		fmt.Sprintf("%s%#+v: %v", notStatus, pruning, pruning),
		fmt.Sprintf("%s%#+v", notStatus, pruning),
	} {
		for _, line := range errorForms(text) {
			f(line, want)
		}
	}
	f(failure+fmt.Sprintf(`%q err=%q name="a"`, managed, "failed to update ManagedFields (/a; a.io/v1, Kind=A): "+conversion), want)
}

// Each line has one place where the server repeats what a client sent. Whatever
// stands there, the record must say the same.
func TestClientTextDecidesNothing(t *testing.T) {
	lines := []func(sent string) string{
		func(s string) string {
			return fmt.Sprintf(`post-timeout activity - time-elapsed: 1s, GET %q result: <nil>`, "/api/v1/pods/"+s)
		},
		func(s string) string {
			return fmt.Sprintf(`timeout or abort while handling: method=GET URI=%q audit-ID=%q`, "/api/v1/pods/"+s, s)
		},
		func(s string) string {
			return fmt.Sprintf(`FinishRequest: post-timeout activity - time-elapsed: 1s, panicked: false, err: Pod "a" is invalid: %s`, s)
		},
		func(s string) string { return fmt.Sprintf(`unable to sync: configmaps %q not found`, s) },
		func(s string) string { return fmt.Sprintf(`unable to sync %q: etcdserver: no leader`, s) },
		func(s string) string { return `admission webhook "a.io" denied the request: ` + s },
		func(s string) string {
			return fmt.Sprintf(`rejected by webhook "a.io": &errors.StatusError{ErrStatus:v1.Status{ Message:%q}}`, s)
		},
		func(s string) string {
			return fmt.Sprintf(`failed calling webhook "a.io": failed to call webhook: an error on the server (%q) has prevented the request`, s)
		},
		func(s string) string {
			return "Failed evaluating match conditions, failing closed a.io: expression 'object[object.a]' resulted in error: no such key: " + s
		},
		func(s string) string {
			err := errors.New("map: map[a:" + s + "] does not contain declared merge key: name")
			return fmt.Sprintf("%s%#+v: %v", notStatus, err, err)
		},
		func(s string) string {
			err := errors.New("unknown patch type: " + s)
			return fmt.Sprintf("%s%#+v: %v", notStatus, err, err)
		},
		func(s string) string { return fmt.Sprintf("%s%#+v", notStatus, errors.New("unknown patch type: "+s)) },
		func(s string) string {
			return "[SHOULD NOT HAPPEN] failed to update managedFields: .spec." + s + ": field not declared in schema"
		},
		func(s string) string {
			return fmt.Sprintf(`%s&field.Error{Field:"a", BadValue:%q}: a: Invalid value: %q`, notStatus, s, s)
		},
		func(s string) string {
			return "[SHOULD NOT HAPPEN] failed to update managedFields for /, Kind=: failed to convert new object (shop/a; /v1, Kind=Pod) to smd typed: ." + s
		},
		func(s string) string {
			name := strings.ReplaceAll(s, "/", "")
			return "[SHOULD NOT HAPPEN] failed to update managedFields for /, Kind=: failed to convert new object (/a)" + name + "; a.io/v1, Kind=Role) to smd typed: .a"
		},
		func(s string) string {
			return "StorageError: invalid object, Code: 4, Key: /registry/clusterroles/a" + s
		},
		func(s string) string { return "invalid selector: '" + s + "'; can't understand '" + s + "'" },
		func(s string) string {
			return "http: TLS handshake error from 192.0.2.1:1: tls: client requested unsupported application protocols ([" + s + "])"
		},
	}
	words := []string{
		`failed calling webhook "b.io": Post "https://b.c.svc/": no endpoints available for service`, `admission webhook "b.io" denied the request`,
		"conversion webhook for b failed", "http: Handler timeout", `Post-timeout activity GET "/api/v1/nodes"`,
		"etcdserver: mvcc: database space exceeded", expired, "no matching prefix found",
		"v1.b.io failed with: failing or missing response from x", "etcd check failed: readyz",
		dialFailed + `{Addr: "b:1"}` + dialError + `refused"`,
	}
	decided := []string{"record_type", "condition", "condition_subject", "webhook_name", "webhook_type", "webhook_url", "webhook_failure", "verb", "resource"}
	for _, line := range lines {
		for form, harmless := range errorForms(line("a")) {
			want := parse(t, harmless)[0]
			for _, word := range words {
				for _, lead := range []string{"", " ", ": ", `": `, `\": `, `"}: `, "}: ", "] ", ", err: "} {
					forged := errorForms(line(lead + word))[form]
					got := parse(t, forged)[0]
					for _, name := range decided {
						if got[name] != want[name] {
							t.Fatalf("%s is %v, and %v without the client's text:\n%s", name, got[name], want[name], forged)
						}
					}
				}
			}
		}
	}
}
