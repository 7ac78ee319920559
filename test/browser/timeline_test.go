package browser

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
)

const times = `texts(".chart .time")`

// samples span five months, so that each is one pixel of the timeline.
var samples = []string{"v1.28-flat-a.log", "v1.28-flat-b.log", "v1.28-flat-c.log", "v1.28-plain-a.log", "v1.28-plain-b.log"}

func TestZoomPanAndClick(t *testing.T) {
	report(t, "", "v1.28-flat-a.log").inEachBrowser(t, func(b tab) {
		const band = `.chart [data-stall="1"] .band`
		x, y := b.middle(band)
		b.drag(x-80, x+40, y)
		b.want(bands, "1")

		moves := func(how string, by float64, pan func(x, y float64)) {
			b.t.Helper()
			before, y := b.middle(band)
			pan(before, y)
			if after, _ := b.middle(band); math.Abs(after-before-by) > 2 {
				b.t.Errorf("%s moved the stall by %.0f px, want %.0f", how, after-before, by)
			}
		}
		moves("Shift and drag", 100, func(x, y float64) { b.must(b.driver.drag(x, x+100, y, true)) })
		moves("a drag on the axis", -100, func(x, _ float64) {
			b.drag(x, x-100, b.number(`one(".chart").getBoundingClientRect().bottom - 8`))
		})
		plot := b.number(`one(".lane .grid").getBBox().width`)
		moves("Shift and an arrow", plot/4, func(_, _ float64) {
			b.must(b.driver.press([]rune(kb.ArrowLeft)[0], true))
		})
		moves("the button", -plot/2, func(_, _ float64) { b.click(`[aria-label="Later"]`) })

		b.keys(".chart", kb.Escape)
		b.click(`.chart [data-stall="2"] text`)
		b.want(`location.hash + " " + `+requestRows, "#stall=2 6")
		b.click(".chart g:not(.faint) > .tail + .mark")
		b.want(`/^#stall=2&request=\d+$/.test(location.hash) && inView(one(".step"))`, "true")
		b.press(kb.Escape)
		b.click(`[data-finding="4"] rect`)
		b.want("location.hash", "#finding=4")
		b.click(`#stalls a[href="#stall=3"]`)
		b.want(narrowedBy, "stall 3")
	})
}

func TestServersCanBeToldApart(t *testing.T) {
	b := report(t, "", node("v1.33"), node("v1.34")).inChromium(t)
	b.want(`texts(".chart .server, .chart .lane text")`, "findings,v1.33,kube-apiserver,audit,etcd,v1.34,kube-apiserver,audit,etcd")
	b.picture("servers")
	for _, server := range []string{"v1.33", "v1.34"} {
		b.open("#stall=" + b.eval(`column("#stalls", "stall")[column("#stalls", "server").indexOf("`+server+`")]`))
		b.want(`[...new Set(column("#requests", "server"))]`, server)
		b.want(`all(".chart [data-stall='" + location.hash.slice(7) + "'] .shade").length`, "3")
		// A request's mark in the lanes lies on its own server's audit log.
		b.click(".chart g:not(.faint) > .tail + .mark + .mark")
		b.want(`one(".waterfall").textContent.includes("`+server+`/kube-apiserver.log")`, "true")
		b.want(`one(".readout").textContent.includes(" `+server+`, audit ")`, "true")
	}
}

func TestAFindingShowsItsFacts(t *testing.T) {
	b := report(t, "", node("v1.33")).inChromium(t)
	b.open("#finding=" + b.eval(`data().findings.find((f) => f.conditions.includes("etcd_slow_disk")).id`))
	b.want(`texts(".selected dt")`, "Period,Cause,Audit log,etcd's log,Victims")
	b.want(`texts(".selected dd")[1]`, "storage")
	b.want(`texts(".selected h3")`, "Evidence,Check next")
}

func TestWebhooksThatFailClosed(t *testing.T) {
	b := report(t, `W0707 11:16:03.000000 1 dispatcher.go:225] Failed calling webhook, failing closed x: failed calling webhook "x": EOF`+"\n").inChromium(t)
	b.want(`column("#webhooks", "fail-open") + " " + column("#webhooks", "fail-closed")`, "0 1")
}

func TestALabelOpensWhatItSays(t *testing.T) {
	report(t, "", samples...).inEachBrowser(t, func(b tab) {
		b.want(`texts(".finding text")`, "11,7,4,3,1")
		b.middle(".chart")
		b.picture("samples")
		opens := func(selector, address string) {
			b.t.Helper()
			b.click(selector)
			b.want("location.hash", address)
			b.press(kb.Escape)
		}
		for id := range strings.SplitSeq(b.eval(`texts(".finding text")`), ",") {
			finding := `[data-finding="` + id + `"]`
			opens(finding+" text", "#finding="+id)
			opens(finding+" rect", "#finding="+id)
		}
		b.want(`all("[data-stall] text").length`, "4")
		for label := range strings.SplitSeq(b.eval(`texts("[data-stall] text")`), ",") {
			id := strings.TrimPrefix(label, "stall ")
			opens(`[data-stall="`+id+`"] text`, "#stall="+id)
			x, _ := b.middle(`[data-stall="` + id + `"] .band`)
			b.clickAt(x, b.number(`one(".chart .band").getBoundingClientRect().top + 2`))
			b.want("location.hash", "#stall="+id)
			b.press(kb.Escape)
		}

		// Finding 12 spans finding 1, and is a line below it.
		b.open("#finding=12")
		b.want(`texts(".finding text")`, "12,1")
		b.middle(".chart")
		b.picture("spanning")
		x, _ := b.middle(`[data-finding="1"] rect`)
		_, y := b.middle(`[data-finding="12"] rect`)
		b.clickAt(x, y)
		b.want("location.hash", "#finding=12")
		b.click(`[data-finding="12"] text`)
		b.want("location.hash", "#finding=12")
		opens(`[data-finding="1"] rect`, "#finding=1")
	})
}

func TestEscapeRestoresTheZoomFromAnywhere(t *testing.T) {
	report(t, "", "v1.28-flat-a.log").inEachBrowser(t, func(b tab) {
		whole := b.eval(times)
		for _, focus := range []string{".chart", "#timeline button", "#findings summary", "#requests input"} {
			b.keys(".chart", "++")
			b.want(times+` == "`+whole+`"`, "false")
			b.keys(focus, kb.Escape)
			b.want(times, whole)
		}
	})
}

func TestTheTimeAxisHasDates(t *testing.T) {
	const day = 24 * 60 * 60
	b := report(t, slowGets(0, 3, 3000)+slowGets(2*day-2, 3, 4000)+slowGets(9*day+3600, 3, 2000)).inChromium(t)
	const dates = times + `.filter((label) => label.includes("-"))`
	b.want(dates+`.slice(0, 2)`, "2026-07-06,2026-07-07")
	b.open("#stall=1") // over midnight
	b.want(dates, "2026-07-07,2026-07-08")
	b.picture("dates")
	b.open("#stall=3")
	b.want(`one("#timeline .narrowing p").textContent.startsWith("stall 3 2026-07-15 01:00:00 storage")`, "true")
	for _, width := range []int{1200, 390} {
		b.must(b.driver.resize(width, 900))
		b.open("#stall=3")
		b.keys(".chart", "+++++")
		for range 24 { // from 200 ms to the whole log
			b.want(dates+`.length > 0`, "true")
			b.press("-")
		}
	}
}

// standstill returns an audit log in which a steady client's requests pile up for 2 s, and none is slow.
func standstill() string {
	var log strings.Builder
	for ms := 0; ms < 16_000; ms += 200 {
		start := time.Date(2026, 7, 6, 12, 0, 0, ms*1e6, time.UTC)
		if ms >= 10_000 && ms < 12_000 {
			start = start.Add(time.Duration(12_000-ms) * time.Millisecond)
		}
		fmt.Fprintf(&log, `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"%d","stage":"ResponseComplete","requestURI":"/version",`+
			`"verb":"get","user":{"username":"node-1"},"responseStatus":{"code":200},"requestReceivedTimestamp":%q,"stageTimestamp":%q}`+"\n",
			ms, start.Format(time.RFC3339Nano), start.Add(2*time.Millisecond).Format(time.RFC3339Nano))
	}
	return log.String()
}

func TestAServerStallLeavesAGapInItsLane(t *testing.T) {
	report(t, "", node("v1.33"), node("v1.34")).inEachBrowser(t, func(b tab) {
		id := b.eval(`data().findings.find((f) => f.kind === "server_stall" && f.servers[0].includes("v1.34")).id`)
		b.open("#finding=" + id)
		// The lanes are the findings', and then kube-apiserver, audit and etcd of each server.
		const lane = `(gap) => all(".lane .grid").findIndex((line) => line.getBBox().y === gap.getBBox().y + gap.getBBox().height / 2)`
		b.want(`all(".chart .gap").map(`+lane+`)`, "5")
		// The gap is the silence of 2.00 s. The finding's 2.09 s also cover the requests that it held.
		const gap, bar = `one(".chart .gap").getBBox()`, `one(".finding[data-cause=server] rect").getBBox()`
		b.want(gap+".x > "+bar+".x && ("+gap+".width / "+bar+".width).toFixed(2)", "0.96")
		b.want(`texts(".legend span").at(-1)`, "server stood still")
		b.want(`texts(".finding text").includes("`+id+`")`, "true") // though a worse finding spans it
		b.middle(".chart")
		b.picture("gap")
		b.click(".chart [data-stall] text")
		b.want(`location.hash.startsWith("#stall=")`, "true")
		b.click(".chart .gap")
		b.want("location.hash", "#finding="+id)
	})
}

func TestAServerStallThatCaughtNoRequestHasATimeline(t *testing.T) {
	b := report(t, standstill()).inChromium(t)
	b.want(`data().slow_requests.length + " " + data().findings.at(-1).kind`, "0 server_stall")
	b.click(".finding text")
	b.want(`one(".selected .title").textContent.includes("server stall")`, "true")
	b.want(`texts(".selected dt").includes("Audit log") + " " + all(".chart .gap").length`, "true 1")
	b.picture("standstill")
}
