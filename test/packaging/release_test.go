package packaging

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/version"
	"klogstitch.example/klogstitch/test/internal/fluentbit"
	"klogstitch.example/klogstitch/test/internal/project"
)

func TestFilesNameTheSourcesVersion(t *testing.T) {
	for file, format := range map[string]string{"Dockerfile": "ARG VERSION=%s\n", "docs/upgrade.md": " to %s\n", "docs/install.md": "klogstitch-%s-"} {
		if want := fmt.Sprintf(format, version.Version); !strings.Contains(ReadFile(t, project.Path(file)), want) {
			t.Errorf("%s lacks %q", file, want)
		}
	}
}

func TestCLIAndPluginsPrintTheVersion(t *testing.T) {
	if got, err := exec.Command(project.CLI(t), "--version").Output(); err != nil || string(got) != "klogstitch "+version.Version+"\n" {
		t.Errorf("the CLI prints %q: %v", got, err)
	}
	host := fluentbit.Start(t, nil, "-e", project.Filter(t), "-e", project.Output(t), "-i", "dummy", "-F", "klogstitch", "-m", "*", "-o", "klogstitch", "-m", "*")
	for _, plugin := range []string{"filter", "output"} {
		host.WaitForLog("["+plugin+":klogstitch:klogstitch.0] version "+version.Version+"\n", 1)
	}
}

type mapping struct{ Properties map[string]mapping }

// Both objects are mapped with "dynamic": false, so a member that is left out cannot be searched.
func TestTemplateMapsIncidentsAndUsage(t *testing.T) {
	var index struct{ Template struct{ Mappings mapping } }
	if err := json.Unmarshal([]byte(ReadFile(t, project.Path("conf", "index-template.json"))), &index); err != nil {
		t.Fatal(err)
	}
	notSearched := map[string]bool{"": true, "-": true, "sources": true, "standstills": true, "stall": true, "request_ids": true, "requests_left_out": true}
	for key, schema := range map[string]reflect.Type{"incident": reflect.TypeFor[report.Incident](), "usage": reflect.TypeFor[report.Usage]()} {
		for _, member := range reflect.VisibleFields(schema) {
			name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
			if _, mapped := index.Template.Mappings.Properties[key].Properties[name]; !mapped && !notSearched[name] {
				t.Errorf("%s.%s is not in internal/fields/templates/index-template.json.tmpl", key, name)
			}
		}
	}
}
