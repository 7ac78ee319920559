// Package markdown writes a report for a ticket: one screen, in time order.
//
// It uses lists and no table, since renderers disagree on how a cell escapes a
// pipe, and a list also reads well where nothing renders it.
package markdown

import (
	"fmt"
	"io"
	"strings"

	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/report/display"
)

const (
	victimsShown = 1 // of clients, of users and of resources
	maxQuote     = 160
)

// Write writes r as CommonMark.
func Write(w io.Writer, r *report.Report) error {
	var out strings.Builder
	fmt.Fprintf(&out, "### kube-apiserver log: %s\n\n**Summary:** %s\n", escape(display.Scope(r)), escape(r.Summary))
	findings, leftOut := display.Timeline(r)
	if len(findings) > 0 {
		out.WriteByte('\n')
	}
	servers := display.ServersOf(r)
	for _, f := range findings {
		fmt.Fprintf(&out, "- %s\n", headline(f))
		if line := facts(f, servers); line != "" {
			fmt.Fprintf(&out, "  - %s\n", line)
		}
		if len(f.Next) > 0 {
			fmt.Fprintf(&out, "  - Next: %s\n", next(f))
		}
	}
	if leftOut != "" {
		fmt.Fprintf(&out, "\n%s `--format html` has them all.\n", escape(leftOut))
	}
	if notes := append(display.InputNotes(r), r.Doubts...); len(notes) > 0 {
		fmt.Fprintf(&out, "\n**Notes:** %s\n", escape(strings.Join(notes, " ")))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// headline sets the cluster, the time and the label of an incident's title in bold.
func headline(f report.Finding) string {
	title := strings.TrimPrefix(f.Title, display.ClusterPrefix(f.Cluster))
	if _, rest, ok := strings.Cut(title, ": "); ok && !f.Start.IsZero() {
		lead := strings.TrimSuffix(f.Title, ": "+rest)
		return fmt.Sprintf("**%s** (%s): %s", escape(lead), f.Severity, escape(rest))
	}
	return fmt.Sprintf("**%s**: %s", f.Severity, escape(f.Title))
}

// next is the first step, or every step where any of them may find the cause.
func next(f report.Finding) string {
	if f.Cause == report.Other {
		return escape(strings.Join(f.Next, " "))
	}
	return escape(f.Next[0])
}

// shorten cuts the middle, since a wrapped error ends with its cause.
func shorten(text string) string {
	runes := []rune(text)
	if len(runes) <= maxQuote {
		return text
	}
	return string(runes[:maxQuote/2]) + "…" + string(runes[len(runes)-maxQuote/2:])
}

func facts(f report.Finding, servers display.Servers) string {
	var parts []string
	add := func(label, text string) {
		if text != "" {
			parts = append(parts, label+": "+escape(text))
		}
	}
	add("Cause", display.Cause(f))
	add("Servers", servers.Of(f))
	for _, source := range display.Sources(f) {
		add(source.Label, source.Text)
	}
	add("Victims", display.Victims(f, victimsShown))
	if quote := display.Quote(f); quote != "" {
		parts = append(parts, "Error: "+code(shorten(quote)))
	} else if len(parts) == 0 && len(f.Evidence) > 0 {
		add("Evidence", shorten(f.Evidence[0]))
	}
	return strings.Join(parts, " · ")
}
