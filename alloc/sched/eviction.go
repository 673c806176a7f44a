package sched

import (
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/internal/rule"
	"github.com/whypend/whypend/cluster"
)

// maxVictimSets bounds the search for the fewest victims. Past it the youngest
// that make room are taken, less any that can be spared.
const maxVictimSets = 1000

// An eviction is the search, under PreemptRequeue, for the running jobs that must go for a pending one to start.
type eviction struct {
	allocator *alloc.Allocator
	state     *cluster.State
	job       cluster.Ref
}

// victims returns the fewest, youngest jobs that make room for the job, if it
// lacks only room and any do. It tries the job's highest queue first.
func (e eviction) victims() []cluster.Ref {
	if e.allocator.Decide(e.job, alloc.NoFaults, nil).Stop != alloc.Room {
		return nil
	}
	for _, queue := range e.state.QueuesOf(&e.state.Job(e.job).Spec.Ask) {
		if victims := e.victimsIn(queue); len(victims) > 0 {
			return victims
		}
	}
	return nil
}

// candidates returns the jobs on a queue's hosts that a job in it may evict,
// youngest first. None is taken that this session has only just started.
func (e eviction) candidates(queue int) (candidates []cluster.Ref) {
	preemptor, hosts := e.state.PreemptorIn(&e.state.Setup().Queues[queue], ""), e.state.QueueHosts(queue)
	for ref, job := range e.state.Running() {
		if int(job.Session) != e.state.Session() && e.state.Outranks(preemptor, job.Allocation.Queue, "") && rule.UsesAny(job.Allocation, hosts) {
			candidates = append(candidates, ref)
		}
	}
	slices.SortFunc(candidates, func(a, b cluster.Ref) int { return e.state.CompareAge(b, a) })
	return candidates
}

// fitsWithout reports whether the job fits in a queue with some others gone. It does not
// count room in a lower queue of the job's. A job that ran there would outrank no one, and
// two such could evict each other for ever.
func (e eviction) fitsWithout(queue int, others []cluster.Ref) bool {
	for _, other := range others {
		defer e.allocator.Lend(other)()
	}
	decision, queues := e.allocator.Decide(e.job, alloc.NoFaults, nil), e.state.Setup().Queues
	return decision.Stop == alloc.Placed && queues[e.state.QueueIndex(decision.Allocation.Queue)].Priority >= queues[queue].Priority
}

// victimsIn finds some victims that make room in a queue, and then tries smaller sets, the youngest first.
func (e eviction) victimsIn(queue int) []cluster.Ref {
	candidates := e.candidates(queue)
	if len(candidates) == 0 || !e.fitsWithout(queue, candidates) {
		return nil
	}
	enough := e.spareTheOldest(queue, candidates)
	budget := maxVictimSets
	var search func(chosen, rest []cluster.Ref, more int) []cluster.Ref
	search = func(chosen, rest []cluster.Ref, more int) []cluster.Ref {
		if more == 0 {
			budget--
			if e.fitsWithout(queue, chosen) {
				return chosen
			}
			return nil
		}
		for i := 0; i+more <= len(rest) && budget > 0; i++ {
			if found := search(append(chosen, rest[i]), rest[i+1:], more-1); found != nil {
				return found
			}
		}
		return nil
	}
	for count := 1; count < len(enough); count++ {
		if fewer := search(nil, candidates, count); fewer != nil {
			return fewer
		}
	}
	return enough
}

// spareTheOldest starts with all the candidates gone, and lets each stay that
// can, oldest first. It returns the others.
func (e eviction) spareTheOldest(queue int, candidates []cluster.Ref) (needed []cluster.Ref) {
	restore := make([]func(), len(candidates))
	for i, candidate := range candidates {
		restore[i] = e.allocator.Lend(candidate)
	}
	for i, candidate := range slices.Backward(candidates) {
		restore[i]()
		if !e.fitsWithout(queue, nil) {
			needed = append(needed, candidate)
			defer e.allocator.Lend(candidate)()
		}
	}
	slices.Reverse(needed)
	return needed
}
