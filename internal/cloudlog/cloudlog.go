// Package cloudlog reads what log stores export, and gives back the lines that
// the servers wrote: the JSON of EKS, GKE and AKS, the answers and documents of
// OpenSearch, and the CSV of log viewers.
package cloudlog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"klogstitch.example/klogstitch/internal/order"
)

const (
	maxNameBytes = 256
	maxNamedKeys = 5 // in a warning
)

// Line is a line of an export.
type Line struct {
	Text    []byte    // valid until Emit returns
	Partial bool      // the next line of the same Log continues it
	Time    time.Time // zero if the export does not say
	// Log is the same for the lines of one container or log stream. It is empty
	// where Writer alone tells them apart.
	Log       string
	Group     string // the log group of a CloudWatch subscription's message
	Writer    string // the server
	Container string // or what the provider calls the component
}

// Reader reads an export, oldest line first.
//
// Nothing is emitted before the export ends. One that is too large to sort in
// memory goes through files in [os.TempDir]. If it is broken, the entries before
// the break are emitted and the error is returned. With one entry to a line or
// a row, a broken one is emitted as it is, and the entries after it too.
type Reader struct {
	Emit func(Line) error
	// Warn is told of keys that are left out.
	Warn func(message string)
	// Zone is that of the times in a CSV that name none.
	Zone *time.Location
	// Managed, if set, is called for each entry of a control plane that a cloud runs.
	Managed func()
}

// entry is one element of an export.
type entry struct {
	stream    string    // the server or log stream that wrote it
	group     string    // as in Line
	managed   bool      // a cloud runs its writer
	container string    // if the export says
	pod       bool      // stream is a pod or a node, which has several containers
	at        time.Time // zero if the export does not say
	text      []byte    // one line or several
	partial   bool      // its last line is continued
	leftOut   []string  // the keys of a document that no record gets
}

// JSONStart returns where in head an export starts, or -1. A few lines that are
// no log's may stand above it, such as the command that printed it.
func JSONStart(head []byte) int {
	start, above := 0, order.Survey{}
	for line := range bytes.Lines(head) {
		opens := bytes.IndexAny(bytes.TrimLeft(line, byteOrderMark+" \t"), "{[") == 0
		if opens && isJSON(head[start:]) && (above.Lines == 0 || bytes.IndexByte(head[start:], '"') >= 0) {
			return start
		}
		if above.Add(line); opens || above.LogLines > 0 || above.Lines > maxTitleLines {
			break
		}
		start += len(line)
	}
	return -1
}

// isFence recognises the line around text that was pasted into Markdown.
func isFence(line []byte) bool { return string(bytes.TrimSpace(line)) == "```" }

// isJSON reports whether head, the first lines of an input, starts an export.
// A head that holds only the opening of a JSON document counts as one: that is
// how a pipe from a cloud's CLI starts, and no log does.
func isJSON(head []byte) bool {
	var first object
	errEnough := errors.New("seen the first entry")
	w := walker{visit: func(o object, _ bool) error {
		first = o
		return errEnough
	}}
	err := w.walkText(head)
	if errors.Is(err, errCutOff) {
		first = w.current
	} else if err != nil && !errors.Is(err, errEnough) {
		return false
	}
	switch {
	case len(first) == 0:
		return w.inList || errors.Is(err, errCutOff)
	case first.has("_shards", "_scroll_id"), cloudOf(first, w.inList) != nil:
		return true
	case searchError(first) != nil: // a program's own log may start with such a line
		return first.object("error").has("root_cause") || json.Valid(withoutMark(head))
	}
	firstLine, _, _ := bytes.Cut(bytes.TrimLeft(head, byteOrderMark+" \t\r\n"), []byte("\n"))
	oneToALine := !w.inList && len(bytes.TrimSpace(firstLine)) > 1
	return isDocument(first, w.inList) && (!oneToALine || !isForTheParser(first, head))
}

// ReadJSON reads an export from its JSONStart on. Once in has failed, it must keep failing.
func (r Reader) ReadJSON(in io.Reader) (search Search, err error) {
	err = r.sorted(func(add func(entry) error) (err error) {
		search, err = readEntries(in, add)
		return err
	})
	return search, err
}

// sorted emits the entries that read adds, and returns its error after them.
func (r Reader) sorted(read func(add func(entry) error) error) error {
	s := newSorter()
	defer s.close()
	servers := servers{}
	var leftOut []string
	broken := read(func(e entry) error {
		servers.add(e)
		if e.managed && r.Managed != nil {
			r.Managed()
		}
		for _, key := range e.leftOut {
			if key = clip(key); len(leftOut) < maxNamedKeys && !slices.Contains(leftOut, key) {
				leftOut = append(leftOut, key)
			}
		}
		e.leftOut = nil
		return s.add(e)
	})
	if len(leftOut) > 0 {
		r.Warn(fmt.Sprintf("only the line of each document was read, and no keys such as %q", leftOut))
	}
	err := s.drain(func(e entry) error {
		line := Line{Time: e.at, Group: e.group, Writer: e.stream, Container: e.container}
		if e.pod {
			line.Log = streamName(e.stream, e.container)
			if servers.only(e) {
				line.Writer = ""
			}
		}
		for text := range bytes.Lines(e.text) {
			line.Text = text
			if line.Partial = e.partial && text[len(text)-1] != '\n'; !line.Partial {
				line.Text = bytes.TrimRight(text, "\r\n")
			}
			if err := r.Emit(line); err != nil {
				return err
			}
		}
		return nil
	})
	return cmp.Or(err, broken)
}

// servers has, for each container's name, the one pod that runs it, or "" for several.
type servers map[string]string

func (s servers) add(e entry) {
	const maxContainers = 4096
	pod, seen := s[e.container]
	switch {
	case !e.pod:
	case !seen && len(s) < maxContainers:
		s[e.container] = e.stream
	case seen && pod != e.stream:
		s[e.container] = ""
	}
}

func (s servers) only(e entry) bool { return s[e.container] == e.stream }
