// Streams: one per source, and one per writer that a wrapper names inside it.

package stitch

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"time"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/parser/internal/klog"
)

const (
	// maxWrappers is how many wrappers may stand around one line.
	maxWrappers = 3
	// recentStreams is how many streams keep their memory (the year, the shape
	// of a prefix) while nothing of theirs waits.
	recentStreams = 2048
)

// Phase is what a writer's entries have shown it to be.
type Phase uint8

// The phases.
const (
	Unknown  Phase = iota
	Starting       // an API server that does not serve yet
	Serving
	InEtcd // its last entry was etcd's
)

// Stream is the lines of one writer.
type Stream struct {
	key    []byte
	ID     uint64 // the hash of key, which outlives the stream
	Source []byte // Line.Stream
	Writer []byte // Record.Writer
	// Component is Line.Component, or what enrichment has found out since.
	Component string
	depth     int    // wrappers around its lines
	used      uint64 // streamTable.lookups at its last use

	// What enrichment remembers from one entry to the next.
	Phase       Phase
	IsK3s       bool
	DefragStart time.Time

	// inContainer says that its lines are a program's own, so that a timestamp
	// at their start is the program's too.
	inContainer bool
	speaksKlog  bool // it has had a klog entry
	flattened   bool // its last entry was in a line that had lost its newlines
	declining   bool // the start of its current line was declined
	lastWriter  *Stream
	cri         criPrefix
	prefixWords int               // in the last prefix seen
	indent      int               // of the last entry, in a pasted log
	prefixShape uint64            // of its own prefix
	Known       *klog.StreamDates // shared by all writers of a source, so that a restart does not forget it
	gapsSeen    int               // Stitcher.gaps when it last had a line that continues no trace

	line    *held   // a line whose end has not come
	block   *held   // the entry that the last line went to, if it still waits
	traces  []*held // all traces that wait, oldest first
	waiting int     // how many held entries point here
	dropped bool    // no longer in the table
}

type streamTable struct {
	byKey   map[string]*Stream
	last    *Stream
	lookups uint64
	sweepAt int
	seed    maphash.Seed
	key     []byte
}

func newStreamTable() streamTable {
	return streamTable{byKey: map[string]*Stream{}, sweepAt: 2 * recentStreams, seed: maphash.MakeSeed()}
}

// source returns the stream for a Line.Stream.
func (t *streamTable) source(name []byte) *Stream {
	if t.last != nil && !t.last.dropped && bytes.Equal(t.last.Source, name) {
		t.last.used = t.lookups
		return t.last
	}
	t.key = appendKeyPart(t.key[:0], name)
	s := t.find()
	if s == nil {
		s = t.add()
		s.Source, s.Known = s.key[len(s.key)-len(name):], new(klog.StreamDates)
		s.Component = kube.ComponentOfPath(name)
	}
	t.last = s
	return s
}

// knownWriter returns the stream of a writer inside parent, if there is one yet.
func (t *streamTable) knownWriter(parent *Stream, name []byte) *Stream {
	t.key = appendKeyPart(append(t.key[:0], parent.key...), name)
	if s := parent.lastWriter; s != nil && !s.dropped && bytes.Equal(s.key, t.key) {
		s.used = t.lookups
		return s
	}
	parent.lastWriter = t.find()
	return parent.lastWriter
}

// writer returns the stream of a writer inside parent. The name of a
// container's stream (stdout, stderr) is not shown in records.
func (t *streamTable) writer(parent *Stream, name []byte, container bool) *Stream {
	s := t.knownWriter(parent, name)
	if s != nil {
		return s
	}
	s = t.add()
	s.Source, s.Writer, s.depth = parent.Source, parent.Writer, parent.depth+1
	s.Known, s.inContainer = parent.Known, container || parent.inContainer
	s.Component = cmp.Or(kube.ComponentOfWriter(name), parent.Component)
	if !container && len(name) > 0 {
		s.Writer = bytes.TrimPrefix(scan.AppendValidUTF8(append(bytes.Clone(parent.Writer), ' '), name), []byte(" "))
	}
	parent.lastWriter = s
	return s
}

func appendKeyPart(key, part []byte) []byte {
	return append(binary.AppendUvarint(key, uint64(len(part))), part...)
}

func (t *streamTable) find() *Stream {
	t.lookups++
	s := t.byKey[string(t.key)]
	if s != nil {
		s.used = t.lookups
	}
	return s
}

func (t *streamTable) add() *Stream {
	if len(t.byKey) >= t.sweepAt {
		t.sweep()
	}
	s := &Stream{key: bytes.Clone(t.key), ID: maphash.Bytes(t.seed, t.key), used: t.lookups}
	t.byKey[string(s.key)] = s
	return s
}

// sweep forgets idle streams. It runs each time the table has doubled, so its
// cost per stream is constant.
func (t *streamTable) sweep() {
	for key, s := range t.byKey {
		if s.waiting == 0 && t.lookups-s.used > recentStreams {
			s.dropped, s.lastWriter = true, nil
			delete(t.byKey, key)
		}
	}
	t.sweepAt = 2 * max(len(t.byKey), recentStreams)
}
