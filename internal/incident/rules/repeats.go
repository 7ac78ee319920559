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
}

// weigh returns 1 for a repeat. A further page weighs what its first did.
func (r *repeats) weigh(q *parser.Request, at time.Time) float64 {
	if *r == nil {
		*r = make(repeats, askedSlots)
	}
	hash := xxh3.HashSeed(q.ClientIP, xxh3.HashSeed(q.Username, object(q)))
	slot, now := &(*r)[hash%askedSlots], asked{hash: uint32(hash >> 32), second: uint32(at.Unix())}
	isRecent := time.Duration(int32(now.second-slot.second))*time.Second < incident.LongLinger
	now.again = slot.hash == now.hash && isRecent && (slot.again || !kube.HasParameter(q.URI, "continue"))
	*slot = now
	if now.again {
		return 1
	}
	return firstWeight
}
