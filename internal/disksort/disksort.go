// Package disksort sorts more values than fit in memory, through files in [os.TempDir].
package disksort

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/lanrat/extsort"
)

// InMemory is how many values are sorted at a time. Up to that many need no file.
const InMemory = 16 << 10

// Sorter takes values in any order. It must be drained or closed.
type Sorter[T any] struct {
	input   chan T
	sorted  <-chan T
	failure <-chan error
	stopped chan struct{} // closed when the sort takes no more input
	cancel  context.CancelFunc
}

// New starts a sort, which is not stable.
func New[T any](compare func(a, b T) int, encode func(T) ([]byte, error), decode func([]byte) (T, error)) *Sorter[T] {
	const buffered = 256
	ctx, cancel := context.WithCancel(context.Background())
	s := &Sorter[T]{input: make(chan T, buffered), stopped: make(chan struct{}), cancel: cancel}
	var external *extsort.GenericSorter[T]
	external, s.sorted, s.failure = extsort.Generic(s.input, decode, encode, compare,
		&extsort.Config{ChunkSize: InMemory, NumWorkers: 1, SortedChanBuffSize: buffered, TempFilesDir: os.TempDir()})
	go func() {
		defer close(s.stopped)
		external.Sort(ctx)
	}()
	return s
}

// Add keeps value. If it fails, Drain says why.
func (s *Sorter[T]) Add(value T) error {
	select {
	case s.input <- value:
		return nil
	case <-s.stopped:
		return errors.New("the sort has failed")
	}
}

// Drain visits the values in order, up to visit's first error, and closes s.
func (s *Sorter[T]) Drain(visit func(T) error) error {
	defer s.Close()
	close(s.input)
	for value := range s.sorted {
		if err := visit(value); err != nil {
			return err
		}
	}
	return TempError(<-s.failure)
}

// Close ends the sort, and deletes its files.
func (s *Sorter[T]) Close() { s.cancel() }

// TempError adds the fix to an error of a temporary file. It keeps nil.
func TempError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("sorting by time in %s (TMPDIR sets another folder): %w", os.TempDir(), err)
}
