package browser

import (
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestOnAPhone(t *testing.T) {
	b := report(t, "", "v1.28-flat-a.log", node("v1.33")).inChromium(t)
	b.must(chromedp.Do(b.devtools(), chromedp.EmulateViewport(390, 800, chromedp.EmulateTouch)))
	b.open("#request=" + b.eval(`data().slow_requests.find((q) => q.steps.length > 1).id`))
	const waterfallInView = `all(".step").length > 2 && all(".step .track, .step .n").every((node) => inView(node)) && one(".track").offsetWidth > 200`
	b.want(waterfallInView, "true")
	b.picture("phone-waterfall")
	b.want(`(one("#requests .scroll").scrollLeft = 300, one("#requests .scroll").scrollLeft)`, "300")
	b.want(waterfallInView, "true")
	b.want(`document.documentElement.scrollWidth`, "390")
	b.want(`all(".chart text").every((node) => node.getBBox().x >= -1 && node.getBBox().x + node.getBBox().width <= one(".chart").clientWidth)`, "true")
	b.eval(`one("#timeline").scrollIntoView()`)
	b.want(`one(".readout").textContent.includes(" · ")`, "true") // the request
	b.press(kb.Escape)
	b.want(`one(".readout").textContent`, "Swipe to pan, and zoom with the buttons. Tap a finding, a stall or a request.")
	b.picture("phone-timeline")
	number := b.eval(`one(".finding text").textContent`)
	b.must(chromedp.Do(b.devtools(), chromedp.TapXY(b.middle(".finding text"))))
	b.want(`location.hash + " " + one("#timeline .narrowing button").textContent`, "#finding="+number+" Clear")
	b.eval(`scrollTo(0, 0)`)
	b.picture("phone")
}

func TestPrinted(t *testing.T) {
	b := report(t, "", node("v1.30"), node("v1.33"), node("v1.34")).inChromium(t)
	b.want(`data().findings.length > 25`, "true")
	b.want(findingsShown, "12")
	b.save("printed.pdf", func() ([]byte, error) { return chromedp.Run(b.devtools(), chromedp.PrintToPDF()) })

	// A real printing opens the findings and redraws the timeline, and then undoes both.
	const state = `all("#findings details:not([open])").length + " " + one(".chart").viewBox.baseVal.width`
	before := b.eval(state)
	b.eval(`addEventListener("beforeprint", () => (window.printed = ` + state + `))`)
	if _, err := chromedp.Run(b.devtools(), chromedp.PrintToPDF(chromedp.PDFPageRanges("1"))); err != nil {
		t.Fatal(err)
	}
	b.want("window.printed", "0 700")
	b.want(state, before)

	b.must(b.driver.resize(700, 1000))
	if _, err := chromedp.Call(b.devtools(), emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "print"}); err != nil {
		t.Fatal(err)
	}
	b.want(findingsShown+" === data().findings.length", "true")
	b.want(`all(".chart .mark, .chart text, table").filter((node) => node.getBoundingClientRect().right > 701).length`, "0")
}
