package cloudlog

import (
	"encoding/json"
	"os"
	"slices"
	"testing"
)

// The index template is generated from the table of fields.
func TestEachNumberAndBooleanGetsItsTypeBack(t *testing.T) {
	text, err := os.ReadFile("../../conf/index-template.json")
	if err != nil {
		t.Fatal(err)
	}
	var index struct {
		Template struct {
			Mappings struct {
				Properties map[string]struct{ Type string }
			}
		}
	}
	if err := json.Unmarshal(text, &index); err != nil || len(index.Template.Mappings.Properties) == 0 {
		t.Fatalf("no fields: %v", err)
	}
	for name, field := range index.Template.Mappings.Properties {
		if want := slices.Contains([]string{"boolean", "long", "double"}, field.Type); typedField.MatchString(name) != want {
			t.Errorf("typedField is wrong about %s, which is a %s", name, field.Type)
		}
	}
}
