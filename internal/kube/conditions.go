// Conditions: the troubles that lines state in plain words, as one table.

package kube

import (
	"bytes"

	"klogstitch.example/klogstitch/internal/scan"
)

// The conditions.
const (
	EtcdUnreachable    = "etcd_unreachable"
	EtcdTimeout        = "etcd_timeout"
	EtcdFull           = "etcd_full"
	EtcdNoLeader       = "etcd_no_leader"
	EtcdLeaderChanged  = "etcd_leader_changed"
	EtcdSlowDisk       = "etcd_slow_disk"
	EtcdSlowRequest    = "etcd_slow_request"
	DatastoreSlow      = "datastore_slow"
	DecryptionFailed   = "decryption_failed"
	WatchCacheFailing  = "watch_cache_failing"
	AggregatedAPIDown  = "aggregated_api_down"
	CertificateExpired = "certificate_expired"
	HealthCheckFailed  = "health_check_failed"
	LeaderElectionLost = "leader_election_lost"

	EtcdDefrag          = "etcd_defrag"
	EtcdSlowCompaction  = "etcd_slow_compaction"
	EtcdPeerUnreachable = "etcd_peer_unreachable"
	EtcdCorrupt         = "etcd_corrupt"
	EtcdClockDrift      = "etcd_clock_drift"
	EtcdStopped         = "etcd_stopped"
	RequestTooLarge     = "request_too_large"
	WatchersTooSlow     = "watchers_too_slow"
	OutOfMemory         = "out_of_memory"
)

// Conditions lists every condition.
var Conditions = []string{
	EtcdUnreachable, EtcdTimeout, EtcdFull, EtcdNoLeader, EtcdLeaderChanged, EtcdSlowDisk, EtcdSlowRequest, DatastoreSlow,
	DecryptionFailed, WatchCacheFailing, AggregatedAPIDown, CertificateExpired, HealthCheckFailed, LeaderElectionLost,
	EtcdDefrag, EtcdSlowCompaction, EtcdPeerUnreachable, EtcdCorrupt, EtcdClockDrift, EtcdStopped,
	RequestTooLarge, WatchersTooSlow, OutOfMemory,
}

// ConversionFailed starts the error of a conversion webhook.
const ConversionFailed = "conversion webhook for "

const (
	expiredCertificate = "x509: certificate has expired"
	revisionNotKept    = "etcdserver: mvcc: required revision" // has been compacted, or is a future one
	refusedByEtcd      = "etcdserver: request is too large"
	refusedByClient    = "trying to send message larger than max" // from 2 MiB on, etcd's client does not even send it
)

// signs are the words that say what a line is about. The earliest in a line
// decides, and of two at one place the longer.
var signs = []sign{
	// etcd's errors, in its own log and in its clients'.
	{text: "etcdserver: mvcc: database space exceeded", condition: EtcdFull},
	{text: "etcdserver: no space", condition: EtcdFull},
	{text: "etcdserver: no leader", condition: EtcdNoLeader},
	{text: "etcdserver: leader changed", condition: EtcdLeaderChanged},
	{text: "etcdserver: request timed out, possibly due to previous leader failure", condition: EtcdLeaderChanged},
	{text: "etcdserver: request timed out", condition: EtcdTimeout},
	{text: "etcdserver: too many requests", condition: EtcdSlowRequest},
	{text: "etcdserver: corrupt cluster", condition: EtcdCorrupt},
	{text: refusedByEtcd, condition: RequestTooLarge},
	{text: refusedByClient, condition: RequestTooLarge},
	{text: revisionNotKept, harmless: true},

	{text: "grpc: addrConn.createTransport failed to connect to {", read: readDial},
	{text: "Unable to create storage backend: ", place: atStart, condition: EtcdUnreachable},

	{text: "cacher (", place: atStart, read: readCacher, wraps: true},
	{text: "Forcing ", place: atStart, read: readClosedWatcher},
	{text: "too old resource version", harmless: true},
	{text: "Too large resource version", harmless: true},
	{text: "context canceled", harmless: true},
	{text: `unable to transform key "`, condition: DecryptionFailed, read: readUntransformedKey},
	{text: "no matching prefix found", condition: DecryptionFailed},
	{text: "identity transformer tried to read encrypted data", condition: DecryptionFailed},
	{text: "failed to decrypt DEK", condition: DecryptionFailed},
	{text: "data from the storage is not transformable", condition: DecryptionFailed},

	{text: "failed with: failing or missing response from ", condition: AggregatedAPIDown, read: readUnavailableService},
	{text: `loading OpenAPI spec for "`, place: atStart, read: readFailedDownload},
	{text: `Error updating APIService "`, place: atStart, read: readFailedDownload},

	{text: expiredCertificate, condition: CertificateExpired},

	{text: "failed to renew lease ", place: atStart, read: readUnrenewedLease},
	{text: "Failed to renew lease", place: atStart, read: readUnrenewedLease},
	{text: "leaderelection lost", place: atStart, condition: LeaderElectionLost},
	{text: "Leaderelection lost", place: atStart, condition: LeaderElectionLost},
	{text: "leader election lost", place: atStart, condition: LeaderElectionLost},

	// etcd's own messages: 3.5 and later, then 3.4's where they differ.
	{text: "apply request took too long", place: inEtcd, condition: EtcdSlowRequest, event: EventSlowApply},
	{text: "request stats", place: inEtcd, condition: EtcdSlowRequest, event: EventSlowCall},
	{text: "waiting for ReadIndex response took too long", place: inEtcd, condition: EtcdSlowRequest},
	{text: "timed out waiting for read index response", place: inEtcd, condition: EtcdTimeout},
	{text: "slow fdatasync", place: inEtcd, condition: EtcdSlowDisk},
	{text: "leader failed to send out heartbeat on time", place: inEtcd, condition: EtcdSlowDisk},
	{text: "message exceeded backend quota", place: inEtcd, condition: EtcdFull},
	{text: "alarm raised", place: inEtcd, read: readAlarm},
	{text: "serving /health false", place: inEtcd, condition: HealthCheckFailed, read: readAlarm},
	{text: "serving /health false; no leader", place: inEtcd, condition: EtcdNoLeader},
	{text: "raft.node: ", place: inEtcd, read: readLeadership},
	{text: "no leader at term ", condition: EtcdNoLeader},
	{text: "finished defragmenting directory", place: inEtcd, condition: EtcdDefrag},
	{text: "finished scheduled compaction", place: inEtcd, condition: EtcdSlowCompaction},
	{text: "peer became inactive", place: inEtcd, read: readInactivePeer},
	{text: "prober detected unhealthy status", place: inEtcd, condition: EtcdPeerUnreachable},
	{text: "dropped internal Raft message since sending buffer is full", place: inEtcd, event: EventDroppedMessage},
	{text: "prober found high clock drift", place: inEtcd, condition: EtcdClockDrift},
	{text: "found hash mismatch", place: inEtcd, condition: EtcdCorrupt},
	{text: "found different hash values from remote peer", place: inEtcd, condition: EtcdCorrupt},
	{text: "failed compaction hash check", place: inEtcd, condition: EtcdCorrupt},
	{text: "Detected compaction hash mismatch", place: inEtcd, condition: EtcdCorrupt},
	{text: "Health check error", place: inEtcd, read: readHealthError},
	{text: "received signal; shutting down", place: inEtcd, condition: EtcdStopped},
	{text: "sync duration of ", place: inEtcd, condition: EtcdSlowDisk},
	{text: "failed to send out heartbeat on time", place: inEtcd, condition: EtcdSlowDisk},
	{text: "applying raft message exceeded backend quota", place: inEtcd, condition: EtcdFull},
	{text: "alarm NOSPACE raised", place: inEtcd, condition: EtcdFull},
	{text: "/health error due to an alarm", place: inEtcd, condition: HealthCheckFailed, read: readAlarm},
	{text: "/health error; QGET failed", place: inEtcd, condition: HealthCheckFailed},
	{text: "/health error; no leader", place: inEtcd, condition: EtcdNoLeader},
	{text: "starting to defragment the storage backend", place: inEtcd, event: EventDefragStarted},
	{text: "finished defragmenting the storage backend", place: inEtcd, condition: EtcdDefrag},
	{text: "defragmented", place: inEtcd, condition: EtcdDefrag},
	{text: "peer ", place: inEtcd, read: readPeerText},
	{text: "health check for peer ", place: inEtcd, read: readPeerText},
	{text: "the clock difference against peer ", place: inEtcd, read: readPeerText},
	{text: "alarm CORRUPT raised", place: inEtcd, condition: EtcdCorrupt},
	{text: "mismatched hashes ", place: inEtcd, condition: EtcdCorrupt},
	{text: "received ", place: inEtcd, read: readSignalText},

	// Lines that become records of their own type.
	{text: `failed calling webhook "`, event: EventWebhookFailed},
	{text: `admission webhook "`, read: readDenial},
	{text: ConversionFailed, event: EventConversionFailed},
	{text: "http: Handler timeout", event: EventHandlerTimeout},

	// The error of a client's request may be about anything that the client
	// sent, so only its first words count.
	{text: "apiserver received an error that is not an metav1.Status: ", place: atStart, cause: printedError},
	{text: "FinishRequest: post-timeout activity", place: atStart, cause: lateError},
	{text: "[SHOULD NOT HAPPEN] failed to update managedFields", place: atStart, cause: nextError},
	{text: "Server rejected event '", place: atStart, cause: func(rest []byte) []byte { return afterStruct(rest, "}': '") }},
}

// echoes are words after which a line repeats, without quotes, what a client or
// another server sent. No sign counts from there on.
var echoes = []string{
	"/", ".", "'", "map[", "Key: ", // a URL's path, a field's path, a value, a key in etcd
	"Post-timeout activity", "post-timeout activity", "Timeout or abort", "timeout or abort", "apiserver panic'd",
	"rejected by webhook", "denied request", "Failed evaluating match conditions", "resulted in error", "no such key",
	"is invalid", "is forbidden", "Invalid value", "Unsupported value", "Duplicate value", "unknown field",
	"SHOULD NOT HAPPEN", "managedFields", "failed to convert", "unable to parse", "unable to decode", "json: ", "yaml: ",
	"Couldn't parse request", "invalid selector", "x509: ", "tls: client ", "oidc: ", "Body: ", "Warning: ", "RBAC", "User ", "user ",
}

func readCacher(s *Statement, _, rest []byte) {
	if resource, rest := scan.Cut(rest, ')'); scan.HasPrefix(rest, ": unexpected ListAndWatch error") {
		s.Condition, s.Subject = WatchCacheFailing, resource
	}
}

// readClosedWatcher reads "Forcing pods watcher close due to unresponsiveness: …". Old servers name a Go type, at the end.
func readClosedWatcher(s *Statement, _, rest []byte) {
	const closed = "watcher close due to unresponsiveness"
	if goType, isOld := scan.CutPrefix(rest, closed+": "); isOld {
		s.Condition, s.Subject = WatchersTooSlow, scan.Until(goType, ' ')
	} else if resource, what := scan.Cut(rest, ' '); scan.HasPrefix(what, closed) {
		s.Condition, s.Subject = WatchersTooSlow, resource
	}
}

// readUntransformedKey takes the resource from /registry[/GROUP]/RESOURCE/….
func readUntransformedKey(s *Statement, _, rest []byte) {
	_, path := scan.Cut(bytes.TrimPrefix(scan.Until(rest, '"'), []byte("/")), '/')
	resource, path := scan.Cut(path, '/')
	if scan.Contains(resource, ".") {
		resource = scan.Until(path, '/')
	}
	s.Subject = resource
}

func readUnavailableService(s *Statement, before, _ []byte) {
	before = scan.TrimRight(before)
	s.Subject = before[bytes.LastIndexByte(before, ' ')+1:]
}

// readFailedDownload leaves out a server that answers, but has no OpenAPI spec or a bad one.
func readFailedDownload(s *Statement, _, rest []byte) {
	service, reason := scan.Cut(rest, '"')
	if scan.Contains(reason, "ResponseCode: 5") || scan.Contains(reason, "could not get list of group versions") {
		s.Condition, s.Subject = AggregatedAPIDown, service
	}
}

// readUnrenewedLease leaves out a leader that is shutting down.
func readUnrenewedLease(s *Statement, _, rest []byte) {
	if !scan.HasSuffix(rest, "context canceled") && !scan.HasSuffix(s.err, "context canceled") {
		s.Condition, s.Subject = LeaderElectionLost, scan.Until(rest, ':')
	}
}

func readDenial(s *Statement, _, rest []byte) {
	if _, rest = scan.Cut(rest, '"'); scan.HasPrefix(rest, " denied the request") {
		s.Event = EventWebhookDenied
	}
}

// printedError returns the text of an error that is printed with %#v, and from
// 1.21 on once more with %v.
func printedError(rest []byte) []byte { return afterStruct(rest, "}: ") }

// afterStruct returns what follows a struct that is printed with %#v, or else its first string.
func afterStruct(rest []byte, end string) (text []byte) {
	for at := 0; at < len(rest); at++ {
		if tail, ok := scan.CutPrefix(rest[at:], end); ok {
			return tail
		}
		if rest[at] != '"' {
			continue
		}
		size := scan.QuotedEnd(rest[at:])
		if size < 0 {
			break
		}
		if text == nil {
			text = rest[at+1 : at+size-1]
		}
		at += size - 1
	}
	return text
}

func nextError(rest []byte) []byte {
	err, _ := scan.After(rest, ": ")
	return err
}

func lateError(rest []byte) []byte {
	err, _ := scan.After(rest, ", err: ")
	return err
}

// EtcdCallCondition returns the condition of a call that the etcd client
// reports as failed, where etcd gave no error of its own.
func EtcdCallCondition(grpcCode, err []byte) string {
	switch code := string(grpcCode); {
	case code != "Unavailable" && code != "DeadlineExceeded" || scan.Contains(err, "etcdserver: "):
		return ""
	case scan.Contains(err, expiredCertificate):
		return CertificateExpired
	case code == "Unavailable" || scan.Contains(err, "connection error"):
		return EtcdUnreachable
	}
	return EtcdTimeout
}

// IsRoutineEtcdError is true of what a healthy etcd answers to a client that
// asks for a revision that it does not keep, or sends too large an object.
func IsRoutineEtcdError(err []byte) bool {
	return scan.Contains(err, revisionNotKept) || scan.Contains(err, refusedByEtcd) || scan.Contains(err, refusedByClient)
}

// FailedCheck returns the first health check that is not meant to fail, from
// "etcd,informer-sync check failed: readyz" or from the [-] lines that stand in
// its place up to 1.19. While a server starts or stops, most checks are.
func FailedCheck(message []byte) []byte {
	names, rest := scan.Cut(message, ' ')
	changing := scan.Contains(names, "poststarthook/") || scan.Contains(names, "shutdown") ||
		scan.Contains(message, "[-]poststarthook/") || scan.Contains(message, "[-]shutdown ")
	counts := func(name []byte) bool {
		return !changing && string(name) != "autoregister-completion" || scan.HasPrefix(name, "etcd") || scan.HasPrefix(name, "kms")
	}
	if scan.HasPrefix(rest, "check failed: ") {
		for name := range bytes.SplitSeq(names, []byte(",")) {
			if counts(name) {
				return name
			}
		}
	} else if scan.HasPrefix(names, "[") {
		for line := range bytes.Lines(message) {
			if name, failed := scan.CutPrefix(scan.Until(line, ' '), "[-]"); failed && counts(name) {
				return name
			}
		}
	}
	return nil
}
