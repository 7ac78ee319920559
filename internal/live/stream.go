// Whose line this is: which node's, and whether the control plane's at all.

package live

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"klogstitch.example/klogstitch/internal/event"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/signal"
	"klogstitch.example/klogstitch/parser"
)

// place is a node. Either name may be empty.
type place struct{ cluster, node string }

// placeKeys are the keys of an event that say where it is from.
var placeKeys = []string{"cluster", "node", "host", "hostname", "_HOSTNAME", "kubernetes"}

// maxStreams is more than the pods of a node, or the logs of a fleet's control planes.
const maxStreams = 4096

// stream is one writer's lines.
type stream struct {
	in    *Instance
	place place
	route Route
	id    string

	component string // by the names of its pod, if it has them
	proven    bool   // it is an API server's
	sidecar   bool   // of an API server, and so may print its audit log

	last    time.Time // of its latest record
	zone    zone
	node    *node
	meter   *meter
	signals []*signal.Signal
}

// Route is how a record of ours gets to where a log's own go: as if it came with one of its lines.
type Route struct {
	Stream, Origin []byte // as in parser.Record
	Stale          bool   // the line came before a reload, or to another instance
	instance       *Instance
}

func (in *Instance) streamOf(r *parser.Record, tag []byte, keys []event.Member) *stream {
	in.identity = append(append(in.identity[:0], r.Stream...), r.Writer...)
	for i := range keys {
		if slices.Contains(placeKeys, string(keys[i].Key)) {
			in.identity = append(in.identity, keys[i].Bytes...)
		}
	}
	id := xxh3.Hash(in.identity)
	if s := in.streams[id]; s != nil {
		return s
	}
	if in.streams == nil || len(in.streams) == maxStreams {
		in.streams = map[uint64]*stream{}
	}
	s := &stream{in: in, id: string(tag) + " " + string(r.Writer), route: Route{Stream: bytes.Clone(r.Stream), Origin: bytes.Clone(r.Origin), instance: in}}
	s.identify(string(tag), string(r.Writer), keys)
	in.streams[id] = s
	return s
}

func (s *stream) identify(tag, writer string, keys []event.Member) {
	text := func(at ...string) string { return signal.Name(event.TextAt(keys, at...)) }
	namespace, pod, container := text("kubernetes", "namespace_name"), text("kubernetes", "pod_name"), text("kubernetes", "container_name")
	if container == "" {
		namespace, pod, container = kube.ContainerOfPath(tag)
	}
	var role kube.Role
	if container != "" {
		role = kube.RoleOf(namespace, pod, container)
	}
	s.component, s.sidecar = role.Component, strings.HasPrefix(pod, kube.ComponentAPIServer)
	s.proven = role.Component == kube.ComponentAPIServer || container == "" && strings.Contains(tag, "apiserver")

	added := s.in.config.Shape.Value
	s.place.cluster = cmp.Or(text("cluster"), added("cluster"))
	s.place.node = cmp.Or(text("node"), text("kubernetes", "host"), text("host"), text("hostname"), text("_HOSTNAME"),
		added("node"), role.Node, kube.HostOfWriter(writer))
	if role.ControlPlane && role.Node == "" { // a hosted control plane, of which a node runs many
		s.place = place{path.Join(s.place.cluster, namespace), pod}
	}
}

// sourceOf believes a pod's names. Without them, a log is an API server's only
// from the first line on that no other program writes, and any may call an etcd.
func (s *stream) sourceOf(r *parser.Record) report.Source {
	source := signal.SourceOf(r)
	switch {
	case source == report.SourceAudit && (s.component == "" || s.sidecar || s.proven):
		return source
	case s.component != "" && s.component != kube.ComponentAPIServer && s.component != kube.ComponentEtcd:
		return report.SourceOther
	case source != report.SourceAPIServer:
		return source
	case s.component == kube.ComponentEtcd:
		return report.SourceEtcd
	}
	callsEtcd := r.Type == parser.TypeEtcdClient || r.Condition == kube.EtcdUnreachable
	s.proven = s.proven || !callsEtcd && signal.IsAPIServers(r) || signal.StartedVersion(r) != nil || r.Condition == kube.OutOfMemory
	if !s.proven {
		return report.SourceOther
	}
	return source
}

func (s *stream) detect(r *parser.Record, now time.Time) {
	source := s.sourceOf(r)
	lostLease := r.Condition == kube.LeaderElectionLost && kube.IsControlPlane(cmp.Or(s.component, r.Component))
	if source == report.SourceOther && !lostLease {
		return
	}
	h := s.in.hub
	if s.node == nil || s.node.forgotten {
		s.node = h.nodeAt(s.place)
	}
	if s.node == nil {
		return
	}
	r = s.inTrueZone(r, source, now)
	s.signals = signal.AppendWithoutSteps(s.signals[:0], r, source, s.last)
	if len(s.signals) > 0 && h.redactor != nil {
		s.signals = signal.AppendWithoutSteps(s.signals[:0], h.redactor.Record(r, nil), source, s.last)
	}
	s.last = cmp.Or(r.Time, s.last)
	s.node.see(r, s, source, now)
	for _, found := range s.signals {
		s.node.add(found, s.id)
	}
	clear(s.signals)
}
