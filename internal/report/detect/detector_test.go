package detect

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"klogstitch.example/klogstitch/internal/disksort"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/parser"
)

func slowGet(start time.Time) *parser.Record {
	return &parser.Record{
		Type: parser.TypeTrace, Latency: parser.Optional[time.Duration]{Value: time.Second, Valid: true},
		Trace: parser.Trace{Name: []byte("Get"), Start: start, Bottleneck: "storage"},
	}
}

func collect(closed *[]*Incident) *Detector {
	return &Detector{
		Resolve: func(o Origin) Origin { return o }, OnEvent: func(*Event) {},
		OnIncident: func(p *Incident) { *closed = append(*closed, p) },
	}
}

var (
	noon   = time.Date(2026, 7, 7, 12, 0, 0, 0, time.UTC)
	server = Origin{Server: "a", Source: report.SourceAPIServer}
)

func TestAnIncidentClosesBehindTheWatermark(t *testing.T) {
	var closed []*Incident
	d := collect(&closed)
	f := func(watermark time.Duration, want int) {
		t.Helper()
		if d.Advance(noon.Add(watermark)); len(closed) != want {
			t.Errorf("%d incidents have closed at %v, want %d", len(closed), watermark, want)
		}
	}
	d.Add(slowGet(noon), server)
	f(2*time.Second, 0)
	d.Add(slowGet(noon.Add(2*time.Second)), server)
	d.Add(slowGet(noon.Add(time.Hour)), server)
	f(30*time.Minute, 1)
	f(2*time.Hour, 2)
	if closed[0].Requests != 2 || closed[1].Requests != 1 {
		t.Errorf("they have %d and %d requests", closed[0].Requests, closed[1].Requests)
	}
}

// Each stall has a request in each of several files, far more than fit in memory.
func TestFilesAreMergedByTime(t *testing.T) {
	const files, stalls = 3, disksort.InMemory
	f := func(folder string, wantInOrder bool) {
		t.Helper()
		t.Setenv("TMPDIR", folder)
		var closed []*Incident
		d := collect(&closed)
		for i := range files * stalls {
			d.Add(slowGet(noon.Add(time.Duration(i%stalls)*time.Minute)), server)
		}
		inOrder, err := d.Close()
		var requests int
		for _, p := range closed {
			requests += p.Requests
		}
		if err != nil || inOrder != wantInOrder || requests != files*stalls || inOrder && len(closed) != stalls {
			t.Errorf("%d requests in %d incidents, in order: %v, %v", requests, len(closed), inOrder, err)
		}
	}
	folder := t.TempDir()
	f(folder, true)
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	f(filepath.Join(folder, "missing"), false)
}

func TestPackingKeepsEveryMember(t *testing.T) {
	setLater := strings.Fields("Group log folded calls linked linkedAt ID Finding Sources Stall Likely Inferred")
	e := &Event{}
	var fill func(reflect.Value)
	fill = func(v reflect.Value) {
		switch v = reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem(); v.Kind() {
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
				*moment = noon.Add(time.Duration(v.Addr().Pointer()))
				return
			}
			for i := range v.NumField() {
				if !slices.Contains(setLater, v.Type().Field(i).Name) {
					fill(v.Field(i))
				}
			}
		}
	}
	fill(reflect.ValueOf(e).Elem())
	if got := pack(e, 1).unpack(); !reflect.DeepEqual(got, e) {
		t.Errorf("got  %+v\nwant %+v", got, e)
	}
}
