package alloc

import (
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
)

// DecideOn is Decide on only the hosts and in the queue of an allocation. It is
// the cheap way to learn whether a placement for a like job holds for this one.
func (a *Allocator) DecideOn(ref cluster.Ref, assume Assume, allocation *cluster.Allocation) Decision {
	for _, queue := range a.queuesOf(ref) {
		if queue.QueueName != allocation.Queue || !a.admits(ref, queue, assume) {
			continue
		}
		hosts := newHostSet(a.hardware)
		for _, share := range allocation.Shares {
			hosts.Set(uint(share.Host))
		}
		t := a.begin(ref, queue, assume)
		t.trial.Filters = append(t.trial.Filters, request.Filter{Hosts: hosts})
		t.decide()
		return t.result
	}
	return Decision{Stop: NotOffered}
}
