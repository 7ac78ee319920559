// Package top has bounded collections that keep what weighs most.
package top

import (
	"cmp"
	"slices"

	"klogstitch.example/klogstitch/internal/report"
)

// Row is a pointer to a table's row.
type Row[R any] interface {
	*R
	Weight() float64
}

// Table holds rows by name. When it has twice its limit it forgets the lighter
// half, so a name that comes back later counts from nought.
type Table[R any, P Row[R]] struct {
	Rows   map[string]P
	Pruned bool
}

// Row finds or adds a row.
func (t *Table[R, P]) Row(name string, limit int) P {
	if r, ok := t.Rows[name]; ok {
		return r
	}
	if t.Rows == nil {
		t.Rows = map[string]P{}
	}
	if len(t.Rows) >= 2*limit {
		for _, light := range t.Names()[limit:] {
			delete(t.Rows, light)
		}
		t.Pruned = true
	}
	t.Rows[name] = new(R)
	return t.Rows[name]
}

// Names returns the heaviest first.
func (t *Table[R, P]) Names() []string {
	type weighed struct {
		name   string
		weight float64
	}
	rows := make([]weighed, 0, len(t.Rows))
	for name, row := range t.Rows {
		rows = append(rows, weighed{name, row.Weight()})
	}
	slices.SortFunc(rows, func(x, y weighed) int {
		if x.weight != y.weight {
			return cmp.Compare(y.weight, x.weight)
		}
		return cmp.Compare(x.name, y.name)
	})
	names := make([]string, len(rows))
	for i, row := range rows {
		names[i] = row.name
	}
	return names
}

// First returns up to n of s.
func First[T any](s []T, n int) []T { return s[:min(n, len(s))] }

// Count is a row that only counts.
type Count int

// Weight is the count.
func (c *Count) Weight() float64 { return float64(*c) }

// ToCount converts a row.
func ToCount(name string, n *Count) report.Count { return report.Count{Name: name, Count: int(*n)} }
