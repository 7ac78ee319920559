// Whether a pod asks for what it has asked before. Every informer lists and watches once when it
// starts, so first requests count for less: only many of them at once are a load.

package rules

import (
	"time"

	"github.com/zeebo/xxh3"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/parser"
)

const (
	// firstWeight lets a client list without a pause, and from two connections, if it asks for nothing twice.
	firstWeight = 0.2
	// askedSlots is about the nodes of the largest cluster. A request that was displaced counts as a first.
	askedSlots = 4096
)

type repeats []asked

type asked struct {
	hash, second uint32
	again        bool
	needless     bool // again, though it had its answer
	answered     bool
}

// note takes a further page for what its first was.
func (r *repeats) note(q *parser.Request, at time.Time) asked {
	if *r == nil {
		*r = make(repeats, askedSlots)
	}
	hash := xxh3.HashSeed(q.ClientIP, xxh3.HashSeed(q.Username, object(q)))
	before := &(*r)[hash%askedSlots]
	now := asked{hash: uint32(hash >> 32), second: uint32(at.Unix()), answered: q.Status < kube.StatusBadRequest}
	switch age := time.Duration(int32(now.second-before.second)) * time.Second; {
	case before.hash != now.hash || age > incident.LongLinger:
	case kube.HasParameter(q.URI, "continue"):
		now.again, now.needless = before.again, before.needless
	default:
		now.again, now.needless = true, before.answered || before.needless
	}
	*before = now
	return now
}
