// Chromium, through its DevTools protocol.

package browser

import (
	"context"
	"os"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

var chromium context.Context

func startChromium(t *testing.T) context.Context {
	path := findBrowser(t, "CHROMIUM", "chromium", "chromium-browser", "google-chrome")
	flags := []chromedp.ExecAllocatorOption{chromedp.ExecPath(path), chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(hang)}
	for _, name := range []string{
		"headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
		"disable-component-update", "disable-sync", "disable-dev-shm-usage", "hide-scrollbars",
	} {
		flags = append(flags, chromedp.Flag(name, true))
	}
	flags = append(flags, chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND")) // some look-ups outlast those switches
	ctx, stopProcess := chromedp.NewExecAllocator(context.Background(), flags...)
	ctx, stop := chromedp.NewContext(ctx)
	atExit = append(atExit, stop, stopProcess)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return ctx
}

type chromiumTab struct{ ctx context.Context }

func newChromiumTab(t *testing.T, w *watcher) chromiumTab {
	if chromium == nil {
		chromium = startChromium(t)
	}
	ctx, closeTab := chromedp.NewContext(untilHang(chromium, t), chromedp.WithListener(func(event any) {
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			w.problem(e.ExceptionDetails.Text + " " + e.ExceptionDetails.Exception.Description)
		case *log.EventEntryAdded:
			w.problem(e.Entry.Text)
		case *network.EventRequestWillBeSent:
			w.request(e.Request.URL)
		}
	}))
	t.Cleanup(closeTab)
	return chromiumTab{ctx}
}

// devtools is for what only Chromium can emulate: touch and paper.
func (b tab) devtools() context.Context { return b.driver.(chromiumTab).ctx }

func (c chromiumTab) navigate(url string) error { return chromedp.Do(c.ctx, chromedp.Navigate(url)) }

func (c chromiumTab) reload() error { return chromedp.Do(c.ctx, chromedp.Reload()) }

func (c chromiumTab) resize(width, height int) error {
	return chromedp.Do(c.ctx, chromedp.EmulateViewport(int64(width), int64(height)))
}

func (c chromiumTab) evaluate(script string) (string, error) {
	return chromedp.Run(c.ctx, chromedp.Evaluate[string](script))
}

func modifiers(shift bool) []chromedp.Modifier {
	if shift {
		return []chromedp.Modifier{chromedp.ModifierShift}
	}
	return nil
}

func (c chromiumTab) press(key rune, shift bool) error {
	if string(key) != kb.Enter {
		return chromedp.Do(c.ctx, chromedp.KeyEvent(string(key), chromedp.KeyModifiers(modifiers(shift)...)))
	}
	// KeyEvent sends the character apart, so it would arrive even if the page took the key and moved the focus.
	_, err := chromedp.Call(c.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "Enter", Code: "Enter", Text: "\r"})
	return err
}

func (c chromiumTab) drag(from, to, y float64, shift bool) error {
	held := []chromedp.MouseOption{chromedp.ButtonLeft, chromedp.ClickCount(1), chromedp.ButtonModifiers(modifiers(shift)...)}
	return chromedp.Do(c.ctx, chromedp.MouseEvent("mousePressed", from, y, held...), chromedp.MouseEvent("mouseMoved", to, y, held...),
		chromedp.MouseEvent("mouseReleased", to, y, held...))
}

func (c chromiumTab) screenshot() ([]byte, error) {
	return chromedp.Run(c.ctx, chromedp.CaptureScreenshot())
}
