// What etcd's lines say of its members: the readers of their signs.

package kube

import (
	"bytes"

	"klogstitch.example/klogstitch/internal/scan"
)

// SlowCompaction is as long as a request that the API server would trace. A
// quiet cluster's compaction takes tens of milliseconds.
const SlowCompaction = TraceThreshold

func readAlarm(s *Statement, _, rest []byte) {
	switch {
	case scan.Contains(rest, "CORRUPT") || scan.Contains(s.err, "CORRUPT"):
		s.Condition = EtcdCorrupt
	case scan.Contains(rest, "NOSPACE") || scan.Contains(s.err, "NOSPACE"):
		s.Condition = EtcdFull
	}
}

// readHealthError reads the checks of /readyz, which from 3.6 on are all that tells of the alarm.
func readHealthError(s *Statement, _, rest []byte) {
	const failed = "data_corruption failed"
	if scan.Contains(rest, failed) || scan.Contains(s.err, failed) {
		s.Condition = EtcdCorrupt
	}
}

// readLeadership reads: raft.node: MEMBER lost leader MEMBER at term 3.
func readLeadership(s *Statement, _, rest []byte) {
	switch _, what := scan.Cut(rest, ' '); {
	case scan.HasPrefix(what, "lost leader "):
		s.Condition, s.Event = EtcdNoLeader, EventLeaderLost
	case scan.HasPrefix(what, "changed leader "):
		s.Condition = EtcdLeaderChanged
	case scan.HasPrefix(what, "elected leader "):
		s.Event = EventLeaderElected
	}
}

// readInactivePeer leaves out a member that is stopping, and so hangs up itself.
func readInactivePeer(s *Statement, _, _ []byte) {
	if !scan.Contains(s.err, "context canceled") {
		s.Condition = EtcdPeerUnreachable
	}
}

// readPeerText reads 3.4's "peer ID became inactive", "health check for peer ID
// could not connect: ERROR" and "… against peer ID is too high".
func readPeerText(s *Statement, _, rest []byte) {
	switch id, what := scan.Cut(rest, ' '); {
	case scan.HasPrefix(what, "became inactive"), scan.HasPrefix(what, "could not connect"):
		s.Condition, s.Subject = EtcdPeerUnreachable, id
	case scan.HasPrefix(what, "is too high"):
		s.Condition, s.Subject = EtcdClockDrift, id
	}
}

// readSignalText reads 3.4's "received terminated signal, shutting down...".
func readSignalText(s *Statement, _, rest []byte) {
	if _, what := scan.Cut(rest, ' '); scan.HasPrefix(what, "signal, shutting down") {
		s.Condition = EtcdStopped
	}
}

// IsEtcdStack reports whether the goroutine that crashed is one of etcd's server.
// The API server holds only etcd's client and its types.
func IsEtcdStack(stack []byte) bool {
	_, frames, _ := bytes.Cut(stack, []byte("\ngoroutine "))
	frames, _, _ = bytes.Cut(frames, []byte("\ngoroutine "))
	for _, name := range [...]string{"go.etcd.io/etcd/server/", "etcd/etcdserver.", "etcd/etcdmain.", "etcd/mvcc.", "etcd/mvcc/backend."} {
		if scan.Contains(frames, name) {
			return true
		}
	}
	return false
}
