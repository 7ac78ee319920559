// Compressions and archives, told by their first bytes.

package input

import (
	"archive/tar"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"io/fs"

	"github.com/bodgit/sevenzip"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
	"github.com/pierrec/lz4/v4"
)

// compressions go by their magic numbers. Brotli and zlib have none that a line of text could not start with.
//
//nolint:unparam // the rows share one signature
var compressions = map[string]func(io.Reader) (io.Reader, error){
	"\x1f\x8b":         func(in io.Reader) (io.Reader, error) { return gzip.NewReader(in) },
	"\xfd7zXZ\x00":     func(in io.Reader) (io.Reader, error) { return xz.NewReader(in, 0) },
	"BZh":              func(in io.Reader) (io.Reader, error) { return bzip2.NewReader(in), nil },
	"\x04\x22\x4d\x18": func(in io.Reader) (io.Reader, error) { return lz4.NewReader(in), nil },
	// Reading ahead in a goroutine would run a pipe's idle work there. Without one, there is nothing to close.
	"\x28\xb5\x2f\xfd": func(in io.Reader) (io.Reader, error) { return zstd.NewReader(in, zstd.WithDecoderConcurrency(1)) },
}

// decompress returns in without its compressions, and how many it had.
func decompress(in io.Reader, live bool, layers int) (*peeker, int, error) {
	text := newPeeker(in, live)
	for magic, open := range compressions {
		if !bytes.HasPrefix(text.head(), []byte(magic)) {
			continue
		}
		if layers == maxLayers {
			return nil, 0, errTooDeep
		}
		inner, err := open(text)
		if err != nil {
			return nil, 0, err
		}
		return decompress(inner, live, layers+1)
	}
	return text, layers, nil
}

// archived is a member of an archive.
type archived struct {
	fs.FileInfo
	path   string
	isLink bool // a hard one, which its mode does not show
	open   func() (io.ReadCloser, error)
}

// An extractor visits the members of an archive in their order, up to visit's first error.
type extractor func(in io.Reader, visit func(archived) error) error

// extractorOf returns nil for a file that is no archive.
func extractorOf(head []byte) extractor {
	switch {
	case isTar(head):
		return extractTar
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return indexed(extractZip)
	case bytes.HasPrefix(head, []byte("7z\xbc\xaf\x27\x1c")):
		return indexed(extract7z)
	}
	return nil
}

func isTar(head []byte) bool {
	_, err := tar.NewReader(bytes.NewReader(head)).Next()
	return err == nil
}

func extractTar(in io.Reader, visit func(archived) error) error {
	members := tar.NewReader(in)
	open := func() (io.ReadCloser, error) { return io.NopCloser(members), nil }
	for {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && header.Typeflag != tar.TypeXGlobalHeader { // git archive writes one
			err = visit(archived{header.FileInfo(), header.Name, header.Linkname != "", open})
		}
		if err != nil {
			return err
		}
	}
}

// indexed is for an archive that has its index at its end.
func indexed(extract func(*io.SectionReader, func(archived) error) error) extractor {
	return func(in io.Reader, visit func(archived) error) error {
		if whole, seeks := in.(*io.SectionReader); seeks {
			return extract(whole, visit)
		}
		return errors.New("a zip or 7z archive must be decompressed first, since its index is at its end")
	}
}

// zipMethods are those beside deflate, by their numbers in the zip specification.
var zipMethods = map[uint16]zip.Decompressor{
	12: func(in io.Reader) io.ReadCloser { return io.NopCloser(bzip2.NewReader(in)) },
	93: zstd.ZipDecompressor(),
	95: func(in io.Reader) io.ReadCloser {
		plain, _ := xz.NewReader(in, 0) // its Read has the error too
		return io.NopCloser(plain)
	},
}

func extractZip(in *io.SectionReader, visit func(archived) error) error {
	archive, err := zip.NewReader(in, in.Size())
	if err != nil {
		return err
	}
	for method, open := range zipMethods {
		archive.RegisterDecompressor(method, open)
	}
	for _, f := range archive.File {
		member := archived{FileInfo: f.FileInfo(), path: f.Name, open: f.Open}
		if f.Flags&1 != 0 {
			member.open = func() (io.ReadCloser, error) { return nil, errors.New("it is encrypted: unzip it first") }
		}
		if err := visit(member); err != nil {
			return err
		}
	}
	return nil
}

func extract7z(in *io.SectionReader, visit func(archived) error) error {
	archive, err := sevenzip.NewReader(in, in.Size())
	for i := 0; err == nil && i < len(archive.File); i++ {
		f := archive.File[i]
		err = visit(archived{FileInfo: f.FileInfo(), path: f.Name, open: f.Open})
	}
	return err
}
