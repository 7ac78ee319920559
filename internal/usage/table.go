// A table that keeps the heavy rows, however many light ones there are.
//
// It is Space-Saving in batches. When it is full, the lighter half is evicted, and
// each later row starts from the weight of the heaviest that was. So a client that comes
// late can displace those that came early, and the counts themselves are never too high.

package usage

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/parser"
)

// MaxRows is about twice the keys of a minute in which a control plane starts, and lists every resource.
const MaxRows = 1024

// Table is ready as it is.
type Table struct {
	rows   map[Key]*Row
	byHash map[uint64]*Row // spares a request the strings of its key
	floor  float64
	other  Row
	text   []byte
}

func (t *Table) rowOf(q *parser.Request) *Row {
	user := kube.UserClass(q.Username)
	t.text = append(append(append(append(t.text[:0], user...), 0), q.ClientName...), 0)
	t.text = append(append(append(t.text, q.Verb...), 0), q.Resource...)
	hash := xxh3.Hash(t.text)
	row := t.byHash[hash]
	if row == nil {
		row = t.Row(Key{signal.Name(user), signal.Name(q.ClientName), signal.Name(q.Verb), signal.Name(q.Resource)})
		if len(t.byHash) >= 2*MaxRows { // long names are cut, so many hashes may have one key
			clear(t.byHash)
		}
		t.byHash[hash] = row
	}
	return row
}

// Row finds or adds a row. It is valid until the next call.
func (t *Table) Row(key Key) *Row {
	if t.rows == nil {
		t.rows, t.byHash = map[Key]*Row{}, map[uint64]*Row{}
	}
	if t.rows[key] == nil && len(t.rows) >= MaxRows {
		t.evict()
	}
	if t.rows[key] == nil {
		t.rows[key] = &Row{Key: key, floor: t.floor}
	}
	return t.rows[key]
}

// evict first sums a user's light rows in one without a program or a resource, which a client
// chooses freely. If that row is still light, it goes into the sum of all the smallest.
func (t *Table) evict() {
	rows := slices.SortedFunc(maps.Values(t.rows), func(x, y *Row) int {
		return cmp.Or(cmp.Compare(y.floor+y.Weight(), x.floor+x.Weight()), x.compare(y.Key))
	})
	light := rows[MaxRows/2:]
	t.floor = light[0].floor + light[0].Weight()
	clear(t.byHash)
	perUser := map[string]int{}
	for _, row := range light {
		delete(t.rows, row.Key)
		perUser[row.User]++
	}
	for _, row := range light {
		const many = 16 // more rows than one program makes by chance
		sum, user := &t.other, Key{User: row.User}
		if perUser[row.User] >= many || t.rows[user] != nil {
			sum = t.Row(user)
		}
		sum.Merge(row)
	}
}

func (k Key) compare(other Key) int {
	return cmp.Or(cmp.Compare(k.User, other.User), cmp.Compare(k.Program, other.Program), cmp.Compare(k.Verb, other.Verb), cmp.Compare(k.Resource, other.Resource))
}

// Rows returns the heaviest first, and last the sum of those that were evicted.
func (t *Table) Rows() []*Row {
	rows := slices.SortedFunc(maps.Values(t.rows), func(x, y *Row) int { return cmp.Or(cmp.Compare(y.Weight(), x.Weight()), x.compare(y.Key)) })
	if t.other.Requests > 0 {
		t.other.Other = true
		rows = append(rows, &t.other)
	}
	return rows
}
