// What a reader does with a page, and what a test asks of it.

package browser

import (
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

var screenshots = flag.String("screenshots", "", "a folder to save pictures of the pages in")

func (b tab) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b tab) eval(expression string) string {
	b.t.Helper()
	const helpers = `const one = (s) => document.querySelector(s), all = (s) => [...document.querySelectorAll(s)];
		const data = () => JSON.parse(one("#report").textContent), texts = (s) => all(s).map((node) => node.textContent);
		const column = (table, name) => all(table + " tbody > tr:not(.opened)").map((tr) => tr.cells[texts(table + " th").indexOf(name)].textContent);
		const inView = (node, box = node.getBoundingClientRect()) =>
			box.width > 0 && box.left >= 0 && box.right <= innerWidth && box.top >= -1 && box.bottom <= innerHeight;`
	value, err := b.driver.evaluate("{" + helpers + "String(" + expression + ")}")
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// want waits for a value, since history and resizing take effect a little later.
func (b tab) want(expression, want string) {
	b.t.Helper()
	got := b.eval(expression)
	for deadline := time.Now().Add(15 * time.Second); got != want && time.Now().Before(deadline); got = b.eval(expression) {
		time.Sleep(50 * time.Millisecond)
	}
	if got != want {
		b.t.Fatalf("%s is %q, want %q", expression, got, want)
	}
}

// keys types at the element that selector finds, which must be able to take the focus.
func (b tab) keys(selector, keys string) {
	b.t.Helper()
	b.want("(one(`"+selector+"`).focus(), document.activeElement === one(`"+selector+"`))", "true")
	b.press(keys)
}

func (b tab) press(keys string) {
	b.t.Helper()
	for _, key := range keys {
		b.must(b.driver.press(key, false))
	}
}

// middle scrolls to an element, and returns where its centre then is.
func (b tab) middle(selector string) (x, y float64) {
	b.t.Helper()
	b.eval("one(`" + selector + "`).scrollIntoView({block: 'center'})")
	box := "one(`" + selector + "`).getBoundingClientRect()"
	return b.number(box + ".x + " + box + ".width / 2"), b.number(box + ".y + " + box + ".height / 2")
}

func (b tab) number(expression string) float64 {
	b.t.Helper()
	n, err := strconv.ParseFloat(b.eval(expression), 64)
	b.must(err)
	return n
}

func (b tab) click(selector string) {
	b.t.Helper()
	b.clickAt(b.middle(selector))
}

func (b tab) clickAt(x, y float64) {
	b.t.Helper()
	b.drag(x, x, y)
}

func (b tab) drag(from, to, y float64) {
	b.t.Helper()
	b.must(b.driver.drag(from, to, y, false))
}

// filter pastes a query over what the filter of the slow requests holds.
func (b tab) filter(query string) {
	b.t.Helper()
	b.want(`(one("#requests input").focus(), one("#requests input").select(), document.execCommand("insertText", false, `+strconv.Quote(query)+`))`, "true")
}

// open loads the page anew, as from a link that ends in the fragment.
func (b tab) open(fragment string) {
	b.t.Helper()
	b.must(b.driver.navigate("about:blank"))
	b.must(b.driver.navigate(b.url + fragment))
}

// save keeps a file for people to look at, if -screenshots asks for it.
func (b tab) save(name string, take func() ([]byte, error)) {
	b.t.Helper()
	if *screenshots == "" {
		return
	}
	if _, browser, ok := strings.Cut(b.t.Name(), "/"); ok {
		name = browser + "-" + name
	}
	content, err := take()
	b.must(err)
	b.must(os.WriteFile(filepath.Join(*screenshots, name), content, 0o644))
}

func (b tab) picture(name string) { b.save(name+".png", b.driver.screenshot) }
