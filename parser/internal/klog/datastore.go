// The text lines of etcd 3.4 and of kine.

package klog

import (
	"time"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/scan"
)

// EtcdLine is a line of etcd's text log:
//
//	2026-04-20 14:09:08.939553 W | wal: message
//	raft2026/04/20 14:09:08 INFO: message
type EtcdLine struct {
	Time, Package, Message []byte
	Level                  string
}

var (
	etcdLevels = [256]string{'D': LevelInfo, 'I': LevelInfo, 'N': LevelInfo, 'W': LevelWarning, 'E': LevelError, 'C': LevelFatal}
	raftLevels = map[string]string{"DEBUG": LevelInfo, "INFO": LevelInfo, "WARN": LevelWarning, "ERROR": LevelError, "FATAL": LevelFatal}
)

// ParseEtcdLine is false for the same form from another program.
func ParseEtcdLine(line []byte) (EtcdLine, bool) {
	const shape, raftShape = "0000-00-00 00:00:00.000000 ? | ", "raft0000/00/00 00:00:00 "
	switch {
	case scan.Fits(line, shape):
		name, message := scan.Cut(line[len(shape):], ':')
		level := etcdLevels[line[len(shape)-len("W | ")]]
		return EtcdLine{line[:len(shape)-len(" W | ")], name, scan.TrimLeft(message), level}, level != "" && kube.IsEtcdPackage(name)
	case scan.Fits(line, raftShape):
		word, message := scan.Cut(line[len(raftShape):], ':')
		level := raftLevels[string(word)]
		return EtcdLine{line[len("raft") : len(raftShape)-1], line[:len("raft")], scan.TrimLeft(message), level}, level != ""
	}
	return EtcdLine{}, false
}

// At reads the line's time, which names no zone.
func (l *EtcdLine) At(zone *time.Location) time.Time {
	at, _, _ := scan.CutTimestamp(l.Time, zone)
	return at
}

// SlowSQL starts kine's message about a slow statement.
const SlowSQL = "Slow SQL"

// IsKineLine recognises a slow statement.
func IsKineLine(line []byte) bool {
	level, message := CutLogrus(line)
	return level != "" && (scan.HasPrefix(message, SlowSQL+": ") || scan.HasPrefix(message, SlowSQL+" (started: "))
}

var datastoreStarts = scan.AnyOf("20", "raft", "time=", "level=", "INFO[", "WARN[")

// StartsDatastoreLine reports whether a line is etcd's or kine's text.
func StartsDatastoreLine(line []byte) bool {
	if !datastoreStarts.Begin(line) {
		return false
	}
	_, isEtcd := ParseEtcdLine(line)
	return isEtcd || IsKineLine(line)
}
