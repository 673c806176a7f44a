package alloc

import (
	"slices"

	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
)

// A Promise is a start that later jobs of the same session must not delay.
type Promise struct {
	Job        cluster.Ref
	Start, End int64
	Allocation *cluster.Allocation // nil if it pins no hosts
}

// Meets reports whether a promise that pins hosts takes any of an allocation's before a time.
func (p *Promise) Meets(allocation *cluster.Allocation, before int64) bool {
	return p.Start < before && slices.ContainsFunc(p.Allocation.Shares, func(share cluster.Share) bool {
		_, found := shareOn(allocation, share.Host)
		return found
	})
}

// Promises returns those made in this session, until the next begins.
func (a *Allocator) Promises() []Promise {
	for _, promise := range a.promises.Made[len(a.session.shown):] {
		a.session.shown = append(a.session.shown, Promise(promise))
	}
	return a.session.shown
}

// Promise keeps the earliest start of a job that finds no room now. It reports
// false for a job that waits for anything else, or has no known start.
func (a *Allocator) Promise(ref cluster.Ref) (bool, error) {
	before := cluster.Forever
	if a.policy.Window > 0 {
		before = a.state.Now() + a.policy.Window + 1
	}
	if a.session.slotsOnly {
		return a.promiseSlots(ref, before), nil
	}
	if !a.WaitsForRoom(ref) {
		return false, nil
	}
	start, decision := a.earliest(ref, NoFaults, before, true)
	if decision.Stop != Placed {
		return false, decision.Err
	}
	a.promises.Book(avail.Promise{Job: ref, Start: start, End: cluster.Later(start, decision.TimeLimit), Allocation: decision.Allocation})
	a.gaps.Follow(decision.Allocation)
	return true, nil
}

// promiseSlots is Promise for a session in which promises pin no hosts.
func (a *Allocator) promiseSlots(ref cluster.Ref, before int64) bool {
	return !a.Gated(ref) && slices.ContainsFunc(a.queuesOf(ref), func(q *request.InQueue) bool {
		return a.lacksOnlyRoom(ref, q) && a.promises.BookSlots(ref, int64(q.Terms[0].Parts[0].Min), q.LeastTime(a.state.Job(ref).Spec), before)
	})
}

// Block shuts the hosts of a job's queues for the rest of the session, if the
// job waits for room. It reports whether any host is left open.
func (a *Allocator) Block(ref cluster.Ref) bool {
	for _, queue := range a.queuesOf(ref) {
		if a.Gated(ref) || !a.lacksOnlyRoom(ref, queue) || a.heldByRules(ref) {
			continue
		}
		for _, part := range queue.Terms[0].Parts {
			hosts := a.state.QueueHosts(part.Part.Queue)
			a.promises.Block(hosts, ref)
			a.session.mostShut = max(a.session.mostShut, hosts.Count())
		}
	}
	return a.session.mostShut == 0 || a.session.mostShut < a.hardware.Present().Count()
}

// heldByRules reports whether a job is over a limit that shows only on the
// hosts, or limits and reservations would keep it off even the emptied cluster.
func (a *Allocator) heldByRules(ref cluster.Ref) bool {
	setup := a.state.Setup()
	if len(setup.Limits) > 0 && a.Decide(ref, NoLimits|NoFaults, nil).Stop == Placed {
		return true
	}
	if len(setup.Limits)+len(setup.Reservations) == 0 {
		return false
	}
	start, _ := a.Earliest(ref, Empty|NoFaults)
	return start == cluster.Forever
}

// Blockers returns the jobs that Block has acted on in this session.
func (a *Allocator) Blockers() []cluster.Ref {
	var refs []cluster.Ref
	for _, block := range a.promises.Blocks {
		refs = append(refs, block.Job)
	}
	return slices.Compact(refs)
}
