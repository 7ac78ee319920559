package browser

import (
	"testing"

	"github.com/chromedp/chromedp/kb"
)

const (
	narrowedBy    = `one("#requests .narrowing").hidden ? "nothing" : one("#requests .narrowing strong").textContent`
	narrowingNote = `one("#requests .narrowing .muted").textContent`
	requestStatus = `one("#requests .controls [role=status]").textContent`
	query         = `one("#requests input").value`
	waterfalls    = `all(".waterfall").length`
	openFindings  = `texts("#findings [open] .id")`
)

func TestAFindingListsItsOwnRequests(t *testing.T) {
	// Lone requests before, between and after two stalls.
	b := report(t, slowGets(0, 1, 600)+slowGets(100, 5, 3000)+slowGets(200, 1, 700)+slowGets(300, 4, 2000)+
		slowGets(400, 1, 800)+slowGets(500, 1, 900)).inChromium(t)
	b.want(`/slow storage: 4 requests/.test(texts("#findings .title")[2])`, "true")
	b.click("#findings li:nth-child(3) summary")
	b.want(`column("#requests", "request")`, "GET /500/0,GET /400/0,GET /200/0,GET /0/0")
	b.want(narrowingNote, "Only its 4 slow requests.")
	b.want(`all(".chart g:not(.faint) > .tail").length`, "4")
}

func TestAFindingCountsWhatWasCapped(t *testing.T) {
	b := report(t, slowGets(0, 1100, 3000)+slowGets(100, 40, 600)).inChromium(t)
	for _, address := range []string{"#finding=2", "#stall=2"} {
		b.open(address)
		b.want(requestRows, "3")
		b.want(narrowingNote, "3 of its 40 slow requests are listed: the report keeps only the slowest.")
		b.want(requestStatus, "")
	}
	b.filter("/100/7") // which is in the log
	b.want(requestStatus, "None in stall 2, so all requests were searched. The filter matches 0 of 1,003. "+
		"A limit left 137 slow requests out of the report, and so of the search.")
}

func TestNarrowingAndFilter(t *testing.T) {
	report(t, "", "v1.28-flat-a.log").inEachBrowser(t, func(b tab) {
		b.click("#findings li:nth-child(2) summary")
		b.click("#findings li:nth-child(2) button")
		b.want(`inView(one(".chart"))`, "true")
		b.want(narrowedBy, "finding 2")
		b.want(requestRows, "6")

		b.filter(b.eval(`data().slow_requests.find((q) => q.finding === 1 && q.audit_id).audit_id`))
		b.want(`column("#requests", "finding")`, "1")
		b.want(requestStatus, "None in finding 2, so all requests were searched. The filter matches 1 of 36.")
		b.press(kb.Escape)
		b.want("["+query+", "+narrowedBy+", "+requestRows+"]", ",finding 2,6")
		b.press(kb.Escape)
		b.want(narrowedBy, "nothing")
		b.want(bands, "3")

		for text, rows := range map[string]string{"Trace[1914516232]": "1", "stall 2": "6", "Stall 3": "12", "stall 22": "0", "finding 5": "1"} {
			b.filter(text)
			b.want(requestRows, rows)
		}
		b.filter(b.eval(`texts("#findings li li").find((line) => line.startsWith("Slowest: ")).slice(9)`))
		b.want(`column("#requests", "latency")`, "986 ms")
	})
}

func TestTheAddressHoldsTheSelection(t *testing.T) {
	report(t, "", "v1.28-flat-a.log").inEachBrowser(t, func(b tab) {
		b.click("#findings li:nth-child(2) summary")
		b.want("location.hash", "#finding=2")
		b.click("#requests td button")
		b.want("location.hash", "#finding=2&request=1")
		b.click(`nav a[href="#clients"]`)
		b.want(`location.hash + " " + inView(one("#clients h2"))`, "#finding=2&request=1 true")

		state := `[` + narrowedBy + `, ` + openFindings + `, all(".waterfall").length].join(" ")`
		b.eval("history.go(-2)")
		b.want(state, "finding 2 1,2 0")
		b.eval("history.back()")
		b.want(state, "nothing 1 0")
		b.eval("history.forward()")
		b.want(state, "finding 2 1,2 0")

		b.open("#finding=2&request=1")
		b.want(state, "finding 2 1,2 1")
		b.open("#request=36") // beyond the first page of rows
		b.want(`inView(one(".step")) + " " + one(".step .n").textContent`, "true 502 ms")
		b.open("#finding=4")
		b.want(`inView(one(".selected .detail")) + " " + `+narrowingNote, "true It has no slow requests.")
		b.open("#finding=99&request=x&stall=%")
		b.want(state, "nothing 1 0")
	})
}

func TestTheFilterFindsWhatAWaterfallShows(t *testing.T) {
	b := report(t, "", "v1.28-flat-a.log", node("v1.33")).inChromium(t)
	b.open("#" + b.eval(`data().slow_requests.map((q) => "request=" + q.id).join("&")`))
	b.want(waterfalls+` === data().slow_requests.length`, "true")
	const shown = `[...row.querySelectorAll(".step > :first-child, .step .n, dd")].flatMap((node) => [...node.childNodes]).map((node) => node.textContent)`
	const misses = `(text) => (one("#requests input").value = text, one("#requests input").dispatchEvent(new Event("input")), !row.isConnected)`
	b.want(`all(".opened").flatMap((row) => `+shown+`.filter(`+misses+`))`, "")
}

func TestTheFilterTakesPastedText(t *testing.T) {
	const id = "c48f5ea4-3436-4f63-a3c5-6248fa1ab938"
	const lease = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/instance"
	report(t, "", "v1.28-plain-a.log").inEachBrowser(t, func(b tab) {
		rows := func(text string) string {
			b.filter(text)
			return b.eval(`column("#requests", "ended")`)
		}
		f := func(value string, pasted ...string) {
			b.t.Helper()
			want := rows(value)
			for _, text := range pasted {
				if got := rows(text); got != want || got == "" {
					b.t.Errorf("%s finds %q, and %s finds %q", text, got, value, want)
				}
			}
		}
		f(id, "audit-id:"+id, "audit-id:"+id+",", `audit-ID="`+id+`"`, `"auditID":"`+id+`",`, `\"audit_id\": \"`+id+`\"`, "Audit-Id: "+id, `"`+id+`"`,
			`I0420 14:09:08.939553 1 trace.go:236] Trace[1649419609]: "Update" accept:application/json,audit-id:`+id+`,protocol:HTTP/2.0`,
			`Trace[1649419609]: [691.5ms] [691.5ms] END`)
		f(lease, "url:"+lease, `"requestURI":"`+lease+`",`, `URI="`+lease+`"`)
		f("kubelet/v1.28.13 PUT", "user-agent:kubelet/v1.28.13 (linux/amd64) kubernetes/024ab2a,verb:PUT")
		f("198.51.100.108", "client:198.51.100.108,")

		// A name with a colon is no label, and no limit is blamed where none applied.
		b.filter("system:kubelet")
		b.want(requestStatus, "The filter matches 0 of "+b.eval(`data().input.slow_requests`)+".")
	})
}

func TestTheAddressHoldsEveryOpenWaterfall(t *testing.T) {
	report(t, "", "v1.28-flat-a.log").inEachBrowser(t, func(b tab) {
		const state = `location.hash + " " + ` + waterfalls
		const second = "#requests tbody > :nth-child(2 of :not(.opened)) button"
		b.click("#requests td button")
		b.click(second)
		b.want(state, "#request=1&request=2 2")
		b.click(second)
		b.want(state, "#request=1 1")
		b.eval("history.back()")
		b.want(state, "#request=1&request=2 2")
		b.open("#request=1&request=2")
		b.click("#requests td button")
		b.want(state, "#request=2 1")

		// The filter stays, though it hides the waterfall that is left.
		b.filter("Trace[1914516232]")
		b.click("#requests td button")
		b.click("#requests td button")
		b.want(`location.hash + " " + `+query, "#request=2 Trace[1914516232]")
		b.press(kb.Escape)
		b.want(state, " 0")
	})
}

func TestBackReturnsToTheReadersPlace(t *testing.T) {
	report(t, "", samples...).inEachBrowser(t, func(b tab) {
		const state = `[location.hash, ` + query + `, ` + openFindings + `, ` + times + `].join(" ")`
		// note returns an expression that holds while the page is as it is now, with the element where it is.
		note := func(selector string) string {
			top := "one(`" + selector + "`).getBoundingClientRect().top"
			return state + ` === "` + b.eval(state) + `" && Math.abs(` + top + ` - ` + b.eval(top) + `) < 2`
		}
		returns := func(selector string) {
			b.t.Helper()
			x, y := b.middle(selector)
			before := note(selector)
			b.clickAt(x, y)
			b.want(before, "false")
			after := note("#timeline")
			b.eval("history.back()")
			b.want(before, "true")
			b.eval("history.forward()")
			b.want(after, "true")
			b.eval("history.back()")
			b.want(before, "true")
		}
		b.keys(".chart", "+")
		b.filter("leases")
		returns(`#stalls a[href="#finding=15"]`) // which unfolds the list of findings above
		returns(`#requests a[href^="#stall="]`)
		returns(`nav a[href="#clients"]`)
		b.click("#findings li:nth-child(2) summary")
		returns(`#stalls a[href="#finding=4"]`)
		returns("#findings li:nth-child(2) button + button") // a jump within one selection
		returns(".chart g:not(.faint) > .tail + .mark")

		b.open("")
		b.middle("#clients")
		scrolled := b.eval(`Math.round(scrollY)`)
		b.must(b.driver.reload())
		b.want(`Math.round(scrollY)`, scrolled)
	})
}
