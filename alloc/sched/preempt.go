package sched

import (
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/internal/rule"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// anyMayPreempt reports whether the policy, the queues and the QOS let some job preempt another.
func anyMayPreempt(state *cluster.State) bool {
	setup := state.Setup()
	return slices.ContainsFunc(setup.Queues, func(q cluster.Queue) bool { return state.OutranksAny(state.PreemptorIn(&q, "")) }) ||
		slices.ContainsFunc(setup.QOS, func(q cluster.QOS) bool { return state.OutranksAny(state.PreemptorIn(&setup.Queues[0], q.Name)) })
}

// decidePreempting makes room for a job, if it lacks only that and its victims have enough, and decides it.
func (s *Scheduler) decidePreempting(ref cluster.Ref, record *trace.Record) alloc.Decision {
	if !s.policy.Preempt.Ranked() {
		for _, victim := range (eviction{s.allocator, s.state, ref}).victims() {
			s.preempt(alloc.Victim{Job: victim, Mode: cluster.ModeRequeue, ExemptUntil: s.state.Now(), Gone: s.state.Now()}, ref, record)
		}
		return s.allocator.Decide(ref, 0, record)
	}
	// What a victim leaves goes first to the jobs that it had suspended, so the search may have to be made again.
	for {
		victims := s.allocator.Victims(ref, 0)
		stopped := slices.DeleteFunc(slices.Clone(victims), func(v alloc.Victim) bool { return v.Mode == cluster.ModeSuspend })
		if len(stopped) == 0 {
			return s.decideSuspending(ref, victims, record)
		}
		for _, victim := range stopped {
			s.preempt(victim, ref, record)
		}
		if slices.ContainsFunc(stopped, func(v alloc.Victim) bool { return s.state.Job(v.Job).OnHosts() }) {
			return s.allocator.Decide(ref, 0, record)
		}
	}
}

// preempt requeues or cancels a victim, or gives it notice.
func (s *Scheduler) preempt(victim alloc.Victim, by cluster.Ref, record *trace.Record) {
	s.recordVictim(victim, record)
	notes := s.state.JournalLen()
	s.line.readAll() // or reading on would come upon the victim
	s.allocator.Preempt(victim.Job, by)
	if s.state.JournalLen() > notes { // else it has notice already
		s.preempted++
	}
	if s.state.Job(victim.Job).State == cluster.Pending {
		s.line.addEvicted(victim.Job)
	}
}

func (s *Scheduler) decideSuspending(ref cluster.Ref, victims []alloc.Victim, record *trace.Record) alloc.Decision {
	if len(victims) == 0 {
		return s.allocator.Decide(ref, 0, record)
	}
	for _, victim := range victims {
		s.recordVictim(victim, record)
	}
	s.preempted += len(victims)
	return s.allocator.DecideSuspending(ref, victims, record)
}

// afterPreempting follows the turn of a job that has preempted others.
func (s *Scheduler) afterPreempting(started bool) {
	s.allocator.PlanResumes()
	// The victims may have left more than the job took, and the jobs ahead of it have had their turns.
	if started && s.policy.Preempt.Ranked() {
		s.state.CallSession()
	}
}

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

// fitsWithout does not count room in a lower queue of the job's. A job that ran
// there would outrank no one, and two such could evict each other for ever.
func (e eviction) fitsWithout(queue int, others []cluster.Ref) bool {
	for _, other := range others {
		defer e.allocator.Lend(other)()
	}
	decision, queues := e.allocator.Decide(e.job, alloc.NoFaults, nil), e.state.Setup().Queues
	return decision.Stop == alloc.Placed && queues[e.state.QueueIndex(decision.Allocation.Queue)].Priority >= queues[queue].Priority
}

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
