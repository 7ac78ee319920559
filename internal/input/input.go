// Package input reads saved logs, folders, archives and pipes into records, for the CLI.
package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"klogstitch.example/klogstitch/parser"
)

// StdinName stands for standard input among file names, and is its Record.Stream.
const StdinName = "-"

// maxStoredBytes is the longest stored record that is always read whole. Its JSON is
// several times the text that max_record_bytes limits.
const maxStoredBytes = 16 << 20

// ErrFollowed takes the place of [context.Canceled] if the only input was a pipe that
// had nothing more to give. That is the usual end of following a log.
var ErrFollowed = fmt.Errorf("%w", context.Canceled)

// Source says what to read.
type Source struct {
	Names  []string // files and folders; none means Stdin
	Stdin  io.Reader
	Parser parser.Options
	// Search, if set, is read in place of them: the answers to one search of the index Names[0].
	// Read closes it, and takes the error for what the answers lack.
	Search io.ReadCloser
	// NamesApart keeps the files among Names from being joined as rotations of one log.
	NamesApart bool
	// WholeEntries gives any entry the room of a stored record. An audit event needs
	// none: it can be far longer, and its last piece has all its fields.
	WholeEntries bool
	// ControlPlaneOnly skips the logs that a bundle's layout shows to be another program's, unless they are among Names.
	ControlPlaneOnly bool

	// Progress, if set, is told how many bytes were read. total is 0 if unknown.
	Progress func(done, total int64)
	// Idle, if set, is called whenever a pipe has nothing more for the moment.
	Idle func() error
	// Warn, if set, is told of files that are skipped, and of input that is not whole.
	Warn func(message string)
	// Lacks, if set, is told too of each answer to a search that is not whole.
	Lacks func(message string)
	// Managed, if set, is called before the records of an export of EKS, GKE or AKS.
	Managed func()
}

// Read hands emit the records of each log in turn. A log is a file with its
// rotations, or a section of a dump; its path is the Record.Stream. The
// Record.Origin is the path of the very file in which the entry starts.
//
// A file that cannot be read does not keep the others from being read; the
// error names it. An error from emit or Idle ends the reading at once. When ctx
// ends, what waits is emitted and ctx's error returned.
func Read(ctx context.Context, source Source, emit func(*parser.Record) error) error {
	if source.Warn == nil {
		source.Warn = func(string) {}
	}
	r := reader{ctx: ctx, source: source, skipped: map[string][]string{}}
	deliver := func(record *parser.Record) {
		record.Component = cmp.Or(r.foreign, record.Component)
		if r.stop == nil {
			r.stop = emit(record)
		}
	}
	items := parser.New(source.Parser, deliver)
	take := func(record *parser.Record) {
		if !splitBatch(record, items) {
			deliver(record)
		}
	}
	roomy := source.Parser
	roomy.MaxRecordBytes = max(roomy.MaxRecordBytes, maxStoredBytes)
	// An unfinished line waits until it is twice that long, beside its raw copy. It must not be cut for want of room.
	roomy.MaxPendingBytes = max(roomy.MaxPendingBytes, 6*roomy.MaxRecordBytes)
	r.tight, r.roomy = parser.New(source.Parser, take), parser.New(roomy, take)
	r.parser = r.tight
	names := source.Names
	if len(names) == 0 {
		names = []string{StdinName}
	}
	if source.Search != nil {
		r.readSearch(names[0])
	} else {
		r.readFiles(names)
	}
	r.parser.Flush()

	r.tellOfAnswers()
	r.tellOfSkipped()
	if r.logs == 0 && len(r.failures) == 0 && r.stopped() == nil {
		return describe(strings.Join(names, ", "), errors.New("found no log in it"))
	}
	stopped := r.stopped()
	if errors.Is(stopped, context.Canceled) && r.quiet && len(names) == 1 {
		stopped = ErrFollowed
	}
	return errors.Join(append(r.failures, stopped)...)
}

type reader struct {
	ctx    context.Context
	source Source
	parser *parser.Parser // one of the two below
	last   *file          // whose lines the parser got last
	// foreign is their component if they are not the control plane's: an application's etcd writes what the real one does.
	foreign string

	tight, roomy *parser.Parser // with the source's limits, and with room for stored records

	stop        error // from emit or Idle
	failures    []error
	answers     []answer
	skipped     map[string][]string // names, by the reason
	logs        int
	done, total int64
	quiet       bool // a pipe has paused, for longer than between two blocks

	held     int64 // bytes of archives in memory
	unpacked int64 // bytes from the outermost archive so far
}

func (r *reader) readFiles(names []string) {
	for _, f := range arrange(r.list(names), r.source.NamesApart) {
		if r.stopped() == nil {
			r.fail(f.path, r.readFromDisk(f))
		}
	}
}

func (r *reader) stopped() error {
	if r.stop != nil {
		return r.stop
	}
	return r.ctx.Err()
}

// fail notes why a file could not be read, if it could not.
func (r *reader) fail(path string, err error) {
	if err != nil && r.stopped() == nil {
		r.failures = append(r.failures, describe(path, err))
	}
}

func (r *reader) skip(path, reason string) {
	r.skipped[reason] = append(r.skipped[reason], shown(filepath.Base(path)))
}

// tellOfSkipped takes one line, since a bundle has thousands of files.
func (r *reader) tellOfSkipped() {
	const maxNamed = 3
	var parts []string
	for _, reason := range slices.Sorted(maps.Keys(r.skipped)) {
		names := r.skipped[reason]
		list := strings.Join(names[:min(len(names), maxNamed)], ", ")
		if len(names) > maxNamed {
			list += fmt.Sprintf(" and %d more", len(names)-maxNamed)
		}
		parts = append(parts, list+" ("+reason+")")
	}
	if parts != nil {
		r.source.Warn("skipped: " + strings.Join(parts, "; "))
	}
}

func (r *reader) warn(path, message string) { r.source.Warn(shown(path) + ": " + message) }

func describe(path string, err error) error {
	if pathErr, ok := err.(*fs.PathError); ok { //nolint:errorlint // a wrapped one is about another file
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", shown(path), err)
}

// shown quotes a path that could drive a terminal, as one from an archive may.
func shown(path string) string {
	if path == StdinName {
		return "standard input"
	}
	if strings.ContainsFunc(path, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(path)
	}
	return path
}

// progress counts n bytes as read.
func (r *reader) progress(n int) {
	r.done += int64(n)
	r.quiet = false
	if r.source.Progress != nil {
		r.source.Progress(r.done, r.total)
	}
}
