//go:build integration

// Package deploy tests the ways to install klogstitch: the manifests against a
// real API server and a real Fluent Bit, and the archives.
package deploy

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"klogstitch.example/klogstitch/test/internal/project"
)

const namespace = "klogstitch"

// object is as much of a Kubernetes object as the tests read.
type object struct {
	json       []byte
	APIVersion string
	Kind       string
	Metadata   struct{ Name, Namespace string }
	Data       map[string]string
	Spec       struct {
		Template struct {
			Metadata struct{ Annotations map[string]string }
			Spec     json.RawMessage
		}
	}
}

type manifests []object

// eachDeployment runs test on everything that deploy/ renders to.
func eachDeployment(t *testing.T, test func(*testing.T, manifests)) {
	overlays, _ := filepath.Glob(project.Path("deploy", "*", "kustomization.yaml"))
	values, _ := filepath.Glob(project.Path("deploy", "helm", "*.yaml"))
	if len(overlays) == 0 || len(values) == 0 {
		t.Fatal("deploy/ lacks its overlays or its Helm values")
	}
	for _, overlay := range overlays {
		dir := filepath.Dir(overlay)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			test(t, kustomize(t, dir))
		})
	}
	for _, file := range values {
		chart := strings.TrimSuffix(filepath.Base(file), ".yaml")
		t.Run("helm-"+chart, func(t *testing.T) {
			charts := os.Getenv("FLUENT_HELM_CHARTS")
			if charts == "" {
				t.Skip("needs the official charts: set FLUENT_HELM_CHARTS to a clone of fluent/helm-charts")
			}
			test(t, parseManifests(t, run(t, charts, nil, tool(t, "helm"),
				"template", "klogstitch", "./charts/"+chart, "--namespace", namespace, "--values", file)))
		})
	}
}

func kustomize(t *testing.T, dir string) manifests {
	return parseManifests(t, run(t, dir, nil, tool(t, "kustomize"), "build"))
}

func parseManifests(t *testing.T, text string) (m manifests) {
	t.Helper()
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document map[string]any
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return m
		}
		check(t, err)
		if document == nil {
			continue
		}
		var o object
		o.json, err = json.Marshal(document)
		check(t, err)
		check(t, json.Unmarshal(o.json, &o))
		m = append(m, o)
	}
}

// find returns the object of that kind and, unless name is empty, of that name.
func (m manifests) find(t *testing.T, kind, name string) object {
	t.Helper()
	for _, o := range m {
		if o.Kind == kind && (name == "" || o.Metadata.Name == name) {
			return o
		}
	}
	t.Fatalf("the manifests have no %s %s", kind, name)
	return object{}
}

// replace takes old and new texts in turn, and wants each old one to be there.
func replace(t *testing.T, text string, changes ...string) string {
	t.Helper()
	for change := range slices.Chunk(changes, 2) {
		if !strings.Contains(text, change[0]) {
			t.Fatalf("no %q in:\n%s", change[0], text)
		}
	}
	return strings.NewReplacer(changes...).Replace(text)
}

func tool(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("needs %s on PATH", name)
	}
	return path
}

// run returns the output of a command that must succeed.
func run(t *testing.T, dir string, env []string, command ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(command[0], command[1:]...)
	// The flags and variables of the make that runs the tests are not meant for a make that they run.
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(append(os.Environ(), "MAKEFLAGS="), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, out, &stderr)
	}
	return string(out)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
