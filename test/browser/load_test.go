package browser

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"klogstitch.example/klogstitch/test/internal/project"
)

const loadRows = `texts(".load .client")`

// cluster returns the folder of three nodes' logs, in which six clients misbehave.
func cluster() string {
	return project.Path("internal", "report", "summary", "testdata", "clusters", "v1.33")
}

// usage returns a stored record of one user's requests in one minute.
func usage(cluster, user string, minute, requests int) string {
	return fmt.Sprintf(`{"@timestamp":"2026-07-06T00:%02[3]d:59Z","record_type":"usage","start_time":"2026-07-06T00:%02[3]d:00Z","cluster":%[1]q,"node":"cp-1",`+
		`"username":%[2]q,"verb":"GET","resource":"pods","usage":{"seconds":60,"requests":%[4]d}}`+"\n", cluster, user, minute, requests)
}

func TestTheLoadPointsAtItsFinding(t *testing.T) {
	report(t, "", cluster()).inEachBrowser(t, func(b tab) {
		b.must(b.driver.resize(1240, 900))
		b.click("#findings summary")
		b.must(b.driver.resize(1240, int(b.number(`(scrollTo(0, 0), one("#timeline").getBoundingClientRect().bottom)`))+10))
		b.want(`one(".chart").viewBox.baseVal.width === one(".chart").clientWidth`, "true")
		b.picture("report") // for docs/report.png

		const blamed = `all(".load:has([data-cause=client]) .client").map((name) => name.textContent.split(":").at(-1)).sort()`
		b.want(blamed, "agent-aaf2,app-00e8,app-16a9,app-27e1,app-c1f0,app-c50a")
		b.want(loadRows+`[0] + " " + `+loadRows+`.length`, "all requests 10")
		b.want(`all(".chart .mark[data-cause=failure]").filter((m) => m.getAttribute("d") === one(".legend span:nth-last-child(4) path").getAttribute("d")).length`,
			"1") // of two restarts, one was orderly

		subject := b.eval(loadRows + `[1]`)
		b.click(".load [data-cause=client]")
		b.want(`data().findings[location.hash.slice(9) - 1].subject`, subject)
		b.picture("load")
		b.press(kb.Escape)
		b.click(".load [data-cause=other]")
		b.want(`location.hash + one(".readout").textContent.includes(" · all requests · ")`, "true")
	})
}

func TestTheLoadOfUsageRecords(t *testing.T) {
	const markup = "<b>bold</b>"
	log := usage("prod", markup, 0, 600) + usage("prod", markup, 1, 1200) + usage("prod", "admin", 1, 6)
	report(t, log).inEachBrowser(t, func(b tab) {
		b.want(loadRows, "logged requests (the log omits some),"+markup+",admin")
		b.want(`texts(".load .peak")`, "20/s,20/s,0.1/s")
		b.want(`all(".load")[1].querySelectorAll("rect").values().map((bar) => bar.getBBox().height).toArray()`, "8,16")
		b.click(".load rect")
		b.want(`one(".readout").textContent`, "2026-07-06 00:00:00 · logged requests (the log omits some) · 600 requests within 60.0 s, 10/s")
		b.want(`one("header").textContent.includes("cluster prod")`, "true")
	})
}

func TestAFleetNamesItsClusters(t *testing.T) {
	in := func(cluster, log string) string {
		return strings.ReplaceAll(log, "{", `{"cluster":"`+cluster+`","node":"cp-1",`) + usage(cluster, "admin", 0, 60)
	}
	b := report(t, in("prod", slowGets(0, 3, 3000))+in("test", slowGets(1, 3, 1000))).inChromium(t)
	b.want(`texts("#findings .title").map((title) => title.slice(0, 14))`, "prod: 00:00:00,test: 00:00:01")
	b.want(`texts(".where")`, "cp-1,cp-1")
	b.want(`texts(".chart .server")`, "prod: cp-1,test: cp-1")
	b.want(`data().timeline.lanes.map((lane) => lane.cluster)`, "prod,test")
	b.want(loadRows+`.map((name) => name.slice(0, 5))`, "prod:,test:")
	b.want(`column("#servers", "cluster") + " " + column("#load", "cluster")`, "prod,test prod,test")
	b.want(`column("#stalls", "server")`, "prod: cp-1,test: cp-1")
}

func TestTheLoadOnAPhone(t *testing.T) {
	b := report(t, "", cluster()).inChromium(t)
	b.must(chromedp.Do(b.devtools(), chromedp.EmulateViewport(390, 800, chromedp.EmulateTouch)))
	b.open("")
	b.want(`document.documentElement.scrollWidth`, "390")
	b.want(`all(".chart text").every((node) => node.getBBox().x >= -1 && node.getBBox().x + node.getBBox().width <= one(".chart").clientWidth)`, "true")
	x, y := b.middle(".load [data-cause=client]")
	b.picture("phone-load")
	b.must(chromedp.Do(b.devtools(), chromedp.TapXY(x, y)))
	b.want(`texts(".selected dd")[1]`, "client")
	b.middle(".selected code")
	b.want(`document.documentElement.scrollWidth`, "390")
	b.picture("phone-command")
}
