package browser

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
)

const (
	requestRows   = `all("#requests tbody > tr:not(.opened)").length`
	latencies     = `all("#requests tbody > tr").slice(0, 2).map((tr) => tr.cells[1].textContent)`
	findingsShown = `all("#findings summary").filter((node) => node.checkVisibility()).length`
	bands         = `all(".chart .band").length`
	background    = `getComputedStyle(document.body).backgroundColor`
)

func TestByKeyboard(t *testing.T) {
	report(t, "", "v1.28-flat-a.log").inEachBrowser(t, func(b tab) {
		b.want(`texts("#findings .title").map((title) => title.slice(0, 8))`, "11:16:27,11:16:09,11:16:01,11:16:18,11:16:08")
		b.want(bands, "3")
		b.want(`all(".chart .tail").length`, "36")
		b.want(`all(".chart .mark[data-cause=failure]").length`, "2")
		b.picture("light")

		b.keys("#theme", kb.Enter)
		b.want(background, "rgb(15, 18, 23)")
		b.press(kb.Tab)
		b.want(`document.activeElement.textContent`, "Findings")

		b.want(latencies, "2.55 s,1.80 s")
		b.keys("#requests th:nth-child(2) button", kb.Enter+kb.Enter)
		b.want(latencies, "502 ms,547 ms")
		b.keys("#requests th:nth-child(2) button", kb.Enter)
		b.want(requestRows, "12")
		b.keys("#requests .controls button", kb.Enter)
		b.want(requestRows, "36")
		b.keys("#requests input", "VIP leases")
		b.want(requestRows, "3")

		b.keys("#requests td button", kb.Enter)
		b.want(`all(".step").map((s) => s.firstChild.firstChild.data + " " + s.lastChild.textContent)`,
			"Update 1.80 s,GuaranteedUpdate etcd3 1.80 s,Txn call completed 1.80 s")
		b.want(`all(".track > div").every((bar) => bar.offsetWidth > 0.95 * bar.parentNode.offsetWidth)`, "true")
		b.keys("#requests td button", kb.Enter)
		b.want(`all(".step").length`, "0")

		b.keys("#findings li:nth-child(2) summary", kb.Enter+kb.Tab+kb.Enter)
		b.want(bands, "1")
		b.want(requestRows, "6")
		b.press(kb.End)
		b.want(`/11:16:11.89\d · .* storage: /.test(one(".readout").textContent)`, "true")
		b.press(kb.Enter)
		b.want(`document.activeElement.ariaExpanded`, "true")
		b.picture("dark")
		b.keys(".chart", kb.Escape)
		b.want(bands, "3")
	})
}

func TestTextFromTheLogStaysText(t *testing.T) {
	const markup = `</script><img src=x onerror=document.title=1><b>bold</b><!--`
	report(t, `I0707 11:16:02.000000 1 trace.go:236] Trace[1]: "Get" url:/`+markup+`,user-agent:`+markup+`,client:::1 (07-Jul-2026 11:16:00.000) (total time: 2000ms):
Trace[1]: ---"`+markup+`" 2000ms (11:16:02.000)
Trace[1]: [2s] [2s] END
W0707 11:16:03.000000 1 dispatcher.go:210] Failed calling webhook, failing open x: failed calling webhook "x": `+markup+"\n").inEachBrowser(t, func(b tab) {
		b.keys(".chart", kb.Home+kb.ArrowRight)
		b.press(kb.Enter)
		b.want(`all("img, b").length + " " + document.scripts.length`, "0 3")
		for _, place := range []string{"#findings", ".readout", "#requests tbody tr", ".step:nth-child(2)", ".waterfall .facts"} {
			b.want("one(`"+place+"`).textContent.includes(`"+markup+"`)", "true")
		}
	})
}

// slowGets returns the records of n requests that began together and waited on storage.
func slowGets(second, n, latencyMs int) string {
	var log strings.Builder
	start := time.Date(2026, 7, 6, 0, 0, second, 0, time.UTC).Format(time.RFC3339)
	for i := range n {
		fmt.Fprintf(&log, `{"record_type":"trace","trace_name":"Get","verb":"GET","request_uri":"/%d/%d","bottleneck":"storage","start_time":%q,"latency_ms":%d}`+"\n",
			second, i, start, latencyMs+i)
	}
	return log.String()
}

// stalls returns a log of n stalls, of three requests each.
func stalls(n int) string {
	var log strings.Builder
	for i := range n {
		log.WriteString(slowGets(i*200, 3, 500+i*i%9000))
	}
	return log.String()
}

func TestLongLog(t *testing.T) {
	b := report(t, stalls(1000)).inChromium(t)
	b.want(`all(".chart .tail").length + " " + (all(".chart .mark").length > 300)`, "0 true")
	b.want(`one("#notes").textContent.includes("of 3,000 slow requests")`, "true")
	b.want(findingsShown, "12")
	b.picture("long")
	b.keys("#stalls input", "x")
	b.want(`one("#stalls [role=status]").textContent`, "The filter matches 0 of 200. A limit left 800 stalls out of the report, and so of the search.")
	b.keys("#findings button", kb.Enter)
	b.want(`all(".chart .tail").length`, "3")
	b.keys("#findings > button", kb.Enter)
	b.want(findingsShown+" === data().findings.length", "true")
}

func TestEtcdsLogAloneOpensWithItsIncidents(t *testing.T) {
	b := report(t, "", cluster()+"/cp-3/etcd.log.gz").inChromium(t)
	b.want(`/^\d+ incidents? in [\d,]+ records\.$/.test(one(".summary").textContent)`, "true")
}

func TestAWebhooksCallIsToldFromItsRequest(t *testing.T) {
	b := report(t, "", node("../captures/v1.34-v3.log"), node("../captures/v1.34.log")).inChromium(t)
	b.want(`one("#findings").textContent.includes(" ms a call (the slowest took 1.42 s in all).")`, "true")
}

func TestUnreadableLog(t *testing.T) {
	b := report(t, "not a log\n").inChromium(t)
	b.want(`one(".summary").textContent`, "Nothing was analysed, so this report says nothing about the API server.")
	b.want(`one("#theme").textContent`, "Dark theme")
}
