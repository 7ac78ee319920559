// The files that the names stand for, and their bytes.

package input

import (
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
)

// list returns the files among names, and those in the folders.
func (r *reader) list(names []string) (files []*file) {
	endless := false
	for _, name := range names {
		info, err := os.Stat(name)
		if name != StdinName && err == nil && info.IsDir() {
			files = append(files, r.walk(name)...)
			continue
		}
		f := &file{path: name, named: true}
		if name == StdinName || err == nil && !info.Mode().IsRegular() {
			endless = true
		} else if err == nil {
			f.size = info.Size()
		}
		files = append(files, f)
	}
	for _, f := range files {
		// The folders above the given ones may name the pod and the container.
		if full, err := filepath.Abs(f.path); err == nil {
			f.place = placeOf(full)
		}
		if !endless {
			r.total += f.size
		}
	}
	return files
}

// walk follows links to files, as /var/log/pods has them under Docker, but
// reads no file twice, as /var/log/containers would have it.
func (r *reader) walk(folder string) (files []*file) {
	var links []string
	seen := map[string]bool{}
	add := func(path string) {
		target, err := filepath.EvalSymlinks(path)
		var info fs.FileInfo
		if err == nil {
			target, _ = filepath.Abs(target) // fails only without a working directory
			info, err = os.Stat(path)
		}
		switch {
		case err != nil:
			r.skip(path, "its target cannot be reached")
		case !info.Mode().IsRegular():
			r.skip(path, "not a regular file")
		case !seen[target]:
			seen[target] = true
			files = append(files, &file{path: path, size: info.Size()})
		}
	}
	// With the separator, a link to a folder is a folder.
	_ = filepath.WalkDir(folder+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			r.fail(path, err)
		case entry.Type()&fs.ModeSymlink != 0:
			links = append(links, path)
		case !entry.IsDir():
			add(path)
		}
		return r.stopped() // which Read returns
	})
	for _, link := range links {
		add(link)
	}
	return files
}

func (r *reader) readFromDisk(f *file) error {
	r.unpacked = 0
	in := r.source.Stdin
	if f.path != StdinName {
		opened, err := os.Open(f.path)
		if err != nil {
			return err
		}
		defer opened.Close()
		in = opened
	}
	if regular, start, size := asRegular(in); regular != nil {
		defer regular.Seek(0, io.SeekEnd) //nolint:errcheck // uses up standard input; asRegular has shown that it seeks
		whole, limit := io.NewSectionReader(watched{r, regular}, start, size-start), int64(math.MaxInt64)
		if !f.named { // what grows in a folder may be our own output
			limit = f.size
		}
		return r.read(f, content{Reader: io.NewSectionReader(watched{r, regular}, start, limit), whole: whole})
	}
	pipe := newPipe(r, in)
	defer pipe.close()
	return r.read(f, content{Reader: pipe, live: true})
}

// asRegular returns in if it is a regular file, and how far it has been read.
func asRegular(in io.Reader) (file *os.File, start, size int64) {
	file, _ = in.(*os.File) // the methods of a nil one fail
	info, err := file.Stat()
	start, seekErr := file.Seek(0, io.SeekCurrent)
	if err != nil || seekErr != nil || !info.Mode().IsRegular() {
		return nil, 0, 0
	}
	return file, start, info.Size()
}

// watched reports progress, and ends a read that should stop.
type watched struct {
	reader *reader
	file   *os.File
}

func (w watched) ReadAt(buf []byte, offset int64) (int, error) {
	if err := w.reader.stopped(); err != nil {
		return 0, err
	}
	n, err := w.file.ReadAt(buf, offset)
	w.reader.progress(n)
	return n, err
}
