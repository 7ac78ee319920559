package packaging

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"klogstitch.example/klogstitch/test/internal/fluentbit"
	"klogstitch.example/klogstitch/test/internal/project"
)

var (
	hasPipeline = regexp.MustCompile(`(?mi)^(pipeline:|\[INPUT\])`)
	destination = regexp.MustCompile(`(?mi)^\s*(?:host|endpoint):?\s+(?:https?://)?(\S+)`)
	port        = regexp.MustCompile(`(?mi)(127\.0\.0\.1:|^\s*port:?\s+)\d+`)
)

// Each config runs as it is, but for its destination: a port or a folder of the test's.
func TestEveryConfigStartsAndSends(t *testing.T) {
	files, _ := filepath.Glob(project.Path("conf", "*"))
	configs := 0
	for _, file := range files {
		name := filepath.Base(file)
		// The image's paths exist only in the image: make test-image runs it. The webhook's needs a sender: test/e2e has one.
		if !hasPipeline.MatchString(ReadFile(t, file)) || name == "image.yaml" || name == "audit-webhook.yaml" {
			continue
		}
		configs++
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			conf, out := t.TempDir(), t.TempDir()
			if err := os.CopyFS(conf, os.DirFS(project.Path("conf"))); err != nil {
				t.Fatal(err)
			}
			text := ReadFile(t, file)
			for _, match := range destination.FindAllStringSubmatch(text, -1) {
				if !strings.HasPrefix(match[1], "127.0.0.1") && !strings.HasPrefix(match[1], "/tmp/") {
					t.Fatalf("an example sends to %s, and not to 127.0.0.1 or /tmp", match[1])
				}
			}
			listenPort, received := listen(t)
			text = port.ReplaceAllString(strings.ReplaceAll(text, " /tmp/", " "+out+"/"), "${1}"+listenPort)
			WriteFile(t, filepath.Join(conf, name), text)

			host := fluentbit.Start(t, nil, "--config", filepath.Join(conf, name))
			project.Eventually(t, "records", fluentbit.Patience, func() bool {
				if host.Exited() {
					t.Fatal("Fluent Bit has ended")
				}
				printed := host.Stdout()
				written, _ := filepath.Glob(filepath.Join(out, "*"))
				for _, path := range written {
					printed += ReadFile(t, path)
				}
				return received.Load() || strings.Contains(printed, `"record_type":"trace"`)
			})
			if strings.Contains(host.Log(), "[error]") {
				t.Error("Fluent Bit logs an error")
			}
		})
	}
	if configs == 0 {
		t.Error("found no config")
	}
}

// listen notes whether anything is sent to a new port. It never answers.
func listen(t *testing.T) (port string, received *atomic.Bool) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	t.Cleanup(func() {
		close(ended)
		listener.Close()
	})
	received = new(atomic.Bool)
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer connection.Close()
				if n, _ := connection.Read(make([]byte, 1)); n > 0 {
					received.Store(true)
				}
				<-ended
			}()
		}
	}()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port), received
}
