package signal

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/parser"
)

// If this fails, run go generate.
func TestPackingKeepsEveryMember(t *testing.T) {
	e := &Signal{}
	var fill func(reflect.Value)
	fill = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.String:
			v.SetString(fmt.Sprint(v.Addr().Pointer()))
		case reflect.Int:
			v.SetInt(-int64(v.Addr().Pointer()))
		case reflect.Float64:
			v.SetFloat(float64(v.Addr().Pointer()) / 7)
		case reflect.Bool:
			v.SetBool(true)
		case reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fill(v.Index(0))
		default:
			if moment, ok := v.Addr().Interface().(*time.Time); ok {
				*moment = time.Unix(1e9, int64(v.Addr().Pointer())).UTC()
				return
			}
			for i := range v.NumField() {
				fill(v.Field(i))
			}
		}
	}
	fill(reflect.ValueOf(e).Elem())
	packed, _ := e.MarshalMsg(nil)
	got := new(Signal)
	if _, err := got.UnmarshalMsg(packed); err != nil || !reflect.DeepEqual(got, e) {
		t.Errorf("got  %+v\nwant %+v", got, e)
	}
}

func TestTheMetricsAndTheEngineAgreeOnFailures(t *testing.T) {
	f := func(line string, want bool) {
		t.Helper()
		p := parser.New(parser.Options{}, func(r *parser.Record) {
			counted, signals := HasFailed(r) || IsTimedOutRequest(r), Append(nil, r, report.SourceAPIServer, time.Time{})
			if counted != want || (len(signals) > 0) != want {
				t.Errorf("%s: counted %v, with %d signals", line, counted, len(signals))
			}
		})
		p.Feed(parser.Line{Text: []byte("E0707 10:00:00.000000 1 a.go:1] " + line)}, time.Now())
		p.Flush()
	}
	answer := func(path, status string) string {
		return `"HTTP" verb="GET" URI="/api/v1/namespaces/a/pods/b` + path + `" latency="1ms" resp=` + status
	}
	f(answer("", "500"), true)
	f(answer("", "429"), true)
	f(answer("/log", "429"), true)
	f(answer("/log", "500"), false)
	f(answer("/proxy/x", "429"), false)
	f(answer("/proxy/x", "503"), false)
	f(`"Post-timeout activity" method="GET" path="/api/v1/namespaces/a/pods/b"`, true)
	f(`"Post-timeout activity" method="GET" path="/api/v1/namespaces/a/pods/b/log"`, false)
}
