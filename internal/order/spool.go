// Text that waits for the end of its input.

package order

import (
	"bufio"
	"bytes"
	"io"
	"os"

	"klogstitch.example/klogstitch/internal/disksort"
)

// spoolMemory is how much a Spool holds before it moves to a file.
const spoolMemory = 16 << 20

// Spool holds what is written to it, in a file in [os.TempDir] once it outgrows
// memory. The zero value is ready, and must be closed.
type Spool struct {
	memory []byte
	file   *os.File
	writer *bufio.Writer
	size   int64
}

// Append adds data, and returns the offset at which it starts.
func (s *Spool) Append(data []byte) (offset int64, err error) {
	offset = s.size
	s.size += int64(len(data))
	if s.size <= spoolMemory {
		s.memory = append(s.memory, data...)
		return offset, nil
	}
	if s.file == nil {
		file, err := os.CreateTemp("", "klogstitch-")
		if err != nil {
			return 0, disksort.TempError(err)
		}
		_ = os.Remove(file.Name()) // so that no kill leaves it behind; where an open file must stay, Close does it
		s.file, s.writer = file, bufio.NewWriterSize(file, 256<<10)
		data, s.memory = append(s.memory, data...), nil
	}
	_, err = s.writer.Write(data)
	return offset, disksort.TempError(err)
}

// Contents ends the writing.
func (s *Spool) Contents() (io.ReaderAt, error) {
	if s.file == nil {
		return bytes.NewReader(s.memory), nil
	}
	return s.file, disksort.TempError(s.writer.Flush())
}

// Close deletes the file, if there is one.
func (s *Spool) Close() {
	if s.file != nil {
		s.file.Close()
		os.Remove(s.file.Name())
	}
}
