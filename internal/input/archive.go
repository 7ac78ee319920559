// Archives. Their members are read as they are unpacked, and never written to disk.

package input

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
)

const (
	// maxLayers is how many archives, and how many compressions, may stand around a file.
	maxLayers  = 4
	maxMembers = 100_000
)

// These are variables so that tests can lower them.
var (
	// maxHeld is the memory for members that come before their turn, and for an
	// archive that can be read only once.
	maxHeld int64 = 32 << 20
	// maxUnpacked ends the reading of an archive that unpacks to no end.
	maxUnpacked int64 = 64 << 30
)

var (
	errTooDeep     = fmt.Errorf("more than %d archives or compressions inside each other", maxLayers)
	errTooMany     = fmt.Errorf("the archive has more than %d members; the rest was not read", maxMembers)
	errUnpacksMuch = errors.New("the archive unpacks to more than its limit")
)

// A visitor gets the members of an archive in their order, which index counts.
type visitor func(index int, member archived) error

// readArchive reads the archive in. whole, if not nil, is that with its compression.
func (r *reader) readArchive(f *file, format extractor, in *peeker, whole *io.SectionReader) error {
	if f.depth == maxLayers {
		return errTooDeep
	}
	if whole == nil {
		streams := isTar(in.head())
		room := maxHeld - r.held
		start, err := io.ReadAll(io.LimitReader(in, room))
		r.held += int64(len(start))
		defer func() { r.held -= int64(len(start)) }()
		cutShort := err != nil || int64(len(start)) == room
		if cutShort && !streams {
			return cmp.Or(err, fmt.Errorf("a zip or 7z archive over %d MiB must be a file of its own, since its index is at its end", maxHeld>>20))
		}
		if cutShort {
			return r.readOnce(f, format, io.MultiReader(bytes.NewReader(start), in))
		}
		whole = io.NewSectionReader(bytes.NewReader(start), 0, int64(len(start)))
	}
	return r.readInOrder(f, func(visit visitor) error {
		plain, layers, err := decompress(io.NewSectionReader(whole, 0, whole.Size()), false, 0)
		if err != nil {
			return err
		}
		if layers == 0 {
			return r.extract(format, io.NewSectionReader(whole, 0, whole.Size()), visit)
		}
		return r.extract(format, plain, visit)
	})
}

// extract makes one pass. It ends early if visit returns fs.SkipAll.
func (r *reader) extract(format extractor, in io.Reader, visit visitor) error {
	var declared int64
	index := 0
	err := format(in, func(member archived) (err error) {
		if member.IsDir() {
			return nil
		}
		index++
		if index > maxMembers {
			return errTooMany
		}
		fits := member.Size() >= 0 && member.Size() <= maxUnpacked-declared
		if fits {
			declared += member.Size()
			err = cmp.Or(visit(index, member), r.stopped())
		}
		if !fits || r.unpacked > maxUnpacked {
			return fmt.Errorf("%w of %d GiB; the rest was not read", errUnpacksMuch, maxUnpacked>>30)
		}
		return err
	})
	if errors.Is(err, fs.SkipAll) {
		return nil
	}
	if _, seeks := in.(io.Seeker); err == nil && !seeks {
		_, err = io.Copy(io.Discard, io.LimitReader(in, maxHeld)) // a compression's checksum comes last
	}
	return err
}

// readInOrder lists an archive, and then reads each log oldest file first. A
// member that comes early waits in memory, or if it does not fit for another pass.
func (r *reader) readInOrder(archive *file, pass func(visitor) error) error {
	var queue []*file
	waiting, done := map[int]*file{}, r.done
	broken := pass(func(index int, member archived) error {
		if f := r.memberOf(archive, member); f != nil {
			f.index = index
			queue, waiting[index] = append(queue, f), f
		}
		return nil
	})
	queue = arrange(queue, false)

	held := map[*file][]byte{}
	defer func(before int64) { r.held = before }(r.held)
	for len(queue) > 0 {
		r.done = done // the progress starts again
		left := len(queue)
		err := pass(func(index int, member archived) error {
			if f := waiting[index]; f == queue[0] {
				r.readMember(f, member)
				queue = queue[1:]
				delete(waiting, index)
			} else if f != nil && f.size <= maxHeld-r.held {
				if data, err := contentsOf(member); err == nil { // else it fails again in its turn
					held[f] = data
					r.held += f.size
					delete(waiting, index)
				}
			}
			for ; len(queue) > 0 && held[queue[0]] != nil && r.stopped() == nil; queue = queue[1:] {
				f := queue[0]
				r.failMember(f, r.read(f, content{Reader: bytes.NewReader(held[f])}))
				delete(held, f)
				r.held -= f.size
			}
			if len(queue) == 0 || index > queue[0].index {
				return fs.SkipAll
			}
			return nil
		})
		if len(queue) == left || errors.Is(err, errUnpacksMuch) || r.stopped() != nil {
			return cmp.Or(err, broken, io.ErrUnexpectedEOF)
		}
	}
	return broken
}

// readOnce reads the members in the order in which they come.
func (r *reader) readOnce(archive *file, format extractor, in io.Reader) error {
	latest := map[string]place{} // of each log
	return r.extract(format, in, func(_ int, member archived) error {
		f := r.memberOf(archive, member)
		if f == nil {
			return nil
		}
		f.stream = f.logPath()
		if before, seen := latest[f.stream]; seen && f.compare(before) < 0 {
			r.warn(f.path, "read after a newer file of its log, so an entry may be split: give the archive as a file of its own")
			r.last = nil
		}
		latest[f.stream] = f.place
		f.shorten()
		r.readMember(f, member)
		return nil
	})
}
