package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"klogstitch.example/klogstitch/test/internal/fluentbit"
	"klogstitch.example/klogstitch/test/internal/project"
	"klogstitch.example/klogstitch/test/internal/replay"
)

// startChat takes messages as an incoming webhook does.
func startChat(t *testing.T) (port string, messages func() []string) {
	var mu sync.Mutex
	var texts []string
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var message struct{ Text string }
		err := json.NewDecoder(r.Body).Decode(&message)
		if types := r.Header.Values("Content-Type"); err != nil || r.URL.Path != "/hooks/secret" || !slices.Equal(types, []string{"application/json"}) {
			t.Errorf("a request for %s of type %q: %v", r.URL, types, err)
		}
		mu.Lock()
		defer mu.Unlock()
		texts = append(texts, message.Text)
	}))
	t.Cleanup(server.Close)
	return server.URL[strings.LastIndex(server.URL, ":")+1:], func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(texts)
	}
}

func TestChatHearsOfNewIncidentsAlone(t *testing.T) {
	fluentbit.Binary(t)
	t.Parallel()
	config, err := os.ReadFile(project.Path("conf", "incidents-chat.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	port, messages := startChat(t)
	r := &rig{t: t, dir: t.TempDir()}
	r.write("audit.log", replay.Flood(t, time.Now().Add(-time.Hour)))
	r.Process = fluentbit.StartYAML(t, strings.NewReplacer("8065", port, "testdata/samples", filepath.ToSlash(r.dir)).Replace(string(config)))
	project.Eventually(t, "the old incident's record", fluentbit.Patience, func() bool { return strings.Contains(r.Stdout(), `"state":"open"`) })

	const name, asText = "<!channel> \\\"é&```", `&lt;!channel&gt; "é&amp;'''`
	r.write("audit.log", strings.ReplaceAll(replay.Flood(t, time.Now()), `"`+replay.Flooder+`"`, `"`+name+`"`))
	project.Eventually(t, "a message", fluentbit.Patience, func() bool { return len(messages()) > 0 })
	r.Stop() // which closes the incident

	got := messages()
	const trouble = ", critical] prod/cp-1: full queue for " + asText + ": 12 requests got 429"
	if len(got) != 2 || !strings.HasPrefix(got[0], "```\n[open"+trouble) || !strings.Contains(got[0], "\nNext: ") || !strings.HasPrefix(got[1], "```\n[closed"+trouble) {
		t.Errorf("the chat got %q", got)
	}
	if closed := strings.Count(r.Stdout(), `"state":"closed"`); closed != 2 {
		t.Errorf("the other output got %d closed incidents, want the old and the new", closed)
	}
}
