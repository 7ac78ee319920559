// Reading a pipe without being stuck in it.

package input

import (
	"io"
	"time"
)

const idleCheck = 100 * time.Millisecond

// pipe reads ahead in a goroutine. While its Read waits, overdue traces go on,
// the output is flushed, and an interrupt is noticed.
type pipe struct {
	reader *reader
	blocks chan block
	free   chan []byte
	closed chan struct{}
	block  block // being read
	unread []byte
}

type block struct {
	data []byte
	err  error
}

func newPipe(r *reader, in io.Reader) *pipe {
	const buffers = 3
	p := &pipe{reader: r, blocks: make(chan block, buffers), free: make(chan []byte, buffers), closed: make(chan struct{})}
	for range buffers {
		p.free <- make([]byte, blockSize)
	}
	go p.fill(in)
	return p
}

func (p *pipe) fill(in io.Reader) {
	for {
		select {
		case <-p.closed:
			return
		case buf := <-p.free:
			n, err := in.Read(buf[:cap(buf)])
			if p.blocks <- (block{buf[:n], err}); err != nil {
				return
			}
		}
	}
}

func (p *pipe) close() { close(p.closed) }

func (p *pipe) Read(buf []byte) (int, error) {
	if err := p.reader.stopped(); err != nil {
		return 0, err
	}
	for len(p.unread) == 0 {
		if p.block.err != nil {
			return 0, p.block.err
		}
		if p.block.data != nil {
			p.free <- p.block.data
		}
		first := p.block.data == nil
		p.block = p.next()
		if first {
			p.gather()
		}
		p.unread = p.block.data
	}
	n := copy(buf, p.unread)
	p.unread = p.unread[n:]
	p.reader.progress(n)
	return n, nil
}

// gather adds to the first block what a busy writer is about to send, since the
// form of the input is told from it.
func (p *pipe) gather() {
	const busy = 1 << 10
	if len(p.block.data) < busy {
		return
	}
	for deadline := time.After(idleCheck); len(p.block.data) < headSize && p.block.err == nil; {
		select {
		case next := <-p.blocks:
			p.block = block{append(p.block.data, next.data...), next.err}
			p.free <- next.data
		case <-deadline:
			return
		}
	}
}

func (p *pipe) next() block {
	r := p.reader
	for len(p.blocks) == 0 {
		if r.source.Idle != nil && r.stop == nil {
			r.stop = r.source.Idle()
		}
		if err := r.stopped(); err != nil {
			return block{err: err}
		}
		select {
		case b := <-p.blocks:
			return b
		case <-r.ctx.Done():
		case now := <-time.After(idleCheck):
			if len(p.blocks) == 0 {
				r.quiet = true
				r.parser.Expire(now)
			}
		}
	}
	return <-p.blocks
}
