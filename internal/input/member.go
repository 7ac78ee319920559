// One member of an archive.

package input

import (
	"errors"
	"io"
	"path"
)

// memberOf returns nil for a member that is no file, and says so.
func (r *reader) memberOf(archive *file, member archived) *file {
	name := path.Clean("/" + member.path)
	f := &file{path: archive.path + name, size: member.Size(), depth: archive.depth + 1, place: placeOf(name)}
	if archive.path == StdinName {
		f.path = name[1:]
	}
	if !member.Mode().IsRegular() || member.isLink {
		r.skip(f.path, "a link or a special file")
		return nil
	}
	return f
}

func (r *reader) readMember(f *file, member archived) {
	in, err := member.open()
	if err == nil {
		defer in.Close()
		err = r.read(f, content{Reader: in})
	}
	r.failMember(f, err)
}

// failMember leaves the limit of the whole archive to extract.
func (r *reader) failMember(f *file, err error) {
	if !errors.Is(err, errUnpacksMuch) {
		r.fail(f.path, err)
	}
}

func contentsOf(member archived) ([]byte, error) {
	in, err := member.open()
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return io.ReadAll(in)
}

// limited counts the text that comes out of an archive.
type limited struct {
	reader *reader
	in     io.Reader
}

func (l limited) Read(buf []byte) (int, error) {
	if l.reader.unpacked > maxUnpacked {
		return 0, errUnpacksMuch
	}
	if err := l.reader.stopped(); err != nil {
		return 0, err
	}
	n, err := l.in.Read(buf)
	l.reader.unpacked += int64(n)
	return n, err
}
