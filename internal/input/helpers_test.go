package input

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"

	"klogstitch.example/klogstitch/internal/encode"
	"klogstitch.example/klogstitch/parser"
)

// sample returns the lines of a real log, and a time for each, ten lines to a millisecond.
func sample(t testing.TB) (lines []string, times []time.Time) {
	text, err := os.ReadFile("../../testdata/samples/v1.28-plain-a.log")
	if err != nil {
		t.Fatal(err)
	}
	lines = strings.Split(strings.TrimSpace(string(text)), "\n")
	for i := range lines {
		times = append(times, time.Date(2026, 4, 20, 14, 0, 0, i/10*1e6, time.UTC))
	}
	return lines, times
}

func joined(lines []string) string { return strings.Join(lines, "\n") + "\n" }

func reversed[T any](list []T) []T {
	list = slices.Clone(list)
	slices.Reverse(list)
	return list
}

// result is what a Source gave. Its maps go by stream.
type result struct {
	records  map[string][]string // as JSON, less the writer and the component
	labels   map[string]string   // "component writer"
	warnings string
	err      error
}

func readAll(t testing.TB, source Source) result {
	got := result{records: map[string][]string{}, labels: map[string]string{}}
	source.Parser.Year = 2026
	source.Warn = func(message string) { got.warnings += message + "\n" }
	var encoder encode.JSON
	got.err = Read(t.Context(), source, func(r *parser.Record) error {
		bare, stream := *r, filepath.ToSlash(string(r.Stream))
		got.labels[stream] = strings.TrimSpace(fmt.Sprintf("%s %s", r.Component, r.Writer))
		bare.Writer, bare.Component = nil, ""
		if r.Type == parser.TypeText {
			bare.Time = time.Time{} // only a wrapper has one
		}
		got.records[stream] = append(got.records[stream], string(encoder.AppendRecord(nil, &bare)))
		return nil
	})
	return got
}

func recordsOf(t testing.TB, text string) []string {
	got := readAll(t, Source{Stdin: strings.NewReader(text)})
	if got.err != nil || len(got.records) != 1 {
		t.Fatalf("%d streams, %v", len(got.records), got.err)
	}
	return got.records[StdinName]
}

// check wants exactly these streams.
func (r result) check(t *testing.T, name string, want map[string][]string) {
	t.Helper()
	if r.err != nil || len(r.records) != len(want) {
		t.Errorf("%s: streams %q, %v", name, r.labels, r.err)
	}
	for stream, records := range want {
		got := r.records[stream]
		if !slices.Equal(got, records) {
			same := 0
			for same < min(len(got), len(records)) && got[same] == records[same] {
				same++
			}
			t.Errorf("%s, %s: %d records, want %d\n got %.400q\nwant %.400q", name, stream, len(got), len(records),
				got[same:min(same+1, len(got))], records[same:min(same+1, len(records))])
		}
	}
}

type member struct{ name, content string }

// folderOf writes the members into a new working directory.
func folderOf(t *testing.T, members ...member) {
	t.Chdir(t.TempDir())
	for _, m := range members {
		must(os.MkdirAll(filepath.Dir(m.name), 0o700))
		must(os.WriteFile(m.name, []byte(m.content), 0o600))
	}
}

func tarOf(members ...member) string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, m := range members {
		must(w.WriteHeader(&tar.Header{Name: "./" + m.name, Size: int64(len(m.content)), Mode: 0o600}))
		_, err := w.Write([]byte(m.content))
		must(err)
	}
	must(w.Close())
	return out.String()
}

func zipOf(members ...member) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, m := range members {
		entry, err := w.Create(m.name)
		must(err)
		_, err = entry.Write([]byte(m.content))
		must(err)
	}
	must(w.Close())
	return out.String()
}

//nolint:unparam // the rows share one signature
var compressors = map[string]func(io.Writer) (io.WriteCloser, error){
	"gz":  func(out io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(out), nil },
	"zst": func(out io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(out) },
	"xz":  func(out io.Writer) (io.WriteCloser, error) { return xz.NewWriter(out) },
	"lz4": func(out io.Writer) (io.WriteCloser, error) { return lz4.NewWriter(out), nil },
}

func compress(format, content string) string {
	var out bytes.Buffer
	w, err := compressors[format](&out)
	must(err)
	_, err = w.Write([]byte(content))
	must(err)
	must(w.Close())
	return out.String()
}

func gz(content string) string { return compress("gz", content) }

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// lower sets a limit for one test.
func lower(t *testing.T, limit *int64, to int64) {
	before := *limit
	*limit = to
	t.Cleanup(func() { *limit = before })
}
