// Loads on disk, made once and kept.

package load

import (
	"fmt"
	"os"
	"path/filepath"

	jsoniter "github.com/json-iterator/go"
	"github.com/zeebo/xxh3"
)

// lastLine has no header, so a multiline parser holds neither it nor the entry before it.
const lastLine = "http2: server: error reading preface from client 198.51.100.108:44402: read: connection reset by peer\n"

// File is a load on disk.
type File struct {
	Name  string
	Path  string `json:"-"`
	Bytes int64
	Want  Tally

	Requests, Troubled int64 // as in Generator
}

// Cached returns a load of at least the given size, from dir if it is there.
func Cached(dir string, mix Mix, megabytes int, seed uint64) (File, error) {
	g, err := New(mix, seed)
	if err != nil {
		return File{}, err
	}
	// Naming the file after its first block notices a change of seed, samples or code.
	block := g.nextBlock(nil)
	f := File{Name: mix.Name, Path: filepath.Join(dir, fmt.Sprintf("%s-%dMB-%08x.log", mix.Name, megabytes, uint32(xxh3.HashString(string(block)+lastLine))))}
	if summary, err := os.ReadFile(f.summaryPath()); err == nil && jsoniter.Unmarshal(summary, &f) == nil {
		if info, err := os.Stat(f.Path); err == nil && info.Size() == f.Bytes {
			return f, nil
		}
	}

	if err := os.MkdirAll(dir, 0o755); err != nil {
		return f, err
	}
	out, err := os.Create(f.Path)
	if err != nil {
		return f, err
	}
	defer out.Close()
	for f.Bytes = 0; f.Bytes < int64(megabytes)*1e6; block = g.nextBlock(block) {
		if _, err := out.Write(block); err != nil {
			return f, err
		}
		f.Bytes, f.Want = f.Bytes+int64(len(block)), g.Want
		f.Requests, f.Troubled = g.Requests, g.Troubled
	}
	last := g.appendLines(nil, []byte(lastLine))
	if _, err := out.Write(last); err != nil {
		return f, err
	}
	f.Bytes += int64(len(last))
	f.Want.Add(Record{Lines: 1})
	// Writing back now keeps the disk out of the first measurement.
	if err := out.Sync(); err != nil {
		return f, err
	}
	summary, err := jsoniter.Marshal(f)
	if err != nil {
		return f, err
	}
	return f, os.WriteFile(f.summaryPath(), summary, 0o644)
}

// Remove takes the load out of the cache.
func (f File) Remove() {
	os.Remove(f.summaryPath())
	os.Remove(f.Path)
}

func (f File) summaryPath() string { return f.Path + ".json" }

func (g *Generator) nextBlock(buffer []byte) []byte {
	for buffer = buffer[:0]; len(buffer) < 1e6; {
		buffer = g.Append(buffer)
	}
	return buffer
}
