// Sorts entries by time. Only their keys are sorted, while their text waits in
// a spool, so that memory does not depend on their size.

package cloudlog

import (
	"cmp"
	"errors"
	"time"

	"github.com/tinylib/msgp/msgp"

	"klogstitch.example/klogstitch/internal/disksort"
	"klogstitch.example/klogstitch/internal/order"
)

const (
	// maxTieBytes bounds the entries of one stream and time that are put in order together.
	maxTieBytes = 32 << 20
	// entryOverhead is what an entry costs beside its text.
	entryOverhead = 256
)

// key is an entry whose text is in the spool.
type key struct {
	entry
	offset int64
	size   int
}

type sorter struct {
	texts order.Spool
	keys  *disksort.Sorter[key]
	last  time.Time
	trend int // steps forward in time, less steps back
}

func newSorter() *sorter { return &sorter{keys: disksort.New(compareKeys, encodeKey, decodeKey)} }

func (s *sorter) close() {
	s.keys.Close()
	s.texts.Close()
}

// add copies the export's next entry. One without a time stays with the one before it.
func (s *sorter) add(e entry) error {
	if e.at.IsZero() {
		e.at = s.last
	}
	if !s.last.IsZero() {
		s.trend += e.at.Compare(s.last)
	}
	s.last = e.at
	offset, err := s.texts.Append(e.text)
	if err != nil {
		return err
	}
	k := key{entry: e, offset: offset, size: len(e.text)}
	k.text = nil
	return s.keys.Add(k)
}

// drain visits the entries in the order in which they were written.
func (s *sorter) drain(visit func(entry) error) error {
	texts, err := s.texts.Contents()
	if err != nil {
		return err
	}
	var tied []entry
	var size int
	flush := func() error {
		orderTies(tied, s.trend)
		for _, e := range tied {
			if err := visit(e); err != nil {
				return err
			}
		}
		clear(tied)
		tied, size = tied[:0], 0
		return nil
	}
	err = s.keys.Drain(func(k key) error {
		if len(tied) > 0 && (compareTies(&k.entry, &tied[0]) != 0 || size > maxTieBytes) {
			if err := flush(); err != nil {
				return err
			}
		}
		k.text = make([]byte, k.size)
		if n, err := texts.ReadAt(k.text, k.offset); n < k.size {
			return disksort.TempError(err)
		}
		tied = append(tied, k.entry)
		size += k.size + entryOverhead
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

func compareTies(a, b *entry) int {
	if order := a.at.Compare(b.at); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.stream, b.stream), cmp.Compare(a.container, b.container))
}

func compareKeys(a, b key) int {
	return cmp.Or(compareTies(&a.entry, &b.entry), cmp.Compare(a.offset, b.offset))
}

func encodeKey(k key) ([]byte, error) {
	b := make([]byte, 0, len(k.group)+len(k.stream)+len(k.container)+48)
	b = msgp.AppendString(msgp.AppendString(msgp.AppendString(b, k.group), k.stream), k.container)
	b = msgp.AppendBool(msgp.AppendBool(b, k.pod), k.partial)
	return msgp.AppendInt(msgp.AppendInt64(msgp.AppendTime(b, k.at), k.offset), k.size), nil
}

func decodeKey(b []byte) (k key, err error) {
	var errs [8]error
	k.group, b, errs[0] = msgp.ReadStringBytes(b)
	k.stream, b, errs[1] = msgp.ReadStringBytes(b)
	k.container, b, errs[2] = msgp.ReadStringBytes(b)
	k.pod, b, errs[3] = msgp.ReadBoolBytes(b)
	k.partial, b, errs[4] = msgp.ReadBoolBytes(b)
	k.at, b, errs[5] = msgp.ReadTimeUTCBytes(b)
	k.offset, b, errs[6] = msgp.ReadInt64Bytes(b)
	k.size, _, errs[7] = msgp.ReadIntBytes(b)
	return k, errors.Join(errs[:]...)
}
