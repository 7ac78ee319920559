// Package browser tests the HTML report in a real Chromium and a real Firefox.
package browser

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"klogstitch.example/klogstitch/test/internal/project"
)

// hang only ends a test that is stuck.
const hang = 5 * time.Minute

// atExit ends the browsers. Each starts once, and gives every test a new tab.
var atExit []func()

func TestMain(m *testing.M) {
	m.Run()
	for _, stop := range atExit {
		stop()
	}
}

// driver works one tab of a browser. Keys are those of chromedp's package kb.
type driver interface {
	navigate(url string) error
	reload() error
	resize(width, height int) error
	evaluate(script string) (string, error)
	press(key rune, shift bool) error
	// drag presses the mouse's button at one x and releases it at another.
	drag(from, to, y float64, shift bool) error
	screenshot() ([]byte, error)
}

// tab is a report open in a browser. The test fails if the page throws, breaks
// its content security policy or asks for anything but itself.
type tab struct {
	t      *testing.T
	driver driver
	url    string
}

// page is the URL of a report.
type page string

// node returns the folder of a node's three logs, with ten incidents in them.
func node(name string) string {
	return project.Path("internal", "report", "summary", "testdata", "nodes", name)
}

func report(t *testing.T, stdin string, args ...string) page {
	cmd := exec.Command(project.CLI(t), append([]string{"report", "--format", "html"}, args...)...)
	cmd.Stdin, cmd.Dir = strings.NewReader(stdin), project.Path("testdata", "samples")
	content, err := cmd.Output()
	if len(content) == 0 {
		t.Fatalf("no report: %v", err)
	}
	path := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, content, 0o644); err != nil {
		t.Fatal(err)
	}
	return page("file://" + path)
}

func (p page) inEachBrowser(t *testing.T, test func(b tab)) {
	t.Run("chromium", func(t *testing.T) { test(p.inChromium(t)) })
	t.Run("firefox", func(t *testing.T) { test(p.in(t, newFirefoxTab(t, watch(t, p)))) })
}

func (p page) inChromium(t *testing.T) tab { return p.in(t, newChromiumTab(t, watch(t, p))) }

func (p page) in(t *testing.T, d driver) tab {
	b := tab{t, d, string(p)}
	b.must(d.resize(1200, 900))
	b.must(d.navigate(b.url))
	return b
}

// findBrowser looks in the environment variable, and then on PATH.
func findBrowser(t *testing.T, variable string, names ...string) string {
	for _, name := range append([]string{os.Getenv(variable)}, names...) {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Skipf("no browser: put %s on PATH, or set %s", names[0], variable)
	return ""
}

// untilHang outlasts the test's own context, so that cleanups can use it.
func untilHang(parent context.Context, t *testing.T) context.Context {
	ctx, stop := context.WithTimeout(parent, hang)
	t.Cleanup(stop)
	return ctx
}

// watcher is told what a tab does on its own.
type watcher struct {
	page     page
	mu       sync.Mutex
	loaded   bool // shows that events arrive at all
	problems []string
}

func watch(t *testing.T, p page) *watcher {
	w := &watcher{page: p}
	t.Cleanup(func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if !t.Skipped() && (len(w.problems) > 0 || !w.loaded) {
			t.Errorf("saw the page load: %v; problems: %q", w.loaded, w.problems)
		}
	})
	return w
}

func (w *watcher) problem(what string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.problems = append(w.problems, what)
}

func (w *watcher) request(url string) {
	if address, _, _ := strings.Cut(url, "#"); address == string(w.page) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.loaded = true
	} else if !strings.HasPrefix(url, "data:") && url != "about:blank" {
		w.problem("a request for " + url)
	}
}
