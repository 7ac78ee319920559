// Events in order of time. Files come one after another, so the first event of
// the last file may be the oldest: what outgrows memory is sorted on disk.

package detect

import (
	"cmp"
	"os"

	"klogstitch.example/klogstitch/internal/disksort"
)

type queue struct {
	sorter *disksort.Sorter[packed]
	count  int
}

// add returns false if the queue must be drained now, for want of a disk.
func (q *queue) add(e *Event) bool {
	if q.sorter == nil {
		q.sorter = disksort.New(packed.compare, func(p packed) ([]byte, error) { return p, nil }, func(b []byte) (packed, error) { return b, nil })
	}
	_ = q.sorter.Add(pack(e, q.count)) // drain has the error
	q.count++
	return q.count != disksort.InMemory || canWriteTemporaryFile()
}

func canWriteTemporaryFile() bool {
	file, err := os.CreateTemp("", "klogstitch")
	return err == nil && cmp.Or(file.Close(), os.Remove(file.Name())) == nil
}

// drain visits the events by their end, and leaves the queue empty.
func (q *queue) drain(visit func(*Event)) error {
	sorter := q.sorter
	if sorter == nil {
		return nil
	}
	*q = queue{}
	return sorter.Drain(func(p packed) error {
		visit(p.unpack())
		return nil
	})
}
