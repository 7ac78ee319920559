package packaging

import (
	"os/exec"
	"reflect"
	"regexp"
	"testing"

	monitoring "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"

	"klogstitch.example/klogstitch/test/internal/project"
)

// decode reads a manifest as the API server does with strict validation.
func decode[T runtime.Object](t *testing.T, name string) T {
	t.Helper()
	scheme := runtime.NewScheme()
	if err := monitoring.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	text := ReadFile(t, project.Path("deploy", "prometheus-operator", name))
	object, _, err := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer().Decode([]byte(text), nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return object.(T)
}

func TestPrometheusRuleHasTheAlerts(t *testing.T) {
	decode[*monitoring.PrometheusRule](t, "prometheusrule.yaml")
	made, err := exec.Command(project.Path("scripts", "prometheus-rule")).Output()
	if err != nil || string(made) != ReadFile(t, project.Path("deploy", "prometheus-operator", "prometheusrule.yaml")) {
		t.Fatalf("it is out of date: run make prometheus-rule (%v)", err)
	}
	var rule struct{ Spec any }
	var alerts any
	if err := yaml.Unmarshal(made, &rule); err != nil {
		t.Fatal(err)
	}
	if err := yaml.Unmarshal([]byte(ReadFile(t, project.Path("conf", "alerts.yaml"))), &alerts); err != nil || !reflect.DeepEqual(rule.Spec, alerts) {
		t.Errorf("its spec is not conf/alerts.yaml (%v)", err)
	}
}

func TestPodMonitorScrapesEveryPort(t *testing.T) {
	got, want := map[string]bool{}, map[string]bool{}
	for _, endpoint := range decode[*monitoring.PodMonitor](t, "podmonitor.yaml").Spec.PodMetricsEndpoints {
		got[*endpoint.Port] = endpoint.HonorLabels
	}
	manifests := ReadFile(t, project.Path("deploy", "base", "daemonset.yaml")) + ReadFile(t, project.Path("deploy", "loki", "kustomization.yaml"))
	for _, port := range regexp.MustCompile(`name: ([\w-]+), containerPort`).FindAllStringSubmatch(manifests, -1) {
		want[port[1]] = port[1] != "http" // the plugins' series have a cluster and a node of their own
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the ports, and whether their labels are honoured: got %v, want %v", got, want)
	}
}
