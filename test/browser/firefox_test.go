// Firefox, through WebDriver BiDi, which it speaks without a driver program.

package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"klogstitch.example/klogstitch/test/internal/project"
)

// Under remote control Firefox turns most of its background traffic off. Without DNS, the rest finds no host.
const firefoxPreferences = `user_pref("network.dns.disabled", true);
user_pref("network.trr.mode", 5);
user_pref("dom.ipc.processPrelaunch.enabled", false);
`

// webDriverKeys has WebDriver's codes for the keys that are no characters.
var webDriverKeys = map[string]string{
	kb.Tab: "\uE004", kb.Enter: "\uE006", kb.Shift: "\uE008", kb.Escape: "\uE00C",
	kb.End: "\uE010", kb.Home: "\uE011", kb.ArrowLeft: "\uE012", kb.ArrowRight: "\uE014",
}

type object = map[string]any

// bidi is a session with a browser. It serves one command at a time.
type bidi struct {
	conn   *websocket.Conn
	lastID int
}

var firefox *bidi

func startFirefox(t *testing.T) *bidi {
	path := findBrowser(t, "FIREFOX", "firefox-esr", "firefox")
	must := tab{t: t}.must
	profile, err := os.MkdirTemp("", "firefox")
	must(err)
	must(os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxPreferences), 0o644))
	cmd := exec.Command(path, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0", "about:blank")
	cmd.Env = append(os.Environ(), "HOME="+profile, "MOZ_CRASHREPORTER_DISABLE=1", "MOZ_REMOTE_SETTINGS_DEVTOOLS=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	must(cmd.Start())
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	atExit = append(atExit, func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		<-exited
		_ = os.RemoveAll(profile)
	})
	project.Watch(t, func() error {
		select {
		case <-exited:
			return fmt.Errorf("%s ended with %s", path, cmd.ProcessState)
		default:
			return nil
		}
	})

	var server struct {
		Port int `json:"ws_port"`
	}
	project.Eventually(t, "Firefox to listen", hang, func() bool {
		content, _ := os.ReadFile(filepath.Join(profile, "WebDriverBiDiServer.json"))
		return json.Unmarshal(content, &server) == nil
	})
	ctx := untilHang(context.Background(), t)
	conn, _, err := websocket.Dial(ctx, fmt.Sprintf("ws://127.0.0.1:%d/session", server.Port), nil)
	must(err)
	conn.SetReadLimit(-1)
	f := firefoxTab{bidi: &bidi{conn: conn}, ctx: ctx}
	must(f.call("session.new", object{"capabilities": object{}}, nil))
	return f.bidi
}

type firefoxTab struct {
	*bidi
	ctx     context.Context
	id      string
	watcher *watcher
}

func newFirefoxTab(t *testing.T, w *watcher) firefoxTab {
	if firefox == nil {
		firefox = startFirefox(t)
	}
	must := tab{t: t}.must
	f := firefoxTab{bidi: firefox, ctx: untilHang(context.Background(), t), watcher: w}
	var created struct{ Context string }
	must(f.call("browsingContext.create", object{"type": "tab"}, &created))
	f.id = created.Context
	t.Cleanup(func() { must(f.call("browsingContext.close", object{"context": f.id}, nil)) })
	only := []string{f.id}
	must(f.call("session.subscribe", object{"contexts": only, "events": []string{"log.entryAdded", "network.beforeRequestSent", "browsingContext.load"}}, nil))
	// BiDi's log has exceptions and the console, but no breaches of the policy.
	const logBreaches = `() => addEventListener("securitypolicyviolation", (e) => console.error(e.violatedDirective, e.blockedURI))`
	must(f.call("script.addPreloadScript", object{"contexts": only, "functionDeclaration": logBreaches}, nil))
	return f
}

// call sends a command, and passes events to the watcher until the answer comes.
func (f firefoxTab) call(method string, params object, result any) error {
	f.lastID++
	if err := wsjson.Write(f.ctx, f.conn, object{"id": f.lastID, "method": method, "params": params}); err != nil {
		return err
	}
	for {
		var m struct {
			Type, Method, Error, Message string
			Result                       json.RawMessage
			Params                       struct {
				Text, URL string
				Request   struct{ URL string }
			}
		}
		switch err := wsjson.Read(f.ctx, f.conn, &m); {
		case err != nil:
			return err
		case m.Method == "log.entryAdded":
			f.watcher.problem(m.Params.Text)
		case m.Method == "network.beforeRequestSent":
			f.watcher.request(m.Params.Request.URL)
		case m.Method == "browsingContext.load":
			f.watcher.request(m.Params.URL)
		case m.Type == "error":
			return fmt.Errorf("%s: %s: %s", method, m.Error, m.Message)
		case result == nil:
			return nil
		default:
			return json.Unmarshal(m.Result, result)
		}
	}
}

func (f firefoxTab) navigate(url string) error {
	return f.call("browsingContext.navigate", object{"context": f.id, "url": url, "wait": "complete"}, nil)
}

func (f firefoxTab) reload() error {
	return f.call("browsingContext.reload", object{"context": f.id, "wait": "complete"}, nil)
}

func (f firefoxTab) resize(width, height int) error {
	return f.call("browsingContext.setViewport", object{"context": f.id, "viewport": object{"width": width, "height": height}}, nil)
}

func (f firefoxTab) evaluate(script string) (string, error) {
	var answer struct {
		Result           struct{ Value string }
		ExceptionDetails *struct{ Text string }
	}
	err := f.call("script.evaluate", object{"target": object{"context": f.id}, "expression": script, "awaitPromise": false}, &answer)
	if answer.ExceptionDetails != nil {
		err = fmt.Errorf("it threw %s", answer.ExceptionDetails.Text)
	}
	return answer.Result.Value, err
}

// perform plays the actions of one device, "key" or "pointer".
func (f firefoxTab) perform(device string, shift bool, actions ...object) error {
	if shift {
		if err := f.perform("key", false, object{"type": "keyDown", "value": webDriverKeys[kb.Shift]}); err != nil {
			return err
		}
	}
	err := f.call("input.performActions", object{"context": f.id, "actions": []object{{"type": device, "id": device, "actions": actions}}}, nil)
	if err != nil || !shift {
		return err
	}
	return f.call("input.releaseActions", object{"context": f.id}, nil)
}

func (f firefoxTab) press(key rune, shift bool) error {
	value := cmp.Or(webDriverKeys[string(key)], string(key))
	return f.perform("key", shift, object{"type": "keyDown", "value": value}, object{"type": "keyUp", "value": value})
}

func (f firefoxTab) drag(from, to, y float64, shift bool) error {
	return f.perform("pointer", shift, object{"type": "pointerMove", "x": from, "y": y}, object{"type": "pointerDown", "button": 0},
		object{"type": "pointerMove", "x": to, "y": y}, object{"type": "pointerUp", "button": 0})
}

func (f firefoxTab) screenshot() ([]byte, error) {
	var picture struct{ Data []byte }
	err := f.call("browsingContext.captureScreenshot", object{"context": f.id}, &picture)
	return picture.Data, err
}
