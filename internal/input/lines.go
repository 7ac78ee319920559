// Feeding text to the parser in blocks of whole lines.

package input

import (
	"bytes"
	"errors"
	"io"
	"time"

	"klogstitch.example/klogstitch/parser"
)

const blockSize = 128 << 10

// A feeder takes lines, the last of which may be partial.
type feeder func(text []byte, partial bool)

// feeder feeds the parser lines like this one.
func (r *reader) feeder(line parser.Line) feeder {
	return func(text []byte, partial bool) {
		line.Text, line.Partial = text, partial
		r.parser.Feed(line, time.Now())
	}
}

// readLines applies the flush timeout only to live input, so that the records
// of a file never depend on how fast it is read.
func (r *reader) readLines(in io.Reader, live bool, feed feeder) error {
	block, filled := make([]byte, blockSize), 0
	midLine := false
	for {
		n, err := in.Read(block[filled:])
		if err != nil {
			feed(block[:filled+n], false)
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		}
		end := 0
		if last := bytes.LastIndexByte(block[filled:filled+n], '\n'); last >= 0 {
			end = filled + last + 1
		}
		if filled += n; end == 0 && filled == len(block) {
			end = filled // a very long line
			if !midLine {
				r.chooseParser(block, r.parser)
			}
		}
		if end > 0 {
			midLine = block[end-1] != '\n'
			now := time.Now()
			feed(block[:end], true)
			filled = copy(block, block[end:filled])
			if live {
				r.parser.Expire(now)
			}
			if r.stop != nil {
				return r.stop
			}
		}
	}
}
