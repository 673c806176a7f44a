package sched

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// maxVictimSets bounds the search for the fewest victims. Past it the youngest
// that make room are taken, less any that can be spared.
const maxVictimSets = 1000

// maxStuck is how often a job is preempted for growth, without getting any
// further, before it is left to wait.
const maxStuck = 10

// victims is what a session knows about whom it could evict.
type victims struct {
	known  bool
	lowest int64 // queue priority among the jobs that ran as the session began
	// evicted get their turns last, since the walk may be past their places.
	evicted []cluster.Waiting
}

func (v *victims) includes(w cluster.Waiting) bool {
	return slices.ContainsFunc(v.evicted, func(victim cluster.Waiting) bool { return victim.Ref == w.Ref })
}

func (s *Scheduler) queuePriority(names string) int64 {
	priority := -cluster.Forever
	for name := range strings.SplitSeq(names, ",") {
		if q := s.state.QueueIndex(name); q >= 0 {
			priority = max(priority, s.state.Setup().Queues[q].Priority)
		}
	}
	return priority
}

func (s *Scheduler) hasVictims(ref cluster.Ref) bool {
	if !s.victims.known {
		s.victims.known, s.victims.lowest = true, cluster.Forever
		for _, job := range s.state.Running() {
			s.victims.lowest = min(s.victims.lowest, s.queuePriority(job.Allocation.Queue))
		}
	}
	return s.victims.lowest < s.queuePriority(s.state.Job(ref).Spec.Queue)
}

// A bid is a job that wants room in one of its queues.
type bid struct {
	ref      cluster.Ref
	queue    int
	priority int64
}

// bids returns those of a job, highest first.
func (s *Scheduler) bids(ref cluster.Ref) (bids []bid) {
	for name := range strings.SplitSeq(s.state.Job(ref).Spec.Queue, ",") {
		if q := s.state.QueueIndex(name); q >= 0 {
			bids = append(bids, bid{ref, q, s.state.Setup().Queues[q].Priority})
		}
	}
	slices.SortStableFunc(bids, func(a, b bid) int { return cmp.Compare(b.priority, a.priority) })
	return bids
}

// preemptFor requeues the fewest, youngest jobs of lower queues that make room
// for a job, if it lacks only room and any do.
func (s *Scheduler) preemptFor(ref cluster.Ref, record *trace.Record) {
	if s.allocator.Decide(ref, alloc.NoFaults, nil).Stop != alloc.Room {
		return
	}
	var victims []cluster.Ref
	for _, b := range s.bids(ref) {
		if victims = s.chooseVictims(b); len(victims) > 0 {
			break
		}
	}
	for _, victim := range victims {
		if job := s.state.Job(victim); record != nil {
			record.Add(trace.Entry{Type: trace.Event,
				Reason: trace.Reason{Kind: trace.Preempted, By: job.ID().String(), Detail: job.Allocation.Queue, At: job.Start}})
		}
		s.allocator.Requeue(victim, cluster.NoResource)
		s.victims.evicted = append(s.victims.evicted, cluster.Waiting{Ref: victim, LeastSlots: 1})
	}
}

// candidates returns the jobs of lower queues on the hosts of a bid's queue,
// youngest first. None is taken that this session has only just started.
func (s *Scheduler) candidates(b bid) []cluster.Ref {
	hosts := s.state.QueueHosts(b.queue)
	inQueue := func(share cluster.Share) bool { return hosts.Test(uint(share.Host)) }
	var candidates []cluster.Ref
	for other, job := range s.state.Running() {
		if s.queuePriority(job.Allocation.Queue) < b.priority && int(job.Session) != s.state.Session() &&
			slices.ContainsFunc(job.Allocation.Shares, inQueue) {
			candidates = append(candidates, other)
		}
	}
	slices.SortFunc(candidates, func(a, b cluster.Ref) int { return s.state.CompareAge(b, a) })
	return candidates
}

// fitsWithout does not count room in a lower queue of the job's. A job that ran
// there would outrank no one, and two such could evict each other for ever.
func (s *Scheduler) fitsWithout(b bid, others []cluster.Ref) bool {
	for _, other := range others {
		defer s.allocator.Lend(other)()
	}
	decision := s.allocator.Decide(b.ref, alloc.NoFaults, nil)
	return decision.Stop == alloc.Placed && s.queuePriority(decision.Allocation.Queue) >= b.priority
}

func (s *Scheduler) chooseVictims(b bid) []cluster.Ref {
	candidates := s.candidates(b)
	if len(candidates) == 0 || !s.fitsWithout(b, candidates) {
		return nil
	}
	enough := s.spareTheOldest(b, candidates)
	budget := maxVictimSets
	var search func(chosen, rest []cluster.Ref, more int) []cluster.Ref
	search = func(chosen, rest []cluster.Ref, more int) []cluster.Ref {
		if more == 0 {
			if budget--; s.fitsWithout(b, chosen) {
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
func (s *Scheduler) spareTheOldest(b bid, candidates []cluster.Ref) (needed []cluster.Ref) {
	restore := make([]func(), len(candidates))
	for i, candidate := range candidates {
		restore[i] = s.allocator.Lend(candidate)
	}
	for i, candidate := range slices.Backward(candidates) {
		if restore[i](); !s.fitsWithout(b, nil) {
			needed = append(needed, candidate)
			defer s.allocator.Lend(candidate)()
		}
	}
	slices.Reverse(needed)
	return needed
}

// serveGrowth lets the jobs that wait to grow do so, the longest running first.
func (s *Scheduler) serveGrowth() {
	for again := true; again; {
		again = false
		for _, ref := range s.state.Growers() {
			if !s.state.Job(ref).WaitsToGrow() {
				continue
			}
			short, lacks := s.state.Shortfall(ref)
			if !lacks {
				s.allocator.Grow(ref)
			} else if victim := s.growthVictim(ref, short); victim != cluster.NoJob {
				s.allocator.Requeue(victim, short.Resource)
				again = true
				break
			}
		}
	}
}

// growthVictim returns the most recently started holder of what a job is short
// of, which may be the job itself, or NoJob if the job is to wait.
func (s *Scheduler) growthVictim(ref cluster.Ref, short cluster.GrowthShortfall) cluster.Ref {
	stuck := func(ref cluster.Ref) bool {
		requeues := s.state.Job(ref).Requeues
		return requeues != nil && requeues.Stuck >= maxStuck
	}
	victim := cluster.NoJob
	if !s.state.Hardware().Resources()[short.Resource].Preempt || short.OverCap || stuck(ref) {
		return victim
	}
	for tenant := range s.state.Tenants(short.Host) {
		holds := s.state.Job(tenant.Job).Allocation.Amount(int(tenant.Share), short.Resource) > 0
		if holds && (victim == cluster.NoJob || s.state.CompareAge(tenant.Job, victim) > 0) {
			victim = tenant.Job
		}
	}
	if victim != cluster.NoJob && stuck(victim) {
		return cluster.NoJob
	}
	return victim
}
