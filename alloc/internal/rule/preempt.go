package rule

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster"
)

// A Preemptor is all about a pending job, in one of its queues, that decides whom it may evict.
type Preemptor struct{ Priority int64 }

// PreemptorIn returns what a job is in a queue.
func PreemptorIn(queue *cluster.Queue) Preemptor { return Preemptor{queue.Priority} }

// MayEvict reports whether the preemptor may evict the running job that holds an allocation.
func (p Preemptor) MayEvict(state *cluster.State, allocation *cluster.Allocation) bool {
	queue := state.QueueIndex(allocation.Queue)
	return queue < 0 || state.Setup().Queues[queue].Priority < p.Priority
}

// UsesAny reports whether an allocation has any of some hosts.
func UsesAny(allocation *cluster.Allocation, hosts *bitset.BitSet) bool {
	return slices.ContainsFunc(allocation.Shares, func(s cluster.Share) bool { return hosts.Test(uint(s.Host)) })
}
