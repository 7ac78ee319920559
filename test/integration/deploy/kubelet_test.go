//go:build integration

// Plays the kubelet and the container runtime: runs a DaemonSet's pod as
// processes, with folders for its images and volumes, and writes container logs.

package deploy

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"klogstitch.example/klogstitch/test/internal/backends"
	"klogstitch.example/klogstitch/test/internal/fluentbit"
	"klogstitch.example/klogstitch/test/internal/project"
	"klogstitch.example/klogstitch/test/packaging"
)

const clusterName, nodeName = "prod", "node1"

type podSpec struct {
	InitContainers, Containers []container
	Volumes                    []struct {
		Name      string
		HostPath  *struct{ Path string }
		ConfigMap *struct{ Name string }
	}
}

type container struct {
	Image string
	Args  []string
	Env   []struct {
		Name, Value string
		ValueFrom   struct{ FieldRef struct{ FieldPath string } }
	}
	EnvFrom []struct{ ConfigMapRef *struct{ Name string } }
	Ports   []struct {
		Name          string
		ContainerPort int
	}
	VolumeMounts                  []struct{ Name, MountPath string }
	LivenessProbe, ReadinessProbe struct{ HTTPGet struct{ Path, Port string } }
}

type pod struct {
	*fluentbit.Process
	container
	ports map[string]string // by name
}

// startPod runs the pod on a node whose files are under nodeRoot. Only paths
// and addresses change: it listens on loopback, and sends to backendPort there.
func startPod(t *testing.T, m manifests, nodeRoot, backendPort string) *pod {
	var spec podSpec
	check(t, json.Unmarshal(m.find(t, "DaemonSet", "").Spec.Template.Spec, &spec))
	p := &pod{container: spec.Containers[0], ports: map[string]string{}}
	root, _ := unpack(t, p.Image)
	addresses := []string{"0.0.0.0", "127.0.0.1"}
	for _, port := range p.Ports {
		p.ports[port.Name] = backends.FreePort(t)
		addresses = append(addresses, fmt.Sprint(port.ContainerPort), p.ports[port.Name])
	}

	volumes := map[string]string{}
	for _, volume := range spec.Volumes {
		dir := t.TempDir()
		if volume.HostPath != nil {
			dir = filepath.Join(nodeRoot, volume.HostPath.Path)
			check(t, os.MkdirAll(dir, 0o755))
		}
		if volume.ConfigMap != nil {
			for name, text := range m.find(t, "ConfigMap", volume.ConfigMap.Name).Data {
				packaging.WriteFile(t, filepath.Join(dir, name), packaging.Rooted(root, strings.NewReplacer(addresses...).Replace(text)))
			}
		}
		volumes[volume.Name] = dir
	}

	for _, c := range spec.InitContainers {
		initRoot, command := unpack(t, c.Image)
		c.mount(t, initRoot, volumes)
		run(t, initRoot, nil, "sh", "-c", packaging.Rooted(initRoot, strings.Join(command, " ")))
	}
	p.mount(t, root, volumes)
	p.Process = fluentbit.Start(t, p.environment(t, m, backendPort), strings.Fields(packaging.Rooted(root, strings.Join(p.Args, " ")))...)
	return p
}

// unpack returns an image's plugins, and what it does as an init container. make test-image runs the real ones.
func unpack(t *testing.T, image string) (root string, command []string) {
	root = t.TempDir() // the official image has nothing of ours
	if dir, ours := map[string]string{"klogstitch:local": "fluent-bit/plugins", "klogstitch-plugins:local": "plugins"}[image]; ours {
		for _, plugin := range []string{project.Filter(t), project.Output(t)} {
			packaging.WriteFile(t, filepath.Join(root, dir, filepath.Base(plugin)), packaging.ReadFile(t, plugin))
		}
		command = []string{"cp", "/plugins/*.so", "/target/"}
	}
	packaging.WriteFile(t, filepath.Join(root, "fluent-bit/etc/parsers.conf"), "[PARSER]\n    Name json\n    Format json\n")
	return root, command
}

func (c container) mount(t *testing.T, root string, volumes map[string]string) {
	for _, mount := range c.VolumeMounts {
		path := filepath.Join(root, mount.MountPath)
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.Symlink(volumes[mount.Name], path))
	}
}

func (c container) environment(t *testing.T, m manifests, backendPort string) (env []string) {
	for _, from := range c.EnvFrom {
		if from.ConfigMapRef == nil {
			continue
		}
		for name, value := range m.find(t, "ConfigMap", from.ConfigMapRef.Name).Data {
			if strings.HasSuffix(name, "_HOST") {
				value = "127.0.0.1"
			} else if strings.HasSuffix(name, "_PORT") {
				value = backendPort
			}
			env = append(env, name+"="+value)
		}
	}
	for _, variable := range c.Env {
		if variable.ValueFrom.FieldRef.FieldPath == "spec.nodeName" {
			variable.Value = nodeName
		}
		if key, found := strings.CutPrefix(variable.ValueFrom.FieldRef.FieldPath, "metadata.annotations"); found {
			variable.Value = m.find(t, "DaemonSet", "").Spec.Template.Metadata.Annotations[strings.Trim(key, "[']")]
		}
		env = append(env, variable.Name+"="+variable.Value)
	}
	return env
}

// waitFor waits until the named port answers path with 200 and a body that matches pattern.
func (p *pod) waitFor(t *testing.T, port, path, pattern string) {
	t.Helper()
	project.Eventually(t, port+" to answer "+path, fluentbit.Patience, func() bool {
		if p.Exited() {
			t.Fatal("Fluent Bit has ended")
		}
		response, err := http.Get("http://127.0.0.1:" + p.ports[port] + path)
		if err != nil {
			return false
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return response.StatusCode == http.StatusOK && regexp.MustCompile(pattern).Match(body)
	})
}

// containerLog is one file under /var/log/pods.
type containerLog struct {
	path  string
	clock *time.Time // advanced by each line
}

// write appends text as containerd does, in parts of at most 16 KiB.
func (l containerLog) write(t *testing.T, text string) {
	check(t, os.MkdirAll(filepath.Dir(l.path), 0o755))
	file, err := os.OpenFile(l.path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o640)
	check(t, err)
	defer file.Close()
	for line := range strings.Lines(text) {
		*l.clock = l.clock.Add(time.Millisecond)
		parts := slices.Collect(slices.Chunk([]byte(strings.TrimSuffix(line, "\n")), 16<<10))
		for i, part := range parts {
			tag := "P"
			if i == len(parts)-1 {
				tag = "F"
			}
			_, err := fmt.Fprintf(file, "%s stderr %s %s\n", l.clock.Format(time.RFC3339Nano), tag, part)
			check(t, err)
		}
	}
}

// rotate does what the kubelet does at containerLogMaxSize.
func (l containerLog) rotate(t *testing.T) {
	check(t, os.Rename(l.path, l.path+"."+l.clock.Format("20060102-150405")))
	l.write(t, "")
}
