// Package text writes a report for a terminal.
package text

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/report/display"
	"klogstitch.example/klogstitch/internal/signal"
)

const (
	width        = 100 // of prose; titles and table rows stay on one line, for grep
	fullFindings = 10  // the others get their title only
	shownRows    = 10
	maxCell      = 60
)

// Write writes r as plain text.
func Write(w io.Writer, r *report.Report) error {
	var p printer
	p.WriteString("kube-apiserver log: " + display.Scope(r) + "\n")
	p.paragraph("", r.Summary)
	p.timeline(r)
	p.findings(r)
	for _, t := range display.Tables(r) {
		p.table(t)
	}
	if notes := display.Notes(r); len(notes) > 0 {
		p.heading("Notes")
		for _, note := range notes {
			p.paragraph("  - ", note)
		}
	}
	_, err := io.WriteString(w, p.String())
	return err
}

type printer struct{ strings.Builder }

func (p *printer) heading(title string) { p.WriteString("\n" + strings.ToUpper(title) + "\n") }

// paragraph wraps text, and indents later lines as far as the lead.
func (p *printer) paragraph(lead, text string) {
	p.WriteString(lead)
	column := len(lead)
	for i, word := range strings.Fields(text) {
		length := utf8.RuneCountInString(word)
		if i > 0 && column+1+length > width {
			p.WriteString("\n" + strings.Repeat(" ", len(lead)))
			column = len(lead)
		} else if i > 0 {
			p.WriteByte(' ')
			column++
		}
		p.WriteString(word)
		column += length
	}
	p.WriteByte('\n')
}

func (p *printer) timeline(r *report.Report) {
	findings, leftOut := display.Timeline(r)
	if len(findings) == 0 {
		return
	}
	p.heading("Timeline")
	servers := display.ServersOf(r)
	for _, f := range findings {
		where := fmt.Sprintf("finding %d", f.ID)
		if names := servers.Of(f); names != "" {
			where += ", on " + names
		}
		fmt.Fprintf(p, "  %-8s  %s (%s)\n", f.Severity, f.Title, where)
	}
	if leftOut != "" {
		p.paragraph("  ", leftOut)
	}
}

func (p *printer) findings(r *report.Report) {
	findings := r.Findings
	if len(findings) == 0 {
		return
	}
	p.heading("Findings, worst first")
	for i, f := range findings {
		if i <= fullFindings {
			p.WriteByte('\n')
		}
		fmt.Fprintf(p, "%2d. [%s] %s\n", i+1, f.Severity, f.Title)
		if i >= fullFindings {
			continue
		}
		for _, fact := range display.Facts(r, f) {
			p.paragraph("    "+fact.Label+": ", fact.Text)
		}
		for _, line := range display.Evidence(f) {
			p.paragraph("    - ", line)
		}
		same := slices.IndexFunc(findings[:i], func(g report.Finding) bool { return slices.Equal(g.Next, f.Next) })
		if same >= 0 && len(f.Next) > 0 {
			fmt.Fprintf(p, "    Next: as for %d.\n", same+1)
			continue
		}
		lead := "    Next: "
		for _, line := range f.Next {
			if display.IsCommand(line) {
				p.WriteString(lead + line + "\n") // whole, to be pasted
			} else {
				p.paragraph(lead, line)
			}
			lead = strings.Repeat(" ", len(lead))
		}
	}
	if len(findings) > fullFindings {
		p.WriteString("    --format html and json have the evidence for these too.\n")
	}
}

func (p *printer) table(t display.Table) {
	p.heading(t.Title)
	if t.Note != "" {
		p.paragraph("  ", t.Note)
	}
	rows := [][]string{t.Columns}
	for _, cells := range t.Rows[:min(len(t.Rows), shownRows)] {
		var row []string
		for i, c := range cells {
			if row = append(row, c.Text); i < len(cells)-1 {
				row[i] = signal.Safe([]byte(c.Text), maxCell)
			}
		}
		rows = append(rows, row)
	}
	widths := make([]int, len(t.Columns))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for _, row := range rows {
		var line string
		for i, cell := range row {
			if t.Rows[0][i].Numeric {
				line += fmt.Sprintf("  %*s", widths[i], cell)
			} else {
				line += fmt.Sprintf("  %-*s", widths[i], cell)
			}
		}
		p.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	if more := len(t.Rows) - shownRows; more > 0 {
		fmt.Fprintf(p, "  and %d more in --format html and json\n", more)
	}
}
