// Package page writes a report as one HTML file that needs no network.
//
// Findings and tables are plain HTML. The scripts add the timeline, sorting,
// filters and waterfalls, and put text into the page only as text nodes. The
// content security policy allows the page's own style and script, and nothing else.
package page

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"strings"

	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/report/display"
)

//go:embed assets
var assets embed.FS

// Write writes r as a whole HTML document.
func Write(w io.Writer, r *report.Report) error {
	funcs := template.FuncMap{"facts": display.Facts, "evidence": display.Evidence, "isCommand": display.IsCommand}
	layout := template.Must(template.New("page").Funcs(funcs).Parse(join("page.html")))
	style := join("page.css", "print.css")
	// The scripts share one scope, in this order.
	script := join("dom.js", "places.js", "selection.js", "findings.js", "table.js", "waterfall.js", "requests.js", "marks.js", "load.js", "chart.js", "timeline.js", "main.js")
	tables := display.Tables(r)
	if len(r.SlowRequests) > 0 {
		afterStalls := min(len(r.Stalls), 1)
		tables = slices.Insert(tables, afterStalls, display.Requests(r))
	}
	hasTime := func(f report.Finding) bool { return !f.Start.IsZero() }
	return layout.Execute(w, map[string]any{
		"Report": r, "Scope": display.Scope(r), "Notes": display.Notes(r), "Tables": tables, "Servers": display.ServersOf(r),
		"Timeline": len(r.Timeline.Buckets) > 0 || len(r.Load) > 0 || slices.ContainsFunc(r.Findings, hasTime),
		"Style":    template.CSS(style), "Script": template.JS(script),
		"Policy": "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src " + digest(style) + "; script-src " + digest(script),
	})
}

func join(names ...string) string {
	var all []byte
	for _, name := range names {
		content, err := assets.ReadFile("assets/" + name)
		if err != nil {
			panic(err) // a name that was not embedded
		}
		all = append(all, content...)
	}
	// A browser hashes the text after it has made line ends LF.
	return strings.ReplaceAll(string(all), "\r\n", "\n")
}

func digest(content string) string {
	sum := sha256.Sum256([]byte(content))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
