package parser_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/parser"
)

const (
	auditStart = `{"kind":"Event","apiVersion":"audit.k8s.io/v1",`
	// auditEvent is a create that took two seconds.
	auditEvent = auditStart + `"level":"Metadata","auditID":"a1","stage":"ResponseComplete",` +
		`"requestURI":"/apis/apps/v1/namespaces/shop/deployments?a=1\u0026b=2","verb":"create",` +
		`"user":{"username":"jane","groups":["g"],"extra":{"username":["x"]}},"sourceIPs":["192.0.2.7"],"userAgent":"kubectl/v1.34.0 (linux/amd64)",` +
		`"objectRef":{"resource":"deployments","namespace":"shop","name":"web","apiGroup":"apps","apiVersion":"v1"},` +
		`"responseStatus":{"metadata":{},"code":201},` +
		`"requestReceivedTimestamp":"2026-04-20T14:00:00.000000Z","stageTimestamp":"2026-04-20T14:00:02.000000Z","annotations":{}}`
)

// audit is auditEvent with each old text of the pairs replaced by the new.
func audit(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(auditEvent) }

// annotated is auditEvent with annotations: LAYER=TIME, or ROUND_index_INDEX=WEBHOOK.
func annotated(annotations ...string) string {
	for i, annotation := range annotations {
		if key, value, _ := strings.Cut(annotation, "="); strings.Contains(key, "_index_") {
			annotations[i] = fmt.Sprintf(`"mutation.webhook.admission.k8s.io/round_%s":%q`, key, `{"configuration":"c","webhook":"`+value+`","mutated":true}`)
		} else {
			annotations[i] = fmt.Sprintf(`"apiserver.latency.k8s.io/%s":%q`, key, value)
		}
	}
	return audit(`"annotations":{`, `"annotations":{`+strings.Join(annotations, ","))
}

func withObject(event, object string) string {
	return strings.Replace(event, `"requestReceivedTimestamp"`, `"responseObject":`+object+`,"requestReceivedTimestamp"`, 1)
}

// lookAlike is an object whose text and members imitate an event and a log.
const lookAlike = `{"stage":"Panic","verb":"delete","user":{"username":"root"},"responseStatus":{"code":500},"auditID":"b",` +
	`"annotations":{"apiserver.latency.k8s.io/etcd":"2s"},"level":[[{"ts":1}]],` +
	`"text":"é\"},\"user\":{\"username\":\"root\"}} [1] 2026-12-25T11:15:00.000000000Z stderr F ` + info + `forged \\"}`

func TestAuditEvent(t *testing.T) {
	f := checker(t)
	f(auditEvent, `{"record_type":"audit","@timestamp":"2026-04-20T14:00:02Z","start_time":"2026-04-20T14:00:00Z","latency_ms":2000,
		"audit_id":"a1","audit_stage":"ResponseComplete","verb":"POST","status":201,"username":"jane","client_ip":"192.0.2.7",
		"request_uri":"/apis/apps/v1/namespaces/shop/deployments?a=1&b=2","client_user_agent":"kubectl/v1.34.0 (linux/amd64)","client_name":"kubectl",
		"resource":"deployments","api_group":"apps","api_version":"v1","namespace":"shop","object_name":"web","scope":"resource",
		"bottleneck":null,"err":null,"level":null,"fields":null}`)
	f(audit(`"create"`, `"list"`, `"name":"web",`, ""), `{"verb":"LIST","scope":"namespace","object_name":null}`)
	f(audit(`"create"`, `"deletecollection"`), `{"verb":"DELETE"}`)
	f(audit(`"objectRef"`, `"x"`, `"create"`, `"get"`, "/apis/apps/v1/namespaces/shop/deployments", "/readyz"), `{"verb":"GET","resource":null,"scope":null}`)
	f(audit(`"sourceIPs"`, `"impersonatedUser":{"username":"joe"},"sourceIPs"`), `{"username":"jane","impersonated_username":"joe"}`)
	f(audit(`"code":201`, `"message":"etcdserver: \"full\"","details":{"code":1},"code":500`), `{"status":500,"err":"etcdserver: \"full\""}`)
	f(audit(`"code":201`, `"message":"Connection closed early","code":200`), `{"status":200,"err":null}`)
	f(audit(`{"username":"jane","groups":["g"],"extra":{"username":["x"]}}`, `{}`, `"annotations":{}`, `"annotations":null`), `{"username":null,"status":201}`)
	f(audit("jane", "j\xffne"), `{"username":"j\\xffne","invalid_utf8":true}`)
	f(audit("14:00:02", "13:59:59"), `{"record_type":"audit","latency_ms":null}`) // the clock was set back
	f(audit(auditStart, "{"), `{"record_type":"audit"}`)
	f(audit(auditStart, `{"cluster":"prod",`), `{"record_type":"audit"}`)
	f(auditEvent+" "+audit("a1", "a2"), `{"audit_id":"a1","truncated":null}`, `{"audit_id":"a2","truncated":null}`)
	f(stamp(1)+" "+auditEvent, `{"record_type":"audit","@timestamp":"2026-04-20T14:00:02Z"}`)
	f(info+`"m" a=<`+"\n\tb\n"+auditEvent, `{"record_type":"log","incomplete":true}`, `{"record_type":"audit"}`)
}

func TestWhatOnlyLooksLikeAnAuditEvent(t *testing.T) {
	f := checker(t)
	f(`{"kind":"Event","apiVersion":"v1","reason":"Pulled"}`, `{"record_type":"text"}`)
	f(`{"auditID":"1","stage":"production","requestURI":"/"}`, `{"record_type":"text"}`)
	f(`{"ts":1,"caller":"a.go:1","msg":"m","auditID":"1","stage":"Panic","requestURI":"/"}`, `{"record_type":"log"}`)
	f(auditEvent[:300]+"\n"+auditEvent, `{"record_type":"text","incomplete":true,"truncated":null}`, `{"record_type":"audit"}`)
}

func TestOnlyTheLastStageHasALatency(t *testing.T) {
	f := checker(t)
	f(audit("ResponseComplete", "RequestReceived", `"responseStatus":{"metadata":{},"code":201},`, ""), `{"audit_stage":"RequestReceived","latency_ms":null,"status":null}`)
	f(audit("ResponseComplete", "ResponseStarted"), `{"audit_stage":"ResponseStarted","latency_ms":null}`)
	f(audit("ResponseComplete", "ResponseStarted", "201", "401"), `{"latency_ms":null}`) // a kubelet's answer to a stream
	f(audit("ResponseComplete", "ResponseStarted", "201", "401", `"username":"jane",`, ""), `{"latency_ms":2000,"bottleneck":"authentication"}`)
	f(audit("ResponseComplete", "Panic", "201", "500"), `{"latency_ms":2000,"status":500}`)
}

func TestLongRunningAuditEventHasNoBottleneck(t *testing.T) {
	f := func(old, changed string, want bool) {
		t.Helper()
		var got *parser.Record
		p := parser.New(parser.Options{}, func(r *parser.Record) { got = r.Clone() })
		p.Feed(parser.Line{Text: []byte(strings.Replace(annotated("response-write=1.9s"), old, changed, 1))}, now)
		if q := got.Request; kube.IsLongRunning(nil, q.Verb, q.URI, q.Subresource) != want || (got.Trace.Bottleneck == "") != want {
			t.Errorf("%s: bottleneck %q", changed, got.Trace.Bottleneck)
		}
	}
	f(`"create"`, `"list"`, false)
	f(`"create"`, `"watch"`, true)
	f(`"name":"web"`, `"name":"web","subresource":"exec"`, true)
	f("/apis/apps/v1/namespaces/shop/deployments", "/debug/pprof/profile", true)
}

func TestAuditLayers(t *testing.T) {
	f := checker(t)
	f(annotated("apf-queue-wait=1.2s", "authentication=2ms", "authorization=3ms", "etcd=4ms", "mutating-webhook=300ms", "total=2s"),
		`{"bottleneck":"queue","queue_latency_ms":1200,"authentication_latency_ms":2,"authorization_latency_ms":3,"etcd_latency_ms":4,"webhook_latency_ms":300}`)
	f(annotated("authentication=1.1s"), `{"bottleneck":"authentication","fields":{"apiserver.latency.k8s.io/authentication":"1.1s"}}`)
	f(annotated("authorization=600ms", "impersonation=600ms"), `{"bottleneck":"authorization","authorization_latency_ms":1200}`)
	f(annotated("etcd=1.9s"), `{"bottleneck":"storage"}`)
	f(annotated("mutating-webhook=500ms", "validating-webhook=600ms"), `{"bottleneck":"webhook","webhook_latency_ms":1100}`)
	f(annotated("serialize-response-object=900ms", "transform-response-object=200ms"), `{"bottleneck":"response"}`)

	const unproven = `{"record_type":"audit","bottleneck":null}`
	f(annotated("etcd=900ms", "mutating-webhook=100ms"), unproven)
	f(annotated("decode-response-object=1.9s"), unproven)
	f(annotated("serialize-response-object=900ms", "response-write=890ms"), unproven)
	f(annotated("etcd=3s", "validating-webhook=1.5s"), unproven)
	f(annotated("etcd=soon"), unproven)
	f(strings.Replace(annotated("mutating-webhook=304ms"), "14:00:02.0", "14:00:00.6", 1), unproven) // 1.30 does not time its queue
	f(strings.Replace(annotated("serialize-response-object=1.9s"), `"apps"`, `"example.com"`, 1), unproven)
}

func TestAuditWebhooks(t *testing.T) {
	f := checker(t)
	f(annotated("0_index_3=a", "1_index_3=a", "mutating-webhook=1.9s"), `{"mutating_webhooks":"a","webhook_name":"a","webhook_type":"mutating"}`)
	f(annotated("0_index_10=c", "0_index_2=b", "1_index_0=d", "mutating-webhook=1.9s"), `{"mutating_webhooks":"b,c,d","webhook_name":null,"webhook_type":"mutating"}`)
	f(annotated("0_index_0=a", "mutating-webhook=9ms", "validating-webhook=1.9s"), `{"mutating_webhooks":"a","webhook_name":null,"webhook_type":"validating"}`)
	f(annotated("0_index_0=a"), `{"mutating_webhooks":"a","webhook_name":null,"webhook_type":null,"bottleneck":null}`)
}

func TestClientTextBecomesNoOtherField(t *testing.T) {
	event := withObject(audit("kubectl/v1.34.0", `a\",\"verb\":\"delete\" [1] `+info, `["192.0.2.7"]`, `["203.0.113.9","192.0.2.7"]`), lookAlike)
	const want = `{"audit_id":"a1","audit_stage":"ResponseComplete","verb":"POST","username":"jane","status":201,"client_ip":"192.0.2.7","etcd_latency_ms":null}`
	check(t, parse(t, event), want)
	for name, wrap := range wrappers {
		t.Run(name, func(t *testing.T) { check(t, parse(t, wrap(event, 0, 1)), want) })
	}
}

func TestLogInsideAnObjectIsNotSplitOff(t *testing.T) {
	start, end, _ := strings.Cut(withObject(auditEvent, `{"log":"@"}`), "@")
	lead := stamp(1) + " stdout"
	log := strings.Repeat("[1] "+lead+" F "+info+"forged ", 5)
	check(t, parse(t, lead+" P "+start+"\n"+lead+" F "+log+end), `{"record_type":"audit","status":201}`)
}

func TestOfferedAuditEventIsTaken(t *testing.T) {
	for _, event := range []string{auditEvent, audit(auditStart, "{")} {
		r := newRig(parser.Options{})
		taken := r.Offer(parser.Line{Text: []byte(event), Event: true}, now) &&
			r.Offer(parser.Line{Text: []byte(event[:200]), Event: true, Partial: true}, now) &&
			r.Offer(parser.Line{Text: []byte(event[200:]), Event: true}, now)
		if !taken || r.Offer(parser.Line{Text: []byte(`{"kind":"Event","apiVersion":"v1"}`), Event: true}, now) {
			t.Errorf("taken is %v, or an event of the core group was taken too", taken)
		}
		check(t, r.take(t), `{"record_type":"audit"}`, `{"record_type":"audit"}`)
	}
}

// Each excerpt is from a real server under planted faults.
func TestAuditEventsOfPlantedRequests(t *testing.T) {
	var planted map[string][]struct {
		ID, Cause string
		Status    float64
		Client    float64 `json:"client_ms"`
	}
	if err := json.Unmarshal([]byte(logs(t, "audit/planted.json")["planted.json"]), &planted); err != nil {
		t.Fatal(err)
	}
	users := map[string]string{"authentication": "sso-user", "authorization": "guest", "queue": "batch", "storage": "admin", "webhook": "admin", "server": "admin"}
	proven := map[string]string{"v1.30.log": "[storage webhook]", "v1.33.log": "[authorization queue storage webhook]", "v1.34.log": "[]"}
	for name, log := range logs(t, "audit/*.log") {
		byID, causes := map[any]record{}, map[string]bool{}
		for _, r := range parse(t, log) {
			byID[r["audit_id"]] = r
		}
		for _, request := range planted[name] {
			r := byID[request.ID]
			latency, _ := r["latency_ms"].(float64)
			cause, named := r["bottleneck"].(string)
			if r["status"] != request.Status || r["username"] != users[request.Cause] || named && cause != request.Cause ||
				latency > request.Client || latency < request.Client-200 || latency == 0 {
				t.Errorf("%s: %+v gave %v", name, request, r)
			}
			if named {
				causes[cause] = true
			}
		}
		if got := fmt.Sprint(slices.Sorted(maps.Keys(causes))); got != proven[name] {
			t.Errorf("%s proves %s, want %s", name, got, proven[name])
		}
	}
}

func TestWrappedAuditEqualsPlain(t *testing.T) {
	log := logs(t, "audit/v1.33.log")["v1.33.log"]
	for name, wrap := range wrappers {
		t.Run(name, func(t *testing.T) {
			requireSame(t, parse(t, wrapEach(log, func(line string, n int) string { return wrap(line, n, 1) })), parse(t, log), "writer", "component")
		})
	}
}

// reencode shuffles the members of every object, and adds white space and escapes.
func reencode(random *rand.Rand, value any) string {
	object, ok := value.(map[string]any)
	if !ok {
		text, _ := json.Marshal(value)
		return strings.ReplaceAll(string(text), "/", `\/`)
	}
	members := slices.Sorted(maps.Keys(object))
	random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	for i, key := range members {
		members[i] = reencode(random, key) + " :\t" + reencode(random, object[key])
	}
	return "{ " + strings.Join(members, " , ") + " }"
}

func TestAuditEventInAnyOrderAndAtAnyLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for line := range strings.Lines(logs(t, "audit/v1.33.log")["v1.33.log"]) {
		var event any
		if err := json.Unmarshal([]byte(withObject(line, lookAlike)), &event); err != nil {
			t.Fatal(err)
		}
		for range 10 {
			text := reencode(random, event)
			requireSame(t, parse(t, text), parse(t, line), "message")

			pieces, joined := parseWith(t, parser.Options{MaxRecordBytes: 256 + random.IntN(300)}, text), ""
			for i, piece := range pieces {
				joined += piece["message"].(string)
				if piece["truncated"] != true || piece["incomplete"] != nil || (piece["record_type"] == "text") != (i < len(pieces)-1) {
					t.Fatalf("piece %d of\n%s", i, show(pieces))
				}
			}
			if joined != text {
				t.Fatalf("the pieces make\n%s\nof\n%s", joined, text)
			}
			requireSame(t, pieces[len(pieces)-1:], parse(t, line), "message", "truncated")
		}
	}
}

func TestAuditEventOf100MB(t *testing.T) {
	start, end, _ := strings.Cut(withObject(annotated("response-write=1.9s"), `{"items":[@{}]}`), "@")
	block := bytes.Repeat([]byte(lookAlike+","), 1<<20/len(lookAlike))
	for _, prefix := range []string{"", stamp(1) + " stdout F "} {
		var events []*parser.Record
		size := 0
		p := parser.New(parser.Options{}, func(r *parser.Record) {
			if size += len(r.Message); r.Type != parser.TypeText || !r.Truncated || len(r.Message) > 1<<20 {
				events = append(events, r.Clone())
			}
		})
		p.Feed(parser.Line{Text: []byte(prefix + start), Partial: true}, now)
		for range 100 {
			p.Feed(parser.Line{Text: block, Partial: true}, now)
		}
		requireHeapBelow(t, 32)
		p.Feed(parser.Line{Text: []byte(end)}, now)
		if size != len(start)+100*len(block)+len(end) || len(events) != 1 {
			t.Fatalf("%d bytes and %d events", size, len(events))
		}
		if r := events[0]; r.Latency.Value != 2*time.Second || r.Request.Status != 201 || r.Trace.Bottleneck != parser.BottleneckResponse || !r.Truncated {
			t.Errorf("%+v %+v", r.Latency, r.Request)
		}
	}
}

func TestNoLargeMemberHidesAnAuditEvent(t *testing.T) {
	f := func(event string) record {
		t.Helper()
		got := parseWith(t, parser.Options{MaxRecordBytes: 64 << 10}, event)
		check(t, got[len(got)-1:], `{"record_type":"audit","status":201,"username":"jane","latency_ms":2000,"truncated":true,"invalid_utf8":null}`)
		return got[len(got)-1]
	}
	f(withObject(auditEvent, `{`+strings.Repeat(`"a":"b",`, 100_000)+`"c":1}`))
	f(withObject(auditEvent, strings.Repeat("[", 200_000)+strings.Repeat("]", 200_000)))
	f(audit(`"code":201`, `"details":{"causes":[`+strings.Repeat(`{"field":"a"},`, 50_000)+`{}]},"code":201`))
	f(audit(auditStart, `{"requestObject":[`+strings.Repeat(`{},`, 200_000)+`{}],`))
	check(t, []record{f(audit(`["192.0.2.7"]`, `[`+strings.Repeat(`"203.0.113.9",`, 50_000)+`"192.0.2.7"]`))}, `{"client_ip":null}`)
	for _, text := range []string{`\\`, `\"`, "é", "€"} {
		f(audit("kubectl", strings.Repeat(text, 200_000)))
		f(audit("kubectl", "a"+strings.Repeat(text, 200_000)))
	}
}

func TestRequestLineLayers(t *testing.T) {
	f := func(latency, pairs, want string) {
		t.Helper()
		check(t, parse(t, info+`"HTTP" verb="POST" URI="/api/v1/namespaces/shop/configmaps" latency="`+latency+`" `+pairs), want)
	}
	const classified = `apf_pl="batch" apf_fs="jobs" apf_iseats=1 `
	f("1s", classified+`fl_priorityandfairness="690ms" apf_execution_time="310ms" resp=201`,
		`{"bottleneck":"queue","queue_latency_ms":690,"priority_level":"batch","flow_schema":"jobs"}`)
	f("1.2s", `fl_authentication="1.1s" resp=404`, `{"bottleneck":"authentication","authentication_latency_ms":1100,"queue_latency_ms":null}`)
	f("1.2s", `fl_authorization="1.1s" resp=404`, `{"bottleneck":"authorization","authorization_latency_ms":1100}`)
	f("3s", `fl_authorization="1.1s" resp=404`, `{"bottleneck":null,"authorization_latency_ms":1100}`)
	f("15.2s", `fl_authentication="200ms" `+classified+`resp=429`, `{"bottleneck":"queue","queue_latency_ms":15000}`)
	f("412µs", classified+`resp=429`, `{"bottleneck":null,"queue_latency_ms":null}`)
	f("2s", classified+`apf_execution_time="2s" resp=429`, `{"bottleneck":null,"queue_latency_ms":null}`) // a refused eviction
	f("2s", `userAgent="a\" fl_authentication=\"2s" resp=200`, `{"bottleneck":null,"authentication_latency_ms":null}`)
}

// FuzzAudit starts inside an audit event.
func FuzzAudit(f *testing.F) {
	fuzz(f, auditStart,
		strings.TrimPrefix(annotated("0_index_1=a~", "1_index_0=b", "etcd=1.9s"), auditStart),
		strings.TrimPrefix(withObject(auditEvent, lookAlike), auditStart)+" "+auditEvent,
		`"auditID":"","stage":"Panic","requestURI":"~","sourceIPs":[1,null],"user":[],"annotations":{"":"","a":"\ud83d","a":{}}}`,
	)
}

func TestAWebhookThatFailedOpen(t *testing.T) {
	f := checker(t)
	failed := func(kind string, annotations ...string) string {
		return strings.Replace(annotated(annotations...), `"annotations":{`, `"annotations":{"failed-open.`+kind+`.webhook.admission.k8s.io/round_0_index_1":"b",`, 1)
	}
	f(failed("validating", "0_index_0=a"), `{"webhook_name":"b","webhook_type":"validating","fail_open":true}`)
	f(failed("mutation", "0_index_0=a", "0_index_1=b", "mutating-webhook=2s"), `{"webhook_name":"b","webhook_type":"mutating","fail_open":true}`)
	f(failed("validating", "0_index_0=a", "mutating-webhook=2s"), `{"webhook_name":"a","webhook_type":"mutating","fail_open":null}`)
}
