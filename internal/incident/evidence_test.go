package incident

import (
	"reflect"
	"testing"

	"klogstitch.example/klogstitch/internal/top"
)

// A member that the lists lack would be lost when two incidents become one.
func TestEveryCountOfEvidenceIsListed(t *testing.T) {
	var v Evidence
	listed := map[uintptr]bool{}
	for _, tally := range v.tallies() {
		listed[reflect.ValueOf(tally).Pointer()] = true
	}
	for _, n := range v.counters() {
		listed[reflect.ValueOf(n).Pointer()] = true
	}
	for _, counts := range []any{&v, &v.Records} {
		for field, member := range reflect.ValueOf(counts).Elem().Fields() {
			isCount := field.Type == reflect.TypeFor[int]() || field.Type == reflect.TypeFor[top.Tally]()
			if isCount && !listed[member.Addr().Pointer()] {
				t.Errorf("%s is in neither tallies nor counters", field.Name)
			}
		}
	}
}
