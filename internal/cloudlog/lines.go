// Exports with one entry to a line, in which a bad line need not end the reading.

package cloudlog

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
)

// readEntries passes each entry of an export to add.
func readEntries(r io.Reader, add func(entry) error) (Search, error) {
	lines := bufio.NewReaderSize(r, maxTextBytes)
	source := &source{reader: lines}
	var failedSearch, err error
	w := &walker{visit: func(o object, inList bool) error {
		source.entryBytes = 0
		if err := searchError(o); err != nil && !inList {
			failedSearch = cmp.Or(failedSearch, err) // the pages after it may be sound
			return nil
		}
		return add(entryOf(o, inList))
	}}
	head, _ := lines.Peek(maxTextBytes) // an error comes again with the next read
	first, _, whole := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
	if whole && isEntry(first) {
		err = readLines(lines, w, add)
	} else {
		_, _ = lines.Discard(len(head) - len(withoutMark(head))) // cannot fail after Peek
		err = w.walk(source)
	}
	if source.cut > 0 {
		err = errors.Join(err, fmt.Errorf("cloud log export: texts over %d MiB, whose rest was left out: %d", maxTextBytes>>20, source.cut))
	}
	return w.search, errors.Join(failedSearch, err)
}

func isEntry(line []byte) bool {
	w := walker{visit: func(o object, _ bool) error { return searchError(o) }}
	return w.walkText(line) == nil && w.count == 1 && !w.inList
}

func readLines(lines *bufio.Reader, w *walker, add func(entry) error) error {
	var bad badLines
	var readErr, addErr error
	for continued := false; readErr == nil && addErr == nil; {
		var line []byte
		line, readErr = lines.ReadSlice('\n')
		if tooLong := errors.Is(readErr, bufio.ErrBufferFull); tooLong || continued {
			if !continued {
				bad.add(fmt.Errorf("cloud log export, after %d whole entries: a line is over %d MiB", w.count, maxTextBytes>>20))
			}
			if continued = tooLong; tooLong {
				readErr = nil
			}
			addErr = add(entry{text: line, partial: tooLong})
			continue
		}
		err := w.walkText(line)
		if addErr = w.stop; err != nil && addErr == nil {
			bad.add(err)
			addErr = add(entry{text: line})
		}
	}
	if errors.Is(readErr, io.EOF) {
		readErr = nil
	}
	return errors.Join(addErr, bad.err(), readErr)
}

// badLines counts the lines or rows that are emitted as they are.
type badLines struct {
	first error
	count int
}

func (b *badLines) add(err error) {
	b.first = cmp.Or(b.first, err)
	b.count++
}

func (b *badLines) err() error {
	if b.first == nil {
		return nil
	}
	return fmt.Errorf("%w (bad lines, passed on as text: %d)", b.first, b.count)
}
