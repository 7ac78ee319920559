// A tally: the few most frequent names.

package top

import (
	"cmp"
	"slices"

	"klogstitch.example/klogstitch/internal/report"
)

const maxTallied, listedTallied = 32, 10

// Tally counts names within a row or an incident, of which there are many. When
// it has twice its limit it forgets the rarer half, but not their total.
type Tally struct {
	counts []report.Count
	total  int
}

// Add counts a name, unless it is empty.
func (t *Tally) Add(name string, n int) {
	if name == "" {
		return
	}
	t.total += n
	if i := t.index(name); i >= 0 {
		t.counts[i].Count += n
		return
	}
	if len(t.counts) == 2*maxTallied {
		t.counts = t.sorted()[:maxTallied]
	}
	t.counts = append(t.counts, report.Count{Name: name, Count: n})
}

func (t *Tally) index(name string) int {
	return slices.IndexFunc(t.counts, func(c report.Count) bool { return c.Name == name })
}

func (t *Tally) sorted() []report.Count {
	slices.SortFunc(t.counts, func(x, y report.Count) int {
		if x.Count != y.Count {
			return y.Count - x.Count
		}
		return cmp.Compare(x.Name, y.Name)
	})
	return t.counts
}

// Merge adds the counts of other.
func (t *Tally) Merge(other Tally) {
	total := t.total + other.total
	for _, c := range other.counts {
		t.Add(c.Name, c.Count)
	}
	t.total = total
}

// Clone returns a copy that shares nothing with t.
func (t *Tally) Clone() Tally { return Tally{slices.Clone(t.counts), t.total} }

// Trim forgets all names but the n most frequent.
func (t *Tally) Trim(n int) { t.counts = slices.Clone(First(t.sorted(), n)) }

// Bytes is about how much memory the names take.
func (t *Tally) Bytes() (size int) {
	const perName = 24
	for _, c := range t.counts {
		size += perName + len(c.Name)
	}
	return size
}

// Total is the sum over all names.
func (t *Tally) Total() int { return t.total }

// Count is how often a name occurred.
func (t *Tally) Count(name string) int {
	if i := t.index(name); i >= 0 {
		return t.counts[i].Count
	}
	return 0
}

// All returns every name that is kept, in no order. The caller must not change them.
func (t *Tally) All() []report.Count { return t.counts }

// Counts returns the most frequent names, the first of them first.
func (t *Tally) Counts() []report.Count {
	return append([]report.Count{}, First(t.sorted(), listedTallied)...)
}

// Names is Counts without the counts.
func (t *Tally) Names() []string {
	names := []string{}
	for _, c := range t.Counts() {
		names = append(names, c.Name)
	}
	return names
}

// Top returns the most frequent name, or none.
func (t *Tally) Top() report.Count {
	if len(t.counts) == 0 {
		return report.Count{}
	}
	return t.sorted()[0]
}
