// What tables are made of.

package display

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"klogstitch.example/klogstitch/internal/report"
)

// Table is one section of a report.
type Table struct {
	ID, Title, Note string
	Columns         []string
	Rows            [][]Cell
}

// Cell is a value in words, and the number that it sorts by if it has one.
type Cell struct {
	Text    string
	Value   float64
	Numeric bool
	Cause   report.Cause // set if the cell names a cause
	Refers  string       // "finding" or "stall", if Value is the id of one
}

// SortKey returns the value as a page needs it.
func (c Cell) SortKey() string { return strconv.FormatFloat(c.Value, 'f', -1, 64) }

func (t *Table) add(cells ...Cell) { t.Rows = append(t.Rows, cells) }

func words(s string) Cell       { return Cell{Text: cmp.Or(s, "-")} }
func cause(c report.Cause) Cell { return Cell{Text: string(c), Cause: c} }
func number(n int) Cell         { return Cell{Text: Number(n), Value: float64(n), Numeric: true} }

func duration(m report.Millis) Cell {
	if m == 0 {
		return Cell{Text: "-", Numeric: true}
	}
	return Cell{Text: Duration(m), Value: float64(m), Numeric: true}
}

func percentage(part, whole int) Cell {
	share := 100 * float64(part) / float64(whole)
	if share < 1 {
		return Cell{Text: "<1%", Value: share, Numeric: true}
	}
	return Cell{Text: strconv.Itoa(int(share)) + "%", Value: share, Numeric: true}
}

func moment(write func(time.Time) string, t time.Time) Cell {
	return Cell{Text: write(t), Value: float64(t.UnixMilli()), Numeric: true}
}

// reference is the number of a finding or a stall, where 0 is none.
func reference(kind string, id int) Cell {
	if id == 0 {
		return Cell{Text: "-", Numeric: true}
	}
	return Cell{Text: strconv.Itoa(id), Value: float64(id), Numeric: true, Refers: kind}
}

// withoutEmpty drops a column that says nothing in any row.
func (t Table) withoutEmpty(column string) Table {
	i := slices.Index(t.Columns, column)
	if !slices.ContainsFunc(t.Rows, func(row []Cell) bool { return row[i].Text != "-" }) {
		t.Columns = slices.Delete(t.Columns, i, i+1)
		for j, row := range t.Rows {
			t.Rows[j] = slices.Delete(row, i, i+1)
		}
	}
	return t
}
